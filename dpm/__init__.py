"""Deformable part models: features, responses, votes, datasets, evaluation and training."""
