"""Matplotlib figures. Each function takes `ax=` and returns the axes."""

from lowdim.plot.components import denoising, loadings, principal_axes, spectrum
from lowdim.plot.motion import animation
from lowdim.plot.scatter import scatter, side_by_side
from lowdim.plot.scores import (
    confusion,
    cost_by_k,
    cost_by_size,
    f1_by_k,
    f1_by_label,
    f1_by_threshold,
)
from lowdim.plot.soms import som

__all__ = [
    "animation", "confusion", "cost_by_k", "cost_by_size", "denoising", "f1_by_k", "f1_by_label",
    "f1_by_threshold", "loadings", "principal_axes", "scatter", "side_by_side", "som", "spectrum",
]  # fmt: skip
