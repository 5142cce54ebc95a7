"""Strategies that do not learn, but teach: they expect the other player to adapt to them."""

from typing import Annotated

import numpy as np
from pydantic import Field

from netgames.agents.known_game import WHOLE_GAME, require_two_players, solve_beforehand
from netgames.agents.responses import copy, make_certain
from netgames.core.arrays import Bools, Floats, Ints
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.seat import Seat

_TIE = 1e-9  # of a player's range of payoffs


class TitForTat(Learner):
    """Play the action that the other played last (Chang, slide 10)."""

    needs = Information.OTHERS_ACTIONS
    chang_class = ("H1", "B∞")

    first: Annotated[int, Field(ge=0)] = 0
    """The opening move. In the catalogue's prisoner's dilemmas, 0 cooperates."""

    def bind(self, seat: Seat) -> Rule:
        require_two_players(seat)
        if seat.others_counts != (seat.actions,):
            raise seat.refuse("it copies the other, who has another number of actions")
        if self.first >= seat.actions:
            raise seat.refuse(f"its first action {self.first} is not in {seat.action_space}")
        opening = np.arange(seat.actions) == self.first
        strategy = seat.state(seat.actions, initial=opening, episodic=True)
        return Rule(strategy, remember=[make_certain(seat.others_actions[0], strategy)])


class Bully(Learner):
    """Always play the action that pays most if the other best-replies to it (Chang, slide 18).

    It assumes the worst of an other who is indifferent. Among equally good actions it takes the
    first, since mixing them would be no commitment.
    """

    needs = WHOLE_GAME
    chang_class = ("H0", "B∞")

    def bind(self, seat: Seat) -> Rule:
        require_two_players(seat)
        strategy = seat.scratch(seat.actions)
        return Rule(strategy, prepare=[solve_beforehand(seat, _commitment, strategy)])


class Godfather(Learner):
    """Offer a deal, and answer each round in which the other refuses it with one of punishment.

    The deal is the joint action that is best for itself, and then for the other, among those that
    give both more than their security values. The punishment holds the other to that value. With no
    such deal it plays its security strategy. In the prisoner's dilemma this is tit-for-tat.
    """

    needs = WHOLE_GAME | Information.OTHERS_ACTIONS
    chang_class = ("H1", "B∞")

    def bind(self, seat: Seat) -> Rule:
        require_two_players(seat)
        replies = seat.scratch(1 + seat.others_counts[0], seat.actions)
        last = seat.state(1, initial=-1, dtype=np.int64, episodic=True)
        strategy = seat.scratch(seat.actions)
        return Rule(
            strategy,
            decide=[_react(replies, last[0], strategy)],
            remember=[copy(seat.others_actions, last)],
            prepare=[solve_beforehand(seat, _offer_and_threat, replies)],
        )


def _unit_payoffs(game: Floats) -> Floats:
    shifted = game - game.min(axis=(1, 2), keepdims=True)
    return np.array([table / (table.max() or 1) for table in shifted])


def _best(payoffs: Floats, allowed: Bools | bool = True, axis: int | None = None) -> Bools:
    top = np.where(allowed, payoffs, -np.inf).max(axis=axis, keepdims=True)
    return np.asarray(allowed & (payoffs >= top - _TIE))


def _commitment(game: Floats) -> Floats:
    own, other = _unit_payoffs(game)
    assured = np.where(_best(other, axis=1), own, np.inf).min(axis=1)
    return np.asarray(np.arange(len(own)) == _best(assured).argmax(), np.float64)


def _offer_and_threat(game: Floats) -> Floats:
    """The opening strategy, and then the strategy that follows each action of the other."""
    from netgames.solvers import punishment, security  # SciPy is slow to import

    own, other = unit = _unit_payoffs(game)
    safe, rows = security(unit, 0), (1 + own.shape[1], 1)
    is_deal = (own > safe.value + _TIE) & (other > security(unit, 1).value + _TIE)
    if not is_deal.any():
        return np.tile(safe.strategy, rows)
    ours, theirs = np.argwhere(_best(other, _best(own, is_deal)))[0]
    replies = np.tile(punishment(unit, 1), rows)
    replies[[0, 1 + theirs]] = np.arange(len(own)) == ours
    return replies


@kernel
def _react(replies: Floats, last: Ints, strategy: Floats) -> None:
    for action in range(len(strategy)):
        for lane in range(len(last)):
            strategy[action, lane] = replies[np.uint64(1 + last[lane]), action, lane]
