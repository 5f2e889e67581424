"""Nearest neighbours, for the maps and the self-organising maps."""
