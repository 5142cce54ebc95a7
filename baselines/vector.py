"""Seats of an arena as a stable-baselines3 `VecEnv`."""

import copy
import time
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from netgames.core.arrays import Array, Bools, Floats, Floats32
from netgames.core.streams import seed_key
from netgames.engine.arena import Arena, Side
from netgames.errors import StateError


class SideVecEnv(VecEnv):
    """The parts of SB3's interface that do not depend on who advances the arena."""

    def __init__(self, side: Side) -> None:
        self.render_mode = None
        super().__init__(side.lanes, side.observation_space, side.action_space)

    @property
    def side(self) -> Side:
        raise NotImplementedError

    def action_masks(self) -> Bools:
        return self.side.masks()

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise StateError(f"Cannot set {attr_name}: an environment's parameters are fixed by make.")

    def env_method(
        self, method_name: str, *_: Any, indices: VecEnvIndices = None, **__: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"The copies have action_masks, but no method {method_name}.")
        masks = self.action_masks()
        return [masks[lane] for lane in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        # evaluate_policy asks for Monitor, whose "episode" entry the infos do have.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]


def time_limit_infos(last_observations: Floats32) -> list[dict[str, Any]]:
    """Without these entries SB3 would learn that nothing follows the last round."""
    return [{"terminal_observation": x, "TimeLimit.truncated": True} for x in last_observations]


class ArenaVecEnv(SideVecEnv):
    """Each seat of each copy is one of SB3's environments, seat by seat."""

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        super().__init__(arena.sides[0])
        self._returns: Floats = np.zeros(self.num_envs)
        self._started = time.time()

    @property
    def side(self) -> Side:
        return self.arena.sides[0]

    def frozen_copy(self) -> Self:
        """A copy to evaluate in: its opponents know what these do, and learn no more."""
        twin = copy.deepcopy(self)
        twin.arena.freeze()
        return twin

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Copies take different runs of this one seed, so neighbouring seeds share nothing."""
        seed_key(seed)
        self._seeds = [seed] * self.num_envs
        return self._seeds

    def reset(self) -> Floats32:
        self.arena.reset(self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0
        return self.side.observations()

    def step_async(self, actions: Array) -> None:
        self.arena.check_in_episode()
        self.side.place(actions)

    def step_wait(self) -> VecEnvStepReturn:
        arena, side = self.arena, self.side
        arena.check_in_episode()
        is_over = arena.step()
        observations, rewards, infos = side.observations(), side.rewards(), self._infos()
        self._returns += rewards
        if is_over:
            episode = {"l": arena.rounds, "t": time.time() - self._started}
            endings = zip(time_limit_infos(observations), self._returns.tolist(), strict=True)
            for info, (ending, total) in zip(infos, endings, strict=True):
                info.update(ending, episode={"r": total, **episode})
            observations = self.reset()
        dones = (np.ones if is_over else np.zeros)(self.num_envs, bool)
        return observations, rewards.astype(np.float32), dones, infos

    def _infos(self) -> list[dict[str, Any]]:
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row, name in enumerate(self.arena.rules.reports):
            values = self.arena.world.reports[row].tolist() * len(self.side.seats)
            for info, value in zip(infos, values, strict=True):
                info[name] = value
        return infos
