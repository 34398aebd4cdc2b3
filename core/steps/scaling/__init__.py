"""Scaling of features and of the target."""
