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
def rough_power(x: Lanes, exponent: float) -> Lanes:
    """x ** exponent for positive x, by minimax polynomials for log2 and exp2.

    It is off by a share of up to 1e-4 + 4e-3 * |exponent|, and must lie within float32's range.
    """
    digits, power = split_exponent(x)
    log = (power - 1.674878) * exponent + digits * (
        2.024667 * exponent - 0.344849 * exponent * digits
    )
    whole = floor(log)
    t = log - whole
    return power_of_two(whole) * (0.999925 + t * 0.695834 + t * t * (0.226067 + t * 0.078024))
