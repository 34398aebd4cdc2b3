"""Outliers: the rules that find them, and what is done with them."""
