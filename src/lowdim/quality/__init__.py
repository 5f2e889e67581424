"""How far to believe a map, and what its parts hold."""
