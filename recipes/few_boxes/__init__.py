"""The scripts that fit the weights that few-box detectors start from."""
