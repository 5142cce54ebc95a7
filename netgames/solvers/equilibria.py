"""Nash equilibria: which method suits a game, and how much its answer covers."""

from collections.abc import Iterable

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.games import GameLike, load_game
from netgames.solvers import bimatrix
from netgames.solvers.dominance import pure_survivors, restricted
from netgames.solvers.logit import limiting_equilibrium
from netgames.solvers.payoffs import JointAction, Profile, losses, unit_losses

MAX_LISTED_PURE = 1000
"""Pure equilibria that `nash` lists for a game that it cannot enumerate."""

_FEW_CELLS = 64  # joint actions that are quicker to enumerate than to thin out by dominance


class Equilibria(list[Profile]):
    """A list of profiles that says whether it holds every extreme equilibrium of its game."""

    def __init__(self, profiles: Iterable[Profile], *, complete: bool) -> None:
        self.extend(profiles)
        self.complete = complete

    def __repr__(self) -> str:
        return f"Equilibria({super().__repr__()}, complete={self.complete})"


def nash(game: GameLike) -> Equilibria:
    """Nash equilibria, at least one, each checked by its regret.

    With two players these are all the extreme equilibria, and `complete` is true. If more players,
    or too many actions, are left once dominated actions are removed, they are the pure equilibria
    or else one mixed one, and `complete` is false.
    """
    payoffs = load_game(game).payoffs
    counts = payoffs.shape[1:]
    is_small = len(counts) == 2 and counts[0] * counts[1] <= _FEW_CELLS
    if is_small and (found := bimatrix.extreme_equilibria(payoffs, floats_only=True)):
        return Equilibria(found, complete=True)
    kept = pure_survivors(payoffs)
    payoffs = restricted(payoffs, kept)

    found = bimatrix.extreme_equilibria(payoffs) if len(counts) == 2 else None
    complete = found is not None
    if found is None:
        pure = _pure(payoffs)
        found = [_as_profile(payoffs, joint) for joint in pure[:MAX_LISTED_PURE]] or [_one(payoffs)]
        choosers = sum(len(actions) > 1 for actions in kept)
        complete = choosers <= 1 and len(pure) <= MAX_LISTED_PURE
    if payoffs.shape[1:] != counts:
        found = [tuple(map(_widen, profile, kept, counts, strict=True)) for profile in found]
    return Equilibria(found, complete=complete)


def one_nash(game: GameLike) -> Profile:
    """One Nash equilibrium, pure if there is one, without the cost of looking for them all."""
    return _one(load_game(game).payoffs)


def pure_nash(game: GameLike) -> list[JointAction]:
    """The joint actions from which no player gains by deviating, in index order."""
    return list(map(tuple, _pure(load_game(game).payoffs).tolist()))


def _pure(payoffs: Floats) -> Ints:
    return np.argwhere(~losses(payoffs).any(axis=0))


def _one(payoffs: Floats) -> Profile:
    if len(payoffs) == 2 and (profile := bimatrix.one_equilibrium(payoffs)):
        return profile
    if len(pure := _pure(payoffs)):
        return _as_profile(payoffs, pure[0])
    return limiting_equilibrium(unit_losses(payoffs))


def _as_profile(payoffs: Floats, joint: Ints) -> Profile:
    return tuple(_widen(1.0, action, n) for action, n in zip(joint, payoffs.shape[1:], strict=True))


def _widen(probabilities: Floats | float, actions: Ints, count: int) -> Floats:
    strategy = np.zeros(count)
    strategy[actions] = probabilities
    return strategy
