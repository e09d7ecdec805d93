"""Elementary functions on vectors, under their NumPy names.

LLVM would split a vector sin or exp into eight calls to the C library, so the common ones are
series here, good to a few units in the last place. The rare ones do call the library. Powers and
logarithms carry a second float of digits to the end, so that 2**3 is 8 and log10(1000) is 3.
"""

import math

from numpy.polynomial import Chebyshev, Polynomial

from .lanes import (
    WIDTH,
    Vector,
    absolute,
    any_lane,
    as_number,
    floor,
    fma,
    from_bits,
    from_c_library,
    inlined,
    invert,
    lane_of,
    negate,
    rint,
    splat,
    to_bits,
    where,
)

arcsin, arccos, arctan = from_c_library("asin"), from_c_library("acos"), from_c_library("atan")
arcsinh, arccosh, arctanh = from_c_library("asinh"), from_c_library("acosh"), from_c_library("atanh")
sinh, cosh, cbrt = from_c_library("sinh"), from_c_library("cosh"), from_c_library("cbrt")
erf, erfc, log1p = from_c_library("erf"), from_c_library("erfc"), from_c_library("log1p")
arctan2, hypot = from_c_library("atan2", 2), from_c_library("hypot", 2)
_library_fmod = from_c_library("fmod", 2)
_library_log, _library_power = from_c_library("log"), from_c_library("pow", 2)

# Adding this rounds a float to a whole number, which is then in the low bits of the sum.
_ROUNDER = 1.5 * 2.0**52
# What the floats math.pi and math.log(2) lack of the true constants.
_PI_REST, _PI_LAST, _LN2_REST = 1.2246467991473532e-16, -2.9947698097183397e-33, 2.3190468138462996e-17
_LN2 = math.log(2)
_LN2_HIGH = round(_LN2 * 2**40) / 2**40  # its product with any float's exponent is exact
_LN2_LOW = _LN2 - _LN2_HIGH + _LN2_REST
# 1 / log(2) and 1 / log(10), each with what its float lacks.
_PER_LN2, _PER_LN10 = (
    (1.4426950408889634, 2.0355273740931033e-17),
    (0.4342944819032518, 1.098319650216765e-17),
)
_SMALLEST_NORMAL = 2.0**-1022
_ONE_BITS, _ROOT_HALF_BITS, _SIGN_BIT = 0x3FF0000000000000, 0x3FE6A09E667F3BCD, 1 << 63


def _shortened(series: list[float], low: float, high: float, terms: int) -> tuple[float, ...]:
    """Return the polynomial of fewer terms that is all but closest to a series on an interval (Chebyshev)."""
    for degree in range(len(series) - 1, terms - 1, -1):
        wave = Chebyshev.basis(degree, [low, high]).convert(kind=Polynomial).coef.astype(float).tolist()
        series = [series[k] - series[degree] * wave[k] / wave[degree] for k in range(degree)]
    return tuple(series)


# Each starts at the lowest power. They are what follows x in sin(x), 1 in cos(x), and 1 + x in exp(x).
_SINE = _shortened([(-1) ** k / math.factorial(2 * k + 1) for k in range(1, 11)], 0, (math.pi / 4) ** 2, 6)
_COSINE = _shortened([(-1) ** k / math.factorial(2 * k) for k in range(1, 11)], 0, (math.pi / 4) ** 2, 6)
_EXPONENTIAL = _shortened([1 / math.factorial(k) for k in range(2, 16)], -_LN2 / 2, _LN2 / 2, 10)
_ARCTANH = tuple(2 / (2 * k + 1) for k in range(1, 11))


@inlined
def minimum(a: Vector, b: Vector) -> Vector:
    """Return the smaller value, and `a` where either is NaN."""
    return where(b < a, b, a)


@inlined
def maximum(a: Vector, b: Vector) -> Vector:
    """Return the larger value, and `a` where either is NaN."""
    return where(b > a, b, a)


@inlined
def largest_of_run(x: Vector, lanes: int) -> Vector:
    """Return each run's largest value. A single run has one in every lane, and an ensemble in its own."""
    largest = x
    for lane in range(WIDTH if lanes == 1 else 0):
        largest = maximum(largest, splat(lane_of(x, lane)))
    return largest


@inlined
def uniform(word: Vector, bits: int) -> Vector:
    """Turn a word's top bits, at most 52, into a number between 0 and 1 that is never either."""
    return from_bits((word >> (64 - bits) << (52 - bits)) | _ONE_BITS) - (1 - 0.5 / (1 << bits))


@inlined
def _polynomial(coefficients: tuple[float, ...], x: Vector) -> Vector:
    """Evaluate an even number of terms, lowest first, as two sums that need not wait for each other."""
    square, even, odd = x * x, splat(coefficients[-2]), splat(coefficients[-1])
    for k in range(len(coefficients) - 4, -1, -2):
        even, odd = fma(even, square, coefficients[k]), fma(odd, square, coefficients[k + 1])
    return fma(odd, x, even)


@inlined
def _wave(x: Vector, quarters: int) -> Vector:
    """Return the sine of x and some quarter turns. A sine and a cosine of one x share nearly all of it."""
    shifted = fma(x, 2 / math.pi, _ROUNDER)
    turns = shifted - _ROUNDER
    rest = fma(turns, -_PI_LAST / 2, fma(turns, -_PI_REST / 2, fma(turns, -math.pi / 2, x)))
    rest = maximum(minimum(rest, 1.0), -1.0)  # it is larger only where x is too large to have a phase
    square, quadrant = rest * rest, to_bits(shifted) + quarters
    sine = fma(rest * square, _polynomial(_SINE, square), rest)
    cosine = fma(square, _polynomial(_COSINE, square), 1.0)
    return from_bits(to_bits(where((quadrant & 1) == 0, sine, cosine)) ^ (quadrant >> 1 << 63))


@inlined
def sin(x: Vector) -> Vector:
    """Return the sine."""
    return _wave(x, 0)


@inlined
def cos(x: Vector) -> Vector:
    """Return the cosine."""
    return _wave(x, 1)


@inlined
def _two_to(k: Vector) -> Vector:
    return from_bits(to_bits(k + (_ROUNDER + 1023)) << 52)


@inlined
def _reduced_exponential(x: Vector, x_rest: Vector) -> tuple[Vector, Vector]:
    """Return a whole k and exp(x + x_rest) / 2**k, which is all but correctly rounded."""
    k = fma(x, 1 / _LN2, _ROUNDER) - _ROUNDER
    high, low = fma(k, -_LN2, x), fma(k, -_LN2_REST, x_rest)
    lead, rest = 1.0 + high, high + low
    return k, lead + fma(rest * rest, _polynomial(_EXPONENTIAL, rest), ((1.0 - lead) + high) + low)


@inlined
def exp(x: Vector) -> Vector:
    """Return the exponential."""
    k, grown = _reduced_exponential(maximum(minimum(x, 710.0), -750.0), splat(0.0))
    if not any_lane(absolute(x) > 700.0):
        return grown * _two_to(k)
    half = fma(k, 0.5, _ROUNDER) - _ROUNDER  # two factors reach the subnormal numbers and infinity
    return grown * _two_to(half) * _two_to(k - half)


@inlined
def expm1(x: Vector) -> Vector:
    """Return exp(x) - 1, accurate near zero."""
    x = maximum(minimum(x, 710.0), -40.0)
    k = fma(x, 1 / _LN2, _ROUNDER) - _ROUNDER
    rest, half_scale = fma(k, -_LN2_REST, fma(k, -_LN2, x)), _two_to(k - 1.0)
    q = fma(rest * rest, _polynomial(_EXPONENTIAL, rest), rest)
    return 2.0 * fma(half_scale, q, half_scale - 0.5)


@inlined
def tanh(x: Vector) -> Vector:
    """Return the hyperbolic tangent, from exp(r) = (even + odd) / (even - odd), Padé's form of degree 6."""
    size = minimum(absolute(x), 20.0)
    shifted = fma(size, 2 / _LN2, _ROUNDER + 1023)
    half = fma(shifted - (_ROUNDER + 1023), -_LN2 / 2, size)  # of r, where exp(2 size) = scale exp(r)
    square, scale = half * half, from_bits(to_bits(shifted) << 52)
    even = fma(fma(square, 64 / 665280, 16 / 792), square * square, fma(square, 20 / 44, 1.0))
    odd = fma(half * square, fma(square, 32 / 15840, 8 / 66), half)
    ratio = fma(scale - 1.0, even, (scale + 1.0) * odd) / fma(scale + 1.0, even, (scale - 1.0) * odd)
    return from_bits(to_bits(minimum(ratio, 1.0)) | (to_bits(x) & _SIGN_BIT))


@inlined
def _exponent_and_mantissa(x: Vector) -> tuple[Vector, Vector]:
    """Return a whole k and an m within a factor sqrt(2) of 1, with x = 2**k m."""
    exponent = (to_bits(x) + (_ONE_BITS - _ROOT_HALF_BITS)) >> 52
    k = from_bits(exponent | to_bits(splat(_ROUNDER))) - (_ROUNDER + 1023)
    return k, from_bits(to_bits(x) - (exponent << 52) + _ONE_BITS)


@inlined
def log_of_normal(x: Vector) -> Vector:
    """Return the logarithm of a positive, finite number that is not subnormal."""
    k, mantissa = _exponent_and_mantissa(x)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    square = s * s
    return fma(k, _LN2, fma(k, _LN2_REST, fma(s * square, _polynomial(_ARCTANH, square), s + s)))


@inlined
def _long_log(x: Vector) -> tuple[Vector, Vector]:
    """Return `log_of_normal`, and what that float lacks."""
    k, mantissa = _exponent_and_mantissa(x)
    rise, reciprocal = mantissa - 1.0, 1.0 / (mantissa + 1.0)
    s = rise * reciprocal
    s_rest, square = fma(negate(s), rise, fma(s, -2.0, rise)) * reciprocal, s * s
    lead = fma(k, _LN2_HIGH, s + s)
    rest = fma(k, _LN2_LOW, fma(k, _LN2_HIGH, negate(lead)) + (s + s))
    rest = fma(s * square, _polynomial(_ARCTANH, square), fma(s_rest, fma(square, 2.0, 2.0), rest))
    total = lead + rest
    return total, (lead - total) + rest


@inlined
def _is_normal(x: Vector) -> Vector:
    return (x >= _SMALLEST_NORMAL) & (x < math.inf)


@inlined
def _scaled_log(x: Vector, factor: tuple[float, float]) -> Vector:
    high, low = _long_log(x)
    result, unusual = fma(high, factor[0], fma(high, factor[1], low * factor[0])), invert(_is_normal(x))
    return where(unusual, _library_log(x) * factor[0], result) if any_lane(unusual) else result


@inlined
def log(x: Vector) -> Vector:
    """Return the natural logarithm."""
    result, unusual = _long_log(x)[0], invert(_is_normal(x))
    return where(unusual, _library_log(x), result) if any_lane(unusual) else result


@inlined
def log2(x: Vector) -> Vector:
    """Return the logarithm to base 2."""
    return _scaled_log(x, _PER_LN2)


@inlined
def log10(x: Vector) -> Vector:
    """Return the logarithm to base 10."""
    return _scaled_log(x, _PER_LN10)


@inlined
def power(x: Vector, y: Vector) -> Vector:
    """Return x to the power y."""
    high, low = _long_log(absolute(x))
    exponent = y * high
    k, grown = _reduced_exponential(exponent, fma(y, low, fma(y, high, negate(exponent))))
    is_whole = rint(y) == y
    is_negative = (x < 0.0) & invert(rint(y * 0.5) == y * 0.5)
    result = where(is_negative, negate(grown), grown) * _two_to(k)
    is_usual = _is_normal(absolute(x)) & ((x > 0.0) | is_whole) & (absolute(exponent) < 700.0)
    # A large y magnifies the rounding of the mantissa's logarithm, of which a power of 2 has none.
    unusual = invert(is_usual & ((absolute(y) <= 16.0) | (x == 2.0)))
    return where(unusual, _library_power(x, y), result) if any_lane(unusual) else result


@inlined
def finite(correction: Vector) -> Vector:
    """Bound the last digits of a product, so that they cannot turn its overflow into NaN."""
    return minimum(maximum(splat(-1e300), correction), 1e300)


@inlined
def floor_divide(x: Vector, y: Vector) -> Vector:
    """Return the whole quotient. The rounded x / y can reach a whole number that the true one does not."""
    whole = floor(x / y)
    rest = fma(negate(whole), y, x)
    return whole - as_number(where(y < 0.0, negate(rest), rest) < 0.0)


@inlined
def remainder(x: Vector, y: Vector) -> Vector:
    """Return what the whole quotient leaves, which has the sign of y."""
    whole = floor_divide(x, y)
    result, unusual = fma(negate(whole), y, x), invert((absolute(whole) < 2.0**52) & (absolute(y) < math.inf))
    if not any_lane(unusual):
        return result
    rest = _library_fmod(x, y)
    return where(unusual, where(where(y < 0.0, negate(rest), rest) < 0.0, rest + y, rest), result)
