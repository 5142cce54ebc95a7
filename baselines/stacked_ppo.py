"""PPO in torch, for a stack of independent policies at once: many seeds, or many seats.

The first axis of every tensor is the policy. Policies share no number and no random draw, so each
learns what it would alone. The algorithm is that of stable-baselines3, detail for detail.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from netgames.baselines.freezing import as_layer, with_deviation
from netgames.baselines.network import Network
from netgames.baselines.policy import Policy
from netgames.baselines.stacked_networks import ActorCritics
from netgames.baselines.trainee import Post, Trainee
from netgames.baselines.trainers import Ippo
from netgames.errors import InputError

_MASKED = -1e8  # not -inf, which would make the entropy NaN


class Experience(NamedTuple):
    """Each is (policies, samples, ...)."""

    views: Tensor
    penalties: Tensor
    """Added to the logits. It has no columns where nothing is masked."""
    actions: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    returns: Tensor


class StackedPpo(Trainee):
    trainer: Ippo

    def __init__(self, trainer: Ippo, posts: Sequence[Post]) -> None:
        super().__init__(trainer, posts)
        self._side = side = posts[0].side
        self._device = _checked_device(trainer.device)
        self._generators = [np.random.default_rng(post.entropy()) for post in posts]
        self.networks = ActorCritics(
            self._generators,
            side.observation_space.shape[0],
            posts[0].view().shape[1],
            trainer.hidden,
            side.action_space,
            trainer.log_deviation(side.action_space),
            self._device,
        )
        self._optimiser = torch.optim.Adam([self.networks.parameters], eps=1e-5, fused=True)
        self._statistics: dict[str, Tensor] = {}
        if posts[0].saved is not None:
            self._resume([post.saved or {} for post in posts])
        self._rounds = self._train()

    def advance(self) -> bool:
        return next(self._rounds, False)

    def _train(self) -> Any:
        trainer = self.trainer
        while (done := self.posts[0].steps) < trainer.steps:
            experience = yield from self._collect(trainer.rounds_per_rollout(self._side.lanes))
            self._optimiser.param_groups[0]["lr"] = trainer.rate_at(1 - done / trainer.steps)
            for _ in range(trainer.epochs):
                for minibatch in self._minibatches(experience):
                    self._descend(minibatch)

    def _collect(self, rounds: int) -> Any:
        """Play a rollout, yielding whenever the arena is to play a round."""
        acted, rewards, endings = [], [], {}
        for step, noise in enumerate(self._noise(rounds)):
            acted.append(self._act(noise))
            yield True
            rewards.append(np.stack([post.rewards for post in self.posts]))
            if self.posts[0].last_view is not None:
                endings[step] = self._stack([post.last_view for post in self.posts])
        views, penalties, actions, outputs = (torch.cat(x, dim=1) for x in zip(*acted, strict=True))
        with torch.no_grad():
            log_probabilities, _ = self._evaluate(outputs, actions)
            final = self._stack([post.view() for post in self.posts])
            values = [self.networks.values(x) for x in (*(x[0] for x in acted), final)]
            last_values = {step: self.networks.values(x) for step, x in endings.items()}
        advantages = generalised_advantages(
            self._stack(rewards), values, last_values, self.trainer.gamma, self.trainer.gae_lambda
        )
        returns = advantages + torch.cat(values[:-1], dim=1)
        return Experience(views, penalties, actions, log_probabilities, advantages, returns)

    def _noise(self, rounds: int) -> Tensor:
        """(rounds, policies, lanes, ...): all that the rollout's actions are drawn with."""
        space, shape = self._side.action_space, (rounds, self._side.lanes)
        if isinstance(space, Box):
            draws = [
                x.standard_normal((*shape, *space.shape), np.float32) for x in self._generators
            ]
        else:
            draws = [x.random((*shape, 1), np.float32) for x in self._generators]
        return self._stack(draws).transpose(0, 1)

    @torch.no_grad()
    def _act(self, noise: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        space, views = self._side.action_space, self._stack([post.view() for post in self.posts])
        penalties = views[..., :0]
        if self._side.is_masked:
            penalties = ~self._stack([post.side.masks() for post in self.posts]) * _MASKED
        outputs = self._outputs(views, penalties)
        if isinstance(space, Box):
            actions = outputs + self.networks.log_deviation.exp() * noise
            played = actions.numpy(force=True).clip(space.low, space.high)
        else:
            cumulative = outputs.softmax(dim=-1).cumsum(dim=-1)
            actions = (cumulative < (1 - noise) * cumulative[..., -1:]).sum(dim=-1, keepdim=True)
            played = actions.numpy(force=True)[..., 0]
        for post, own in zip(self.posts, played, strict=True):
            post.side.place(own)
        return views, penalties, actions, outputs

    def _outputs(self, views: Tensor, penalties: Tensor) -> Tensor:
        outputs = self.networks.outputs(views)
        return outputs + penalties if self._side.is_masked else outputs

    def _evaluate(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The log probabilities of the actions, and the entropies."""
        if isinstance(self._side.action_space, Box):
            log_deviation = self.networks.log_deviation
            normaliser = log_deviation.sum(dim=-1) + actions.shape[-1] * math.log(2 * math.pi) / 2
            distances = ((actions - outputs) * (-log_deviation).exp()).square().sum(dim=-1)
            return -distances / 2 - normaliser, normaliser + actions.shape[-1] / 2
        logs = outputs.log_softmax(dim=-1)
        return logs.gather(-1, actions)[..., 0], -(logs.exp() * logs).sum(dim=-1)

    def _minibatches(self, experience: Experience) -> Iterator[Experience]:
        policies, samples = experience.returns.shape
        order = self._stack([x.permutation(samples) for x in self._generators])
        rows = torch.arange(policies, device=self._device)[:, None]
        for chosen in order.split(self.trainer.even_batch(samples), dim=1):
            yield Experience(*(x[rows, chosen] for x in experience))

    def _descend(self, batch: Experience) -> None:
        trainer, advantages = self.trainer, batch.advantages
        if advantages.shape[1] > 1:
            spread, mean = torch.std_mean(advantages, dim=1, keepdim=True)
            advantages = (advantages - mean) / (spread + 1e-8)
        outputs = self._outputs(batch.views, batch.penalties)
        log_probabilities, entropies = self._evaluate(outputs, batch.actions)
        ratios = (log_probabilities - batch.log_probabilities).exp()
        clipped = ratios.clamp(1 - trainer.clip, 1 + trainer.clip)
        policy_loss = -torch.minimum(ratios * advantages, clipped * advantages).mean(dim=1)
        value_loss = (self.networks.values(batch.views) - batch.returns).square().mean(dim=1)
        entropy = entropies.mean(dim=1)
        loss = policy_loss + trainer.value_weight * value_loss - trainer.entropy * entropy

        gradients = self.networks.gradients(loss.sum())
        norms = gradients.norm(dim=1, keepdim=True)
        gradients *= (trainer.max_grad_norm / (norms + 1e-6)).clamp(max=1)
        self._optimiser.step()
        losses = {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}
        self._statistics = {name: x.detach() for name, x in losses.items()}

    def _stack(self, arrays: Sequence[Any]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(self._device)

    def policy(self, index: int) -> Policy:
        side, networks = self.posts[index].side, self.networks
        layers = [as_layer(weight[index].T, bias[index, 0]) for weight, bias in networks.actor]
        if is_continuous := isinstance(side.action_space, Box):
            layers[-1] = with_deviation(layers[-1], networks.log_deviation[index, 0])
        return Policy(
            label=self.trainer.name(),
            network=Network(tuple(layers), "tanh", "gaussian" if is_continuous else "softmax"),
            observation_space=side.observation_space,
            action_space=side.action_space,
        )

    def state(self, index: int) -> dict[str, Any]:
        parameters = self.networks.parameters
        tensors = {"parameters": parameters, **self._optimiser.state[parameters]}
        return {name: (x[index] if x.ndim else x).detach().clone() for name, x in tensors.items()}

    def _resume(self, states: Sequence[dict[str, Any]]) -> None:
        stacked = {name: torch.stack([x[name] for x in states]) for name in states[0]}
        self.networks.parameters.copy_(stacked.pop("parameters"))
        if stacked:
            stacked["step"] = stacked["step"][0]
            self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": {0: stacked}})

    def statistics(self, index: int) -> dict[str, float]:
        return {name: x[index].item() for name, x in self._statistics.items()}

    def close(self) -> None:
        self._rounds.close()


def generalised_advantages(
    rewards: Tensor,
    values: Sequence[Tensor],
    last_values: dict[int, Tensor],
    gamma: float,
    gae_lambda: float,
) -> Tensor:
    """(policies, rounds × lanes), from a (policies, lanes) slice for each round.

    `values` has one more, for after the rollout. A round that ends an episode looks ahead to its
    entry in `last_values`, since a time limit is no end of the world.
    """
    advantages = [torch.zeros_like(values[0])]
    for step in reversed(range(len(rewards))):
        ahead = last_values.get(step)
        if ahead is None:
            ahead = values[step + 1] + gae_lambda * advantages[-1]
        advantages.append(rewards[step] + gamma * ahead - values[step])
    return torch.cat(advantages[:0:-1], dim=1)


def _checked_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).add(1).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"torch cannot use the device {name!r}: {reason}") from None
