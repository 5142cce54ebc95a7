"""Learners that estimate the payoff of every joint action, and so learn the game itself.

A repeated game has one state. The discounted value of that state would add one constant to all of a
player's estimates in the limit, and change no choice, so these learners have no discount.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from netgames.agents.beliefs import expected_payoffs, tally
from netgames.agents.known_game import cached
from netgames.agents.learned_game import choose_mixed, choose_pure, correlate, secure
from netgames.agents.responses import best_reply, explore, flush_signed
from netgames.agents.small_solvers import maximin_workspace, workspace
from netgames.core.arrays import Bools, Floats, Ints
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.limits import count_joint_actions
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.core.spec import Probability
from netgames.games.classes import GameClass

_OWN_VIEW = Information.OWN_PAYOFF | Information.OTHERS_ACTIONS


class _Estimates(NamedTuple):
    """What each kernel of `learned_game` takes first."""

    payoffs: Floats
    """(tables, joint actions, lanes)"""
    visits: Floats
    has_changed: Bools
    """(lanes,): whether the last round moved an estimate, so that the game must be solved anew."""
    game: Floats
    """(tables, joint actions): room for one lane's game."""


class _Layout(NamedTuple):
    """The order of the players in a table of estimates."""

    counts: Ints
    place: Ints
    """(lanes,): the learner's own position among them."""

    @classmethod
    def own_first(cls, seat: Seat) -> _Layout:
        return cls(np.array([seat.actions, *seat.others_counts]), np.zeros(seat.lanes, np.int64))

    @classmethod
    def by_seat(cls, seat: Seat) -> _Layout:
        """The same for every seat, so that all who solve the game select the same equilibrium."""
        counts = np.insert(np.array(seat.others_counts, np.int64), seat.seats.start, seat.actions)
        return cls(counts, np.repeat(seat.seats, seat.lanes // len(seat.seats)))


class _JointActionValues(Learner):
    rate: Probability = 0.0
    """The least step of an estimate, whose step is otherwise 1 / visits. Raise it to forget."""

    exploration: Probability = 0.05
    """The probability of a uniform move."""

    def _estimate(self, seat: Seat, layout: _Layout) -> tuple[_Estimates, list[Step]]:
        cells = count_joint_actions([seat.actions, *seat.others_counts], self.name())
        sees_all = Information.OTHERS_PAYOFFS in self.needs
        others = seat.others_rewards if sees_all else seat.scratch(0)
        payoffs = seat.state(1 + len(others), cells, initial=seat.low + seat.span)
        visits, has_changed = seat.state(cells), seat.scratch(dtype=np.bool_)
        cell = seat.scratch(dtype=np.int64)
        return _Estimates(payoffs, visits, has_changed, np.zeros(payoffs.shape[:2])), [
            _locate(seat.action, seat.others_actions, *layout, cell),
            _learn(
                seat.reward, others, layout.place, cell, self.rate, payoffs, visits, has_changed
            ),
        ]

    def _play(self, seat: Seat, policy: Floats, decide: list[Step], update: list[Step]) -> Rule:
        strategy = seat.scratch(seat.actions)
        return Rule(strategy, [*decide, explore(policy, self.exploration, strategy)], update)


class JointActionLearner(_JointActionValues):
    """Fictitious play on learned payoffs, played ε-greedily (Claus and Boutilier, in Chang).

    A joint action that it has not seen counts as the top of the reward range.
    """

    needs = _OWN_VIEW
    chang_class = ("H∞", "B0")

    def bind(self, seat: Seat) -> Rule:
        estimates, learn = self._estimate(seat, _Layout.own_first(seat))
        seen, table = tally(seat, 1.0), estimates.payoffs.reshape(seat.actions, -1, seat.lanes)
        values, greedy = seat.scratch(seat.actions), seat.scratch(seat.actions)
        decide = [
            expected_payoffs(seat, table, seen.weights, values),
            best_reply(seat, values, greedy),
        ]
        return self._play(seat, greedy, decide, [*learn, seen.update])


class MinimaxQ(_JointActionValues):
    """Play the security strategy of the learned payoffs, as if all others were one adversary.

    A joint action that it has not seen counts as better than any that it has.
    """

    needs = _OWN_VIEW
    converges_in = (GameClass.ZERO_SUM,)
    chang_class = ("H0", "B0")

    def bind(self, seat: Seat) -> Rule:
        estimates, learn = self._estimate(seat, _Layout.own_first(seat))
        replies = math.prod(seat.others_counts)
        work = maximin_workspace(0, replies, seat.actions, self.name())
        policy = seat.state(seat.actions, initial=1 / seat.actions)
        room = np.zeros((replies, seat.actions)), np.zeros(seat.actions)
        return self._play(seat, policy, [], [*learn, secure(*estimates, *work, *room, policy)])


class NashQ(_JointActionValues):
    """Learn everyone's payoffs, and play its part in a Nash equilibrium of them.

    It takes the first pure equilibrium of the highest welfare, or else one mixed equilibrium, and
    trusts the others to select the same. A joint action that it has not seen counts as the best
    for everyone, so self-play first tries each.
    """

    needs = _OWN_VIEW | Information.OTHERS_PAYOFFS
    converges_in = tuple(GameClass)
    chang_class = ("H0", "B0")

    def bind(self, seat: Seat) -> Rule:
        layout = _Layout.by_seat(seat)
        estimates, learn = self._estimate(seat, layout)
        policy = seat.state(seat.actions, initial=1 / seat.actions)
        pure = choose_pure(*estimates, *layout, np.zeros(len(estimates.visits), np.bool_), policy)
        if seat.players == 2:
            size = int(layout.counts.sum())
            work = workspace(size, size, self.name())
            mixed: Step = choose_mixed(*estimates, *layout, *work, np.zeros(size), policy)
        else:
            mixed = _mixed_by_solver(estimates, layout, policy)
        return self._play(seat, policy, [], [*learn, pure, mixed])


class CorrelatedQ(_JointActionValues):
    """Learn everyone's payoffs, and follow the best correlated equilibrium of them.

    A public random number picks the joint action, so the others must share its objective. A joint
    action that it has not seen counts as the best for everyone, so self-play first tries each.
    """

    needs = _OWN_VIEW | Information.OTHERS_PAYOFFS
    converges_in = (GameClass.DOMINANCE_SOLVABLE, GameClass.ZERO_SUM)
    chang_class = ("H0", "B0")

    objective: Literal["utilitarian", "egalitarian", "republican"] = "utilitarian"
    """What is best: the sum of the expected payoffs, the least of them, or the greatest."""

    def bind(self, seat: Seat) -> Rule:
        layout, players = _Layout.by_seat(seat), seat.players
        estimates, learn = self._estimate(seat, layout)
        cells, limits = len(estimates.visits), int(layout.counts @ (layout.counts - 1))
        # Weights by (program, goal, player): the best program wins, and is worth its least goal.
        weights = {
            "utilitarian": np.full((1, 1, players), 1 / players),
            "egalitarian": np.eye(players).reshape(1, players, players),
            "republican": np.eye(players).reshape(players, 1, players),
        }[self.objective]
        work = maximin_workspace(limits, weights.shape[1], cells, self.name())
        room = np.zeros((limits, cells)), np.zeros((weights.shape[1], cells)), np.zeros(cells)
        joint, advice = seat.state(cells, initial=1 / cells), seat.scratch(seat.actions)
        parts = np.indices(tuple(layout.counts)).reshape(players, cells)
        cell, rest = seat.scratch(dtype=np.int64), seat.scratch()
        return self._play(
            seat,
            advice,
            [_take_advice(joint, seat.public_draw, parts, layout.place, rest, cell, advice)],
            [*learn, correlate(*estimates, layout.counts, weights, *work, *room, joint)],
        )


def _mixed_by_solver(estimates: _Estimates, layout: _Layout, policy: Floats) -> Step:
    """No pivoting finds a mixed equilibrium of more than two players."""
    from netgames.solvers import one_nash  # SciPy is slow to import

    shape, starts = (len(layout.counts), *layout.counts), layout.counts.cumsum() - layout.counts
    solved = cached(lambda game: np.concatenate(one_nash(game)), shape)

    def solve() -> None:
        # Every joint action has been tried, or an untried one would be a pure equilibrium.
        for lane in estimates.has_changed.nonzero()[0]:
            profile = solved(estimates.payoffs[..., lane].tobytes())
            policy[:, lane] = profile[starts[layout.place[lane]] :][: len(policy)]

    return solve


@kernel
def _locate(own: Ints, others: Ints, counts: Ints, place: Ints, cell: Ints) -> None:
    cell[:] = 0
    for player in range(len(counts)):
        count = counts[player]
        before = others[player] if player < len(others) else own
        after = others[player - 1] if player else own
        for lane in range(len(cell)):
            earlier, later, action = before[lane], after[lane], own[lane]
            other = earlier if player < place[lane] else later
            cell[lane] = cell[lane] * count + (action if player == place[lane] else other)


@kernel
def _learn(
    own: Floats,
    others: Floats,
    place: Ints,
    cell: Ints,
    rate: float,
    payoffs: Floats,
    visits: Floats,
    has_changed: Bools,
) -> None:
    for lane in range(len(cell)):
        at = np.uint64(cell[lane])
        visits[at, lane] += 1
        count = visits[at, lane]
        changed = count == 1
        for player in range(len(payoffs)):
            is_own = player == place[lane]
            reward = own[lane] if is_own else others[player - (player > place[lane]), lane]
            old = payoffs[player, at, lane]
            if reward != old:
                moved = flush_signed(old + max(rate, 1 / count) * (reward - old))
                payoffs[player, at, lane] = reward if count == 1 else moved
                changed = True
        has_changed[lane] = changed


@kernel
def _take_advice(
    joint: Floats, draw: Floats, parts: Ints, place: Ints, rest: Floats, cell: Ints, advice: Floats
) -> None:
    for lane in range(len(draw)):
        rest[lane] = draw[lane]
    for index in range(len(joint)):
        for lane in range(len(draw)):
            chance, left = joint[index, lane], rest[lane]
            cell[lane] = index if (left >= 0) & (chance > 0) else cell[lane]
            rest[lane] = left - chance
    for lane in range(len(draw)):
        cell[lane] = parts[place[lane], cell[lane]]
    for action in range(len(advice)):
        for lane in range(len(draw)):
            advice[action, lane] = cell[lane] == action
