"""From a location to the cells that it holds."""
