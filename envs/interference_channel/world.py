"""The simulation of the interference channel. Every power is in units of one band's noise."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from netgames.core.arrays import Array, Floats, Floats32, Ints
from netgames.core.information import COUNTERFACTUALS
from netgames.core.program import Step
from netgames.core.stage import StageWorld
from netgames.core.world import Feed, World, lanes_of, merge_lanes, signal
from netgames.envs.interference_channel import fading, radio
from netgames.envs.interference_channel.sensing import observe, squash_all
from netgames.envs.interference_channel.water_filling import fill_water
from netgames.envs.noise import add_noise

if TYPE_CHECKING:
    from netgames.envs.interference_channel.rules import InterferenceChannel


class ChannelWorld(World):
    """What is the same for discrete and continuous actions: the gains and what links observe."""

    rules: "InterferenceChannel"

    def __init__(self, rules: "InterferenceChannel", runs: int) -> None:
        super().__init__(rules, runs)
        links, bands = rules.links, rules.bands
        initial = rules.mean_snr[..., np.newaxis] if rules.fading == "none" else 0
        self.gains = self.memory.state(links, links, bands, runs, initial=initial)
        """Received power at full transmit power, by receiver, transmitter, band and run."""
        self.interference = self.memory.state(links, bands, runs)
        """What each receiver heard from the other links in the last round."""
        self.game_changes = rules.fading in ("block", "correlated")
        self._fade()
        self.step += self._transmit()
        if rules.noise:
            self.step.append(add_noise(rules.noise, self.streams(), self.rewards))

    @abstractmethod
    def _transmit(self) -> list[Step]:
        """The steps that set `interference` and `rewards`."""

    @abstractmethod
    def spread_powers(self) -> tuple[Floats, list[Step]]:
        """The fractions of full power as (links, bands, runs), and the steps that update them."""

    def powers(self) -> Floats:
        powers, steps = self.spread_powers()
        for step in steps:
            step()
        return powers

    def observation(self, seats: range) -> Feed:
        role = self.rules.seat_roles[seats.start]
        shape = (len(seats), self.runs, *role.observation_space.shape)
        seen = self.memory.scratch(*shape, dtype=np.float32)
        powers, spread = self.spread_powers()
        scales = role.reward_range[1], float(self.rules.direct_snr[seats.start])
        arrays = self.gains, self.interference, powers, self.rewards
        steps: list[Step] = [*spread, observe(*arrays, *scales, seats.start, seen)]
        return Feed(lanes_of(seen, range(len(seats))), steps, steps)

    def state(self) -> Floats32:
        """All gains, squashed as in observations, and then all powers."""
        rows = np.concatenate([x.reshape(-1, self.runs) for x in (self.gains, self.powers())])
        squash_all(float(self.rules.direct_snr.max()), rows.reshape(-1)[: self.gains.size])()
        return np.ascontiguousarray(rows.T, dtype=np.float32)

    def _fade(self) -> None:
        rules, streams = self.rules, self.streams()
        means, gains = rules.mean_snr.reshape(-1), self.gains.reshape(-1, self.runs)
        if rules.fading == "correlated":
            amplitudes = self.memory.state(2, *gains.shape)
            self.start.append(fading.drift(means, 0.0, streams, amplitudes, gains))
            self.step.append(fading.drift(means, rules.correlation, streams, amplitudes, gains))
        elif rules.fading != "none":
            self.start.append(fading.draw_blocks(means, 0, self.round, streams, gains))
        if rules.fading == "block":
            length = rules.block_length
            self.step.append(fading.draw_blocks(means, length, self.round, streams, gains))


class BandWorld(ChannelWorld, StageWorld):
    """Each link picks one band and a power level."""

    def _transmit(self) -> list[Step]:
        levels, bands = self.rules.power_levels, self.rules.bands
        self._band_of: Array = np.repeat(np.arange(bands, dtype=np.uint64), len(levels))
        self._power_of = np.tile(levels, bands)
        self._powers = self.memory.scratch(*self.interference.shape)
        meaning = self._band_of, self._power_of
        return [
            radio.hear_bands(self.gains, *meaning, self.actions, 0, self.interference),
            radio.pay_bands(self.gains, *meaning, self.actions, self.interference, self.rewards),
        ]

    def spread_powers(self) -> tuple[Floats, list[Step]]:
        return self._powers, [
            radio.spread(self._band_of, self._power_of, self.actions, self._powers)
        ]

    def deviate(self, seats: range, actions: Ints, payoffs: Floats) -> list[Step]:
        steps: list[Step] = []
        meaning = self._band_of, self._power_of
        heard = self.interference[seats.start : seats.stop]
        if actions is not self.actions:
            heard = self.memory.scratch(*heard.shape)
            steps.append(radio.hear_bands(self.gains, *meaning, actions, seats.start, heard))
        return [*steps, radio.deviate(self.gains, *meaning, heard, seats.start, payoffs)]


class PowerWorld(ChannelWorld):
    """Each link spreads its power over the bands."""

    def _transmit(self) -> list[Step]:
        self._powers = self.memory.state(*self.interference.shape)
        return [
            radio.keep_to_budget(self.controls, self._powers),
            radio.hear_all(
                merge_lanes(self.gains), merge_lanes(self._powers), merge_lanes(self.interference)
            ),
            radio.pay_all(self.gains, self._powers, self.interference, self.rewards),
        ]

    def spread_powers(self) -> tuple[Floats, list[Step]]:
        return self._powers, []

    @signal(COUNTERFACTUALS)
    def best_reply(self, seats: range) -> Feed:
        """(bands, lanes): the powers that would have paid most in the last round."""
        reply = self.memory.scratch(self.rules.bands, len(seats), self.runs)
        floors = self.memory.scratch(self.rules.bands)
        step = fill_water(self.gains, self.interference, seats.start, floors, reply)
        return Feed(merge_lanes(reply), [step])
