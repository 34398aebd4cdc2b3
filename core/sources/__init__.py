"""Reading, typing, joining and validating users' data."""
