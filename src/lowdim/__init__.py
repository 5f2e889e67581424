"""Reduce, map and categorise high-dimensional data."""

import lazy_loader

import lowdim.runtime.at_import  # noqa: F401

__version__ = "0.2.0.dev0"
# Each name in __init__.pyi loads on first use, since NumPy, Numba and scikit-learn take a second.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
