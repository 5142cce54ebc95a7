"""Checkpoints: a policy's weights and plain data, in a file that can run no code."""

import io
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete

from netgames.baselines.extra import require_deep
from netgames.baselines.network import Layer, Network
from netgames.baselines.policy import Policy
from netgames.core.atomic import write_atomically
from netgames.errors import InputError
from netgames.registry import CHECKPOINT_SUFFIX

FORMAT, VERSION = "netgames policy", 1


class Checkpoint(NamedTuple):
    policy: Policy
    setting: dict[str, str]
    """What it was trained in and with, which a resumed run must match."""
    training: dict[str, Any]
    """The critic, the optimiser's state and whatever else resuming needs."""


def load_policy(path: str | PathLike[str]) -> Policy:
    """The policy in a checkpoint, labelled with its path."""
    return read_checkpoint(path).policy


def save_policy(policy: Policy, path: str | PathLike[str]) -> None:
    """Write a policy to a .pt file, whose path then names it in any lineup."""
    check_savable(policy)
    write_checkpoint(Checkpoint(policy, {"environment": policy.trained_in}, {}), path)


def check_savable(policy: object) -> None:
    if not isinstance(policy, Policy):
        raise InputError(
            f"Cannot save {policy}: a checkpoint holds no code, so only the built-in kinds of "
            "network fit in one."
        )


def write_checkpoint(checkpoint: Checkpoint, path: str | PathLike[str]) -> None:
    require_deep()
    import torch

    policy = checkpoint.policy
    if Path(path).suffix != CHECKPOINT_SUFFIX:
        raise InputError(f"The name of a checkpoint must end in {CHECKPOINT_SUFFIX}: {path}.")
    network = policy.network
    contents = {
        "format": FORMAT,
        "version": VERSION,
        "layers": [list(map(torch.tensor, layer)) for layer in network.layers],
        "lstm": network.lstm and list(map(torch.tensor, network.lstm)),
        "activation": network.activation,
        "head": network.head,
        "observation_space": _plain(policy.observation_space),
        "action_space": _plain(policy.action_space),
        "trained_steps": policy.trained_steps,
        "curve": torch.tensor(policy.curve, dtype=torch.float64),
        "setting": checkpoint.setting,
        "training": checkpoint.training,
    }
    buffer = io.BytesIO()
    torch.save(contents, buffer)
    write_atomically(Path(path), buffer.getvalue())


def read_checkpoint(path: str | PathLike[str]) -> Checkpoint:
    require_deep()
    import torch

    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the checkpoint {path}: {error.strerror}.") from None
    try:
        contents = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except Exception:  # torch raises many kinds for a file that is not its own
        contents = None
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise InputError(f"{path} is not a netgames checkpoint, or it is damaged.")
    if contents.get("version") != VERSION:
        raise InputError(
            f"{path} has version {contents.get('version')} of the checkpoint format; "
            f"this netgames reads version {VERSION}."
        )
    try:
        layers, lstm = tuple(map(_layer, contents["layers"])), contents["lstm"]
        policy = Policy(
            label=str(path),
            network=Network(
                layers, contents["activation"], contents["head"], _layer(lstm) if lstm else None
            ),
            observation_space=_space(contents["observation_space"]),
            action_space=_space(contents["action_space"]),
            trained_steps=contents["trained_steps"],
            trained_in=contents["setting"].get("environment", ""),
            curve=contents["curve"].tolist(),
        )
        return Checkpoint(policy, dict(contents["setting"]), dict(contents["training"]))
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, AssertionError) as error:
        raise InputError(f"The checkpoint {path} is damaged: {error}") from None


def _layer(tensors: Any) -> Layer:
    return Layer(*(np.array(x.numpy(force=True), np.float32, order="C") for x in tensors))


def _plain(space: Box | Discrete[Any]) -> Any:
    return [space.low.tolist(), space.high.tolist()] if isinstance(space, Box) else int(space.n)


def _space(plain: Any) -> Any:
    if isinstance(plain, int):
        return Discrete(plain)
    low, high = np.array(plain, np.float32)
    return Box(low, high)
