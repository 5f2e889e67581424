"""Elementary functions of lanes."""

from lowdim.runtime.jit import inline
from lowdim.runtime.simd import Lanes, bits_as_number, floor, mantissa, number_as_bits, where

# The bits of a float are about UNIT * (log2 of it + BIAS), and exactly so for a power of two.
UNIT, BIAS = 2.0**23, 127


@inline
def exp2(x: Lanes) -> Lanes:
    """2 ** x to five digits, for x below 127. It is exactly 0 below -127."""
    x = where(x > -127, x, -127)
    whole = floor(x + 0.5)
    t = (x - whole) * 0.69314718
    series = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120)))))
    return number_as_bits((whole + BIAS) * UNIT) * series


@inline
def rough_power(x: Lanes, exponent: float) -> Lanes:
    """x ** exponent for positive x. Minimax polynomials correct the logarithm that the bits give.

    It is off by a share of up to 7e-4 + 4e-3 * |exponent|, and must lie within float32's range.
    """
    m, scale = mantissa(x), UNIT * exponent
    rough = bits_as_number(x) * exponent + (UNIT * BIAS - scale * (BIAS + 0.674878))
    power = number_as_bits(rough + m * (1.024667 * scale - 0.344849 * scale * m))
    m = mantissa(power)
    return power * (1.775615 + m * (-1.377307 + m * (0.707476 - 0.106446 * m)))
