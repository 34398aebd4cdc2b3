"""Learning each column's type and format from its training cells."""
