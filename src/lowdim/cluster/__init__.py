"""Groups of alike rows, and their names."""
