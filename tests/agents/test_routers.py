import numpy as np
import pytest
from learner_contract import LearnerContract
from support import make_agents, run_loop

import netgames as ng
from netgames.core import adhoc
from netgames.core.program import Program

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


class PlainQRouter:
    """Boyan and Littman's table, as dictionaries by receiver and neighbour."""

    def __init__(self, receivers):
        self.times, self.best = {x: {} for x in receivers}, dict.fromkeys(receivers, 0.0)

    def update(self, neighbours, reply):
        for receiver, old in self.times.items():
            fresh = {x: 0.0 if x[1] == receiver else self.best[receiver] for x in neighbours}
            self.times[receiver] = times = {x: old.get(x, fresh[x]) for x in neighbours}
            asked = reply[adhoc.REPLY_PORT], reply[adhoc.REPLY_FROM]
            if receiver == reply[adhoc.REPLY_FOR] and asked in times:
                time = reply[adhoc.REPLY_TIME]
                times[asked] += 0.5 * (1 if np.isnan(time) else time - times[asked])
            self.best[receiver] = min(times.values(), default=self.best[receiver])


@pytest.mark.parametrize("flows", [[(1, 4), (8, 2), (0, 4)], "all"])
def test_q_routing_agrees_with_a_plain_table_as_neighbours_come_and_go(flows):
    sizes = {"static_nodes": 9, "mobile_nodes": 4, "roaming_nodes": 4}
    env = ng.make("adhoc_routing", flows=flows, load=1, loss=0.3, max_cycles=300, **sizes)
    agents = make_agents(env, ["q_routing"] * 13 + ["random_mover"] * 4)
    receivers = range(9) if flows == "all" else [2, 4]
    tables = [PlainQRouter(receivers) for _ in range(13)]
    replies, board = env.world.feed("reply", range(13)), env.world.board("delivery_times", 9)
    observations, _ = env.reset(seed=0)
    while env.agents:
        actions = {x.name: x.act(observations[x.name]) for x in agents}
        posted = board[receivers, :13, 0].T
        np.testing.assert_allclose(posted, [list(x.best.values()) for x in tables])
        observations, rewards, *_ = env.step(actions)
        Program(replies.after_round)()
        for table, ports, reply in zip(tables, env.world.ports[0], replies.values.T, strict=True):
            table.update([x for x in enumerate(ports) if x[1] != adhoc.NOBODY], reply)
        for agent in agents:
            agent.observe(rewards[agent.name], observations[agent.name])
    assert posted.any(axis=0).all()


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
