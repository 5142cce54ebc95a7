"""Q-learning, and the hill climbers that are built on it."""

from abc import abstractmethod
from typing import Annotated, NamedTuple

from pydantic import Field

from netgames.agents.responses import (
    best_reply,
    column_max,
    explore,
    flush_signed,
    gain_over,
)
from netgames.agents.situations import Depth, Situations, Whose, by_parameters
from netgames.core.arrays import Floats, Ints
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.core.spec import Probability, Rate


class _Policy(NamedTuple):
    shares: Floats
    decide: list[Step]
    update: list[Step]


class _ActionValues(Learner):
    """Q is kept multiplied by 1 - discount, so that it is in units of one round's payoff."""

    rate: Rate = 0.1
    """α: the step of an action's value towards its target."""

    exploration: Probability = 0.1
    """The probability of a uniform move."""

    memory: Depth = 0
    """How many of the last rounds make its state."""

    remembers: Whose = "own"
    """Whose actions in those rounds: its own, as Chang's Q1 does, the others', or everyone's."""

    discount: Annotated[float, Field(ge=0, lt=1)] | None = None
    """γ. By default 0.9 with a memory, and 0 without."""

    optimism: Probability = 0.5
    """The initial value of a round, as a fraction of the reward range."""

    @by_parameters
    def needs(self) -> Information:
        watches = self.memory and self.remembers != "own"
        return Information.OWN_PAYOFF | Information(Information.OTHERS_ACTIONS if watches else 0)

    @by_parameters
    def chang_class(self) -> tuple[str, str]:
        return "H∞", f"B{self.memory if self.memory < 2 else 'n'}"

    def bind(self, seat: Seat) -> Rule:
        situations = Situations(seat, self.memory, self.remembers)
        values = situations.rows(seat.actions, seat.low + self.optimism * seat.span)
        future, look_ahead = situations.look_ahead(values)
        discount = 0.9 * bool(self.memory) if self.discount is None else self.discount
        learn = learn_values(seat, self.rate, values.current, discount, future)
        policy = self._policy(seat, situations, values.current)
        strategy = seat.scratch(seat.actions)
        return Rule(
            strategy,
            [*values.load, *policy.decide, explore(policy.shares, self.exploration, strategy)],
            [*look_ahead, learn, *values.store, *policy.update],
            situations.remember,
        )

    @abstractmethod
    def _policy(self, seat: Seat, situations: Situations, values: Floats) -> _Policy:
        """What it plays when it does not explore, given the current situation's `values`."""


class QLearning(_ActionValues):
    """Q(s, a) ← (1 - α) Q(s, a) + α (r + γ max Q(s', ·)), played ε-greedily.

    Without memory this is Chang's Q0, and with a memory of 1 his Q1, which can learn that the
    other reacts to it.
    """

    def _policy(self, seat: Seat, situations: Situations, values: Floats) -> _Policy:
        greedy = seat.scratch(seat.actions)
        return _Policy(greedy, [best_reply(seat, values, greedy)], [])


class Phc(_ActionValues):
    """Policy hill climbing: Q-learning, with a mixed policy that moves towards the best action.

    Each other action gives up step / (their number), or all that it has.
    """

    step: Rate = 0.01
    """δ: the probability that moves in a round."""

    def _policy(self, seat: Seat, situations: Situations, values: Floats) -> _Policy:
        policy, step = situations.rows(seat.actions, 1 / seat.actions), seat.scratch()
        step[:] = self.step
        update = [climb(seat, values, step, policy.current), *policy.store]
        return _Policy(policy.current, policy.load, update)


class WolfPhc(_ActionValues):
    """Hill climbing that learns fast when it loses, and so settles at mixed equilibria.

    It is winning if its policy is worth more, by its Q-values, than its average policy so far.
    """

    winning_step: Rate = 0.0025
    """δ_w: the probability that moves in a round while it is winning."""

    losing_step: Rate = 0.01
    """δ_l: the same otherwise. It should be the larger."""

    def _policy(self, seat: Seat, situations: Situations, values: Floats) -> _Policy:
        policy, average = (situations.rows(seat.actions, 1 / seat.actions) for _ in range(2))
        visits, step = situations.rows(1, 0), seat.scratch()
        steps = self.winning_step, self.losing_step
        return _Policy(
            policy.current,
            decide=policy.load,
            update=[
                *average.load,
                *visits.load,
                _average(policy.current, visits.current[0], average.current),
                win_or_learn_fast(
                    policy.current, average.current, values, seat.tolerance, *steps, step
                ),
                climb(seat, values, step, policy.current),
                *policy.store,
                *average.store,
                *visits.store,
            ],
        )


def learn_values(
    seat: Seat, rate: float, values: Floats, discount: float = 0.0, future: Floats | None = None
) -> Step:
    """The Q-learning step on the played action's value."""
    future = values if future is None else future
    return _learn(seat.reward, seat.action, rate, discount, future, seat.scratch(), values)


def climb(seat: Seat, values: Floats, step: Floats, policy: Floats) -> Step:
    """Move each lane's policy by its `step` towards the actions of the highest value."""
    return _climb(values, seat.tolerance, step, seat.scratch(3), policy)


@kernel
def win_or_learn_fast(
    policy: Floats,
    benchmark: Floats,
    values: Floats,
    tolerance: float,
    winning: float,
    losing: float,
    step: Floats,
) -> None:
    gain_over(policy, benchmark, values, step)
    for lane in range(len(step)):
        step[lane] = winning if step[lane] > tolerance else losing


@kernel
def _learn(
    rewards: Floats,
    played: Ints,
    rate: float,
    discount: float,
    future: Floats,
    target: Floats,
    values: Floats,
) -> None:
    column_max(future, target)
    for lane in range(len(played)):
        target[lane] = (1 - discount) * rewards[lane] + discount * target[lane]
    for action in range(len(values)):
        for lane in range(len(played)):
            value, step = values[action, lane], rate if played[lane] == action else 0.0
            values[action, lane] = flush_signed(value + step * (target[lane] - value))


@kernel
def _average(policy: Floats, visits: Floats, average: Floats) -> None:
    for lane in range(len(visits)):
        visits[lane] += 1
    for action in range(len(policy)):
        for lane in range(len(visits)):
            average[action, lane] += (policy[action, lane] - average[action, lane]) / visits[lane]


@kernel
def _climb(values: Floats, tolerance: float, step: Floats, rows: Floats, policy: Floats) -> None:
    top, share, taken = rows[0], rows[1], rows[2]
    actions, lanes = policy.shape
    column_max(values, top)
    share[:] = 0
    for action in range(actions):
        for lane in range(lanes):
            share[lane] += values[action, lane] < top[lane] - tolerance
    taken[:] = 0
    for action in range(actions):
        for lane in range(lanes):
            most = min(policy[action, lane], step[lane] / share[lane])
            loss = most if values[action, lane] < top[lane] - tolerance else 0.0
            policy[action, lane] -= loss
            taken[lane] += loss
    for lane in range(lanes):
        share[lane] = taken[lane] / (actions - share[lane])
    for action in range(actions):
        for lane in range(lanes):
            policy[action, lane] += share[lane] * (values[action, lane] >= top[lane] - tolerance)
