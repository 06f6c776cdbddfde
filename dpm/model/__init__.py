"""The model type, and the readers of the published models."""
