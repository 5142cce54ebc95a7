import numpy as np
import pytest
from learner_contract import LearnerContract
from support import make_agents, run_loop

import netgames as ng

ROUTERS = ["shortest_path_router", "geographic_router", "q_routing"]
HARSH = {"channels": 2, "loss": 0.3, "interference": True, "selfish": (2,), "roaming_nodes": 2}


class TestContract(LearnerContract):
    @pytest.fixture(params=ROUTERS)
    def arena(self, request):
        env = ng.make("adhoc_routing", static_nodes=7, mobile_nodes=2, load=2, flows="all", **HARSH)
        return env, [request.param] * 9 + ["plug_and_explore"] * 2


def reports(lineup, rounds, runs=2, **parameters):
    env = ng.make("adhoc_routing", **parameters)
    return ng.play(env, lineup, rounds=rounds, runs=runs, seed=0, threads=1).last_reports


def settled_delay(router, load, rounds):
    """On the 6 × 6 grid, over the second half of a run."""
    grid = {"topology": "grid", "load": load, "buffer": 200, "lifetime": 10**4}
    half, whole = (reports(router, x, **grid) for x in (rounds // 2, rounds))
    total = whole["delay"] * whole["delivered"] - half["delay"] * half["delivered"]
    return (total / (whole["delivered"] - half["delivered"])).mean()


@pytest.mark.parametrize("router", ROUTERS)
def test_refuses_other_seats(router):
    for name in ("matrix_game", "adhoc_connectivity", "adhoc_routing"):
        with pytest.raises(ng.InputError, match="cannot play"):
            ng.play(ng.make(name), router)


@pytest.mark.parametrize("router", ROUTERS[:2])
def test_an_idle_grid_delivers_in_the_manhattan_distance(router):
    delays = reports(router, 5000, topology="grid", flows=[(0, 35)], load=0.005)["delay"]
    np.testing.assert_allclose(delays, 10, atol=0.1)


def test_q_routing_matches_shortest_paths_at_low_load():
    learned, shortest = (settled_delay(x, 0.5, 100_000) for x in ("q_routing", ROUTERS[0]))
    assert learned == pytest.approx(shortest, rel=0.02)


def test_q_routing_beats_shortest_paths_under_congestion():
    assert settled_delay("q_routing", 5.5, 20_000) < settled_delay(ROUTERS[0], 5.5, 20_000) / 4


def test_q_routing_converges_to_the_hop_counts():
    env = ng.make("adhoc_routing", topology=[(0, 1), (1, 2), (2, 3)], flows=[(0, 3)], load=0.01)
    run_loop(env, make_agents(env, "q_routing"), 4000, seed=0)
    posted = env.world.board("delivery_times", 4)[3, :3, 0]
    np.testing.assert_allclose(posted, [3, 2, 1], atol=0.05)


def test_q_routing_avoids_a_lossy_link():
    triangle = {"topology": [(0, 1), (1, 2), (0, 2)], "positions": [(0, 0), (1, 0), (2, 0)]}
    lossy = triangle | {"flows": [(0, 2)], "loss": 0.9, "load": 0.05}
    assert reports("q_routing", 9000, **lossy)["delay"].max() < 5
    assert reports(ROUTERS[0], 9000, **lossy)["delay"].min() > 10


def test_q_routing_follows_nodes_that_move():
    lineup = {"router": "q_routing", "mover": "plug_and_explore"}
    assert reports(lineup, 1000, 8, roaming_nodes=3)["delivery_ratio"].mean() > 0.9


@pytest.mark.parametrize("router", ROUTERS)
def test_a_self_interested_router_serves_only_itself(router):
    line = {"topology": [(0, 1), (1, 2)], "selfish": [1], "load": 0.2}
    assert not reports(router, 500, flows=[(0, 2)], **line)["delivered"].any()
    assert reports(router, 500, flows=[(1, 2)], **line)["delivery_ratio"].min() > 0.9
