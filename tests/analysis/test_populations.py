"""Self-assembly and language: the theorems at small sizes, and the simulators against them."""

import numpy as np
import pytest
from analysis.simulated import assert_plausible
from hypothesis import given
from hypothesis import strategies as st

import netgames as ng
from netgames.analysis import SelfAssembly, language_chain
from netgames.analysis.plot import plot_assemblies
from netgames.core.program import Program
from netgames.core.streams import seed_key
from netgames.engine.lineup import as_learner
from netgames.engine.match import Match

trees = st.integers(1, 4).flatmap(lambda n: st.tuples(*(st.integers(0, i) for i in range(n))))
IMITATORS = [
    ("global_imitation", "ring"),
    ("local_imitation", "complete"),
    ("local_imitation", "line"),
]


@given(trees, st.integers(2, 11))
def test_the_stable_states_are_those_with_the_fewest_assemblies(target, atoms):
    system = SelfAssembly(target=target, atoms=atoms)
    chain = system.chain()
    assert set(chain.stable_states) == {x for x in chain.states if len(x) == system.fewest}
    is_stable = [state in chain.stable_states for state in chain.states]
    assert chain.stationary(1e-12)[is_stable].sum() == pytest.approx(1, abs=1e-8)


def test_three_pairs_cost_one_break_to_leave_and_two_to_regain():
    chain = SelfAssembly(target=(0, 1), atoms=6).chain()
    assert chain.classes == [[((0, 1),) * 3], [((0, 1, 2),) * 2]]
    assert chain.resistances.tolist() == [[0, 1], [2, 0]]


@pytest.mark.parametrize("meetings", [1, 7, 300])
@pytest.mark.parametrize("target", [(0, 1), (0, 0, 1, 1)])
def test_the_simulator_follows_the_exact_chain(target, meetings):
    system, runs = SelfAssembly(target=target, atoms=6), 4000
    chain, result = system.chain(), system.simulate(0.3, meetings, runs=runs, seed=0)
    exact = np.linalg.matrix_power(chain.transitions(0.3).toarray(), meetings)[0]
    ends = [result.parts(run) for run in range(runs)]
    counts = np.bincount(list(map(chain.states.index, ends)), minlength=len(exact))
    assert_plausible(counts, runs, exact, exact)
    assert result.counts[:, -1].tolist() == list(map(len, ends))
    assert result.complete[:, -1].tolist() == [sum(len(x) > len(target) for x in y) for y in ends]


def test_a_hundred_atoms_need_noise_to_finish():
    system = SelfAssembly(target=(0, 0, 1), atoms=100)
    stuck, finished = (system.simulate(x, 10**11, runs=10, seed=0) for x in (0, 1e-5))
    assert stuck.counts[:, -1].min() > system.fewest
    assert (finished.complete[:, -1] == 25).mean() >= 0.8
    fewer = system.simulate(1e-5, 10**11, runs=2, seed=0)
    np.testing.assert_array_equal(fewer.counts, finished.counts[:2])
    assert len(plot_assemblies(stuck).collections[-1].get_offsets()) == 100


@pytest.mark.parametrize("population", [2, 3])
@pytest.mark.parametrize(("learner", "graph"), IMITATORS)
def test_the_stable_states_are_the_uniform_optimal_languages(learner, graph, population):
    env = ng.make("language_game", population=population, graph=graph)
    expected = [(language,) * population for language in env.rules.optimal_languages]
    assert sorted(language_chain(env, learner).stable_states) == expected


@pytest.mark.parametrize(("learner", "graph"), IMITATORS)
def test_imitators_follow_the_exact_chain(learner, graph):
    env, runs = ng.make("language_game", population=3, graph=graph), 10_000
    chain = language_chain(env, learner)
    match = Match(env.rules, dict.fromkeys(range(3), as_learner(f"{learner}:mutation=0.3")), runs)
    match.reset(seed_key(0), 0)
    Program(match.round(), repeats=400)()
    ends = match.world.actions.T if graph == "line" else np.sort(match.world.actions.T)
    index = {state: number for number, state in enumerate(chain.states)}
    exact, moves = np.eye(1, len(index))[0], chain.transitions(0.3)
    for _ in range(1000):
        exact = exact @ moves
    counts = np.bincount([index[tuple(x)] for x in ends.tolist()], minlength=len(index))
    assert_plausible(counts, runs, exact, exact)


@pytest.mark.parametrize("learner", ["global_imitation", "local_imitation"])
def test_a_hundred_agents_come_to_share_an_optimal_language(learner):
    env = ng.make("language_game", population=100, graph="grid")
    reports = ng.play(env, learner, rounds=10_000, runs=8, seed=0, threads=1).last_reports
    assert min(np.median(reports["optimal"]), np.median(reports["consensus"])) > 0.95


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: SelfAssembly(target=(0, 2), atoms=5), "parent of node 2"),
        (lambda: SelfAssembly(target=(0,), atoms=1), "atoms"),
        (lambda: SelfAssembly(target=(0,), atoms=5).simulate(2, 10), "noise"),
        (lambda: SelfAssembly(target=(0,), atoms=5).simulate(0, 10, runs=10**10), "MiB"),
        (lambda: SelfAssembly(target=(0,), atoms=5).chain().stationary(2), "probability"),
        (lambda: SelfAssembly(target=(0,), atoms=5).simulate(0, 10).parts(1), "from 0 to 0"),
        (lambda: language_chain(ng.make("matrix_game")), "language_game"),
        (lambda: language_chain(ng.make("language_game")), "100,000 states"),
        (lambda: language_chain(ng.make("language_game"), "local"), "imitator"),
    ],
)
def test_refusals_name_the_cause(call, complaint):
    with pytest.raises(ng.InputError, match=complaint):
        call()
