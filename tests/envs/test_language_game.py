"""The language game, against its definition by matrices."""

import math

import numpy as np
import pytest
from env_contract import EnvContract
from hypothesis import given
from hypothesis import strategies as st

import netgames as ng


class TestContract(EnvContract):
    @pytest.fixture(params=["grid", "star"])
    def case(self, request):
        return "language_game", {"population": 5, "words": 3, "graph": request.param}


def fitness(rules, languages):
    speakers = np.eye(rules.words)[rules.speaks[languages]]
    hearers = np.eye(rules.events)[rules.hears[languages]]
    return [
        np.trace(p @ hearers.mean(axis=0)) + np.trace(speakers.mean(axis=0) @ q)
        for p, q in zip(speakers, hearers, strict=True)
    ]


@given(st.integers(1, 3), st.integers(1, 3), st.integers(0, 10**6))
def test_rewards_and_reports_follow_from_the_traces(events, words, seed):
    env = ng.make("language_game", population=6, events=events, words=words)
    rules, generator = env.rules, np.random.default_rng(seed)
    languages = generator.choice(generator.integers(len(rules.speaks), size=3), 6)
    env.reset(seed=0)
    observations, rewards, _, _, infos = env.step(dict(zip(env.agents, languages, strict=True)))
    np.testing.assert_allclose(list(rewards.values()), fitness(rules, languages))
    assert infos["speaker_0"] == pytest.approx(
        {
            "fitness": np.mean(fitness(rules, languages)),
            "consensus": np.bincount(languages).max() / 6,
            "optimal": np.mean(
                [fitness(rules, [x]) == [2 * min(events, words)] for x in languages]
            ),
        }
    )
    said = np.eye(words)[rules.speaks[languages]].mean(axis=0)
    np.testing.assert_allclose(observations["speaker_3"][: said.size], said.ravel(), rtol=1e-6)


def test_the_stage_game_is_the_fitness():
    rules = ng.make("language_game", population=2).rules
    tables = rules.world(1).payoff_tables()[..., 0]
    for joint in np.ndindex(16, 16):
        np.testing.assert_allclose(tables[:, *joint], fitness(rules, list(joint)))


@pytest.mark.parametrize(("size", "languages"), [(2, 16), (3, 729)])
def test_optimal_languages_are_the_permutations(size, languages):
    rules = ng.make("language_game", events=size, words=size).rules
    assert len(np.unique(np.hstack([rules.speaks, rules.hears]), axis=0)) == languages
    assert len(rules.optimal_languages) == math.factorial(size)


@pytest.mark.parametrize(
    ("graph", "edges"),
    [
        ("ring", [[0, 1], [0, 3], [1, 2], [2, 3]]),
        ("grid", [[0, 1], [0, 2], [1, 3], [2, 3]]),
        ("star", [[0, 1], [0, 2], [0, 3]]),
        ([(1, 0), (0, 1), (3, 1), (2, 1)], [[0, 1], [1, 2], [1, 3]]),
    ],
)
def test_graphs(graph, edges):
    assert ng.make("language_game", population=4, graph=graph).rules.edges.tolist() == edges


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"graph": [(0, 1)]}, "connected"),
        ({"graph": []}, "connected"),
        ({"graph": [(0, 10)]}, "from 0 to 9"),
        ({"graph": "torus"}, "graph"),
        ({"events": 5, "words": 5}, "9,765,625 languages"),
    ],
)
def test_refusals_name_the_cause(parameters, complaint):
    with pytest.raises(ng.InputError, match=complaint):
        ng.make("language_game", **parameters)
