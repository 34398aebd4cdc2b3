"""From one cell as written to the value that it means."""
