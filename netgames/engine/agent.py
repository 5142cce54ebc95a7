"""A learner as an object in the user's own PettingZoo loop."""

import math
from typing import Any, Self

import numpy as np

from netgames.core.arrays import Floats
from netgames.core.information import Information
from netgames.core.learner import Interval, Learner, Normal
from netgames.core.program import Program
from netgames.core.streams import seed_key
from netgames.engine.lineup import LearnerLike, as_learner, bare_env
from netgames.engine.player import Player
from netgames.envs.parallel import RulesEnv
from netgames.errors import InputError, StateError, unknown_name

_COPIED = (
    " A pickled or deep-copied agent brings a copy of its env; agent.copy(env) moves it to yours."
)


def make_agent(learner: LearnerLike, env: Any, agent: str, *, seed: int | None = None) -> Agent:
    """Seat a learner as `agent` of a parallel or AEC environment, wrapped or not."""
    return Agent(as_learner(learner), bare_env(env), agent, seed)


class Agent:
    """One learner in one seat. It goes on learning from episode to episode until it is reset.

    Its reward and observation are the ones that it is given, so wrappers apply to them. Any other
    feedback that its learner declares is read from the environment.
    """

    def __init__(self, learner: Learner, env: RulesEnv, name: str, seed: int | None) -> None:
        if name not in env.possible_agents:
            raise unknown_name("agent", name, env.possible_agents)
        self.learner, self.env, self.name = learner, env, name
        self.frozen = False
        self._key, self._run = seed_key(seed), 0
        self._episode: int | None = None  # the env's episode that the learner is prepared for
        self._acted_in: int | None = None  # the round of an action that awaits its feedback
        self._hint = ""
        self._bind()

    def _bind(self) -> None:
        seat = self.env.possible_agents.index(self.name)
        self._reward = np.zeros(1)
        self._observation = np.zeros((1, *self.env.observation_space(self.name).shape), np.float32)
        supplied = {"reward": self._reward, "observation": self._observation}
        self._player = player = Player(
            self.env.world,
            range(seat, seat + 1),
            self.learner,
            detached=True,
            posts_strategy=Information.OTHERS_STRATEGIES in self.env.rules.offers,
            supplied=supplied,
        )
        player.forget(self._key, self._run)
        rule = player.rule
        self._observes = "observation" in player.seat.feeds
        self._reads_strategies = "others_strategies" in player.seat.feeds
        self._is_discrete = player.seat.actions > 0
        self._choose = Program(player.choose)
        self._learn = Program([*player.after_round, *rule.update, *rule.remember])
        self._follow = Program([*player.after_round, *rule.remember])

    def act(self, observation: Any = None, info: Any = None) -> Any:
        """Draw the action for the coming round."""
        env = self.env
        if not env.agents:
            raise StateError(
                f"{self.name} cannot act outside an episode: call env.reset() first.{self._hint}"
            )
        if self._observes:
            self._see(observation)
        if self._episode != env.episodes or self._acted_in not in (None, env.cycles):
            self._catch_up()
        elif self._acted_in is not None and self._hint:
            raise StateError(f"{self.name} has already acted in this round.{self._hint}")
        self._choose()
        self._acted_in = env.cycles
        env.strategies_shown[self.name] = env.episodes, env.cycles
        action = self._player.action
        return action.item() if self._is_discrete else action[0].copy()

    def observe(
        self,
        reward: float,
        observation: Any = None,
        terminated: bool = False,
        truncated: bool = False,
        info: Any = None,
    ) -> None:
        """Learn from the step that the environment has just made."""
        if self._episode != self.env.episodes or self._acted_in != self.env.cycles - 1:
            raise StateError(
                f"{self.name} has no step to observe: call act, env.step and observe in that "
                f"order, once a round, and observe the last step before env.reset.{self._hint}"
            )
        try:
            is_finite = math.isfinite(reward)
        except TypeError:
            is_finite = False
        if not is_finite:
            raise InputError(f"The reward of {self.name} must be a finite number, not {reward!r}.")
        if self._reads_strategies:
            self._check_strategies_shown()
        if self._observes:
            self._see(observation)
        self._reward[0] = reward
        self._acted_in = None
        (self._follow if self.frozen else self._learn)()

    @property
    def strategy(self) -> Floats | Normal | Interval:
        """What it would draw its next action from, were it to revise."""
        if self._episode != self.env.episodes:
            if not self.env.episodes:
                raise StateError(f"{self.name} has no game yet: call env.reset() first.")
            self._see(self.env.current_observation(self.name))  # it has been given none yet
            self._catch_up()
        Program(self._player.decide)()
        strategy = self._player.strategy
        if isinstance(strategy, tuple):
            return type(strategy)(*(part[:, 0].copy() for part in strategy))
        return strategy[:, 0].copy()

    def reset(self, seed: int | None = None) -> None:
        """Forget everything. With a seed it equals a new agent; without, it takes the next run's
        random numbers, as the environment does."""
        self._key, self._run = (self._key, self._run + 1) if seed is None else (seed_key(seed), 0)
        self._player.forget(self._key, self._run)
        self._episode = self._acted_in = None

    def freeze(self) -> Self:
        """Stop learning. It still reacts, as tit-for-tat does, and still draws at random."""
        self.frozen = True
        return self

    def unfreeze(self) -> Self:
        self.frozen = False
        return self

    def copy(self, env: Any = None) -> Self:
        """An independent agent that knows what this one does, in the same env or one like it."""
        state = self.__getstate__()
        if env is not None and bare_env(env) is not self.env:
            other = bare_env(env)
            if other.rules.action_counts != self.env.rules.action_counts or any(
                self.name not in other.possible_agents or space(self.name) != own(self.name)
                for space, own in [
                    (other.action_space, self.env.action_space),
                    (other.observation_space, self.env.observation_space),
                ]
            ):
                raise InputError(f"{self.name} cannot move to an environment whose spaces differ.")
            state |= {"env": other, "_episode": None, "_acted_in": None}
        twin = type(self).__new__(type(self))
        twin.__setstate__(state)
        twin._hint = self._hint if env is None else ""
        return twin

    def __getstate__(self) -> dict[str, Any]:
        seat = self._player.seat
        kept = ("learner", "env", "name", "frozen", "_key", "_run", "_episode", "_acted_in")
        arrays = seat.learned.save(), seat.episodic.save(), self._observation.copy()
        return {key: getattr(self, key) for key in kept} | {"arrays": arrays}

    def __setstate__(self, state: dict[str, Any]) -> None:
        learned, episodic, observation = state["arrays"]
        vars(self).update({key: value for key, value in state.items() if key != "arrays"})
        self._hint = _COPIED
        self._bind()
        self._player.seat.learned.restore(learned)
        self._player.seat.episodic.restore(episodic)
        self._observation[:] = observation
        if self._episode == self.env.episodes:
            Program([self._player.prepare, *self._player.decide])()

    def __repr__(self) -> str:
        return f"Agent({self.learner} as {self.name})"

    def _catch_up(self) -> None:
        rule = self._player.rule
        if self._episode != self.env.episodes:
            self._player.begin_episode()
        elif rule.remember or (rule.update and not self.frozen):
            raise StateError(f"{self.name} missed a step: call observe after each env.step.")
        else:
            self._player.prepare()
        self._episode, self._acted_in = self.env.episodes, None

    def _check_strategies_shown(self) -> None:
        shown = self.env.strategies_shown
        for other in self.env.possible_agents:
            if shown.get(other) != shown[self.name]:
                raise self._player.seat.refuse(
                    f"it needs the strategy of {other} in the last round, which only an agent from "
                    "make_agent can show, and only until that agent acts again"
                )

    def _see(self, observation: Any) -> None:
        shape = self._observation.shape[1:]
        try:
            values = np.asarray(observation, dtype=np.float32)
        except TypeError, ValueError:
            values = np.empty(0, np.float32)
        # A dot product is the quickest way to meet any NaN or infinity.
        if values.shape != shape or not math.isfinite(values.dot(values)):
            raise InputError(
                f"The observation of {self.name} must be finite and of shape {shape}, "
                f"not {observation!r}."
            )
        self._observation[0] = values
