"""The PettingZoo face of every environment: a batch of one run, with every input checked."""

import copy
import operator
import reprlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from pettingzoo import ParallelEnv

from netgames.core.arrays import Array, Floats32
from netgames.core.checks import checked_count
from netgames.core.program import Program
from netgames.core.rules import Rules
from netgames.core.spec import parse_spec
from netgames.core.streams import seed_key
from netgames.envs.screen import Screen
from netgames.errors import InputError, StateError, unknown_name
from netgames.games.files import SUFFIXES
from netgames.registry import ENVS

RENDER_MODES = ("ansi", "human", "rgb_array")

Infos = dict[str, dict[str, Any]]


def make(
    name: str, *, max_cycles: int = 100, render_mode: str | None = None, **parameters: Any
) -> RulesEnv:
    """A registered environment as a `ParallelEnv`, truncated after `max_cycles` steps."""
    return RulesEnv(make_rules(name, parameters), max_cycles, render_mode)


def make_rules(spec: str, parameters: Mapping[str, Any]) -> Rules:
    """Rules from "name" or "name:key=value,key=value", with more parameters."""
    name, written = parse_spec(str(spec))
    if name.lower().endswith(SUFFIXES):
        raise InputError(f"{name} is a game; its environment is matrix_game:game={name}.")
    if twice := written.keys() & parameters.keys():
        raise InputError(f"{twice.pop()} is given twice for {name}.")
    return ENVS[name](**written, **parameters)


class RulesEnv(ParallelEnv):  # type: ignore[misc]
    """The episodes that follow `reset(seed=s)` are runs 0, 1, 2, ... of `play` with seed s."""

    def __init__(self, rules: Rules, max_cycles: int = 100, render_mode: str | None = None) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown_name("render_mode", render_mode, RENDER_MODES)
        self.rules, self.render_mode = rules, render_mode
        self.max_cycles = checked_count("max_cycles", max_cycles)
        self.metadata: dict[str, Any] = {
            "name": rules.name(),
            "render_modes": [*RENDER_MODES],
            "render_fps": 4,
        }
        self.possible_agents = list(rules.agents)
        self.agents: list[str] = []
        self.episodes = 0
        """How many times it has been reset."""
        self.cycles = 0
        """Steps made in this episode."""
        self.strategies_shown: dict[str, tuple[int, int]] = {}
        """For each agent object, the episode and step of the strategy that it last posted."""
        self._key, self._run = seed_key(None), -1
        self._spaces: dict[tuple[str, str], Space[Any]] = {}
        self._bind()

    def _bind(self) -> None:
        rules, unbound = self.rules, set(vars(self))
        self.world = world = rules.world(1)
        feeds = [world.feed("observation", role.seats) for role in rules.roles]
        masked = [role.seats for role in rules.roles if role.is_masked]
        self._masks = {seats: world.feed("action_mask", seats) for seats in masked}
        rows = (row for feed in feeds for row in feed.values)
        self._observations = list(zip(rules.agents, rows, strict=True))
        feeds += self._masks.values()
        self._seats = {agent: seat for seat, agent in enumerate(rules.agents)}
        self._counts = list(zip(rules.agents, rules.action_counts, strict=True))
        # Memory views are several times quicker than arrays for so few items.
        self._actions, self._rewards = world.actions[:, 0].data, world.rewards[:, 0].data
        self._observe_start = Program(dict.fromkeys(x for feed in feeds for x in feed.after_reset))
        feedback = dict.fromkeys(step for feed in feeds for step in feed.after_round)
        self._advance = Program([world.advance, *feedback]).as_step()
        self._report_names, self._reports = rules.reports, world.reports[:, 0].data
        self._all_false = dict.fromkeys(rules.agents, False)
        self._screen = Screen(rules, world)
        self._bound = {*vars(self), "_bound"} - unbound  # what a copy must build for itself

    @cached_property
    def state_space(self) -> Box:
        return self.rules.state_space

    def observation_space(self, agent: str) -> Any:
        return self._space(agent, "observation_space")

    def action_space(self, agent: str) -> Any:
        return self._space(agent, "action_space")

    def reset(
        self, seed: int | None = None, options: Any = None
    ) -> tuple[dict[str, Floats32], Infos]:
        self._key, self._run = (self._key, self._run + 1) if seed is None else (seed_key(seed), 0)
        self.world.reset(self._key, self._run)
        self._observe_start()
        self.agents = list(self.rules.agents)
        self.episodes += 1
        self.cycles = 0
        if self.render_mode == "human":
            self.render()
        return self._observe(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Floats32], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        agents = self.agents
        if not agents:
            raise self.outside_episode()
        self._place(actions)
        self._advance()
        self.cycles += 1
        if self.cycles >= self.max_cycles:
            self.agents = []
        if self.render_mode == "human":
            self.render()
        return (
            self._observe(),
            dict(zip(agents, self._rewards)),  # noqa: B905
            self._all_false.copy(),
            self._all_false.copy() if self.agents else dict.fromkeys(agents, True),
            self._infos(),
        )

    def state(self) -> Floats32:
        if not self.episodes:
            raise self.outside_episode()
        state: Floats32 = self.world.state()[0]
        return state

    def render(self, mode: str | None = None) -> str | Array | None:
        """RLlib passes the `mode`; others leave it to `render_mode`."""
        mode = mode or self.render_mode
        if mode not in RENDER_MODES:
            raise StateError(f"To render, pass make a render_mode: {', '.join(RENDER_MODES)}.")
        if not self.episodes:
            raise self.outside_episode()
        if mode == "human":
            self._screen.show(1 / self.metadata["render_fps"])
            return None
        return self.rules.text(self.world) if mode == "ansi" else self._screen.pixels()

    def close(self) -> None:
        self._screen.close()

    def current_observation(self, agent: str) -> Floats32:
        observation: Floats32 = self._observations[self._seats[agent]][1].copy()
        return observation

    def checked_action(self, agent: str, action: Any) -> int | Floats32:
        """The action in the form that the world stores, or an error that names agent and value."""
        space = self.rules.seat_roles[self._seats[agent]].action_space
        try:
            if isinstance(space, Box):
                values = np.asarray(action)
                if values.shape == space.shape and values.dtype.kind in "fiu":
                    values = values.astype(np.float32)
                    if ((values >= space.low) & (values <= space.high)).all():
                        return values
            elif 0 <= operator.index(action) < space.n:
                return operator.index(action)
        except TypeError, ValueError:
            pass
        raise InputError(
            f"Invalid action {reprlib.repr(action)} for {agent}: it must be in {space}."
        )

    def outside_episode(self) -> StateError:
        moment = "The episode is over" if self.episodes else "No episode has begun"
        return StateError(f"{moment}: call reset() first.")

    def __getstate__(self) -> dict[str, Any]:
        kept = {key: value for key, value in vars(self).items() if key not in self._bound}
        changing = {"agents": list(self.agents), "strategies_shown": dict(self.strategies_shown)}
        return (
            kept
            | changing
            | {"arrays": (self.world.memory.save(), copy.deepcopy(self.world.boards))}
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({key: value for key, value in state.items() if key != "arrays"})
        self._bind()
        states, boards = state["arrays"]
        self.world.memory.restore(states)
        for name, board in boards.items():
            self.world.board(name, len(board))[:] = board

    def _space(self, agent: str, kind: str) -> Space[Any]:
        # A copy for each agent, since a space carries its own random generator.
        if (agent, kind) not in self._spaces:
            if agent not in self._seats:
                raise unknown_name("agent", agent, self._seats)
            role = self.rules.seat_roles[self._seats[agent]]
            self._spaces[agent, kind] = copy.deepcopy(getattr(role, kind))
        return self._spaces[agent, kind]

    def _place(self, actions: Mapping[str, Any]) -> None:
        """Write the actions into the world, once all of them have proved valid."""
        if type(actions) is dict and len(actions) == len(self._counts):
            chosen = []
            try:  # the common case, without the cost of finding out what is wrong
                for agent, count in self._counts:
                    if not 0 <= (action := operator.index(actions[agent])) < count:
                        break
                    chosen.append(action)
                else:
                    for seat, action in enumerate(chosen):
                        self._actions[seat] = action
                    return
            except KeyError, TypeError:
                pass
        if not isinstance(actions, Mapping):
            raise InputError(f"step takes a dict of actions by agent, not {reprlib.repr(actions)}.")
        if extra := [agent for agent in actions if agent not in self._seats]:
            raise unknown_name("agent", extra[0], self._seats)
        if missing := [agent for agent in self._seats if agent not in actions]:
            raise InputError(f"No action is given for {', '.join(missing[:5])}.")
        checked = [self.checked_action(agent, actions[agent]) for agent in self._seats]
        for seat, value in enumerate(checked):
            if isinstance(value, int):
                self._actions[seat] = value
            else:
                self.world.controls[seat, 0, : len(value)] = value

    def _observe(self) -> dict[str, Floats32]:
        return {agent: row.copy() for agent, row in self._observations}

    def _infos(self) -> Infos:
        reports = dict(zip(self._report_names, self._reports)) if self._report_names else {}  # noqa: B905
        infos: Infos = {agent: reports.copy() for agent in self._seats}
        for seats, feed in self._masks.items():
            for seat, mask in zip(seats, feed.values.T.astype(np.int8, order="C"), strict=True):
                infos[self.rules.agents[seat]]["action_mask"] = mask
        return infos
