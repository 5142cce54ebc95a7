"""What every environment must do. A subclass supplies the fixture `case`: (name, parameters)."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as conformance
from pettingzoo.test.state_test import state_test
from support import make_agents, run_loop

import netgames as ng


def factory(api, case):
    name, parameters = case
    return partial(pettingzoo.make, api, f"netgames/{name}", **parameters)


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
class EnvContract:
    def test_pettingzoo_api(self, case):
        conformance.parallel_api_test(factory("parallel", case)(), num_cycles=12)
        conformance.api_test(factory("aec", case)(max_cycles=6), num_cycles=12)

    def test_pettingzoo_seed(self, case):
        conformance.parallel_seed_test(partial(factory("parallel", case), max_cycles=8))
        conformance.seed_test(partial(factory("aec", case), max_cycles=8), num_cycles=8)

    def test_pettingzoo_state(self, case):
        state_test(factory("aec", case)(max_cycles=5), factory("parallel", case)(max_cycles=5))

    def test_pettingzoo_render(self, case):
        conformance.render_test(partial(factory("aec", case), max_cycles=2))

    def test_pettingzoo_max_cycles(self, case):
        module = SimpleNamespace(parallel_env=factory("parallel", case), env=factory("aec", case))
        conformance.max_cycles_test(module)

    def test_strict_checker(self, case):
        ng.check_env(partial(factory("parallel", case), max_cycles=6))

    def test_a_loop_of_episodes_is_the_runs_of_play(self, case):
        env = factory("parallel", case)()
        trace = ng.play(env, "uniform", rounds=7, runs=3, seed=5, trace=True).trace
        agents = make_agents(env, "uniform", seed=5)
        for run in range(3):
            played, earned = run_loop(env, agents, 7, seed=None if run else 5)
            assert earned == trace.rewards[run].tolist()
            assert list(map(list, zip(*played, strict=True))) == [
                x[run].tolist() for x in trace.actions
            ]
            for agent in agents:
                agent.reset()

    def test_a_run_does_not_depend_on_its_batch(self, case):
        env = factory("parallel", case)()
        few = ng.play(env, "uniform", rounds=9, runs=3, seed=1, threads=1)
        many = ng.play(env, "uniform", rounds=9, runs=77, seed=1, threads=3)
        np.testing.assert_array_equal(few.mean_reward, many.mean_reward[:3])
        for name, values in few.last_reports.items():
            np.testing.assert_array_equal(values, many.last_reports[name][:3])
