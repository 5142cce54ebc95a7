"""PPO in torch, for a stack of independent policies at once: many seeds, or many seats.

The first axis of every tensor is the policy. Policies share no number and no random draw, so each
learns what it would alone. The algorithm is that of stable-baselines3, detail for detail.
"""

import math
from collections.abc import Generator, Iterator, Sequence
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
_SAMPLES_IN_CACHE = 8192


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
        weights = [1.0, trainer.value_weight, -trainer.entropy]
        self._loss_weights = torch.tensor(weights, device=self._device)
        self._mean_losses = torch.zeros(len(weights), len(posts), device=self._device)
        in_cache = max(_SAMPLES_IN_CACHE // len(posts), 64)
        self._piece = in_cache if self._device.type == "cpu" else trainer.samples_held()
        """How many of each policy's samples go through the networks at once."""
        if posts[0].saved is not None:
            self._resume([post.saved or {} for post in posts])
        self._rounds = self._train()

    def advance(self) -> bool:
        return next(self._rounds, False)

    def _train(self) -> Generator[bool]:
        trainer = self.trainer
        while (done := self.posts[0].steps) < trainer.steps:
            experience = yield from self._collect(trainer.rounds_per_rollout(self._side.lanes))
            self._optimiser.param_groups[0]["lr"] = trainer.rate_at(1 - done / trainer.steps)
            for _ in range(trainer.epochs):
                for minibatch in self._minibatches(experience):
                    self._descend(minibatch)

    def _collect(self, rounds: int) -> Generator[bool, None, Experience]:
        """Play a rollout, yielding whenever the arena is to play a round."""
        acted, rewards, last_values = [], [], {}
        for step, noise in enumerate(self._noise(rounds)):
            acted.append(self._act(noise))
            yield True
            rewards.append(np.stack([post.rewards for post in self.posts]))
            if self.posts[0].last_view is not None:
                last_values[step] = self._values(self._stack([x.last_view for x in self.posts]))
        views, *choices = (torch.cat(x, dim=1) for x in zip(*acted, strict=True))
        values = self._values(views)
        following = self._values(self._stack([post.view() for post in self.posts]))
        advantages = generalised_advantages(
            self._stack(rewards),
            [*values.chunk(rounds, dim=1), following],
            last_values,
            self.trainer.gamma,
            self.trainer.gae_lambda,
        )
        penalties, actions, log_probabilities = choices
        returns = advantages + values
        return Experience(views, penalties, actions, log_probabilities, advantages, returns)

    def _noise(self, rounds: int) -> Tensor:
        """(rounds, policies, size, lanes): all that the rollout's actions are drawn with."""
        space, lanes = self._side.action_space, self._side.lanes
        if isinstance(space, Box):
            shape = (rounds, *space.shape, lanes)
            draws = [x.standard_normal(shape, np.float32) for x in self._generators]
        else:
            draws = [1 - x.random((rounds, 1, lanes), np.float32) for x in self._generators]
        return self._stack(draws).transpose(0, 1)

    @torch.no_grad()
    def _act(self, noise: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Place a round's actions. Returns the first four fields of its `Experience`."""
        space, views = self._side.action_space, self._stack([post.view() for post in self.posts])
        penalties = views[..., :0]
        if self._side.is_masked:
            penalties = ~self._stack([post.side.masks() for post in self.posts]) * _MASKED
        outputs = self._outputs(views, penalties)
        if isinstance(space, Box):
            actions = (outputs + self.networks.log_deviation.exp() * noise).mT
            played = actions.numpy(force=True).clip(space.low, space.high)
        else:
            cumulative = outputs.softmax(dim=1).cumsum(dim=1)
            actions = (cumulative < noise * cumulative[:, -1:]).sum(dim=1, keepdim=True).mT
            played = actions.numpy(force=True)[..., 0]
        for post, own in zip(self.posts, played, strict=True):
            post.side.place(own)
        return views, penalties, actions, self._log_probabilities(outputs, actions)[0]

    @torch.no_grad()
    def _values(self, views: Tensor) -> Tensor:
        return torch.cat(
            [self.networks.values(x) for x in torch.split(views, self._piece, dim=1)], dim=1
        )

    def _outputs(self, views: Tensor, penalties: Tensor) -> Tensor:
        outputs = self.networks.outputs(views)
        return outputs + penalties.mT if self._side.is_masked else outputs

    def _log_probabilities(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Those of the actions, and the entropies of the policies that they came from."""
        if isinstance(self._side.action_space, Box):
            log_deviation, size = self.networks.log_deviation, actions.shape[-1]
            normaliser = log_deviation.sum(dim=1) + size * math.log(2 * math.pi) / 2
            distances = ((actions.mT - outputs) / log_deviation.exp()).square().sum(dim=1)
            return -distances / 2 - normaliser, (normaliser + size / 2).expand_as(distances)
        logs = outputs.log_softmax(dim=1)
        return logs.gather(1, actions.mT)[:, 0], -(logs.exp() * logs).sum(dim=1)

    def _minibatches(self, experience: Experience) -> Iterator[Experience]:
        samples = experience.returns.shape[1]
        orders = [i * samples + x.permutation(samples) for i, x in enumerate(self._generators)]
        for chosen in torch.split(self._stack(orders), self.trainer.even_batch(samples), dim=1):
            rows = (x.flatten(0, 1).index_select(0, chosen.flatten()) for x in experience)
            batch = Experience(*(torch.unflatten(x, 0, chosen.shape) for x in rows))
            if chosen.shape[1] > 1:
                spread, mean = torch.std_mean(batch.advantages, dim=1, keepdim=True)
                batch = batch._replace(advantages=(batch.advantages - mean) / (spread + 1e-8))
            yield batch

    def _losses(self, batch: Experience) -> Tensor:
        """(3, policies): the policy loss, the value loss and the entropy, summed over samples."""
        outputs = self._outputs(batch.views, batch.penalties)
        log_probabilities, entropies = self._log_probabilities(outputs, batch.actions)
        ratios = (log_probabilities - batch.log_probabilities).exp()
        clipped = ratios.clamp(1 - self.trainer.clip, 1 + self.trainer.clip)
        gains = torch.minimum(ratios * batch.advantages, clipped * batch.advantages)
        errors = (self.networks.values(batch.views) - batch.returns).square()
        return torch.stack([-gains, errors, entropies]).sum(dim=2)

    def _descend(self, batch: Experience) -> None:
        gradients = torch.zeros_like(self.networks.parameters)
        totals = torch.zeros_like(self._mean_losses)
        for piece in zip(*(torch.split(x, self._piece, dim=1) for x in batch), strict=True):
            losses = self._losses(Experience(*piece)) / batch.returns.shape[1]
            gradients += self.networks.gradients((self._loss_weights @ losses).sum())
            totals += losses.detach()
        norms = gradients.norm(dim=1, keepdim=True)
        gradients *= (self.trainer.max_grad_norm / (norms + 1e-6)).clamp(max=1)
        self.networks.parameters.grad, self._mean_losses = gradients, totals
        self._optimiser.step()

    def _stack(self, arrays: Sequence[Any]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(self._device)

    def policy(self, index: int) -> Policy:
        side, networks = self.posts[index].side, self.networks
        layers = [as_layer(weight[index], bias[index, :, 0]) for weight, bias in networks.actor]
        if is_continuous := isinstance(side.action_space, Box):
            layers[-1] = with_deviation(layers[-1], networks.log_deviation[index, :, 0])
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
        names = ("policy_loss", "value_loss", "entropy")
        return dict(zip(names, self._mean_losses[:, index].tolist(), strict=True))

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
