"""Film one episode of any environment."""

import io
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from netgames.core.atomic import write_atomically
from netgames.core.checks import checked_count
from netgames.engine.agent import make_agent
from netgames.engine.lineup import LineupLike, rules_of, seat_learners
from netgames.envs.parallel import RulesEnv
from netgames.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FRAMES = 300
"""After the first. A longer episode is filmed at evenly spaced rounds."""

MAX_FILMED_ROUNDS = 10**7

_FRAME_MS, _FIRST_MS, _LAST_MS = 80, 1000, 2500
_COLOURS = 128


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
    frames = [_shoot(stage)]
    while stage.agents:
        actions = {agent.name: agent.act(observations[agent.name]) for agent in agents}
        observations, rewards, *_ = stage.step(actions)
        for agent in agents:
            agent.observe(rewards[agent.name], observations[agent.name])
        if stage.cycles in filmed:
            frames.append(_shoot(stage))
    write_atomically(path, _encode(frames))


def _shoot(stage: RulesEnv) -> "Image":
    from PIL import Image

    return Image.fromarray(np.asarray(stage.render()))


def _encode(frames: list["Image"]) -> bytes:
    from PIL import Image

    # With one palette and no dithering, what stands still is the same in every frame, and is
    # stored once.
    samples = Image.fromarray(np.concatenate(frames[:: max(1, len(frames) // 8)]))
    palette = samples.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE)
    first, *rest = (x.quantize(palette=palette, dither=Image.Dither.NONE) for x in frames)
    durations = [_FIRST_MS, *[_FRAME_MS] * (len(rest) - 1), _LAST_MS]
    gif = io.BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return gif.getvalue()
