"""The simulation of the language game. A round costs time in proportion to the population."""

from typing import TYPE_CHECKING

import numpy as np

from netgames.core.arrays import Bools, Floats, Floats32, Ints, Streams
from netgames.core.information import Information
from netgames.core.kernel import inline, kernel
from netgames.core.program import Step
from netgames.core.stage import StageWorld
from netgames.core.streams import uniform_at
from netgames.core.world import NO_ACTION, Feed, lanes_of, signal

if TYPE_CHECKING:
    from netgames.envs.language_game.rules import LanguageGame

_SEEN_TO_IMITATE = Information.OTHERS_ACTIONS | Information.OTHERS_PAYOFFS


class LanguageWorld(StageWorld):
    def __init__(self, rules: "LanguageGame", runs: int) -> None:
        super().__init__(rules, runs)
        self._tables, self._edges = (rules.speaks, rules.hears), rules.edges
        self._usage = self.memory.state(runs, 2, rules.events, rules.words, dtype=np.int64)
        """How many agents say each word for each event, and how many hear it so."""
        self._meetings = self.streams()
        is_optimal = np.isin(np.arange(len(rules.speaks)), rules.optimal_languages)
        census = self.memory.scratch(len(is_optimal), dtype=np.int64)
        self.step += [
            _count_usage(*self._tables, self.actions, self._usage),
            _reward(*self._tables, self.actions, self._usage, self.rewards),
            _report(is_optimal, self.actions, self.rewards, census, self.reports),
        ]

    def deviate(self, seats: range, actions: Ints, payoffs: Floats) -> list[Step]:
        usage = self.memory.scratch(*self._usage.shape, dtype=np.int64)
        return [
            _count_usage(*self._tables, actions, usage),
            _deviate(*self._tables, actions, seats.start, usage, payoffs),
        ]

    def observation(self, seats: range) -> Feed:
        usage = self._usage.reshape(self.runs, -1)
        seen = self.memory.scratch(len(seats), *usage.shape, dtype=np.float32)
        steps = [_observe(usage, len(self.actions), seen)]
        return Feed(lanes_of(seen, range(len(seats))), steps, steps)

    def state(self) -> Floats32:
        return (self._usage.reshape(self.runs, -1) / len(self.actions)).astype(np.float32)

    @signal(_SEEN_TO_IMITATE)
    def fittest_action(self, seats: range) -> Feed:
        """(1, lanes): the last action of an agent drawn among the fittest."""
        models = self.memory.scratch(len(seats), self.runs, dtype=np.int64)
        step = _find_fittest(self._meetings, self.round, self.actions, self.rewards, models)
        return Feed(models.reshape(1, -1), [step])

    @signal(_SEEN_TO_IMITATE | Information.OWN_PAYOFF)
    def fitter_neighbours_action(self, seats: range) -> Feed:
        """(1, lanes): at the less fit end of a random edge, the other's last action; else -1."""
        models = self.memory.scratch(len(seats), self.runs, dtype=np.int64)
        state = self._meetings, self.round, self.actions, self.rewards
        return Feed(models.reshape(1, -1), [_meet(*state, self._edges, seats.start, models)])


@inline
def _adopt(speaks: Ints, hears: Ints, language: int, agents: int, run: int, usage: Ints) -> None:
    for event in range(speaks.shape[1]):
        usage[run, 0, event, speaks[language, event]] += agents
    for word in range(hears.shape[1]):
        usage[run, 1, hears[language, word], word] += agents


@inline
def _successes(speaks: Ints, hears: Ints, language: int, run: int, usage: Ints) -> int:
    total = 0
    for event in range(speaks.shape[1]):
        total += usage[run, 1, event, speaks[language, event]]
    for word in range(hears.shape[1]):
        total += usage[run, 0, hears[language, word], word]
    return total


@kernel
def _count_usage(speaks: Ints, hears: Ints, actions: Ints, usage: Ints) -> None:
    usage[:] = 0
    for run in range(len(usage)):
        # Neighbours mostly agree, so each stretch of them is counted at once.
        first = 0
        for agent in range(1, len(actions) + 1):
            if agent == len(actions) or actions[agent, run] != actions[first, run]:
                _adopt(speaks, hears, actions[first, run], agent - first, run, usage)
                first = agent


@kernel
def _reward(speaks: Ints, hears: Ints, actions: Ints, usage: Ints, rewards: Floats) -> None:
    for run in range(len(usage)):
        language, fitness = NO_ACTION, 0.0
        for agent in range(len(actions)):
            if actions[agent, run] != language:
                language = actions[agent, run]
                fitness = _successes(speaks, hears, language, run, usage) / len(actions)
            rewards[agent, run] = fitness


@kernel
def _report(
    is_optimal: Bools, actions: Ints, rewards: Floats, census: Ints, reports: Floats
) -> None:
    agents = len(actions)
    for run in range(actions.shape[1]):
        fitness, most, optimal = 0.0, 0, 0
        for agent in range(agents):
            language = actions[agent, run]
            census[language] += 1
            fitness += rewards[agent, run]
            most, optimal = max(most, census[language]), optimal + is_optimal[language]
        for agent in range(agents):
            census[actions[agent, run]] = 0
        reports[0, run], reports[1, run] = fitness / agents, most / agents
        reports[2, run] = optimal / agents


@kernel
def _deviate(
    speaks: Ints, hears: Ints, actions: Ints, first_seat: int, usage: Ints, payoffs: Floats
) -> None:
    for index in range(payoffs.shape[1]):
        for run in range(len(usage)):
            own = actions[first_seat + index, run]
            _adopt(speaks, hears, own, -1, run, usage)
            for language in range(len(payoffs)):
                _adopt(speaks, hears, language, 1, run, usage)
                successes = _successes(speaks, hears, language, run, usage)
                payoffs[language, index, run] = successes / len(actions)
                _adopt(speaks, hears, language, -1, run, usage)
            _adopt(speaks, hears, own, 1, run, usage)


@kernel
def _observe(usage: Ints, agents: int, seen: Floats32) -> None:
    for index in range(len(seen)):
        for run in range(len(usage)):
            for feature in range(usage.shape[1]):
                seen[index, run, feature] = usage[run, feature] / agents


@kernel
def _find_fittest(
    streams: Streams, rounds: Ints, actions: Ints, rewards: Floats, models: Ints
) -> None:
    for run in range(len(streams)):
        best, tied = -1.0, 0
        for agent in range(len(actions)):
            tied = 1 if rewards[agent, run] > best else tied + (rewards[agent, run] == best)
            best = max(best, rewards[agent, run])
        left, model = int(uniform_at(streams[run], rounds[0]) * tied), -1
        while left >= 0:
            model += 1
            left -= rewards[model, run] == best
        for index in range(len(models)):
            models[index, run] = actions[model, run]


@kernel
def _meet(
    streams: Streams,
    rounds: Ints,
    actions: Ints,
    rewards: Floats,
    edges: Ints,
    first_seat: int,
    models: Ints,
) -> None:
    models[:] = NO_ACTION
    for run in range(len(streams)):
        # The drawn end of the edge is the one that copies in a tie.
        edge, end = divmod(int(uniform_at(streams[run], rounds[0]) * 2 * len(edges)), 2)
        copier, model = edges[edge, end], edges[edge, 1 - end]
        if rewards[copier, run] > rewards[model, run]:
            copier, model = model, copier
        if 0 <= copier - first_seat < len(models):
            models[copier - first_seat, run] = actions[model, run]
