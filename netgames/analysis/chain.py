"""What `verify` returns."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from netgames.analysis.graph import Graph
from netgames.core.arrays import Floats, Ints
from netgames.core.checks import checked_count
from netgames.core.learner import Learner
from netgames.errors import InputError
from netgames.games import Game
from netgames.games.text import printable
from netgames.solvers.payoffs import JointAction

MAX_STEPPED_ROUNDS = 10**7

Kind = Literal["settles", "cycles", "wanders"]


class Outcome(NamedTuple):
    """A way in which play goes on for ever."""

    kind: Kind
    actions: tuple[JointAction, ...]
    """The one joint action, those of the cycle in order, or those that recur at random."""
    probability: float
    """A lower bound. The upper bound is `Chain.unexplored` more."""


class Bounds(NamedTuple):
    """Bounds on the probability of each joint action, with an axis for each player."""

    lower: Floats
    upper: Floats


class Chain:
    """The Markov chain of some learners in a game."""

    def __init__(
        self,
        game: Game,
        learners: Sequence[Learner],
        graph: Graph,
        with_rare_moves: Graph,
        approximations: Sequence[str],
        obstacles: Sequence[str],
    ) -> None:
        self.game, self.learners, self.graph = game, tuple(learners), graph
        self.approximations = tuple(approximations)
        """A sentence for each way in which the chain is not exact."""
        self.obstacles = tuple(obstacles)
        """A sentence for each reason why more than a millionth is unexplored."""
        self._with_rare_moves = with_rare_moves

    @property
    def states(self) -> int:
        return len(self.graph.start)

    @property
    def is_exact(self) -> bool:
        """Whether the bounds hold with no approximation. They may still be apart."""
        return not self.approximations

    @property
    def unexplored(self) -> float:
        """The probability whose outcome is not known: the gap between the bounds."""
        return self.graph.unexplored

    @property
    def outcomes(self) -> list[Outcome]:
        """Every outcome that was found, the likeliest first."""
        return list(self.outcome_states)

    @property
    def probabilities(self) -> dict[JointAction, float]:
        """The probability of settling at each joint action, as a lower bound."""
        return {x.actions[0]: x.probability for x in self.outcomes if x.kind == "settles"}

    @property
    def bounds(self) -> dict[JointAction, tuple[float, float]]:
        """Lower and upper bounds on `probabilities`. Elsewhere they are 0 and `unexplored`."""
        return {joint: (p, min(p + self.unexplored, 1)) for joint, p in self.probabilities.items()}

    @cached_property
    def outcome_states(self) -> dict[Outcome, Ints]:
        """The states of `graph` in the bottom components that make up each outcome."""
        graph, alike = self.graph, defaultdict(list)
        for index, states in enumerate(graph.classes):
            alike[self._behaviour(states)].append(index)
        found = {
            Outcome(
                kind,
                tuple(map(self._spell, joints)),
                min(float(graph.class_probabilities[indices].sum()), 1.0),
            ): np.concatenate([graph.classes[index] for index in indices])
            for (kind, joints), indices in alike.items()
        }
        return dict(sorted(found.items(), key=lambda x: (-round(x[0].probability, 12), x[0])))

    def expected_rounds(self, outcome: Outcome) -> float:
        """Given the outcome, the expected round from which only its joint actions are played."""
        if outcome not in self.outcomes:
            raise InputError(f"Expected one of this chain's outcomes, not {outcome!r}.")
        graph, states = self.graph, self.outcome_states[outcome]
        entering: Floats = graph.moves[:, states].sum(axis=1)
        ends = graph.solve(graph.is_transient, entering)
        conforms = graph.is_transient & np.isin(graph.joints, graph.joints[states])
        has_begun = graph.solve(conforms, entering)
        return float(graph.visits @ (ends - has_begun) / (graph.start @ ends))

    def distribution(self, round: int) -> Bounds:
        """The probability of each joint action in a round. The first is round 1."""
        graph = self._with_rare_moves
        mass, forwards, lost = graph.start, graph.moves.T.tocsr(), 0.0
        for _ in range(checked_count("round", round, MAX_STEPPED_ROUNDS)):
            before, mass = mass, np.asarray(forwards @ mass)
            lost += float(before @ graph.lost)
            if np.array_equal(mass, before) and not mass @ graph.lost:
                break
        return self._by_joint_action(graph, mass, lost)

    @cached_property
    def long_run(self) -> Bounds:
        """The expected share of rounds that each joint action takes in an endless run."""
        graph = self.graph if self._with_rare_moves.lost.any() else self._with_rare_moves
        mass = np.zeros(len(graph.start))
        for states, probability in zip(graph.classes, graph.class_probabilities, strict=True):
            mass[states] = probability * graph.shares(states)
        return self._by_joint_action(graph, mass, graph.unexplored)

    def label(self, joint: JointAction) -> str:
        """A joint action by its actions' names."""
        names = (names[action] for names, action in zip(self.game.action_names, joint, strict=True))
        return printable(f"({', '.join(names)})")

    def __repr__(self) -> str:
        parts = [
            f"{x.kind} {' '.join(map(self.label, x.actions))}: {x.probability:.4g}"
            for x in self.outcomes[:4]
        ]
        parts += ["..."] * (len(self.outcomes) > 4)
        parts += [f"unexplored: {self.unexplored:.2g}"] * bool(self.unexplored)
        parts += ["approximate"] * (not self.is_exact)
        return f"Chain({self.states:,} states; {'; '.join(parts)})"

    def _behaviour(self, states: Ints) -> tuple[Kind, tuple[int, ...]]:
        moves, joints = self.graph.moves, self.graph.joints
        played = tuple(sorted(set(joints[states].tolist())))
        if len(played) == 1:
            return "settles", played
        if (moves.indptr[states + 1] - moves.indptr[states] > 1).any():
            return "wanders", played
        order = [states[0]]
        while len(order) < len(states):
            order.append(moves.indices[moves.indptr[order[-1]]])
        word = tuple(joints[order].tolist())
        period = next(k for k in range(1, len(word) + 1) if word[k:] + word[:k] == word)
        return "cycles", min(word[k:period] + word[:k] for k in range(period))

    def _spell(self, joint: int) -> JointAction:
        return tuple(map(int, np.unravel_index(joint, self.game.action_counts)))

    def _by_joint_action(self, graph: Graph, mass: Floats, gap: float) -> Bounds:
        table = self.game.payoffs[0]
        lower = np.bincount(graph.joints + 1, mass, table.size + 1)[1:].reshape(table.shape)
        return Bounds(np.minimum(lower, 1.0), np.minimum(lower + gap, 1.0))
