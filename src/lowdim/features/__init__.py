"""Texts and tables as numbers."""
