"""Any mix of learners trains at the same time, repeatably, and ends cleanly."""

import random
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback

import netgames as ng
from netgames.baselines import OwnModel, train, train_seeds, tuning
from netgames.baselines.plan import plan_training
from netgames.baselines.trainee import Post
from netgames.registry import ENVS, TRAINERS

QUICK = "steps=256,lanes=16,hidden=8"


def weights(policy):
    return np.concatenate([x.ravel() for layer in policy.network.layers for x in layer])


def global_states():
    numpy_state = np.random.get_state()  # noqa: NPY002
    return random.getstate(), numpy_state, torch.get_rng_state().numpy(), torch.get_num_threads()


@pytest.mark.parametrize("name", list(TRAINERS))
def test_every_trainer_is_documented_and_repeats_itself(name):
    cls = TRAINERS[name]
    assert cls.name() == name
    assert cls.__doc__
    assert all(field.description for field in cls.model_fields.values())
    for kind in cls.action_kinds:
        env = ng.make("interference_channel", continuous=kind == "continuous", max_cycles=5)
        first, again, other = (train(env, f"{name}:{QUICK}", seed=seed) for seed in (0, 0, 1))
        assert first[0] is first[1]
        assert first[0].trained_steps == 256
        np.testing.assert_array_equal(weights(first[0]), weights(again[0]))
        assert (weights(first[0]) != weights(other[0])).any()
        assert np.isfinite(ng.play(env, first, rounds=5, runs=3).mean_reward).all()


@pytest.mark.parametrize("name", list(ENVS))
@pytest.mark.parametrize("learner", ["maskable_ppo", "mappo"])
def test_every_environment_trains(name, learner):
    env = ng.make(name, max_cycles=4)
    lineup = train(env, f"{learner}:{QUICK},shared=True")
    assert np.isfinite(ng.play(env, lineup, rounds=4).mean_reward).all()


def test_a_mix_repeats_itself_and_leaves_the_globals_alone():
    env = ng.make("interference_channel", links=5, max_cycles=5)
    deep = [f"{name}:{QUICK}" for name in ("ppo", "dqn", "recurrent_ppo", "ippo")]
    torch.set_num_threads(2)
    before = global_states()
    first = train(env, [*deep, "regret_matching"], seed=3)
    np.testing.assert_equal(global_states(), before)
    torch.set_num_threads(1)
    random.random(), np.random.rand(), torch.rand(1)  # noqa: NPY002
    with torch.no_grad():
        again = train(env, [*deep, "regret_matching"], seed=3)
    assert str(first[4]) == "regret_matching"
    for one, other in zip(first[:4], again[:4], strict=True):
        np.testing.assert_array_equal(weights(one), weights(other))


def test_one_seats_model_never_changes_anothers_draws():
    """The first player's payoff and observation do not depend on what the second does."""
    env = ng.make("matrix_game", game=[[[1, 1], [0, 0]], [[0, 1], [1, 0]]], memory=0)
    reseeding = OwnModel(make=lambda x: PPO("MlpPolicy", x, n_steps=4, seed=7), steps=64, lanes=16)
    alone, *beside = (
        weights(train(env, [f"dqn:{QUICK}", other])[0])
        for other in ("uniform", f"ppo:{QUICK}", reseeding)
    )
    np.testing.assert_array_equal([alone, alone], beside)


@pytest.mark.parametrize("short", ["ppo", "ippo"])
def test_a_seat_whose_budget_is_spent_plays_on_frozen(short):
    """The second player earns the first's action, which the first has learnt to make 1."""
    env = ng.make("matrix_game", game=[[[0, 0], [1, 1]], [[0, 0], [1, 1]]], max_cycles=8)
    settings = "lanes=64,rollout=512,learning_rate=0.02"
    fractions = []
    first, second = train(
        env,
        [f"{short}:steps=4096,{settings}", "a2c:steps=8192,lanes=64"],
        progress=fractions.append,
    )
    assert (first.trained_steps, second.trained_steps) == (4096, 8192)
    assert second.curve[0][1] == pytest.approx(0.5, abs=0.1)
    late = [reward for steps, reward in second.curve if steps > 4096]
    expected = ng.play(env, [first, second], rounds=8, runs=2000, seed=0).mean_reward.mean()
    assert np.mean(late) == pytest.approx(expected, abs=0.02)
    assert expected > 0.9
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


class Troubled(PPO):
    """Calls `trouble` in its first update, and notes when its `learn` has ended."""

    def learn(self, *arguments, **options):
        try:
            return super().learn(*arguments, **options)
        finally:
            self.ended.append(self)

    def train(self):
        self.trouble()


def fail():
    raise ZeroDivisionError


@pytest.mark.parametrize(
    ("trouble", "error"),
    [(fail, ZeroDivisionError), (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt)],
)
def test_trouble_in_one_seat_ends_all(trouble, error, tmp_path):
    ended = []

    def seat(n_steps):
        def make(env):
            model = Troubled("MlpPolicy", env, n_steps=n_steps)
            model.trouble, model.ended = trouble, ended
            return model

        return OwnModel(make=make)

    before = global_states()
    with pytest.raises(error):
        train(ng.make("matrix_game"), [seat(64), seat(8)], folder=tmp_path)
    assert len(ended) == 2
    np.testing.assert_equal(global_states(), before)
    assert len(list(tmp_path.glob("seed_0/*.pt"))) == (2 if error is KeyboardInterrupt else 0)


def test_a_model_may_stop_early():
    class Stop(BaseCallback):
        def _on_step(self):
            return self.n_calls < 3

    class Impatient(PPO):
        def learn(self, *arguments, **options):
            return super().learn(*arguments, Stop(), **options)

    own = OwnModel(make=lambda env: Impatient("MlpPolicy", env))
    assert train(ng.make("matrix_game"), [own, "uniform"])[0].trained_steps == 24


def test_training_never_meets_the_channels_of_play():
    env = ng.make("interference_channel")
    arena = plan_training(env.rules, "ppo:lanes=64", 40, "forget").arena(0)
    arena.reset(0)
    played = {env.reset(seed=None if run else 0)[0]["link_0"].tobytes() for run in range(64)}
    assert not played & {x.tobytes() for x in arena.sides[0].observations()}


def test_a_seat_cannot_see_the_action_that_another_has_just_placed():
    plan = plan_training(ng.make("matrix_game").rules, ["mappo", "ppo"], 5, "forget")
    arena = plan.arena(0)
    post = Post(arena, arena.sides[0], plan.courses[0].trainer, 0)
    arena.reset(0)
    arena.step()
    before = post.view()
    arena.sides[1].place(np.ones(arena.copies, int))
    np.testing.assert_array_equal([post.view(), post.view()], [before, before])


@pytest.mark.parametrize(("team", "expected"), [(0, [-1, 1]), (0.5, [-0.5, 0.5]), (1, [0, 0])])
def test_rewards_are_scaled_and_pooled(team, expected):
    env = ng.make("matrix_game", game=np.array([[[3, 0], [4, 1]], [[3, 4], [0, 1]]]) * 100 + 7)
    plan = plan_training(env.rules, f"ppo:shared=True,lanes=2,team={team}", 5, "forget")
    arena = plan.arena(0)
    post = Post(arena, arena.sides[0], plan.courses[0].trainer, 0)
    arena.reset(0)
    post.side.place([0, 1])
    post.record(arena.step())
    assert post.rewards.tolist() == expected


def test_tuned_settings_name_real_environments_and_trainers():
    classes = {cls.__name__ for name in TRAINERS for cls in TRAINERS[name].__mro__}
    for name, table in tuning._BY_ENVIRONMENT.items():
        assert {*table, *tuning._ANYWHERE} <= classes
        for trainer in TRAINERS.values():
            trainer().tuned(ENVS[name]())


def test_given_settings_override_tuned_ones():
    rules = ng.make("interference_channel").rules
    default = ng.baselines.Ppo().steps
    assert ng.baselines.Ppo().tuned(rules).steps != default
    assert ng.baselines.Ppo(steps=default).tuned(rules).steps == default
    small = ng.baselines.Ppo(steps=40_000, batch_size=500).tuned(rules)
    assert (small.lanes, small.rollout, small.batch_size) == (80, 1000, 500)
    assert str(ng.baselines.Ppo(steps=default)) == f"ppo:steps={default}"


@pytest.mark.parametrize(
    ("lineup", "options", "message"),
    [
        ("sac", {}, "sac cannot play player_0.*discrete"),
        ("ppo:step=5", {}, "Did you mean 'steps'"),
        ({"player_0": "ppo"}, {}, "No learner is given for player_1"),
        ("ppo:rollout=100000000", {}, "limit"),
        ("ippo:device=abacus", {}, "cannot use the device"),
        ("ppo", {"seeds": [1, 1]}, "different integers"),
        ("ppo", {"seeds": 3}, "different integers"),
        ("ppo", {"seeds": [-1]}, "non-negative"),
        ("ppo", {"rounds": 0}, "rounds"),
        ("ppo", {"resume": True}, "need a folder"),
        ("ppo", {"opponent_mode": "persists"}, "Did you mean"),
        (OwnModel(make=lambda env: None), {}, "must make a model"),
    ],
)
def test_refusals(lineup, options, message):
    with pytest.raises(ng.InputError, match=message):
        train_seeds(ng.make("matrix_game"), lineup, **{"seeds": [0]} | options)


WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(["torch", "stable_baselines3", "sb3_contrib", "greenlet"]))
import gymnasium, netgames as ng
env = ng.make("matrix_game")
ng.play(env, "uniform")
gymnasium.make("netgames/matrix_game-v0").reset()
for ask in (lambda: ng.baselines.train(env, "ppo"), lambda: ng.baselines.vec_env(env),
            lambda: ng.play(env, "policy.pt")):
    try:
        ask()
    except ng.NetgamesError as error:
        print(error)
"""


def test_without_the_extra_it_says_what_to_install():
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.count("install the extra netgames[deep]") == 3
