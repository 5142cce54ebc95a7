"""Hold verified chains against the engine's own simulation."""

import numpy as np
from scipy.stats import binom

import netgames as ng
from netgames.core.program import Program
from netgames.core.streams import seed_key
from netgames.engine.lineup import seat_learners
from netgames.engine.match import Match

_BATCH = 2000


def joint_actions(game, learners, rounds, runs, seed=0):
    """(rounds, runs): the flat joint action of each run of `play` in some ascending rounds."""
    rules = ng.make("matrix_game", game=game).rules
    match = Match(rules, dict(enumerate(seat_learners(rules, learners))), _BATCH)
    play, joints = Program(match.round()), np.zeros((len(rounds), runs), dtype=np.int16)
    for first in range(0, runs, _BATCH):
        match.reset(seed_key(seed), first)
        for row, gap in enumerate(np.diff([0, *rounds])):
            play.run(gap)
            joints[row, first : first + _BATCH] = match.world.cell
    return joints


def assert_plausible(counts, runs, lower, upper):
    """Each count must be within the central 1 - 2e-7 of its binomial law, for some bound."""
    lower, upper = np.ravel(lower).clip(0, 1), np.ravel(upper).clip(0, 1)
    least, most = binom.ppf(1e-7, runs, lower), binom.isf(1e-7, runs, upper)
    assert ((least <= counts) & (counts <= most)).all(), (counts / runs, lower, upper)
    return np.maximum(lower - counts / runs, counts / runs - upper).max(initial=0)


def check_round(chain, round, runs):
    """Returns how far the simulated frequencies fall outside the bounds."""
    (joints,) = joint_actions(chain.game, chain.learners, [round], runs)
    counts = np.bincount(joints, minlength=chain.game.payoffs[0].size)
    return assert_plausible(counts, runs, *chain.distribution(round))


def check_settling(chain, runs, first=300):
    """A run has settled if it plays one joint action in 26 rounds, spread out from `first`."""
    rounds = [first, first + 1, *range(first + 2, first + 122, 5)]
    joints = joint_actions(chain.game, chain.learners, rounds, runs)
    lower = np.zeros(chain.game.action_counts)
    for joint, probability in chain.probabilities.items():
        lower[joint] = probability
    counts = np.bincount(joints[0, (joints == joints[0]).all(axis=0)], minlength=lower.size)
    return assert_plausible(counts, runs, lower, lower + chain.unexplored + 1e-7)
