"""Train stable-baselines3 models in turns with other learners, through their public interface.

A model's `learn` wants to own the loop. So it runs as a coroutine, in a greenlet, against a
`VecEnv` whose step hands control back. There is one thread, so errors and Ctrl-C need no relaying.
"""

import warnings
from numbers import Real
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from netgames.baselines.freezing import as_policy
from netgames.baselines.generators import GlobalGenerators, seed_globals
from netgames.baselines.policy import FrozenPolicy
from netgames.baselines.trainee import Post, Trainee
from netgames.baselines.trainers import Sb3Trainer
from netgames.baselines.vector import SideVecEnv, time_limit_infos
from netgames.core.arrays import Array, Floats32
from netgames.engine.arena import Side
from netgames.errors import InputError, StateError


class _TakingTurns(SideVecEnv):
    def __init__(self, post: Post) -> None:
        self._post = post
        self.coroutine: greenlet | None = None
        super().__init__(post.side)

    @property
    def side(self) -> Side:
        return self._post.side

    def reset(self) -> Floats32:
        return self._post.view()

    def step_async(self, actions: Array) -> None:
        self.side.place(actions)

    def step_wait(self) -> VecEnvStepReturn:
        if (current := getcurrent()) is not self.coroutine or current.parent is None:
            raise StateError("Only netgames.baselines.train can step this environment.")
        current.parent.switch()
        last = self._post.last_view
        infos = [{} for _ in range(self.num_envs)] if last is None else time_limit_infos(last)
        dones = np.full(self.num_envs, last is not None)
        return self._post.view(), self._post.rewards, dones, infos


class Sb3Trainee(Trainee):
    """One model. The global generators hold its own states whenever it has control."""

    def __init__(self, trainer: Sb3Trainer, post: Post) -> None:
        super().__init__(trainer, [post])
        for_globals, for_space = post.entropy().spawn(2)
        seed_globals(for_globals)
        env = _TakingTurns(post)
        env.action_space.seed(int(for_space.generate_state(1)[0]))
        with warnings.catch_warnings():
            # The last minibatch is short by at most a few steps.
            warnings.filterwarnings("ignore", "You have specified a mini-batch size")
            self.model = model = trainer.build(env)
        if not isinstance(model, BaseAlgorithm) or model.env is None or model.env.unwrapped != env:
            raise InputError(f"{trainer} must make a model on the environment that it is given.")
        model.set_logger(Logger(None, []))  # or it would leave a folder in the temporary directory
        if post.saved is not None:
            model.set_parameters(post.saved, device=model.device)
            model.num_timesteps = post.steps
            if isinstance(model, OffPolicyAlgorithm):
                refill = min(model.learning_starts, (trainer.steps - post.steps) // 2)
                model.learning_starts = post.steps + refill  # its replay buffer starts empty
        self._generators = GlobalGenerators.current()
        self._coroutine = env.coroutine = greenlet(self._learn)

    def _learn(self) -> None:
        left = self.trainer.steps - self.model.num_timesteps
        self.model.learn(left, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]

    def advance(self) -> bool:
        self._generators.install()
        self._coroutine.switch()
        self._generators = GlobalGenerators.current()
        return not self._coroutine.dead

    def policy(self, index: int) -> FrozenPolicy:
        return as_policy(self.model)

    def state(self, index: int) -> dict[str, Any]:
        return self.model.get_parameters()

    def statistics(self, index: int) -> dict[str, float]:
        recorded = self.model.logger.name_to_value.items()
        return {key.removeprefix("train/"): float(x) for key, x in recorded if isinstance(x, Real)}

    def close(self) -> None:
        self._coroutine.throw()
