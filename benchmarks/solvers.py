"""Time the solvers beside QuantEcon's, on the same games: `python benchmarks/solvers.py`.

Each row shows QuantEcon's fastest method for that job. Compilation is not timed, nor is building
either side's game object. Only netgames' times include a check of the answer.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from harness import Race, best_times, show_races
from quantecon import game_theory
from quantecon.optimize import minmax

from netgames import solvers
from netgames.games import Game

GAMES = 5
TARGET = 2
SECONDS_PER_TIMING = 0.005

Solver = Callable[[Any], object]


class Case(NamedTuple):
    job: str
    action_counts: tuple[int, ...]
    ours: Solver
    peers: dict[str, Solver]
    mixed_only: bool = False


def cases() -> Iterator[Case]:
    for n in (2, 4, 6, 8, 12, 14):
        peers = {"vertex_enumeration": game_theory.vertex_enumeration}
        if n <= 6:  # it is far the slower past that
            peers["support_enumeration"] = game_theory.support_enumeration
        yield Case("all equilibria", (n, n), solvers.nash, peers)
    for n in (10, 100, 200):
        peers = {"lemke_howson": partial(game_theory.lemke_howson, capping=10)}
        yield Case("one mixed equilibrium", (n, n), solvers.one_nash, peers, mixed_only=True)
    for counts in ((3, 3, 3), (4, 4, 4, 4)):
        peers = {"mclennan_tourky": game_theory.mclennan_tourky}  # to its default regret, 0.001
        yield Case("one mixed equilibrium", counts, solvers.one_nash, peers, mixed_only=True)
    for counts in ((100, 100), (4,) * 6):
        peers = {"pure_nash_brute": game_theory.pure_nash_brute}
        yield Case("pure equilibria", counts, solvers.pure_nash, peers)
    for n in (10, 100, 300):
        peers = {"minmax": lambda game: minmax(game.players[0].payoff_array)}
        yield Case("security value", (n, n), lambda game: solvers.security(game, 0), peers)
    peers = {"dominated_actions": lambda game: game.players[0].dominated_actions()}
    yield Case("dominated actions", (30, 30), partial(solvers.dominated_actions, player=0), peers)


def random_games(case: Case) -> list[Game]:
    rng = np.random.default_rng(0)
    games: list[Game] = []
    while len(games) < GAMES:
        game = Game(rng.random((len(case.action_counts), *case.action_counts)))
        if not (case.mixed_only and solvers.pure_nash(game)):
            games.append(game)
    return games


def seconds_per_game(solve: Solver, games: list[Any]) -> float:
    """Quick solvers go through the games many times, so that the clock's own cost is lost."""

    def solve_all(passes: int = 1) -> None:
        for game in games * passes:
            solve(game)

    (once,) = best_times(solve_all, repeats=1)
    if once > 0.2:
        return once / len(games)
    passes = math.ceil(SECONDS_PER_TIMING / once)
    return best_times(partial(solve_all, passes))[0] / (passes * len(games))


def race(case: Case) -> Race:
    games = random_games(case)
    peer_games = [game_theory.NormalFormGame(np.moveaxis(g.payoffs, 0, -1)) for g in games]
    theirs, method = min(
        (seconds_per_game(solve, peer_games), name) for name, solve in case.peers.items()
    )
    ours = seconds_per_game(case.ours, games)
    size = "×".join(map(str, case.action_counts))
    return Race(f"{case.job}, {size}", f"QuantEcon's {method}", "game", ours, theirs, TARGET)


if __name__ == "__main__":
    show_races("Solvers", map(race, cases()))
