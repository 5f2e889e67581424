"""Maps that keep neighbours together."""
