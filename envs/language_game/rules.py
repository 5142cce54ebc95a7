"""The parameters of the language game."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field, model_validator
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from netgames.core.arrays import Ints
from netgames.core.information import STAGE_GAME, Information
from netgames.core.rules import Role, Rules
from netgames.envs.language_game import rendering
from netgames.envs.language_game.world import LanguageWorld
from netgames.errors import LimitError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LANGUAGES = 2**16


class LanguageGame(Rules):
    """Each agent chooses a language: a word for each event, and an event for each word (Shamma).

    Its reward, or fitness, is the number of events that it gets across as a speaker plus the number
    that it gets as a hearer, averaged over the whole population, itself included. It observes the
    share of agents who say each word for each event, and who take each word for each event. The
    reports are the mean fitness, the share of the commonest language, and that of optimal ones.
    """

    reports = ("fitness", "consensus", "optimal")
    headline = "fitness"

    population: Annotated[int, Field(ge=2, le=2000)] = 10
    """The number of agents."""

    events: Annotated[int, Field(ge=1, le=16)] = 2
    """What there is to talk about. There are words^events × events^words languages."""

    words: Annotated[int, Field(ge=1, le=16)] = 2
    """The size of the vocabulary."""

    graph: Literal["complete", "ring", "line", "star", "grid"] | tuple[tuple[int, int], ...] = (
        "ring"
    )
    """Who can imitate whom under `local_imitation`: a name, or the edges of a connected graph."""

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if (count := self.words**self.events * self.events**self.words) > MAX_LANGUAGES:
            raise LimitError(f"There would be {count:,} languages; the limit is {MAX_LANGUAGES:,}.")
        if not isinstance(self.graph, str):
            size = self.population
            for i, j in self.graph:
                if i == j or not (0 <= i < size and 0 <= j < size):
                    raise ValueError(f"the edge {i, j} must join two agents from 0 to {size - 1}.")
            links = sparse.csr_array((np.ones(len(self.edges)), tuple(self.edges.T)), (size, size))
            if connected_components(links, directed=False)[0] > 1:
                raise ValueError("the graph must be connected.")
        return self

    @cached_property
    def edges(self) -> Ints:
        """(edges, 2): each once, the lower agent first."""
        size, width = self.population, math.ceil(math.sqrt(self.population))
        if self.graph == "complete":
            return np.column_stack(np.triu_indices(size, 1))
        line = [(i, i + 1) for i in range(size - 1)]
        named = {
            "line": line,
            "ring": [*line, (0, size - 1)],
            "star": [(0, i) for i in range(1, size)],
            "grid": [x for x in line if x[1] % width]
            + [(i - width, i) for i in range(width, size)],
        }
        pairs = np.array(named[self.graph] if isinstance(self.graph, str) else self.graph, np.int64)
        return np.ascontiguousarray(np.unique(np.sort(pairs.reshape(-1, 2)), axis=0))

    @cached_property
    def speaks(self) -> Ints:
        """(languages, events): the word that each language has for each event."""
        return self._languages[:, : self.events].copy()

    @cached_property
    def hears(self) -> Ints:
        """(languages, words): the event that each language takes each word for."""
        return self._languages[:, self.events :].copy()

    @cached_property
    def optimal_languages(self) -> list[int]:
        """The languages that get as many events across to themselves as any can."""
        understood = np.take_along_axis(self.hears, self.speaks, axis=1) == np.arange(self.events)
        is_optimal = understood.sum(axis=1) == min(self.events, self.words)
        return list(map(int, np.flatnonzero(is_optimal)))

    @cached_property
    def roles(self) -> list[Role]:
        rewards, languages = (0.0, 2.0 * min(self.events, self.words)), Discrete(len(self.speaks))
        return [Role("speaker", range(self.population), languages, self.state_space, rewards)]

    @property
    def state_space(self) -> Box:
        return Box(0, 1, (2 * self.events * self.words,), np.float32)

    @property
    def offers(self) -> Information:
        return STAGE_GAME

    @property
    def headline_bound(self) -> float:
        return self.roles[0].reward_range[1]

    def world(self, runs: int) -> LanguageWorld:
        return LanguageWorld(self, runs)

    def text(self, world: LanguageWorld) -> str:
        return rendering.text(self, world)

    def draw(self, world: LanguageWorld, figure: "Figure") -> None:
        rendering.draw(self, world, figure)

    @property
    def _languages(self) -> Ints:
        choices = [self.words] * self.events + [self.events] * self.words
        return np.argwhere(np.ones(choices, dtype=bool))
