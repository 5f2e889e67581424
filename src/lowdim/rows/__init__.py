"""Rows in blocks: what the solvers are written against."""
