"""The fold-major search engine."""
