"""Matplotlib figures. Each function takes `ax=` and returns the axes."""

from lowdim.plot.scatter import scatter, side_by_side

__all__ = ["scatter", "side_by_side"]
