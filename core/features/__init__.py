"""Text, media and time series as columns."""
