"""Documents to categories."""
