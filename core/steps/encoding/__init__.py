"""Encoders, which turn categories, dates and other columns into numbers."""
