"""Preparation steps, each fitted inside the fold."""
