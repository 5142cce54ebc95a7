"""Turn stable-baselines3 models and torch modules into learners."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from pydantic import InstanceOf
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.dqn.policies import DQNPolicy
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import Tensor, distributions, nn

from netgames.baselines.network import Activation, Head, Layer, Network
from netgames.baselines.policy import FrozenPolicy, Policy
from netgames.core.learner import Normal, Rule
from netgames.core.seat import Seat
from netgames.errors import InputError

_ACTIVATIONS: dict[object, Activation] = {nn.Tanh: "tanh", nn.ReLU: "relu"}


def as_policy(model: BaseAlgorithm | nn.Module) -> FrozenPolicy:
    """A frozen copy of a stable-baselines3 model or of a torch module, as a learner."""
    if isinstance(model, nn.Module):
        return TorchPolicy(module=_copied(model), label=type(model).__name__)
    if not isinstance(model, BaseAlgorithm):
        raise InputError(f"Expected a stable-baselines3 model or a torch module, not {model!r}.")
    if (normaliser := model.get_vec_normalize_env()) is not None and normaliser.norm_obs:
        raise InputError("A model that was trained on normalised observations cannot be frozen.")
    about: dict[str, Any] = {"label": type(model).__name__, "trained_steps": model.num_timesteps}
    if (network := _plain_network(model.policy)) is None:
        return TorchPolicy(module=_Sb3Module(model), **about)
    spaces = {"observation_space": model.observation_space, "action_space": model.action_space}
    return Policy(network=network, **copy.deepcopy(spaces), **about)


def as_layer(weight: Tensor, bias: Tensor) -> Layer:
    return Layer(*(np.array(x.numpy(force=True), np.float32, order="C") for x in (weight, bias)))


def with_deviation(mean: Layer, log_deviation: Tensor) -> Layer:
    """A last layer that also puts out a log deviation, which is the same in every state."""
    constant = as_layer(torch.zeros(mean.weight.shape), log_deviation)
    return _side_by_side(mean, constant)


def _side_by_side(*layers: Layer) -> Layer:
    return Layer(*map(np.concatenate, zip(*layers, strict=True)))


def _layer_of(linear: Any) -> Layer:
    return as_layer(linear.weight, linear.bias)


def _plain_network(policy: Any) -> Network | None:
    """The actor of one of SB3's own multilayer perceptrons; `None` for any other architecture."""
    is_built_in = type(policy).__module__.startswith(("stable_baselines3.", "sb3_contrib."))
    if not is_built_in or policy.features_extractor_class is not FlattenExtractor:
        return None
    if policy.activation_fn not in _ACTIVATIONS:
        return None
    head: Head
    lstm = None
    if isinstance(policy, DQNPolicy):
        *body, last = policy.q_net.q_net
        head, output = "greedy", _layer_of(last)
    elif isinstance(policy, SACPolicy) and not policy.actor.use_sde:
        body, ends = [*policy.actor.latent_pi], (policy.actor.mu, policy.actor.log_std)
        head, output = "squashed", _side_by_side(*map(_layer_of, ends))
    elif hasattr(policy, "mlp_extractor") and not getattr(policy, "use_sde", False):
        body = [*policy.mlp_extractor.policy_net]
        head, output = "softmax", _layer_of(policy.action_net)
        if isinstance(policy.action_space, Box):
            head, output = "gaussian", with_deviation(output, policy.log_std)
        if (cell := getattr(policy, "lstm_actor", None)) is not None:
            if cell.num_layers > 1:
                return None
            weight = torch.cat([cell.weight_ih_l0, cell.weight_hh_l0], dim=1)
            lstm = as_layer(weight, cell.bias_ih_l0 + cell.bias_hh_l0)
    else:
        return None
    layers = (*map(_layer_of, body[::2]), output)
    return Network(layers, _ACTIVATIONS[policy.activation_fn], head, lstm)


def _copied(module: nn.Module) -> nn.Module:
    return copy.deepcopy(module).cpu().eval().requires_grad_(False)


class _Sb3Module(nn.Module):
    """A model of any other feed-forward architecture, with the outputs that `TorchPolicy` takes."""

    def __init__(self, model: BaseAlgorithm) -> None:
        super().__init__()
        policy: Any = model.policy
        is_actor_critic = hasattr(policy, "get_distribution") and not hasattr(policy, "lstm_actor")
        is_deterministic = isinstance(policy, DQNPolicy | TD3Policy)
        if not (is_deterministic or (is_actor_critic and not policy.squash_output)):
            raise InputError(
                f"Cannot freeze this {type(model).__name__}: wrap its actor in a torch module that "
                "maps observations to actions."
            )
        # The policy keeps its last distribution, whose tensors are part of a graph.
        parts: Iterable[Any] = vars(getattr(policy, "action_dist", self)).values()
        kept = {id(x): None for x in parts if isinstance(x, distributions.Distribution)}
        self.policy = copy.deepcopy(policy, kept).cpu().eval()

    def forward(self, observations: Tensor) -> Any:
        if isinstance(self.policy, DQNPolicy):
            values = self.policy.q_net(observations)
            return (values == values.amax(dim=1, keepdim=True)).log()
        if isinstance(self.policy, TD3Policy):
            return torch.from_numpy(self.policy.predict(observations.numpy())[0])
        return self.policy.get_distribution(observations).distribution


class TorchPolicy(FrozenPolicy):
    """A module from a batch of observations to logits or a `Categorical`; or, where actions are
    continuous, to actions or a `Normal`."""

    module: InstanceOf[nn.Module]

    def bind(self, seat: Seat) -> Rule:
        observations, space = seat.observation, seat.action_space
        size = space.shape[0] if isinstance(space, Box) else seat.actions
        parts = [seat.scratch(size) for _ in range(1 if seat.actions else 2)]
        read: Callable[[Any], list[Tensor]] = _probabilities if seat.actions else _gaussian
        module = copy.deepcopy(self.module)  # threads must not share one that keeps its outputs

        @torch.no_grad()
        def decide() -> None:
            try:
                outputs = read(module(torch.tensor(observations)))
            except (RuntimeError, AttributeError) as error:
                raise seat.refuse(f"{self} fails on its observations ({error})") from error
            for part, output in zip(parts, outputs, strict=True):
                if output.shape != (seat.lanes, size):
                    shape = tuple(output.shape[1:])
                    raise seat.refuse(f"{self} puts out shape {shape}, which does not fit {space}")
                part[:] = output.numpy().T

        return Rule(parts[0] if seat.actions else Normal(*parts), [decide])


def _probabilities(output: Any) -> list[Tensor]:
    logits = output.logits if isinstance(output, distributions.Categorical) else output
    return [logits.double().softmax(dim=-1)]


def _gaussian(output: Any) -> list[Tensor]:
    if isinstance(output, distributions.Normal):
        return [output.mean, output.stddev]
    return [output, torch.zeros_like(output)]
