"""exp and log for kernels.

The C library's versions are calls, which keep a loop over runs from vectorising. These are plain
arithmetic, agree with them to a few units in the last place, and give the same bits whether a run
falls in a vector or not.
"""

import numpy as np

from netgames.core.kernel import inline

LN2 = 0.6931471805599453
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k × _LN2_HIGH is exact
_ROUNDER = 1.5 * 2**52  # adding it rounds to an integer, which lands in the low bits
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


@inline
def exp(x: float) -> float:
    """e^x for x up to 709, and exactly 0 below -708."""
    shifted = max(x, -708.0) * (1 / LN2) + _ROUNDER
    k = shifted - _ROUNDER
    r = max(x, -708.0) - k * _LN2_HIGH - k * _LN2_LOW
    # The Taylor series to r^13, in Estrin's order, whose terms do not wait for each other.
    r2 = r * r
    r4 = r2 * r2
    low = r + r2 * (1 / 2 + r * (1 / 6))
    middle = 1 / 24 + r * (1 / 120) + r2 * (1 / 720 + r * (1 / 5040))
    high = 1 / 40320 + r * (1 / 362880) + r2 * (1 / 3628800 + r * (1 / 39916800))
    series = 1 + (low + r4 * (middle + r4 * (high + r4 * (1 / 479001600 + r * (1 / 6227020800)))))
    two_to_k = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return series * float(two_to_k) if x >= -708.0 else 0.0


@inline
def log(x: float) -> float:
    """The natural logarithm of a positive, normal x."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _SQRT_HALF_BITS) >> 52
    m = float(np.int64(bits - (k << 52)).view(np.float64))  # x = m 2^k, with √½ ≤ m < √2
    # ln m = 2 atanh(s)
    s = (m - 1) / (m + 1)
    z = s * s
    z2 = z * z
    z4 = z2 * z2
    low = 1 / 3 + z * (1 / 5) + z2 * (1 / 7 + z * (1 / 9))
    high = 1 / 11 + z * (1 / 13) + z2 * (1 / 15 + z * (1 / 17))
    return int(k) * LN2 + (2 * s + 2 * s * z * (low + z4 * (high + z4 * (1 / 19))))


@inline
def log1p(x: float) -> float:
    """ln(1 + x) for x ≥ 0, accurate for small x too."""
    total = 1 + x
    lost = x - (total - 1)
    # The exact correction is lost / total, which matters only where total is near 1.
    return log(total) + lost * max(2 - total, 0.0)


@inline
def power(base: float, exponent: float) -> float:
    """base^exponent for a positive base."""
    return exp(exponent * log(base))


@inline
def flush(x: float) -> float:
    """0 for a weight that has all but decayed away: many CPUs are slow on subnormal numbers."""
    return x if x > 1e-200 else 0.0
