"""The best spread of a link's power, given the interference on each band."""

import math

from netgames.core.arrays import Floats
from netgames.core.kernel import kernel


@kernel
def fill_water(
    gains: Floats, interference: Floats, first_link: int, floors: Floats, powers: Floats
) -> None:
    """Set `powers[band, i, run]` to max(0, level - floor), at the level that spends the budget."""
    bands, count, runs = powers.shape
    for index in range(count):
        link = first_link + index
        for run in range(runs):
            lowest = math.inf
            for band in range(bands):
                floors[band] = (1 + interference[link, band, run]) / gains[link, link, band, run]
                lowest = min(lowest, floors[band])
            # Measured from the lowest floor, so that the budget of 1 is not lost to rounding.
            for band in range(bands):
                floors[band] = 0 if floors[band] == lowest else floors[band] - lowest
            # Each pass lowers the level to that of the bands still under water (Michelot).
            level, wet_before = 1.0, 0
            for _ in range(bands):
                wet, volume = 0, 1.0
                for band in range(bands):
                    if floors[band] < level:
                        wet += 1
                        volume += floors[band]
                if wet == wet_before:
                    break
                level, wet_before = volume / wet, wet
            for band in range(bands):
                powers[band, index, run] = max(level - floors[band], 0.0)
