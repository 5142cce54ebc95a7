"""The training loop: every trainee acts, and then the arena plays the round."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from netgames.baselines.checkpoints import check_savable
from netgames.baselines.generators import borrowed_torch
from netgames.baselines.plan import Course, Plan
from netgames.baselines.policy import FrozenPolicy, Policy
from netgames.baselines.records import Records
from netgames.baselines.sb3 import Sb3Trainee
from netgames.baselines.stacked_ppo import StackedPpo
from netgames.baselines.trainee import Post, Trainee
from netgames.baselines.trainers import Ippo, Sb3Trainer
from netgames.core.learner import Learner
from netgames.core.limits import MAX_BYTES

_PROGRESS_SECONDS, _CHECKPOINT_SECONDS = 0.1, 30.0
_LARGEST_STACK = 64


def train_in_lockstep(
    plan: Plan,
    seeds: Sequence[int],
    threads: int,
    records: Records | None,
    progress: Callable[[float], object] | None,
) -> list[list[Learner]]:
    """Each seed's trained lineup. Seeds are stacked where the trainers and the memory allow it."""
    if not plan.courses:
        return [list(plan.opponents.values()) for _ in seeds]
    stacks = all(isinstance(course.trainer, Ippo) for course in plan.courses)
    size = max(min(MAX_BYTES // 4 // plan.bytes_per_seed(), _LARGEST_STACK), 1) if stacks else 1
    lineups: list[list[Learner]] = []
    with borrowed_torch(threads):
        for first in range(0, len(seeds), size):
            stack = seeds[first : first + size]

            def report(fraction: float, first: int = first, count: int = len(stack)) -> None:
                if progress is not None:
                    progress((first + fraction * count) / len(seeds))

            lineups += _Session(plan, stack, records).run(report)
    return lineups


class _Session:
    """Seeds that train together, each in an arena of its own."""

    def __init__(self, plan: Plan, seeds: Sequence[int], records: Records | None) -> None:
        self._plan, self._records = plan, records
        self._courses: dict[Post, Course] = {}
        self._policies: dict[Post, FrozenPolicy] = {}
        self._arenas = []
        for seed in seeds:
            saved = [records.saved(seed, x) if records else None for x in plan.courses]
            arena = plan.arena(sum(x.policy.trained_steps for x in saved if x))
            arena.reset(seed)
            self._arenas.append(arena)
            for course, side, checkpoint in zip(plan.courses, arena.sides, saved, strict=True):
                post = Post(arena, side, course.trainer, seed)
                post.scaling = plan.scalings.get(course.name)
                if checkpoint:
                    post.steps, post.saved = checkpoint.policy.trained_steps, checkpoint.training
                    post.curve = list(checkpoint.policy.curve)
                self._courses[post] = course
        self._active = self._enrol()
        for trainee in self._active:  # find out now if the outcome could not be kept
            policy = trainee.policy(0)
            if records is not None:
                check_savable(policy)

    def _enrol(self) -> list[Trainee]:
        trainees: list[Trainee] = []
        stacks: dict[object, tuple[Ippo, list[Post]]] = {}
        for post, course in self._courses.items():
            trainer, side = course.trainer, post.side
            if isinstance(trainer, Sb3Trainer):
                trainees.append(Sb3Trainee(trainer, post))
            elif isinstance(trainer, Ippo):
                spaces = repr((side.action_space, side.observation_space))
                alike = trainer, spaces, side.lanes, side.is_masked, post.steps
                stacks.setdefault(alike, (trainer, []))[1].append(post)
        return trainees + [StackedPpo(*stack) for stack in stacks.values()]

    def run(self, report: Callable[[float], None]) -> list[list[Learner]]:
        reported = saved = time.monotonic()
        with ExitStack() as stack:
            for trainee in self._active:
                stack.callback(trainee.close)
            if self._records is not None:
                stack.callback(self._records.close)
            try:
                while self._choose():
                    self._play()
                    now = time.monotonic()
                    if now - reported > _PROGRESS_SECONDS:
                        report(self._fraction_done())
                        reported = now
                    if now - saved > _CHECKPOINT_SECONDS:
                        self._save(self._active)
                        saved = time.monotonic()
            except KeyboardInterrupt:
                self._save(self._active)
                raise
        report(1.0)
        return self._lineups()

    def _choose(self) -> bool:
        """Let each trainee act. One whose budget is spent plays on, frozen, for the others."""
        finished = [trainee for trainee in self._active if not trainee.advance()]
        self._save(finished)
        for trainee in finished:
            self._active.remove(trainee)
            for index, post in enumerate(trainee.posts):
                self._policies[post] = self._freeze(trainee, index)
        for post in (post for trainee in finished if self._active for post in trainee.posts):
            post.arena.hand_over(post.side, self._policies[post])
        return bool(self._active)

    def _play(self) -> None:
        for arena in self._arenas:
            is_over = arena.step()
        for trainee in self._active:
            for index, post in enumerate(trainee.posts):
                post.record(is_over)
                if is_over and self._records is not None:
                    self._records.log(post, self._courses[post], trainee.statistics(index))
        if is_over:
            for arena in self._arenas:
                arena.reset()

    def _fraction_done(self) -> float:
        return min(min(x.posts[0].steps / x.trainer.steps for x in self._active), 1.0)

    def _freeze(self, trainee: Trainee, index: int) -> FrozenPolicy:
        post = trainee.posts[index]
        policy, label = trainee.policy(index), self._courses[post].label
        if post.scaling is not None and isinstance(policy, Policy):
            features = policy.observation_space.shape[0]
            policy = policy.replace(network=post.scaling.folded_into(policy.network, features))
        return policy.replace(
            label=label,
            trained_steps=post.steps,
            trained_in=str(self._plan.rules),
            curve=post.curve,
        )

    def _save(self, trainees: Sequence[Trainee]) -> None:
        if self._records is not None:
            for trainee in trainees:
                for index, post in enumerate(trainee.posts):
                    policy, state = self._freeze(trainee, index), trainee.state(index)
                    self._records.save(post.seed, self._courses[post], policy, state)

    def _lineups(self) -> list[list[Learner]]:
        seated = {arena: dict(self._plan.opponents) for arena in self._arenas}
        for post, policy in self._policies.items():
            seated[post.arena] |= dict.fromkeys(post.side.seats, policy)
        return [[lineup[seat] for seat in sorted(lineup)] for lineup in seated.values()]
