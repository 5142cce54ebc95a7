"""What a link observes."""

from netgames.core.arrays import Floats, Floats32
from netgames.core.fastmath import log1p
from netgames.core.kernel import inline, kernel


@inline
def _squash(power: float, log_reference: float) -> float:
    """A received power on a log scale within [0, 1], on which the reference power is 1/2."""
    level = log1p(power)
    return level / (level + log_reference) if level > 0 else 0.0


@kernel
def squash_all(reference: float, powers: Floats) -> None:
    log_reference = log1p(reference)
    for index in range(len(powers)):
        powers[index] = _squash(powers[index], log_reference)


@kernel
def observe(
    gains: Floats,
    interference: Floats,
    powers: Floats,
    rewards: Floats,
    best_reward: float,
    direct_snr: float,
    first_link: int,
    seen: Floats32,
) -> None:
    """The own payoff and own power on each band; then, as far as `seen` has room, the own gain on
    each band and the interference on each band."""
    bands, runs = interference.shape[1:]
    log_reference, per_reward = log1p(direct_snr), 1 / best_reward if best_reward else 0.0
    for index in range(len(seen)):
        link = first_link + index
        for run in range(runs):
            seen[index, run, 0] = min(max(rewards[link, run] * per_reward, 0.0), 1.0)
        for band in range(bands):
            for run in range(runs):
                seen[index, run, 1 + band] = powers[link, band, run]
        for block in range(1, (seen.shape[2] - 1) // bands):
            sensed = gains[link, link] if block == 1 else interference[link]
            for band in range(bands):
                for run in range(runs):
                    feature = _squash(sensed[band, run], log_reference)
                    seen[index, run, 1 + block * bands + band] = feature
