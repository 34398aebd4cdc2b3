"""Drift and lost accuracy in new data, from counts that add up chunk by chunk."""
