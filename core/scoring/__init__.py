"""Scoring new data in chunks, and writing the answers whole or not at all."""
