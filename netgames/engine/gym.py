"""The Gymnasium face of every environment: one seat, against any opponents."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from netgames.core.arrays import Array, Bools, Floats, Floats32
from netgames.engine.arena import Arena, OpponentMode, Opponents, split_seats
from netgames.envs.parallel import RENDER_MODES
from netgames.envs.screen import Screen
from netgames.errors import InputError, StateError, unknown_name
from netgames.registry import ENVS

_METADATA = {"render_modes": [*RENDER_MODES], "render_fps": 4}


class _OneSeat:
    """What the single and the vector environment have in common."""

    def __init__(
        self,
        name: str,
        copies: int,
        /,
        *,
        agent: str | None = None,
        opponents: Opponents = "uniform",
        opponent_mode: OpponentMode = "forget",
        max_cycles: int = 100,
        render_mode: str | None = None,
        **parameters: Any,
    ) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown_name("render_mode", render_mode, RENDER_MODES)
        rules = ENVS[name](**parameters)
        seats, others = split_seats(rules, agent, opponents)
        if len(seats) > 1:
            raise InputError(
                f"A Gymnasium environment has one seat, but {rules.agents[seats[0]]} and "
                f"{rules.agents[seats[1]]} are both left to the caller."
            )
        self.agent, self.render_mode = rules.agents[seats[0]], render_mode
        self.arena = Arena(rules, [seats], others, copies, max_cycles, opponent_mode)

    def frozen_copy(self) -> Self:
        """A copy to evaluate in: its opponents know what these do, and learn no more."""
        twin = copy.deepcopy(self)
        twin.arena.freeze()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_screen"}

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self.arena.rules, self.arena.world)

    def _frame(self) -> Any:
        if self.render_mode is None:
            raise StateError(f"To render, pass make a render_mode: {', '.join(RENDER_MODES)}.")
        if not self.arena.has_begun:
            self.arena.check_in_episode()
        if self.render_mode == "human":
            return self._screen.show(1 / _METADATA["render_fps"])  # type: ignore[operator]
        if self.render_mode == "ansi":
            return self.arena.rules.text(self.arena.world)
        return self._screen.pixels()

    def _observe(self) -> tuple[Floats32, dict[str, Array]]:
        """Each copy's observation, and each entry of the info by copy."""
        if self.render_mode == "human":
            self._frame()
        arena, side = self.arena, self.arena.sides[0]
        names = arena.rules.reports
        infos = dict(zip(names, arena.world.reports.copy(), strict=True)) if names else {}
        if side.is_masked:
            infos["action_mask"] = side.masks().astype(np.int8, order="C")
        return side.observations(), infos


class SeatEnv(_OneSeat, gymnasium.Env[Array, Any]):
    """The episodes that follow `reset(seed=s)` are runs 0, 1, 2, ... of `play` with seed s.

    Args:
        agent: The seat to play. By default the one that `opponents` leaves, or else the first.
        opponents: One learner for all other seats, a list of them, or a dict by agent or role.
        opponent_mode: At each episode they "forget" or "persist"; "frozen" ones never learn.
        max_cycles: The steps after which an episode is truncated.
    """

    metadata = _METADATA

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, 1, **options)
        side = self.arena.sides[0]
        self.action_space, self.observation_space = side.action_space, side.observation_space

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Floats32, dict[str, Any]]:
        self.arena.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        observations, infos = self._observe()
        return observations[0], {key: values[0] for key, values in infos.items()}

    def step(self, action: Any) -> tuple[Floats32, float, bool, bool, dict[str, Any]]:
        arena, side = self.arena, self.arena.sides[0]
        arena.check_in_episode()
        side.place_one(action)
        truncated = arena.step()
        observations, infos = self._observe()
        info = {key: values[0] for key, values in infos.items()}
        return observations[0], arena.world.rewards.item(side.seats[0]), False, truncated, info

    def action_masks(self) -> Bools:
        """What sb3-contrib's MaskablePPO asks for."""
        mask: Bools = self.arena.sides[0].masks()[0]
        return mask

    def render(self) -> Any:
        return self._frame()

    def close(self) -> None:
        self._screen.close()


class SeatVectorEnv(_OneSeat, VectorEnv[Floats32, Array, Array]):
    """`num_envs` copies of a `SeatEnv` on the batched kernels. They take consecutive runs of one
    seed, where Gymnasium's own vector environments take neighbouring seeds.

    `autoreset_mode` is Gymnasium's. All episodes end together, and only the first is rendered.
    """

    def __init__(
        self,
        name: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise unknown_name("autoreset_mode", autoreset_mode, modes)
        super().__init__(name, num_envs, **options)
        side = self.arena.sides[0]
        self.num_envs = side.lanes
        self.metadata = _METADATA | {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.single_action_space = side.action_space
        self.single_observation_space = side.observation_space
        self.action_space = batch_space(side.action_space, self.num_envs)
        self.observation_space = batch_space(side.observation_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Floats32, dict[str, Any]]:
        if isinstance(options, Mapping) and not np.all(options.get("reset_mask", True)):
            raise InputError("All copies are reset together, so reset_mask must be all true.")
        self.arena.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return self._observe_all()

    def step(self, actions: Array) -> tuple[Floats32, Floats, Bools, Bools, dict[str, Any]]:
        arena, side, mode = self.arena, self.arena.sides[0], self.metadata["autoreset_mode"]
        if arena.has_begun and not arena.rounds_left and mode == AutoresetMode.NEXT_STEP:
            observations, infos = self.reset()
            return observations, np.zeros(self.num_envs), self._all(False), self._all(False), infos
        arena.check_in_episode()
        side.place(actions)
        is_over = arena.step()
        rewards, (observations, infos) = side.rewards(), self._observe_all()
        if is_over and mode == AutoresetMode.SAME_STEP:
            last = np.fromiter(observations, dtype=object, count=self.num_envs)
            final = self._flagged({"final_obs": last, "final_info": infos})
            observations, infos = self.reset()
            infos |= final
        return observations, rewards, self._all(False), self._all(is_over), infos

    def action_masks(self) -> Bools:
        return self.arena.sides[0].masks()

    def render(self) -> Any:
        return (self._frame(),)

    def close_extras(self, **_: Any) -> None:
        self._screen.close()

    def _observe_all(self) -> tuple[Floats32, dict[str, Any]]:
        observations, infos = self._observe()
        return observations, self._flagged(infos)

    def _flagged(self, infos: dict[str, Any]) -> dict[str, Any]:
        """With Gymnasium's mask of the copies that have each entry."""
        return infos | {f"_{key}": self._all(True) for key in infos}

    def _all(self, flag: bool) -> Bools:
        return np.full(self.num_envs, flag)
