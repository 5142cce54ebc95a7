"""Worlds in which every round is a normal-form game."""

import math
from abc import abstractmethod
from itertools import product

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.core.information import COUNTERFACTUALS, Information
from netgames.core.kernel import kernel
from netgames.core.limits import count_joint_actions
from netgames.core.program import Program, Step
from netgames.core.world import Feed, World, merge_lanes, signal


class StageWorld(World):
    """A world with a stage game. All that it says about the game follows from `deviate`."""

    game_changes = False
    """Whether the stage game can differ from one round of a run to the next."""

    play_changes_game = False
    """Whether it does so because of what was played."""

    @abstractmethod
    def deviate(self, seats: range, actions: Ints, payoffs: Floats) -> list[Step]:
        """Steps that set `payoffs[a, i, run]`, without noise, to what `seats[i]` would earn by
        action a while the others take `actions[:, run]`."""

    @signal(COUNTERFACTUALS)
    def deviation_payoffs(self, seats: range) -> Feed:
        count = self.rules.action_counts[seats.start]
        payoffs = self.memory.scratch(count, len(seats), self.runs)
        return Feed(merge_lanes(payoffs), self.deviate(seats, self.actions, payoffs))

    @signal(Information.OWN_PAYOFF_FUNCTION)
    def payoff_table(self, seats: range) -> Feed:
        """As (own action, others' profile, lanes). In a profile the last seat varies fastest."""
        counts = self.rules.action_counts
        own = counts[seats.start]
        profiles = count_joint_actions(counts, f"The payoff table of {self.rules.name()}") // own
        table = self.memory.scratch(own, profiles, len(seats), self.runs)
        actions = self.memory.scratch(len(counts), self.runs, dtype=np.int64)
        payoffs = self.memory.scratch(own, 1, self.runs)
        profile = self.memory.scratch(1, dtype=np.int64)
        steps = []
        for index, seat in enumerate(seats):
            others = np.array([*counts[:seat], 1, *counts[seat + 1 :]])
            fill_column: list[Step] = [
                _spell_profile(profile, others, actions),
                *self.deviate(range(seat, seat + 1), actions, payoffs),
                _store_column(payoffs, profile, index, table),
            ]
            steps.append(Program(fill_column, repeats=profiles))
        return Feed(merge_lanes(table), steps if self.game_changes else (), steps)

    @signal(Information.OTHERS_PAYOFF_FUNCTIONS)
    def others_payoff_tables(self, seats: range) -> Feed:
        counts, feeds = self.rules.action_counts, self.table_feeds()
        own, cells = counts[seats.start], math.prod(counts)
        tables = self.memory.scratch(len(counts) - 1, cells, len(seats), self.runs)
        steps = [step for feed in feeds for step in feed.after_reset]
        for role, feed in zip(self.rules.roles, feeds, strict=True):
            source = feed.values.reshape(cells, len(role.seats), self.runs)
            for other, seat in product(role.seats, seats):
                if other != seat:
                    order = np.moveaxis(self._own_first_cells(other), seat, 0).ravel()
                    target = tables[other - (other > seat)]
                    columns = other - role.seats.start, seat - seats.start
                    steps.append(_reorder(source, order, *columns, target))
        values = tables.reshape(len(tables), own, cells // own, len(seats) * self.runs)
        return Feed(values, steps if self.game_changes else (), steps)

    def payoff_tables(self) -> Floats:
        """Each run's current stage game, as a new (players, n_1, ..., n_K, runs) array."""
        counts = self.rules.action_counts
        feeds = self.table_feeds()
        tables = np.empty((len(counts), *counts, self.runs))
        for role, feed in zip(self.rules.roles, feeds, strict=True):
            Program(feed.after_reset)()
            own_first = feed.values.reshape(-1, len(role.seats), self.runs)
            for index, seat in enumerate(role.seats):
                tables[seat] = own_first[self._own_first_cells(seat), index]
        return tables

    def table_feeds(self) -> list[Feed]:
        return [self.feed("payoff_table", role.seats) for role in self.rules.roles]

    def _own_first_cells(self, seat: int) -> Ints:
        """For each joint action, where it lies in the flattened `payoff_table` of `seat`."""
        counts = list(self.rules.action_counts)
        cells = np.arange(math.prod(counts)).reshape(counts.pop(seat), *counts)
        return np.moveaxis(cells, 0, seat)


@kernel
def _reorder(source: Floats, order: Ints, source_index: int, index: int, target: Floats) -> None:
    for cell in range(len(order)):
        for run in range(target.shape[2]):
            target[cell, index, run] = source[order[cell], source_index, run]


@kernel
def _spell_profile(profile: Ints, counts: Ints, actions: Ints) -> None:
    rest = profile[0]
    for seat in range(len(counts) - 1, -1, -1):
        rest, action = divmod(rest, counts[seat])
        for run in range(actions.shape[1]):
            actions[seat, run] = action


@kernel
def _store_column(payoffs: Floats, profile: Ints, index: int, table: Floats) -> None:
    column = profile[0]
    for action in range(table.shape[0]):
        for run in range(table.shape[3]):
            table[action, column, index, run] = payoffs[action, 0, run]
    profile[0] = (column + 1) % table.shape[1]
