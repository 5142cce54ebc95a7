"""The interference channel as text and as a picture."""

from typing import TYPE_CHECKING

import numpy as np

from netgames.envs.interference_channel.world import ChannelWorld

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _heading(world: ChannelWorld) -> str:
    total = world.rewards[:, 0].sum()
    return f"Interference channel, round {world.round[0]}: {total:.3f} bit/s/Hz in all"


def text(world: ChannelWorld) -> str:
    lines = [_heading(world)]
    for link, powers in enumerate(world.powers()[..., 0]):
        used = ", ".join(f"{powers[band]:.0%} on band {band}" for band in powers.nonzero()[0])
        lines.append(f"link_{link}: {used or 'silent'}, {world.rewards[link, 0]:.3f} bit/s/Hz")
    return "\n".join(lines)


def draw(world: ChannelWorld, figure: "Figure") -> None:
    """Each link's own gain on each band, with a dot where it transmits, and what it earns."""
    from matplotlib.ticker import MaxNLocator

    rules = world.rules
    figure.suptitle(_heading(world))
    grid = figure.add_axes((0.1, 0.27, 0.56, 0.58), xlabel="band", ylabel="link")
    direct = np.maximum(world.gains[..., 0].diagonal().T, 1e-30)
    image = grid.imshow(10 * np.log10(direct), aspect="auto", cmap="Blues")
    scale = figure.add_axes((0.1, 0.11, 0.56, 0.03))
    figure.colorbar(image, scale, orientation="horizontal", label="own SNR (dB)")
    powers = world.powers()[..., 0]
    links, bands = powers.nonzero()
    largest = min(30, 200 / max(rules.links, rules.bands)) ** 2
    grid.scatter(bands, links, largest * powers[links, bands], color="#f39c12", edgecolor="white")
    grid.set_title("dots: transmit power", size=10)
    bars = figure.add_axes((0.7, 0.27, 0.26, 0.58), sharey=grid, xlabel="bit/s/Hz")
    bars.barh(range(rules.links), world.rewards[:, 0], 0.6, color="#1b7837")
    bars.set_xlim(0, max(role.reward_range[1] for role in rules.roles) or 1)
    bars.tick_params(labelleft=False)
    for axis in (grid.xaxis, grid.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
