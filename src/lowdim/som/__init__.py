"""Self-organising maps, of one level and of two."""
