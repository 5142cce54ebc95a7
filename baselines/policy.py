"""A trained policy, which is a learner like any other. It needs no torch to play."""

from typing import Any, Self

from gymnasium.spaces import Box, Discrete
from pydantic import InstanceOf, NonNegativeInt, model_validator

from netgames.baselines.network import Network
from netgames.core.learner import Learner, Rule
from netgames.core.seat import Seat
from netgames.core.trainer import Trainer


class FrozenPolicy(Learner):
    """It learns no more, and draws its actions from its distribution, as it did in training."""

    needs = Trainer.needs
    action_kinds = ("discrete", "continuous")

    label: str
    """How it is shown: the trainer that made it, or the file that it came from."""

    trained_steps: NonNegativeInt = 0
    """Rounds of training, summed over its seats."""

    trained_in: str = ""
    """The environment with its parameters, if it is known."""

    curve: tuple[tuple[int, float], ...] = ()
    """After each training episode: the steps so far, and the episode's mean reward per round."""

    def __str__(self) -> str:
        return self.label

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.label}, {self.trained_steps:,} steps)"

    # Two policies are the same only if they are one object: weights are too costly to compare.
    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


class Policy(FrozenPolicy):
    """A network that runs on compiled kernels, and can be saved as a checkpoint."""

    network: InstanceOf[Network]
    observation_space: Box
    action_space: InstanceOf[Discrete[Any]] | Box

    @model_validator(mode="after")
    def _network_fits(self) -> Self:
        space = self.action_space
        size = space.shape[0] if isinstance(space, Box) else int(space.n)
        self.network.check(self.observation_space.shape[0], space, size)
        return self

    def bind(self, seat: Seat) -> Rule:
        for kind, own, given in [
            ("observations", self.observation_space, seat.observation_space),
            ("actions", self.action_space, seat.action_space),
        ]:
            if own != given:
                origin = f". Its environment was {self.trained_in}" if self.trained_in else ""
                raise seat.refuse(f"{self} was trained on {kind} in {own}, not in {given}{origin}")
        return self.network.bind(seat)
