"""Missing values: their diagnosis, and the ways to fill them."""
