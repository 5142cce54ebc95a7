"""Learners that estimate the payoff of every joint action, and so learn the game itself.

A repeated game has one state. The discounted value of that state would add one constant to all of a
player's estimates in the limit, and change no choice, so these learners have no discount.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from netgames.agents.beliefs import expected_payoffs, tally
from netgames.agents.known_game import cached
from netgames.agents.responses import best_reply, explore, flush_signed
from netgames.agents.small_solvers import TIE, lemke_howson, maximin, maximin_workspace, workspace
from netgames.core.arrays import Bools, Floats, Ints
from netgames.core.information import Information
from netgames.core.kernel import inline, kernel
from netgames.core.learner import Learner, Rule
from netgames.core.limits import count_joint_actions
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.core.spec import Probability
from netgames.games.classes import GameClass

_OWN_VIEW = Information.OWN_PAYOFF | Information.OTHERS_ACTIONS
_UNTRIED = 3.0  # better than any joint action that has been tried, whose payoffs lie in [1, 2]


class _Estimates(NamedTuple):
    """What a solving kernel takes first."""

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
    def own_first(cls, seat: Seat) -> "_Layout":
        return cls(np.array([seat.actions, *seat.others_counts]), np.zeros(seat.lanes, np.int64))

    @classmethod
    def by_seat(cls, seat: Seat) -> "_Layout":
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
        return self._play(seat, policy, [], [*learn, _secure(*estimates, *work, *room, policy)])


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
        pure = _choose_pure(*estimates, *layout, np.zeros(len(estimates.visits), np.bool_), policy)
        if seat.players == 2:
            size = int(layout.counts.sum())
            work = workspace(size, size, self.name())
            mixed: Step = _choose_mixed(*estimates, *layout, *work, np.zeros(size), policy)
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
            [*learn, _correlate(*estimates, layout.counts, weights, *work, *room, joint)],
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


@inline
def _read_game(payoffs: Floats, visits: Floats, lane: int, game: Floats) -> None:
    """One lane's estimates, moved into [1, 2] together so that players stay comparable."""
    low, high = math.inf, -math.inf
    for player in range(len(game)):
        for cell in range(len(visits)):
            if visits[cell, lane]:
                low = min(low, payoffs[player, cell, lane])
                high = max(high, payoffs[player, cell, lane])
    scale = 1 / (high - low) if high > low else 0.0
    for player in range(len(game)):
        for cell in range(len(visits)):
            tried = 1 + (payoffs[player, cell, lane] - low) * scale
            game[player, cell] = tried if visits[cell, lane] else _UNTRIED


@inline
def _stride(counts: Ints, player: int) -> int:
    stride = 1
    for later in range(player + 1, len(counts)):
        stride *= counts[later]
    return stride


@kernel
def _secure(
    payoffs: Floats,
    visits: Floats,
    has_changed: Bools,
    game: Floats,
    tableau: Floats,
    labels: Ints,
    goals: Floats,
    best: Floats,
    policy: Floats,
) -> None:
    for lane in range(len(has_changed)):
        if has_changed[lane]:
            _read_game(payoffs, visits, lane, game)
            for action in range(len(best)):
                for reply in range(len(goals)):
                    goals[reply, action] = game[0, action * len(goals) + reply]
            maximin(goals[:0], goals, tableau, labels, best)
            for action in range(len(best)):
                policy[action, lane] = best[action]


@kernel
def _choose_pure(
    payoffs: Floats,
    visits: Floats,
    has_changed: Bools,
    game: Floats,
    counts: Ints,
    place: Ints,
    is_stable: Bools,
    policy: Floats,
) -> None:
    """Lanes that have a pure equilibrium are done, and no longer count as changed."""
    for lane in range(len(has_changed)):
        if has_changed[lane]:
            _read_game(payoffs, visits, lane, game)
            _mark_equilibria(game, counts, is_stable)
            chosen, most = -1, 0.0
            for cell in range(len(is_stable)):
                welfare = 0.0
                for player in range(len(game)):
                    welfare += game[player, cell]
                if is_stable[cell] and welfare > most + TIE:
                    chosen, most = cell, welfare
            has_changed[lane] = chosen < 0
            for action in range(len(policy)):
                policy[action, lane] = action == chosen // _stride(counts, place[lane]) % len(
                    policy
                )


@inline
def _mark_equilibria(game: Floats, counts: Ints, is_stable: Bools) -> None:
    is_stable[:] = True
    for player in range(len(counts)):
        stride = _stride(counts, player)
        span = stride * counts[player]
        for block in range(0, len(is_stable), span):
            for first in range(block, block + stride):
                top = 0.0
                for cell in range(first, block + span, stride):
                    top = max(top, game[player, cell])
                for cell in range(first, block + span, stride):
                    is_stable[cell] &= game[player, cell] >= top - TIE


@kernel
def _choose_mixed(
    payoffs: Floats,
    visits: Floats,
    has_changed: Bools,
    game: Floats,
    counts: Ints,
    place: Ints,
    tableau: Floats,
    labels: Ints,
    profile: Floats,
    policy: Floats,
) -> None:
    rows = counts[0]
    first, second = game[0].reshape(rows, counts[1]), game[1].reshape(rows, counts[1])
    for lane in range(len(has_changed)):
        if has_changed[lane]:
            _read_game(payoffs, visits, lane, game)
            lemke_howson(first, second, tableau, labels, profile[:rows], profile[rows:])
            for action in range(len(policy)):
                policy[action, lane] = profile[place[lane] * rows + action]


@kernel
def _correlate(
    payoffs: Floats,
    visits: Floats,
    has_changed: Bools,
    game: Floats,
    counts: Ints,
    weights: Floats,
    tableau: Floats,
    labels: Ints,
    limits: Floats,
    goals: Floats,
    best: Floats,
    joint: Floats,
) -> None:
    for lane in range(len(has_changed)):
        if has_changed[lane]:
            _read_game(payoffs, visits, lane, game)
            _gains_of_disobeying(game, counts, limits)
            most = -1.0
            for program in weights:
                goals[:] = 0
                for goal in range(len(goals)):
                    for player in range(len(game)):
                        for cell in range(len(best)):
                            goals[goal, cell] += program[goal, player] * game[player, cell]
                worth = maximin(limits, goals, tableau, labels, best)
                if worth > most + TIE:
                    most = worth
                    for cell in range(len(best)):
                        joint[cell, lane] = best[cell]


@inline
def _gains_of_disobeying(game: Floats, counts: Ints, gains: Floats) -> None:
    """A row for each player, action advised, and other action played instead."""
    gains[:] = 0
    first_row = 0
    for player in range(len(counts)):
        count, stride = counts[player], _stride(counts, player)
        scale = 1 / max(game[player].max() - game[player].min(), TIE)  # players' units may differ
        for cell in range(game.shape[1]):
            advised = cell // stride % count
            for shift in range(1, count):
                instead = cell + ((advised + shift) % count - advised) * stride
                row = first_row + advised * (count - 1) + shift - 1
                gains[row, cell] = (game[player, instead] - game[player, cell]) * scale
        first_row += count * (count - 1)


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
