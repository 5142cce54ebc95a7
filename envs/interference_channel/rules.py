"""The parameters of the interference channel."""

import math
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import BeforeValidator, Field, model_validator

from netgames.core.arrays import Floats
from netgames.core.information import STAGE_GAME, Information
from netgames.core.limits import check_bytes
from netgames.core.rules import Role, Rules, stretches
from netgames.core.spec import NonNegative, Probability, RealArray
from netgames.envs.interference_channel import rendering
from netgames.envs.interference_channel.world import BandWorld, ChannelWorld, PowerWorld

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _evenly_spaced(levels: Any) -> Any:
    if isinstance(levels, int | np.integer):
        if not 1 <= levels <= 1000:
            raise ValueError("there must be between 1 and 1000 levels")
        return tuple(level / levels for level in range(1, levels + 1))
    return levels


class InterferenceChannel(Rules):
    """Links share frequency bands, and each earns its spectral efficiency in bit/s/Hz."""

    reward_unit = "bit/s/Hz"

    links: Annotated[int, Field(ge=1, le=4096)] = 2
    """Transmitter-receiver pairs. By default as many as `gains` or `positions` has."""

    bands: Annotated[int, Field(ge=1, le=4096)] = 2
    """Frequency bands. By default as many as `gains` has."""

    snr_db: Annotated[float, Field(ge=-150, le=150)] = 10.0
    """Full transmit power over the noise in one band, at a gain of 1."""

    fading: Literal["episode", "block", "correlated", "none"] = "episode"
    """How often Rayleigh gains change. With `gains`, the default is "none"."""

    block_length: Annotated[int, Field(ge=1, le=10**12)] = 10
    """Rounds between independent draws under block fading."""

    correlation: Probability = 0.9
    """Between a channel's complex amplitudes in successive rounds, under correlated fading."""

    gains: RealArray | None = None
    """Power gains by (receiver, transmitter, band). Fading, if any, multiplies them."""

    positions: RealArray | None = None
    """(links, 2, 2): each link's transmitter and receiver as (x, y), for path loss."""

    path_loss_exponent: Annotated[float, Field(ge=0, le=10)] = 3.0
    """The mean gain is distance to the minus this power, and 1 within a distance of 1."""

    power_levels: Annotated[
        tuple[Probability, ...], BeforeValidator(_evenly_spaced), Field(min_length=1)
    ] = (1.0,)
    """Fractions of full power, or how many evenly spaced ones. Action = band × levels + level."""

    continuous: bool = False
    """Actions are the fractions of full power on each band, scaled down if they sum to over 1."""

    noise: NonNegative = 0.0
    """The standard deviation of Gaussian noise on each reward."""

    observation: Literal["payoff", "gains", "sensing"] = "sensing"
    """Own last action and payoff; these and the own gains; these and each band's interference."""

    @model_validator(mode="before")
    @classmethod
    def _default_to_the_arrays(cls, given: dict[str, Any]) -> dict[str, Any]:
        implied: dict[str, Any] = {}
        with suppress(ValueError):  # a ragged array is reported by its own field
            if shape := np.shape(given.get("positions", 0)):
                implied = {"links": shape[0]}
            if len(shape := np.shape(given.get("gains", 0))) == 3:
                implied = {"links": shape[0], "bands": shape[2], "fading": "none"}
        return implied | given

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        self.check_applies(self.fading == "block", 'fading="block"', "block_length")
        self.check_applies(self.fading == "correlated", 'fading="correlated"', "correlation")
        self.check_applies(self.positions is not None, "positions", "path_loss_exponent")
        self.check_applies(self.gains is None, "gains left unset", "positions")
        self.check_applies(not self.continuous, "discrete actions", "power_levels")
        shapes = {"gains": (self.links, self.links, self.bands), "positions": (self.links, 2, 2)}
        for name, shape in shapes.items():
            if (array := getattr(self, name)) is not None and array.shape != shape:
                raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
        if self.gains is not None and not ((self.gains >= 0) & (self.gains <= 1e15)).all():
            raise ValueError("gains are ratios of power, not dB: they must be between 0 and 1e15.")
        check_bytes(8 * self.links**2 * self.bands, f"The gains of {self.links} links")
        return self

    @cached_property
    def mean_snr(self) -> Floats:
        """Received power over noise at full power, before fading: (receiver, transmitter, band)."""
        gains: Any = 1.0 if self.gains is None else self.gains
        if self.positions is not None:
            offsets = self.positions[:, np.newaxis, 1] - self.positions[np.newaxis, :, 0]
            distances = np.linalg.norm(offsets, axis=-1, keepdims=True)
            gains = np.maximum(distances, 1) ** -self.path_loss_exponent
        shape = (self.links, self.links, self.bands)
        return np.broadcast_to(gains * 10 ** (self.snr_db / 10), shape).copy()

    @cached_property
    def roles(self) -> list[Role]:
        actions = self.bands * len(self.power_levels)
        sensed = ("payoff", "gains", "sensing").index(self.observation)
        observations = Box(0, 1, ((1 + sensed) * self.bands + 1,), np.float32)
        space = Box(0, 1, (self.bands,), np.float32) if self.continuous else Discrete(actions)
        return [
            Role("link", seats, space, observations, (0.0, self._best_efficiency(snr)))
            for snr, seats in stretches(self.direct_snr.tolist())
        ]

    @property
    def direct_snr(self) -> Floats:
        """Each link's own mean signal-to-noise ratio, on its best band."""
        return np.asarray(self.mean_snr.diagonal().max(axis=0))

    @property
    def state_space(self) -> Box:
        return Box(0, 1, (self.links * (self.links + 1) * self.bands,), np.float32)

    @property
    def offers(self) -> Information:
        return STAGE_GAME

    def world(self, runs: int) -> ChannelWorld:
        return PowerWorld(self, runs) if self.continuous else BandWorld(self, runs)

    def text(self, world: ChannelWorld) -> str:
        return rendering.text(world)

    def draw(self, world: ChannelWorld, figure: "Figure") -> None:
        rendering.draw(world, figure)

    def _best_efficiency(self, snr: float) -> float:
        """Without interference, on a gain that the best band exceeds in about 1% of draws."""
        if self.fading != "none":
            snr *= math.log(100 * self.bands)
        used = self.bands if self.continuous else 1
        return used * math.log1p(snr * max(self.power_levels) / used) / math.log(2) / self.bands
