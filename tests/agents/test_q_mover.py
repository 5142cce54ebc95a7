import json
from pathlib import Path

import numpy as np
import pytest
from learner_contract import LearnerContract

import netgames as ng
from netgames.agents.q_mover import QMover

ENV = ng.make("adhoc_connectivity", actions="macro")


class TestContract(LearnerContract):
    @pytest.fixture
    def arena(self):
        return ng.make("adhoc_connectivity", mobile_nodes=3, actions="macro"), ["q_mover"] * 3


@pytest.fixture(scope="module")
def trained():
    return QMover().train(ENV, episodes=2000, seed=1)


def scores(mover, env=ENV, runs=100):
    return ng.play(env, mover, runs=runs, seed=2, threads=1).mean_reward[:, 0]


def test_beats_random_movement_on_unseen_layouts_and_sizes(trained):
    large = ENV.rules.replace(static_nodes=100, mobile_nodes=20, radio_range=0.85)
    for env, runs in ((ENV, 100), (large, 20)):
        chance = max(scores(x, env, runs).mean() for x in ("random_mover", "uniform"))
        assert scores(trained, env, runs).mean() > chance + 0.2


@pytest.mark.parametrize("seed", range(8))
def test_no_seed_learns_to_stand_still(seed):
    """A table that idles where it should explore scores about 0.7."""
    assert scores(QMover().train(ENV, episodes=1000, seed=seed), runs=300).mean() > 0.8


def test_a_table_of_format_1_opens_whole():
    path = Path(__file__).with_name("q_mover_format_1.json")
    saved, mover = json.loads(path.read_text()), QMover(file=path)
    np.testing.assert_array_equal(mover.values, saved["values"])
    assert mover.trained_steps == saved["trained_steps"]
    assert scores(mover).mean() > 0.85


def test_learns_from_the_change_in_reward():
    env = ng.make("adhoc_connectivity", mobile_nodes=1, actions="macro")
    agent = ng.make_agent("q_mover:exploration=0", env, "mover_0", seed=0)
    seen = env.reset(seed=0)[0]["mover_0"]
    for reward, macro in [(0.9, 0), (0.5, 1), (0.5, 2), (0.4, 3)]:
        agent.act(seen)
        env.step({"mover_0": macro})
        agent.observe(reward, seen)
    np.testing.assert_allclose(agent.strategy, [0.25, 0, 0.25, 0, 0.25, 0.25])


def test_a_saved_table_plays_the_same_and_is_frozen(trained, tmp_path):
    trained.save(tmp_path / "mover.json")
    np.testing.assert_array_equal(
        scores(f"q_mover:file={tmp_path / 'mover.json'}"), scores(trained)
    )
    loaded = QMover(file=tmp_path / "mover.json")
    assert loaded.trained_steps == trained.trained_steps > 0
    assert str(loaded) == f"q_mover:file={tmp_path / 'mover.json'}"
    assert (loaded.rate, loaded.exploration) == (0, 0)
    assert loaded.replace(rate=0.1).values == trained.values


def test_training_goes_on_from_a_frozen_table(trained):
    assert trained.train(ENV, episodes=40).values != trained.values


@pytest.mark.parametrize(
    "text", [None, "", '{"format":"netgames q_mover","version":1,"values":[]}']
)
def test_refuses_a_bad_file(text, tmp_path):
    if text is not None:
        (tmp_path / "bad.json").write_text(text)
    with pytest.raises(ng.InputError, match=r"bad\.json"):
        QMover(file=tmp_path / "bad.json")


@pytest.mark.parametrize("name", ["adhoc_connectivity", "matrix_game"])
def test_trains_only_on_macros(name):
    with pytest.raises(ng.InputError, match=r"macro|trains in"):
        QMover().train(ng.make(name))
