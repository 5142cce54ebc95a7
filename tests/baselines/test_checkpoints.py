"""Checkpoints, resuming, and the `train` command."""

from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import netgames as ng
from netgames.baselines import OwnModel, as_policy, load_policy, save_policy, train
from netgames.cli.train import train as train_command

DILEMMA = ng.make("matrix_game", max_cycles=8)
QUICK = "lanes=16,hidden=8"


def rewards(env, lineup):
    return ng.play(env, lineup, rounds=8, runs=50, seed=0).mean_reward


@pytest.fixture
def checkpoint(tmp_path):
    train(DILEMMA, [f"ippo:steps=128,{QUICK}", "uniform"], folder=tmp_path)
    return tmp_path / "seed_0" / "player_0.pt"


@pytest.mark.parametrize("name", ["ppo", "dqn", "sac", "recurrent_ppo", "mappo"])
def test_a_path_names_the_policy_and_training_resumes_from_it(name, tmp_path):
    env = ng.make("interference_channel", continuous=name in ("sac", "mappo"), max_cycles=8)
    short, longer = (f"{name}:steps={steps},{QUICK}" for steps in (256, 1024))
    first = train(env, short, folder=tmp_path)
    path = tmp_path / "seed_0" / "link.pt"
    np.testing.assert_array_equal(rewards(env, str(path)), rewards(env, first))
    assert (str(load_policy(path)), load_policy(path).curve) == (str(path), first[0].curve)

    saved = torch.load(path)["training"]
    np.testing.assert_array_equal(
        rewards(env, train(env, short, folder=tmp_path, resume=True)), rewards(env, first)
    )
    optimisers = [
        {key: x["state"] if "optimizer" in key else x for key, x in states.items()}
        for states in (saved, torch.load(path)["training"])
    ]
    torch.testing.assert_close(*optimisers, rtol=0, atol=0)

    resumed = train(env, longer, folder=tmp_path, resume=True)
    assert resumed[0].trained_steps == load_policy(path).trained_steps > 256
    assert resumed[0].curve[:2] == first[0].curve
    assert (resumed[0].network.layers[-1].bias != first[0].network.layers[-1].bias).any()


def test_checkpoints_are_not_overwritten_or_resumed_with_other_settings(checkpoint):
    folder, before = checkpoint.parents[1], checkpoint.read_bytes()
    lineup = [f"ippo:{QUICK}", "uniform"]
    for env, learners, options, message in [
        (DILEMMA, lineup, {}, "exists"),
        (DILEMMA, lineup, {"resume": True, "seed": 1}, "no checkpoint"),
        (DILEMMA, ["ippo:lanes=16", "uniform"], {"resume": True}, r"hidden was \(8,\)"),
        (DILEMMA, [lineup[0], "ucb1"], {"resume": True}, "opponents was uniform"),
        (ng.make("matrix_game", game="chicken"), lineup, {"resume": True}, "environment was"),
    ]:
        with pytest.raises(ng.InputError, match=message):
            train(env, learners, folder=folder, **options)
    assert checkpoint.read_bytes() == before


def test_other_spaces_are_refused(checkpoint):
    with pytest.raises(
        ng.InputError, match=r"player_0\.pt was trained on observations.* was matrix_game"
    ):
        ng.play(ng.make("rate_allocation"), checkpoint)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not a netgames checkpoint"),
        ({"curve": Path("an object")}, "not a netgames checkpoint"),
        ({"layers": []}, "damaged"),
        ({"layers": [[torch.zeros(2, 3), torch.zeros(2)]]}, "do not fit"),
        ({"layers": [[torch.full((2, 4), torch.nan), torch.zeros(2)]]}, "not finite"),
        ({"lstm": [torch.zeros(7, 4), torch.zeros(7)]}, "do not fit"),
        ({"head": "gaussian"}, "do not fit"),
        ({"action_space": 0}, "damaged"),
        ({"observation_space": 4}, "damaged"),
    ],
)
def test_a_bad_checkpoint_is_refused(checkpoint, changes, message):
    torch.save(torch.load(checkpoint) | changes, checkpoint)
    with pytest.raises(ng.InputError, match=message):
        load_policy(checkpoint)


def test_a_cut_or_missing_file_is_refused(checkpoint):
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(ng.InputError, match="damaged"):
        load_policy(checkpoint)
    with pytest.raises(ng.InputError, match="No such file"):
        ng.play(DILEMMA, "missing.pt")


def test_a_failed_write_leaves_the_old_checkpoint(checkpoint, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = checkpoint.read_bytes()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(ng.InputError, match="No space"):
        save_policy(load_policy(checkpoint), checkpoint)
    assert [path.read_bytes() for path in checkpoint.parent.iterdir()] == [before]


def test_code_is_not_saved(tmp_path):
    with pytest.raises(ng.InputError, match="holds no code"):
        save_policy(as_policy(torch.nn.Linear(4, 2)), tmp_path / "module.pt")
    elu = {"activation_fn": torch.nn.ELU}
    own = OwnModel(make=lambda env: PPO("MlpPolicy", env, policy_kwargs=elu), steps=10**9)
    with pytest.raises(ng.InputError, match="holds no code"):  # before training, not after
        train(DILEMMA, own, folder=tmp_path)


def test_the_command_trains_saves_logs_and_evaluates(tmp_path, capsys):
    learners = [f"{name}:steps=512,rollout=128,{QUICK}" for name in ("ppo", "ippo")]
    train_command("matrix_game", *learners, out=tmp_path, rounds=8, seeds=2, tensorboard=True)
    output = capsys.readouterr().out
    assert "over 2 seeds" in output
    assert "512" in output
    logs = EventAccumulator(str(tmp_path / "seed_1")).Reload()
    for agent in ("player_0", "player_1"):
        curve = load_policy(tmp_path / "seed_1" / f"{agent}.pt").curve
        assert [(x.step, x.value) for x in logs.Scalars(f"{agent}/reward")] == list(curve)
        assert logs.Scalars(f"{agent}/value_loss")[-1].value > 0
    with pytest.raises(ng.InputError, match="nothing to train"):
        train_command("matrix_game", "uniform")


def test_a_checkpoint_of_format_1_opens_whole():
    policy = ng.baselines.load_policy(Path(__file__).with_name("format_1.pt"))
    env = ng.make("matrix_game")
    env.reset(seed=0)
    assert policy.trained_steps == 2048
    # What the policy gave before it was saved.
    assert ng.make_agent(policy, env, "player_0").strategy == pytest.approx(
        [0.63069, 0.36931], abs=1e-5
    )
