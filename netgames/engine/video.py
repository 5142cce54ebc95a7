"""Film one episode of any environment."""

import io
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from netgames.core.arrays import Array
from netgames.core.atomic import write_atomically
from netgames.core.checks import checked_count
from netgames.engine.agent import make_agent
from netgames.engine.lineup import LineupLike, rules_of, seat_learners
from netgames.envs.parallel import RulesEnv
from netgames.errors import InputError

MAX_FRAMES = 300
"""After the first. A longer episode is filmed at evenly spaced rounds."""

MAX_FILMED_ROUNDS = 10**7

_FRAME_MS, _FIRST_MS, _LAST_MS = 80, 1000, 2500
_COMMON_COLOURS, _COVERING_COLOURS = 32, 160


def film(
    env: Any,
    learners: LineupLike,
    path: str | PathLike[str],
    *,
    rounds: int = 100,
    seed: int | None = None,
) -> None:
    """Write a looping GIF of run 0 of `play` with the same arguments. `env` is left as it is."""
    path, rounds = Path(path), checked_count("rounds", rounds, MAX_FILMED_ROUNDS)
    if path.suffix.lower() != ".gif":
        raise InputError(f"{path}: a video's name must end in .gif.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    stage = RulesEnv(rules_of(env), rounds, "rgb_array")
    seated = zip(seat_learners(stage.rules, learners), stage.possible_agents, strict=True)
    agents = [make_agent(learner, stage, name, seed=seed) for learner, name in seated]
    filmed = set(np.linspace(0, rounds, MAX_FRAMES + 1).round().tolist())
    observations, _ = stage.reset(seed=seed)
    frames = [np.asarray(stage.render())]
    while stage.agents:
        actions = {agent.name: agent.act(observations[agent.name]) for agent in agents}
        observations, rewards, *_ = stage.step(actions)
        for agent in agents:
            agent.observe(rewards[agent.name], observations[agent.name])
        if stage.cycles in filmed:
            frames.append(np.asarray(stage.render()))
    write_atomically(path, _encode(frames))


def _palette(frames: list[Array]) -> Array:
    """The commonest colours exactly, since they fill areas, and others that cover all the rest."""
    from PIL import Image

    samples = Image.fromarray(np.concatenate(frames[:: max(1, len(frames) // 8)]))
    counted = sorted(samples.getcolors(2**24) or (), reverse=True)
    covering = samples.quantize(_COVERING_COLOURS, Image.Quantize.MAXCOVERAGE).getpalette()
    common = [colour for _, colour in counted[:_COMMON_COLOURS]]
    return np.concatenate([np.array(common), np.reshape(covering or (), (-1, 3))]).astype(np.uint8)


def _encode(frames: list[Array]) -> bytes:
    """With one palette, what stands still is the same in every frame, and is stored once."""
    from PIL import Image
    from scipy.cluster.vq import vq

    palette, images = _palette(frames), []
    for frame in frames:
        # Pillow's own search for the nearest colour is coarse enough to tint a background.
        codes = frame @ np.array([1 << 16, 1 << 8, 1], np.uint32)
        _, first, where = np.unique(codes, return_index=True, return_inverse=True)
        nearest = vq(frame.reshape(-1, 3)[first].astype(float), palette.astype(float))[0]
        images.append(Image.fromarray(nearest.astype(np.uint8)[where]))
        images[-1].putpalette(palette.tobytes())
    durations = [_FIRST_MS, *[_FRAME_MS] * (len(frames) - 2), _LAST_MS]
    gif = io.BytesIO()
    images[0].save(gif, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
    return gif.getvalue()
