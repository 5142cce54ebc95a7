"""Search the states of learners in a game, the likeliest first, within a budget."""

import math
import mmap
from collections.abc import Sequence
from itertools import chain
from typing import get_args

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from netgames.analysis.graph import Graph
from netgames.analysis.machine import LANES, Machine
from netgames.analysis.markov import reachable
from netgames.analysis.similarity import FADING, Similarity
from netgames.analysis.tables import (
    EDGE,
    ENDLESS,
    LANE,
    MOVE,
    NODE,
    OUTLINE,
    PROGRESS,
    RARE,
    UNKNOWN,
    intern,
    same,
)
from netgames.core.arrays import Array, Floats, Ints
from netgames.core.kernel import inline, kernel
from netgames.core.learner import Learner, Revision
from netgames.core.limits import check_bytes
from netgames.core.program import Program
from netgames.envs.matrix_game import MatrixGame
from netgames.errors import LimitError
from netgames.games import Game

MAX_JOINT_ACTIONS = 1024

_EDGES_PER_STATE, _SAMPLED = 16, 512
_IN_TURN, _AT_RANDOM = map(get_args(Revision).index, ("sequential", "random"))


class _Pages:
    """Arrays that take memory only as they are used. Most searches use little of their budget,
    and NumPy would spend longer clearing it than they take."""

    def __init__(self, owner: str) -> None:
        self._owner, self._bytes = owner, 0

    def zeros(self, *shape: int, dtype: DTypeLike = np.float64) -> Array:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        self._bytes += size
        check_bytes(self._bytes, self._owner, "Lower max_states.")
        return np.ndarray(shape, dtype, mmap.mmap(-1, size, access=mmap.ACCESS_COPY))


class Explorer:
    """Breadth-first search, with the learners' steps and its own in one compiled program."""

    def __init__(
        self,
        game: Game,
        learners: Sequence[Learner],
        max_states: int,
        max_rounds: int,
        resolution: float = 0.0,
    ) -> None:
        joints = math.prod(game.action_counts)
        if joints > MAX_JOINT_ACTIONS:
            raise LimitError(
                f"The game has {joints:,} joint actions; exact analysis allows "
                f"{MAX_JOINT_ACTIONS:,}."
            )
        self.machine = machine = Machine(MatrixGame(game=game), learners)
        self.similarity = similarity = Similarity(machine, resolution)
        self.initial_state = machine.rows[0].copy()

        new = _Pages(f"A search of {max_states:,} states").zeros
        key_width, slots = similarity.node_keys.shape[1], 2 << max_states.bit_length()
        room = max_states * (min(joints, _EDGES_PER_STATE) + 1) + LANES * joints
        counters = new(1, dtype=PROGRESS)
        self._lanes = lanes = new(LANES, dtype=LANE)
        outlines = new(max_states, dtype=OUTLINE)
        self._outline_keys = keys = new(max_states, key_width)
        self._nodes = nodes = new(max_states, dtype=NODE)
        self._moves = moves = new(room, dtype=MOVE)
        self._edges = edges = new(room, dtype=EDGE)
        self.progress, self._roots, states = counters[0], 0, new(max_states, machine.width)

        spelled, rows = similarity.spelled, machine.rows
        revisions = np.array([get_args(Revision).index(x.revision) for x in learners])
        strategies = np.array([columns.start for columns in machine.strategy_columns])
        search = counters, lanes, nodes, edges, moves
        outline = _outline(
            *search,
            *(similarity.outline_keys, keys, new(slots, dtype=np.int32), outlines),
            *(spelled, strategies, revisions, machine.width),
        )
        admit = _admit(
            *search,
            *(similarity.node_keys, new(max_states, key_width), new(slots, dtype=np.int32)),
            *(outlines, rows, states),
        )
        select = _select(
            *search,
            *(states, spelled, revisions, max_rounds, similarity.applies),
            *(rows, machine.forced[0], machine.round),
        )
        describe = similarity.describe(counters)
        certify = similarity.certify(
            new, counters, lanes, keys, outlines, moves, nodes, edges, states
        )
        self._plant = Program([*machine.look, describe, outline, admit])
        self._grow = Program([select, *machine.advance, describe, outline, *certify, admit])
        # A call of the program must be short, so that Ctrl-C is seen.
        self._repeats = 32 if joints * machine.width < 2048 and self._grow.is_compiled else 1
        self._can_round = bool(resolution) and FADING in similarity.seats["memory"]

    @property
    def is_full(self) -> bool:
        """Whether the budget has ended the search."""
        return bool(self.progress["cursor"] < self.progress["edges"])

    @property
    def is_rounded(self) -> bool:
        """Whether different states may have been merged because of the resolution."""
        return self._can_round and bool(self.progress["rounded"])

    @property
    def has_rare_moves(self) -> bool:
        return bool((self._moves[: self.progress["moves"]]["probability"] < RARE).any())

    def plant(self, roots: Floats) -> None:
        """Begin from these equally likely states."""
        self._roots = self.progress["edges"] = len(roots)
        self._edges[: len(roots)] = UNKNOWN, UNKNOWN, UNKNOWN
        for first in range(0, len(roots), LANES):
            count = self.progress["lanes"] = min(LANES, len(roots) - first)
            self.machine.rows[:count] = roots[first : first + count]
            self._lanes["edge"][:count] = range(first, first + count)
            self._plant()
        self._nodes["mass"][: self.progress["nodes"]] = 1 / len(roots)
        self._lanes["edge"] = len(roots)

    def grow(self, threshold: float, rarest: float = RARE) -> int:
        """Follow, and count, the edges that carry `threshold` of the mass by moves of `rarest`."""
        self.progress["threshold"], self.progress["rarest"] = threshold, rarest
        self.progress["cursor"], self.progress["followed"] = self._roots, 0
        self._grow.run(1)
        while self.progress["lanes"]:
            self._grow.run(self._repeats)
        return int(self.progress["followed"])

    def restless_learners(self) -> list[str]:
        """Those whose states are mostly new even among the latest outlines."""
        latest = self._outline_keys[: self.progress["outlines"]][-_SAMPLED:]
        names = (
            learner.name()
            for learner, arrays in zip(
                self.machine.learners, self.machine.state_columns, strict=True
            )
            if len(np.unique(latest[:, list(chain(*arrays))], axis=0)) > _SAMPLED // 8
        )
        return list(dict.fromkeys(names))

    def history(self, length: int) -> Ints:
        """(nodes, length, seats): the last joint actions on a path to each node, oldest first."""
        nodes = self._nodes[: self.progress["nodes"]]
        actions = self._outline_keys[nodes["outline"], : self.machine.game.players]
        path = [np.arange(len(nodes))]
        for _ in range(length - 1):
            path.insert(0, np.maximum(nodes["parent"][path[0]], 0))
        return actions[np.transpose(path)].astype(np.int64)

    def graph(self, rarest: float = RARE) -> Graph:
        """What has been found, without the moves below `rarest`."""
        counts = self.machine.game.action_counts
        nodes, outlines = int(self.progress["nodes"]), int(self.progress["outlines"])
        roots, edges = self._edges[: self._roots], self._edges[self._roots : self.progress["edges"]]
        sources, targets = edges["source"], edges["target"]
        chances = self._moves["probability"][edges["move"]]
        shapes = self._nodes["outline"][:nodes]
        if has_traps := bool((targets <= ENDLESS).any()):  # the outlines become states too
            moves = self._moves[: self.progress["moves"]]
            is_known = (moves["next"] != UNKNOWN) & (moves["probability"] >= RARE)
            targets = np.where(targets <= ENDLESS, nodes + ENDLESS - targets, targets)
            targets = np.append(targets, np.where(is_known, nodes + moves["next"], UNKNOWN))
            sources = np.append(sources, nodes + moves["outline"])
            chances = np.append(chances, moves["probability"])
            shapes = np.append(shapes, np.arange(outlines))
        size = len(shapes)
        chances = np.where(chances < rarest, 0, chances)
        chances /= np.bincount(sources, chances, size)[sources]
        is_lost = targets == UNKNOWN
        kept = ~is_lost & (chances > 0)
        matrix = sparse.csr_array((chances[kept], (sources[kept], targets[kept])), (size, size))
        last = self._outline_keys[:outlines, : len(counts)].astype(np.int64).T
        joints = np.where(last[0] < 0, UNKNOWN, np.ravel_multi_index(tuple(last), counts, "clip"))
        lost = np.bincount(sources, chances * is_lost, size).astype(np.float64)
        start = np.bincount(roots["target"], minlength=size) / len(roots)
        if not (has_traps or (rarest and self.has_rare_moves)):
            return Graph(matrix, lost, joints[shapes], start)
        live = np.flatnonzero(reachable(matrix, roots["target"]))
        return Graph(matrix[live][:, live], lost[live], joints[shapes[live]], start[live])


@kernel
def _select(
    counters: Array,
    lanes: Array,
    nodes: Array,
    edges: Array,
    moves: Array,
    states: Floats,
    spelled: Ints,
    revisions: Ints,
    max_rounds: int,
    probes: bool,
    rows: Floats,
    forced: Ints,
    rounds: Ints,
) -> None:
    """Load the lanes with the next edges worth following. Spare lanes repeat the first."""
    progress, count, players = counters[0], 0, len(forced)
    room = min(len(lanes), len(nodes) - max(progress.nodes, progress.outlines))
    room = min(room, (len(edges) - max(progress.edges, progress.moves)) // len(spelled))
    while count < room and progress.cursor < progress.edges:
        edge = edges[progress.cursor]
        source, move = nodes[edge.source], moves[edge.move]
        is_open = edge.target == UNKNOWN and source.depth < max_rounds
        is_due = probes and source.depth >= move.due
        is_likely = source.mass * move.probability >= progress.threshold
        if is_open and move.probability >= progress.rarest and (is_likely or is_due):
            if count and (source.depth > 0) != rounds[0]:
                break  # the lanes share one clock, and observations differ before the first round
            lanes[count].edge, rounds[0] = progress.cursor, source.depth > 0
            move.due = source.depth * 3 // 2 + 1 if is_due else move.due
            count += 1
        progress.cursor += 1
    progress.lanes = count
    progress.followed += count
    rounds[0] = nodes[edges[lanes[0].edge].source].depth > 0
    takes_turns = rounds[0] and (revisions == _IN_TURN).any()
    for lane in range(len(lanes)):
        edge = edges[lanes[lane if lane < count else 0].edge]
        for column in range(rows.shape[1]):
            rows[lane, column] = states[edge.source, column]
        if takes_turns:
            rows[lane, players] = (rows[lane, players] + 1) % players
        for seat in range(players):
            forced[seat, lane] = spelled[moves[edge.move].joint, seat]


@inline
def _chance(row: Floats, joint: Ints, strategies: Ints, revisions: Ints, drawn: int) -> float:
    """The probability of a joint action, given the seat that is `drawn` to revise at random."""
    chance = 1.0
    for seat in range(len(joint)):
        waits = revisions[seat] == _IN_TURN and seat != row[len(joint)]
        waits |= revisions[seat] == _AT_RANDOM and seat != drawn
        if waits and row[seat] >= 0:
            chance *= joint[seat] == row[seat]
        else:
            chance *= row[strategies[seat] + joint[seat]]
    return chance


@kernel
def _outline(
    counters: Array,
    lanes: Array,
    nodes: Array,
    edges: Array,
    moves: Array,
    new_keys: Floats,
    keys: Floats,
    slots: Ints,
    outlines: Array,
    spelled: Ints,
    strategies: Ints,
    revisions: Ints,
    width: int,
) -> None:
    """Number each lane's outline, and list the moves of those that are new."""
    progress = counters[0]
    draws = len(revisions) if (revisions == _AT_RANDOM).any() else 1
    for index in range(progress.lanes):
        lane, key = lanes[index], new_keys[index]
        lane.outline, lane.target = intern(key, keys, progress.outlines, slots), UNKNOWN
        if lane.outline == progress.outlines:
            progress.outlines += 1
            outline = outlines[lane.outline]
            outline.first_move = progress.moves
            for joint in range(len(spelled)):
                chance = 0.0
                for drawn in range(draws):
                    chance += _chance(key, spelled[joint], strategies, revisions, drawn) / draws
                if chance > 0:
                    move = moves[progress.moves]
                    move.outline, move.joint, move.next = lane.outline, joint, UNKNOWN
                    move.probability = chance
                    outline.moves += 1
                    outline.common_moves += chance >= RARE
                    progress.moves += 1
        edge = edges[lane.edge]
        if edge.source != UNKNOWN and same(key[width:], keys[nodes[edge.source].outline, width:]):
            moves[edge.move].next = lane.outline


@kernel
def _admit(
    counters: Array,
    lanes: Array,
    nodes: Array,
    edges: Array,
    moves: Array,
    new_keys: Floats,
    keys: Floats,
    slots: Ints,
    outlines: Array,
    rows: Floats,
    states: Floats,
) -> None:
    """Point each lane's edge at a similar state, an equal one, or else a new node."""
    progress = counters[0]
    for index in range(progress.lanes):
        lane, edge = lanes[index], edges[lanes[index].edge]
        edge.target = lane.target
        if lane.target != UNKNOWN:
            continue
        edge.target = intern(new_keys[index], keys, progress.nodes, slots)
        node, is_root = nodes[edge.target], edge.source == UNKNOWN
        if not is_root:
            node.mass += nodes[edge.source].mass * moves[edge.move].probability
        if edge.target < progress.nodes:
            progress.rounded |= not same(rows[index], states[edge.target])
            continue
        progress.nodes += 1
        node.outline, node.parent = lane.outline, edge.source
        node.depth = 0 if is_root else nodes[edge.source].depth + 1
        for column in range(rows.shape[1]):
            states[edge.target, column] = rows[index, column]
        outline = outlines[lane.outline]
        for move in range(outline.first_move, outline.first_move + outline.moves):
            new = edges[progress.edges]
            new.source, new.move, new.target = edge.target, move, UNKNOWN
            progress.edges += 1
