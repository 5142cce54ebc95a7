"""The behaviour-similarity relation: when two states lead to the same distribution of play.

docs/verification.md states each rule and why it is sound. All rest on one fact: the beliefs to
which a given set of actions are the best replies form a convex set, for each opponent.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from netgames.agents.fictitious_play import (
    FictitiousPlay,
    GeometricFictitiousPlay,
    JointFictitiousPlay,
)
from netgames.agents.regret import RegretMatching
from netgames.analysis.machine import LANES, Machine
from netgames.analysis.tables import ENDLESS, RARE, UNKNOWN, record
from netgames.core.arrays import Array, Bools, Floats, Ints
from netgames.core.kernel import inline, kernel
from netgames.core.program import Step

RISK = 1e-9
"""The most that it may be likely that noise ever overturns a lead which is taken as final."""

_LONGEST_CYCLE, _LARGEST_TRAP = 256, 256
_SWEEPS, _HEADROOM = 100, 100.0

# What a seat remembers: nothing unbounded that we know of, or sums of payoffs, counts of the
# others' actions, or beliefs that fade. With each, how many of its first state arrays hold that.
OPAQUE, SUMS, COUNTS, FADING = range(4)
_MEMORIES = {
    RegretMatching: (SUMS, 1),
    JointFictitiousPlay: (SUMS, 2),
    FictitiousPlay: (COUNTS, 2),
    GeometricFictitiousPlay: (FADING, 2),
}
_SEAT = record("memory actions weights strategy", "decay tolerance grid")


class Similarity:
    """Describes the machine's rows by two keys, and proves some of them similar to others.

    Both keys are a row with some columns blanked. The columns after it have a place for each
    action, parallel to the strategies, and hold what stands in for the blanked ones.
    """

    def __init__(self, machine: Machine, resolution: float) -> None:
        game, width = machine.game, machine.width
        players, most = game.players, max(game.action_counts)
        self._rows = machine.rows
        self.seats = seats = np.zeros(players, _SEAT)
        self._kept = np.ones((2, width), dtype=np.bool_)
        for index, learner in enumerate(machine.learners):
            memory, arrays = _MEMORIES.get(type(learner), (OPAQUE, 0))
            blanked = [column for x in machine.state_columns[index][:arrays] for column in x]
            self._kept[0, blanked], self._kept[1, blanked] = False, memory == SUMS
            rate = learner.rate if isinstance(learner, GeometricFictitiousPlay) else 0.0
            tolerance, span = machine.tolerances[index], machine.spans[index]
            grid = resolution if memory == FADING else 0.0
            if players == 2:  # the key is then in units of payoff
                grid = grid * span if memory == FADING else tolerance
            columns = min(blanked, default=0), machine.strategy_columns[index].start
            seats[index] = (memory, game.action_counts[index], *columns, 1 - rate, tolerance, grid)
        self.applies = bool(seats["memory"].any())
        self.outline_keys = np.zeros((LANES, width + players * most * self.applies))
        self.node_keys = np.zeros_like(self.outline_keys)
        self.spelled: Ints = np.argwhere(np.ones(game.action_counts)).copy(order="C")
        """Each joint action, by seat."""
        self._game = seats, game.payoffs.reshape(players, -1), self.spelled
        self._work = (
            np.zeros((players, most + 1, most)),
            np.zeros((2, players), dtype=np.int64),
            np.zeros(most),
        )

    def describe(self, progress: Array) -> Step:
        """The step that sets both keys of each row."""
        keys = self.outline_keys, self.node_keys
        return _describe(progress, self._rows, self._kept, *self._game, *self._work, *keys)

    def certify(self, new: Callable[..., Array], *tables: Array) -> list[Step]:
        """The steps that give a lane its `target` if a known state provably behaves the same."""
        progress, lanes, keys, outlines, moves, nodes, edges, states = tables
        shared = progress, lanes, self._rows, keys, outlines, *self._game, *self._work
        if not self.applies:
            return []
        shape = len(self.seats), len(self._work[2])
        trap = np.zeros(_LARGEST_TRAP, dtype=np.int64), np.zeros(_LARGEST_TRAP)
        tried = new(len(outlines), *shape, 2)  # the leads found too short, and long enough
        steps: list[Step] = [_find_traps(*shared, moves, *trap, tried, np.zeros(shape, np.bool_))]
        if SUMS not in self.seats["memory"]:
            steps.append(_find_cycles(*shared, nodes, edges, states))
        return steps


@inline
def _believe(me: int, seats: Array, weights: Floats, corner: int, corners: Floats) -> None:
    """Set one of the corners of each opponent to the belief that `weights` begin with."""
    first = 0
    for other in range(len(seats)):
        if other != me:
            total = 0.0
            for action in range(seats[other].actions):
                total += weights[first + action]
            for action in range(seats[other].actions):
                corners[other, corner, action] = weights[first + action] / total if total else 0.0
            first += seats[other].actions


@inline
def _evaluate(me: int, game: Any, corners: Floats, picked: Ints, values: Floats) -> float:
    """Each own action's payoff when each opponent is at its `picked` corner; returns the best."""
    seats, payoffs, spelled = game
    for action in range(len(values)):
        values[action] = 0.0 if action < seats[me].actions else -math.inf
    for joint in range(len(spelled)):
        term = payoffs[me, joint]
        for other in range(len(seats)):
            if other != me:
                term *= corners[other, picked[other], spelled[joint, other]]
        values[spelled[joint, me]] += term
    best = -math.inf
    for action in range(len(values)):
        best = max(best, values[action])
    return best


@inline
def _favours_throughout(me: int, favoured: Floats, game: Any, work: Any) -> bool:
    """Whether the seat keeps its `favoured` actions at all beliefs between the corners."""
    corners, odometer, values = work
    seat, sizes, picked = game[0][me], odometer[0], odometer[1]
    sizes[me] = 1
    picked[:] = 0
    while True:
        cut = _evaluate(me, game, corners, picked, values) - seat.tolerance
        for action in range(seat.actions):
            is_best, is_favoured = values[action] >= cut, favoured[action] > 0
            # Counts never reach a corner, but a fading belief soon comes within rounding of it.
            if is_best != is_favoured and (is_favoured or seat.memory == FADING):
                return False
        wheel = 0
        while wheel < len(sizes) and picked[wheel] + 1 == sizes[wheel]:
            picked[wheel] = 0
            wheel += 1
        if wheel == len(sizes):
            return True
        picked[wheel] += 1


@inline
def _snap(value: float, grid: float) -> float:
    return float(np.rint(value / grid)) if grid else value


@kernel
def _describe(
    progress: Array,
    rows: Floats,
    kept: Bools,
    seats: Array,
    payoffs: Floats,
    spelled: Ints,
    corners: Floats,
    odometer: Ints,
    values: Floats,
    outline_keys: Floats,
    node_keys: Floats,
) -> None:
    width, picked = rows.shape[1], odometer[1]
    picked[:] = 0
    for lane in range(progress[0].lanes):
        row, outline, key = rows[lane], outline_keys[lane], node_keys[lane]
        for column in range(width):
            outline[column] = row[column] if kept[0, column] else 0.0
            key[column] = row[column] if kept[1, column] else 0.0
        for me in range(len(seats)):
            seat, first = seats[me], width + me * len(values)
            if seat.memory == SUMS:
                for action in range(seat.actions):
                    outline[first + action] = row[seat.strategy + action]
            if seat.memory < COUNTS:
                continue
            _believe(me, seats, row[seat.weights :], 0, corners)
            best = _evaluate(me, (seats, payoffs, spelled), corners, picked, values)
            for action in range(seat.actions):
                outline[first + action] = values[action] >= best - seat.tolerance
            total = seat.weights - seat.actions
            for other in range(len(seats)):
                total += seats[other].actions
            if len(seats) == 2:  # only how far each action's summed payoff lags matters
                for action in range(seat.actions):
                    key[first + action] = _snap((best - values[action]) * row[total], seat.grid)
            else:
                for column in range(seat.weights, total):
                    key[column] = _snap(row[column], seat.grid)


@inline
def _enclose(start: int, outlines: Array, moves: Array, trap: Ints) -> int:
    """List the outlines that can follow `start` while all keep their favourites; 0 if unknown."""
    trap[0], outlines[start].place, size, done = start, 0, 1, 0
    while done < size:
        outline = outlines[trap[done]]
        for index in range(outline.first_move, outline.first_move + outline.moves):
            after = moves[index].next
            if moves[index].probability < RARE:
                continue
            if after == UNKNOWN or size == len(trap):
                return 0
            if outlines[after].place >= size or trap[outlines[after].place] != after:
                trap[size], outlines[after].place = after, size
                size += 1
        done += 1
    return size


@inline
def _survives_noise(lead: float, gains: Floats, other: int, graph: Any, bounds: Floats) -> bool:
    """Whether a lead, which grows by the `gains` of the other's actions, is almost never lost.

    If h ≥ 1 and h ≥ E[exp(-θ gain) h'] in each outline, then h exp(-θ lead) is a supermartingale,
    so by Ville's inequality the lead is ever lost with probability at most h exp(-θ lead).
    """
    outlines, moves, trap, spelled = graph
    theta = math.log(2 * len(gains) * _HEADROOM / RISK) / lead  # both seats, and every rival
    bounds[:] = 1
    for _ in range(_SWEEPS):
        change = 0.0
        for place in range(len(trap)):
            outline, total = outlines[trap[place]], 0.0
            for index in range(outline.first_move, outline.first_move + outline.moves):
                move = moves[index]
                if move.probability >= RARE:
                    tilt = math.exp(-theta * gains[spelled[move.joint, other]])
                    total += move.probability * tilt * bounds[outlines[move.next].place]
            if total > _HEADROOM:
                return False
            change = max(change, total - bounds[place])
            bounds[place] = max(bounds[place], total)
        if change < 1e-13:
            return True
    return False


@inline
def _leads_are_safe(
    me: int, row: Floats, favoured: Floats, game: Any, graph: Any, work: Any
) -> bool:
    """Whether fictitious play of two players keeps its one best reply against every rival."""
    seats, payoffs, _ = game
    gains, bounds, tried = work
    seat, other = seats[me], seats[1 - me]
    own_stride, other_stride = (other.actions, 1) if me == 0 else (1, seat.actions)
    best = np.argmax(favoured[: seat.actions])
    for rival in range(seat.actions):
        if rival == best:
            continue
        lead = 0.0
        for seen in range(other.actions):
            column = payoffs[me, seen * other_stride :]
            gains[seen] = column[best * own_stride] - column[rival * own_stride]
            lead += row[seat.weights + seen] * gains[seen]
        too_short, enough = tried[me, rival, 0], tried[me, rival, 1]
        if favoured[rival] or lead <= too_short:
            return False
        if not 0 < enough <= lead:
            is_safe = _survives_noise(lead, gains, 1 - me, graph, bounds)
            tried[me, rival, int(is_safe)] = lead
            if not is_safe:
                return False
    return True


@kernel
def _find_traps(
    progress: Array,
    lanes: Array,
    rows: Floats,
    keys: Floats,
    outlines: Array,
    seats: Array,
    payoffs: Floats,
    spelled: Ints,
    corners: Floats,
    odometer: Ints,
    values: Floats,
    moves: Array,
    trap: Ints,
    bounds: Floats,
    tried: Floats,
    played: Bools,
) -> None:
    game, sizes = (seats, payoffs, spelled), odometer[0]
    for lane in range(progress[0].lanes):
        start, row = lanes[lane].outline, rows[lane]
        size = _enclose(start, outlines, moves, trap)
        if not size:
            continue
        played[:] = False
        for place in range(size):
            outline = outlines[trap[place]]
            for index in range(outline.first_move, outline.first_move + outline.moves):
                for me in range(len(seats)):
                    played[me, spelled[moves[index].joint, me]] |= moves[index].probability >= RARE
        holds, is_risky = True, False
        for me in range(len(seats)):
            seat, favoured = seats[me], keys[start, len(row) + me * len(values) :]
            if seat.memory == OPAQUE or not holds:
                continue
            sizes[:] = seat.memory != SUMS
            if seat.memory != SUMS:
                _believe(me, seats, row[seat.weights :], 0, corners)
            for other in range(len(seats)):
                for action in range(seats[other].actions):
                    if played[other, action]:
                        corners[other, sizes[other], :] = 0
                        corners[other, sizes[other], action] = 1
                        sizes[other] += 1
                        if other == me and seat.memory == SUMS:  # it may be waiting to revise
                            holds &= favoured[action] > 0
            if not _favours_throughout(me, favoured, game, (corners, odometer, values)):
                graph, is_risky = (outlines, moves, trap[:size], spelled), True
                work = values, bounds[:size], tried[start]
                holds &= seat.memory == COUNTS and len(seats) == 2
                holds = holds and _leads_are_safe(me, row, favoured, game, graph, work)
        if holds:
            lanes[lane].target = ENDLESS - start
            progress[0].risked |= is_risky


@kernel
def _find_cycles(
    progress: Array,
    lanes: Array,
    rows: Floats,
    keys: Floats,
    outlines: Array,
    seats: Array,
    payoffs: Floats,
    spelled: Ints,
    corners: Floats,
    odometer: Ints,
    values: Floats,
    nodes: Array,
    edges: Array,
    states: Floats,
) -> None:
    game, work, width = (seats, payoffs, spelled), (corners, odometer, values), rows.shape[1]
    limit = np.zeros(width)
    for index in range(progress[0].lanes):
        lane, row = lanes[index], rows[index]
        last = first = edges[lane.edge].source
        has_moved = False
        for period in range(1, _LONGEST_CYCLE + 1):
            if lane.target != UNKNOWN or first == UNKNOWN:
                break
            if outlines[nodes[first].outline].common_moves > 1:
                break
            is_back = nodes[first].outline == lane.outline
            has_moved |= not is_back
            holds, node, phase = is_back and has_moved, last, period
            while holds and phase:
                phase -= 1
                for me in range(len(seats)):
                    seat = seats[me]
                    if seat.memory == OPAQUE or not holds:
                        continue
                    # Where the belief at this phase tends if the cycle repeats for ever.
                    for column in range(seat.weights, width):
                        limit[column] = row[column] - states[first, column]
                        if seat.memory == FADING:
                            limit[column] *= seat.decay**phase / (1 - seat.decay**period)
                            limit[column] += states[node, column]
                    _believe(me, seats, states[node, seat.weights :], 0, corners)
                    _believe(me, seats, limit[seat.weights :], 1, corners)
                    odometer[0] = 2
                    favoured = keys[nodes[node].outline, width + me * len(values) :]
                    holds = _favours_throughout(me, favoured, game, work)
                node = nodes[node].parent
            if holds:
                lane.target = first
            first = nodes[first].parent
