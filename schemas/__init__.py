"""The recipe (pydantic) and the data contracts (pandera)."""
