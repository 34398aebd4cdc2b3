"""The servers and the runner."""
