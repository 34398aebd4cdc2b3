"""Bringing other sources into the main table."""
