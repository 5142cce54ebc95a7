"""Work out from a lineup which policies to train, and in which seats."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from netgames.baselines.scaling import Scaling, moments_of
from netgames.baselines.trainee import Post
from netgames.baselines.trainers import DeepTrainer, Ippo, Sb3Trainer
from netgames.core.information import Information
from netgames.core.learner import Learner
from netgames.core.limits import check_bytes
from netgames.core.rules import Rules
from netgames.core.streams import TRAINING_RUNS
from netgames.engine.arena import Arena, OpponentMode
from netgames.engine.lineup import as_contender, as_learner, assign_seats
from netgames.errors import InputError

_PILOT_LANES, _PILOT_ROUNDS = 256, 64


class Course(NamedTuple):
    """One policy to train."""

    name: str
    """That of its role if it has all of the role's seats, or else that of its first agent."""
    label: str
    trainer: DeepTrainer
    """With the tuned settings filled in."""
    seats: list[int]


@dataclass(frozen=True)
class Plan:
    rules: Rules
    courses: list[Course]
    opponents: dict[int, Learner]
    rounds: int
    opponent_mode: OpponentMode

    @property
    def copies(self) -> int:
        return min(-(-course.trainer.lanes // len(course.seats)) for course in self.courses)

    def arena(self, steps_done: int) -> Arena:
        """One seed's arena. After `steps_done` steps it starts past the runs that they used."""
        sides = [course.seats for course in self.courses]
        episodes = self.copies, self.rounds, self.opponent_mode, TRAINING_RUNS + steps_done
        return Arena(self.rules, sides, self.opponents, *episodes)

    @cached_property
    def scalings(self) -> dict[str, Scaling]:
        """By course, from what its seats see in random play. They do not depend on the seed."""
        scaled = [course for course in self.courses if course.trainer.is_scaled]
        everyone = dict.fromkeys(range(len(self.rules.agents)), as_learner("uniform"))
        copies, rounds = -(-_PILOT_LANES // len(everyone)), min(self.rounds, _PILOT_ROUNDS)
        sides = [course.seats for course in scaled]
        arena = Arena(self.rules, sides, everyone, copies, rounds, first_run=TRAINING_RUNS // 2)
        posts = [
            Post(arena, side, x.trainer, 0) for side, x in zip(arena.sides, scaled, strict=True)
        ]
        arena.reset(0)
        moments = [np.zeros((2, self._features(course))) for course in scaled]
        for _ in range(rounds):
            for total, post in zip(moments, posts, strict=True):
                total += moments_of(post.view()) / rounds
            arena.step()
        return {x.name: Scaling.of(total) for x, total in zip(scaled, moments, strict=True)}

    def bytes_per_seed(self) -> int:
        """Roughly, for the experience and the weights with their gradients and moments."""
        numbers = 0
        for course in self.courses:
            trainer, features = course.trainer, self._features(course)
            widths = [features, *getattr(trainer, "hidden", ())]
            samples = max(trainer.samples_held(), len(course.seats))
            numbers += 2 * samples * (features + self.rules.action_counts[course.seats[0]] + 8)
            numbers += 4 * min(getattr(trainer, "batch_size", samples), samples) * sum(widths)
            numbers += 8 * sum(a * b for a, b in pairwise(widths))
        return 4 * numbers

    def _features(self, course: Course) -> int:
        own = self.rules.seat_roles[course.seats[0]].observation_space.shape[0]
        sees_state = Information.GLOBAL_STATE in course.trainer.needs
        return own + (self.rules.state_space.shape[0] if sees_state else 0)


def plan_training(rules: Rules, lineup: Any, rounds: int, opponent_mode: OpponentMode) -> Plan:
    entries = assign_seats(rules, lineup)
    if empty := [agent for seat, agent in enumerate(rules.agents) if seat not in entries]:
        raise InputError(f"No learner is given for {', '.join(empty[:5])}.")
    contenders = {key: as_contender(x) for key, x in {id(x): x for x in entries.values()}.items()}
    opponents: dict[int, Learner] = {}
    courses: list[Course] = []
    for seat, entry in entries.items():
        contender, agent = contenders[id(entry)], rules.agents[seat]
        if isinstance(contender, Learner):
            opponents[seat] = contender
            continue
        if not isinstance(contender, Sb3Trainer | Ippo):
            raise InputError(f"{contender.name()} must be a subclass of baselines.Sb3Trainer.")
        if (kind := "discrete" if rules.action_counts[seat] else "continuous") not in (
            contender.action_kinds
        ):
            raise InputError(
                f"{contender.name()} cannot play {agent} in {rules.name()}: its actions are {kind}."
            )
        trainer = contender.tuned(rules)
        alike = (x for x in courses if x.trainer == trainer and _are_alike(rules, x.seats[0], seat))
        if trainer.shared and (course := next(alike, None)):
            course.seats.append(seat)
        else:
            courses.append(Course(agent, str(contender), trainer, [seat]))
    plan = Plan(rules, [_named(rules, x) for x in courses], opponents, rounds, opponent_mode)
    check_bytes(plan.bytes_per_seed(), "Training", "Use smaller rollouts, buffers or networks.")
    return plan


def _are_alike(rules: Rules, *seats: int) -> bool:
    roles = (rules.seat_roles[seat] for seat in seats)
    first, second = ((x.name, x.action_space, x.observation_space) for x in roles)
    return first == second


def _named(rules: Rules, course: Course) -> Course:
    name = rules.seat_roles[course.seats[0]].name
    whole_role = [seat for seat, role in enumerate(rules.seat_roles) if role.name == name]
    return course._replace(name=name) if course.seats == whole_role else course
