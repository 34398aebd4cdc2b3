"""The model families a recipe can name."""
