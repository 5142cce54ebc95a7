"""The folder of a training run: its checkpoints and its TensorBoard logs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from netgames.baselines.checkpoints import Checkpoint, read_checkpoint, write_checkpoint
from netgames.baselines.plan import Course, Plan
from netgames.baselines.trainee import Post
from netgames.errors import InputError
from netgames.registry import CHECKPOINT_SUFFIX


def checkpoint_path(folder: Path, seed: int, course: Course) -> Path:
    return folder / f"seed_{seed}" / f"{course.name}{CHECKPOINT_SUFFIX}"


class Records:
    """Refuses, before any training, to overwrite checkpoints or to resume those of another run."""

    def __init__(
        self, folder: Path, plan: Plan, seeds: Sequence[int], resume: bool, tensorboard: bool
    ) -> None:
        self._folder, self._plan, self._tensorboard = folder, plan, tensorboard
        self._writers: dict[int, Any] = {}
        self._saved: dict[Path, Checkpoint] = {}
        paths = {checkpoint_path(folder, seed, x): x for seed in seeds for x in plan.courses}
        for path, course in paths.items():
            if path.exists() and not resume:
                raise InputError(f"{path} exists: resume from it, or choose another folder.")
            if path.exists():
                self._saved[path] = self._read(path, course)
        if resume and not self._saved:
            raise InputError(f"{folder} has no checkpoint of these seeds and agents to resume.")
        for path in paths:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"Cannot make {path.parent}: {error.strerror}.") from None

    def saved(self, seed: int, course: Course) -> Checkpoint | None:
        return self._saved.get(checkpoint_path(self._folder, seed, course))

    def save(self, seed: int, course: Course, policy: Any, training: dict[str, Any]) -> None:
        checkpoint = Checkpoint(policy, self._setting(course), training)
        write_checkpoint(checkpoint, checkpoint_path(self._folder, seed, course))

    def log(self, post: Post, course: Course, statistics: dict[str, float]) -> None:
        if not self._tensorboard:
            return
        if post.seed not in self._writers:
            from torch.utils.tensorboard import SummaryWriter

            folder = checkpoint_path(self._folder, post.seed, course).parent
            self._writers[post.seed] = SummaryWriter(folder)
        for name, value in {"reward": post.curve[-1][1], **statistics}.items():
            self._writers[post.seed].add_scalar(f"{course.name}/{name}", value, post.steps)

    def close(self) -> None:
        while self._writers:
            self._writers.popitem()[1].close()

    def _setting(self, course: Course) -> dict[str, str]:
        """All that must stay the same when a run is resumed. Its budget and sizes may change."""
        plan, trainer = self._plan, course.trainer
        free = ("steps", "lanes", "rollout", "batch_size", "device", "make")
        return {
            "environment": str(plan.rules),
            "learner": trainer.name(),
            "classical opponents": ", ".join(dict.fromkeys(map(str, plan.opponents.values()))),
            "opponent_mode": plan.opponent_mode,
            "rounds": str(plan.rounds),
            **{name: str(value) for name, value in trainer if name not in free},
        }

    def _read(self, path: Path, course: Course) -> Checkpoint:
        checkpoint = read_checkpoint(path)
        if not checkpoint.training:
            raise InputError(f"Cannot resume {path}: it holds a policy, but no training state.")
        for name, value in self._setting(course).items():
            if (before := checkpoint.setting.get(name)) != value:
                raise InputError(f"Cannot resume {path}: its {name} was {before}, not {value}.")
        return checkpoint
