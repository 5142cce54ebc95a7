import numpy as np
import pytest
from PIL import Image, ImageSequence

import netgames as ng
from netgames.engine import video


def frames_of(path):
    with Image.open(path) as gif:
        return [np.array(x.convert("RGB"), float) for x in ImageSequence.Iterator(gif)]


def test_the_frames_are_the_renderings_of_run_zero(tmp_path):
    env = ng.make("adhoc_connectivity", render_mode="rgb_array")
    video.film(env, "random_mover", tmp_path / "out.gif", rounds=3, seed=1)
    assert env.episodes == 0
    played = ng.play(env, "random_mover", rounds=3, seed=1, trace=True).trace.actions
    env.reset(seed=1)
    expected = [env.render()]
    for actions in np.concatenate(played).T:
        env.step(dict(zip(env.agents, actions, strict=True)))
        expected.append(env.render())
    errors = [[np.abs(x - y).mean() for y in expected] for x in frames_of(tmp_path / "out.gif")]
    assert np.argmin(errors, axis=1).tolist() == [0, 1, 2, 3]
    assert np.diagonal(errors).max() < 1


def test_a_long_episode_is_thinned(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MAX_FRAMES", 2)
    video.film(ng.make("interference_channel"), "regret_matching", tmp_path / "out.gif", rounds=500)
    assert len(frames_of(tmp_path / "out.gif")) == 3


@pytest.mark.parametrize(
    ("name", "rounds", "complaint"),
    [("out.mp4", 1, ".gif"), ("missing/out.gif", 1, "no folder"), ("out.gif", 0, "rounds")],
)
def test_refuses(name, rounds, complaint, tmp_path):
    with pytest.raises(ng.InputError, match=complaint):
        video.film(ng.make("matrix_game"), "uniform", tmp_path / name, rounds=rounds)
    assert not any(tmp_path.iterdir())
