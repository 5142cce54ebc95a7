import numpy as np
import pytest

import netgames as ng
from netgames.core.spec import parse_spec
from netgames.engine.lineup import as_learner


@pytest.mark.parametrize(
    ("text", "parameters"),
    [
        ("x", {}),
        ("x:", {}),
        (" x : a = 1 , b=0.5", {"a": 1, "b": 0.5}),
        ("x:a=(0.2,0.8),b=[1, 2],c=None", {"a": (0.2, 0.8), "b": [1, 2], "c": None}),
        (
            "x:a=sequential,game=C:/my games/a,b.csv",
            {"a": "sequential", "game": "C:/my games/a,b.csv"},
        ),
        ("x:a=__import__('os').getpid()", {"a": "__import__('os').getpid()"}),
    ],
)
def test_parse(text, parameters):
    assert parse_spec(text) == ("x", parameters)


def test_a_learner_reads_back_from_its_text():
    learner = as_learner("fixed:strategy=(0.25, 0.75),revision=random")
    assert as_learner(str(learner)) == learner


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fictitous_play", "Did you mean 'fictitious_play'"),
        ("juste:temprature=1", "Did you mean 'temperature'"),
        ("juste:temperature=-1", "Bad temperature for juste: -1"),
        ("juste:temperature=0", "greater than 0"),
        ("juste:temperature=nan", "finite"),
        ("juste:0.1", "name:key=value"),
        ("juste:optimism=1,optimism=0", "twice"),
        ("fixed:strategy=(0.5,0.6)", "sum to 1, not 1.1"),
        ("best_response:revision=turns", "'sequential'"),
        ("ppo", "must be trained first"),
        ("no_such_module:Learner", "Cannot import"),
        ("pathlib:Path", "not a subclass"),
    ],
)
def test_bad_learners(text, cause):
    with pytest.raises(ng.InputError, match=cause):
        as_learner(text)


@pytest.mark.parametrize(
    ("name", "parameters", "cause"),
    [
        ("matrix", {}, "Did you mean 'matrix_game'"),
        ("matrix_game", {"game": "chiken"}, "Did you mean 'chicken'"),
        ("matrix_game", {"memory": -1}, "Bad memory"),
        ("matrix_game", {"memory": 1.5}, "Bad memory"),
        ("matrix_game", {"max_cycles": 0}, "max_cycles must be a positive integer"),
        ("matrix_game", {"render_mode": "rgb"}, "Unknown render_mode"),
        ("interference_channel", {"link": 3}, "Did you mean 'links'"),
        ("interference_channel", {"snr_db": np.inf}, "finite"),
        ("interference_channel", {"correlation": 0.5}, 'only with fading="correlated"'),
        ("interference_channel", {"gains": np.ones((2, 3, 2))}, r"shape \(2, 2, 2\)"),
        ("interference_channel", {"gains": -np.ones((2, 2, 2))}, "not dB"),
        ("interference_channel", {"gains": [[1], [1, 2]]}, "gains"),
        ("interference_channel", {"gains": np.ones((2, 2, 2), complex)}, "real numbers"),
        ("interference_channel", {"positions": np.full((2, 2, 2), np.nan)}, "finite"),
        ("interference_channel", {"continuous": True, "power_levels": 3}, "discrete actions"),
        ("interference_channel", {"links": 4000, "bands": 4000}, "the limit is"),
        ("rate_allocation", {"p_high": (0.5, 1.5)}, "Bad p_high"),
        ("rate_allocation", {"rates": (40, 30, 60)}, "R1 < R2"),
    ],
)
def test_bad_environments(name, parameters, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.make(name, **parameters)


def test_numpy_numbers_are_numbers():
    env = ng.make(
        "interference_channel", links=np.int32(3), snr_db=np.float32(5), max_cycles=np.int64(2)
    )
    assert (env.rules.links, env.rules.snr_db, env.max_cycles) == (3, 5, 2)
