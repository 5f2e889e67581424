"""Elementary functions of lanes."""

from lowdim.runtime.jit import inline
from lowdim.runtime.simd import Lanes, floor, power_of_two, split_exponent, where


@inline
def exp2(x: Lanes) -> Lanes:
    """2 ** x to five digits, for x below 127. It is exactly 0 below -127."""
    x = where(x > -127, x, -127)
    whole = floor(x + 0.5)
    t = (x - whole) * 0.69314718
    series = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120)))))
    return power_of_two(whole) * series


@inline
def log2(x: Lanes) -> Lanes:
    """log2(x) to within 1e-4, for positive x, by a Chebyshev fit of log2(1 + t) / t."""
    digits, exponent = split_exponent(x)
    t = digits - 1
    ratio = 1.4426039 + t * (-0.7167147 + t * (0.440599 + t * (-0.225103 + t * 0.0586649)))
    return exponent + t * ratio
