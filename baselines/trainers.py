"""The settings of each deep learner. This module does not import torch."""

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from gymnasium.spaces import Box
from pydantic import BeforeValidator, Field

from netgames.baselines.tuning import tuned_settings
from netgames.core.information import Information
from netgames.core.rules import Rules
from netgames.core.spec import NonNegative, Positive, Probability, Rate
from netgames.core.trainer import Trainer

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm
    from stable_baselines3.common.vec_env import VecEnv

Count = Annotated[int, Field(ge=1, le=10**8)]
Width = Annotated[int, Field(ge=1, le=4096)]
Widths = Annotated[
    tuple[Width, ...],
    Field(max_length=8),
    BeforeValidator(lambda widths: (widths,) if isinstance(widths, int) else widths),
]


class DeepTrainer(Trainer):
    """What `train` needs to know of every deep learner."""

    action_kinds: ClassVar[tuple[str, ...]] = ("discrete", "continuous")
    is_scaled: ClassVar[bool] = False
    """Whether it sees standardised observations, and the nominal reward range as [-1, 1]."""

    shared: bool = False
    """Whether seats of one kind that are given these same settings train one policy together."""

    lanes: Annotated[int, Field(ge=1, le=2**20)] = 256
    """Its seats times the copies of the environment. A mix runs the fewest copies that one asks."""

    team: Probability = 0.0
    """How much a shared policy's seats are paid their mean reward, in place of each its own."""

    def tuned(self, rules: Rules) -> Self:
        """The settings in force in an environment: those given, then the tuned, then defaults."""
        given = self.changed_parameters()
        full = type(self)(**tuned_settings(type(self), rules) | given)
        return full.replace(**full._fitted_to_budget() | given)

    def sees(self, rules: Rules, seats: int) -> Information:
        """What it learns from when it has so many seats: a team reward is others' payoffs too."""
        tuned = self.tuned(rules)
        is_team = tuned.team > 0 and tuned.shared and seats > 1
        return self.needs | Information.OTHERS_PAYOFFS if is_team else self.needs

    def _fitted_to_budget(self) -> dict[str, int]:
        """Smaller sizes for a small budget, which would otherwise buy only a few updates."""
        return {}

    def samples_held(self) -> int:
        """How many rounds of experience it keeps in memory."""
        return self.lanes


class _Networks(DeepTrainer):
    is_scaled = True

    gamma: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """The discount. The end of an episode is a time limit, so values look past it."""

    learning_rate: Rate = 3e-3
    """The optimiser's step size at the start."""

    anneal: bool = True
    """Whether the step size falls linearly to 0 over the budget."""

    hidden: Widths = (32, 32)
    """The widths of the hidden layers."""

    def _fitted_to_budget(self) -> dict[str, int]:
        return {"lanes": min(self.lanes, max(self.steps // 500, 8))}

    def rate_at(self, remaining: float) -> float:
        """The step size when this fraction of the budget is left."""
        return self.learning_rate * (max(remaining, 0.0) if self.anneal else 1.0)


class _OnPolicy(_Networks):
    rollout: Count = 4096
    """Steps collected for each update, rounded up to whole rounds of all lanes."""

    gae_lambda: Probability = 0.9
    """Trades the bias of advantages, at 0, against their variance, at 1."""

    entropy: NonNegative = 0.0
    """The weight of the bonus for a random policy."""

    value_weight: NonNegative = 0.5
    """The weight of the critic's loss."""

    max_grad_norm: Positive = 0.5
    """Longer gradients are scaled down to this."""

    deviation: Positive = 0.3
    """The first standard deviation of continuous actions, as a fraction of their range."""

    def samples_held(self) -> int:
        return self.rollout + self.lanes

    def _fitted_to_budget(self) -> dict[str, int]:
        rollout = min(self.rollout, max(self.steps // 40, 256))
        return super()._fitted_to_budget() | {"rollout": rollout}

    def rounds_per_rollout(self, lanes: int) -> int:
        return -(-min(self.rollout, self.steps) // lanes)

    def log_deviation(self, space: object) -> float:
        width = np.mean(space.high - space.low) if isinstance(space, Box) else 1.0
        return float(np.log(self.deviation * width))


class PpoSettings(_OnPolicy):
    """What all forms of PPO have in common."""

    batch_size: Annotated[int, Field(ge=2, le=10**8)] = 512
    """Steps in a minibatch."""

    epochs: Annotated[int, Field(ge=1, le=1000)] = 4
    """Passes over each rollout."""

    clip: Rate = 0.2
    """How far an action's probability may move in one update, as a fraction of itself."""

    def _fitted_to_budget(self) -> dict[str, int]:
        sizes = super()._fitted_to_budget()
        return sizes | {"batch_size": min(self.batch_size, max(sizes["rollout"] // 4, 2))}

    def even_batch(self, samples: int) -> int:
        """The size near `batch_size` that splits a rollout evenly: a stub would be all noise."""
        return -(-samples // max(round(samples / self.batch_size), 1))


class Sb3Trainer(DeepTrainer):
    """Subclass this to add a learner that has the interface of stable-baselines3."""

    @abstractmethod
    def build(self, env: "VecEnv") -> "BaseAlgorithm":
        """A new model. The global generators have been seeded, so it needs no seed."""


class OwnModel(Sb3Trainer):
    """Your own stable-baselines3 model, which sees observations and rewards as they are."""

    make: Callable[[Any], Any]
    """From a `VecEnv` to a new model, as in `lambda env: PPO("MlpPolicy", env)`."""

    lanes: Annotated[int, Field(ge=1, le=2**20)] = 8
    """Its seats times the copies of the environment. A mix runs the fewest copies that one asks."""

    def build(self, env: "VecEnv") -> "BaseAlgorithm":
        model: BaseAlgorithm = self.make(env)
        return model

    def __str__(self) -> str:
        return self.name()


class _Sb3OnPolicy(_OnPolicy, Sb3Trainer):
    def _arguments(self, env: "VecEnv", **policy: Any) -> dict[str, Any]:
        rounds = self.rounds_per_rollout(env.num_envs)
        if isinstance(env.action_space, Box):
            policy["log_std_init"] = self.log_deviation(env.action_space)
        # SB3 asks for the rate after a rollout, where the schedule means the rate before it.
        lag = rounds * env.num_envs / self.steps
        return {
            "env": env,
            "learning_rate": lambda remaining: self.rate_at(min(remaining + lag, 1.0)),
            "n_steps": max(rounds, 2 // env.num_envs),
            "gamma": self.gamma,
            "gae_lambda": self.gae_lambda,
            "ent_coef": self.entropy,
            "vf_coef": self.value_weight,
            "max_grad_norm": self.max_grad_norm,
            "policy_kwargs": {
                "net_arch": list(self.hidden),
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
                **policy,
            },
            "device": "cpu",
        }


class _Sb3Ppo(PpoSettings, _Sb3OnPolicy):
    def _arguments(self, env: "VecEnv", **policy: Any) -> dict[str, Any]:
        arguments = super()._arguments(env, **policy)
        size = self.even_batch(arguments["n_steps"] * env.num_envs)
        return arguments | {"batch_size": size, "n_epochs": self.epochs, "clip_range": self.clip}


class Ppo(_Sb3Ppo):
    """Proximal policy optimisation, from stable-baselines3."""

    def build(self, env: "VecEnv") -> "BaseAlgorithm":
        from stable_baselines3 import PPO

        return PPO("MlpPolicy", **self._arguments(env))


class MaskablePpo(_Sb3Ppo):
    """PPO that never tries a masked action, from sb3-contrib."""

    action_kinds = ("discrete",)

    def build(self, env: "VecEnv") -> "BaseAlgorithm":
        from sb3_contrib import MaskablePPO

        return MaskablePPO("MlpPolicy", **self._arguments(env))


class RecurrentPpo(_Sb3Ppo):
    """PPO with an LSTM, which remembers the episode so far, from sb3-contrib."""

    cells: Width = 32
    """The size of the LSTM's memory."""

    def build(self, env: "VecEnv") -> "BaseAlgorithm":
        from sb3_contrib import RecurrentPPO

        return RecurrentPPO("MlpLstmPolicy", **self._arguments(env, lstm_hidden_size=self.cells))


class A2c(_Sb3OnPolicy):
    """Advantage actor-critic with Adam, from stable-baselines3."""

    rollout: Count = 512
    """Steps collected for each update, rounded up to whole rounds of all lanes."""

    def build(self, env: "VecEnv") -> "BaseAlgorithm":
        from stable_baselines3 import A2C

        arguments = self._arguments(env)
        return A2C("MlpPolicy", use_rms_prop=False, normalize_advantage=True, **arguments)


class _OffPolicy(_Networks, Sb3Trainer):
    buffer_size: Count = 100_000
    """The steps that are kept for replay."""

    batch_size: Count = 256
    """Steps replayed for each gradient step."""

    steps_per_update: Count = 64
    """Steps collected for each gradient step."""

    warm_up: Annotated[int, Field(ge=0, le=10**8)] = 2000
    """Steps of random play before learning starts."""

    tau: Rate = 0.05
    """How far the target network moves towards the trained one for each gradient step."""

    def samples_held(self) -> int:
        return 2 * self.buffer_size + self.batch_size

    def _arguments(self, env: "VecEnv") -> dict[str, Any]:
        return {
            "env": env,
            "learning_rate": self.rate_at,
            "buffer_size": self.buffer_size,
            "learning_starts": min(self.warm_up, self.steps // 2),
            "batch_size": self.batch_size,
            "tau": self.tau,
            "gamma": self.gamma,
            "train_freq": max(round(self.steps_per_update / env.num_envs), 1),
            "gradient_steps": max(round(env.num_envs / self.steps_per_update), 1),
            "policy_kwargs": {"net_arch": list(self.hidden), "optimizer_kwargs": {"fused": True}},
            "device": "cpu",
        }


class Dqn(_OffPolicy):
    """Deep Q-learning, from stable-baselines3. Once trained it is greedy, so it cannot mix."""

    action_kinds = ("discrete",)

    exploration: Probability = 0.05
    """The rate of random actions, to which it falls from 1 over the first half of the budget."""

    def build(self, env: "VecEnv") -> "BaseAlgorithm":
        from stable_baselines3 import DQN

        arguments = self._arguments(env)
        # DQN moves its target by the round, not by the gradient step.
        arguments["tau"] = 1 - (1 - self.tau) ** arguments["gradient_steps"]
        return DQN(
            "MlpPolicy",
            target_update_interval=arguments["train_freq"] * env.num_envs,
            exploration_fraction=0.5,
            exploration_final_eps=self.exploration,
            **arguments,
        )


class Sac(_OffPolicy):
    """Soft actor-critic, from stable-baselines3."""

    action_kinds = ("continuous",)

    entropy: Positive = 0.005
    """The weight of the bonus for a random policy, with the reward range scaled to [-1, 1]."""

    def build(self, env: "VecEnv") -> "BaseAlgorithm":
        from stable_baselines3 import SAC

        return SAC("MlpPolicy", ent_coef=self.entropy, **self._arguments(env))


class Ippo(PpoSettings):
    """Independent PPO: each critic sees only its own seat. It trains many seeds at once."""

    device: str = "cpu"
    """Where torch keeps the networks, such as "cuda". The environment stays on the CPU."""


class Mappo(Ippo):
    """PPO with a centralised critic, which also sees the global state. The policy does not."""

    needs = Trainer.needs | Information.GLOBAL_STATE
