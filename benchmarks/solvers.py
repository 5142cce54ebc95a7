"""Time the solvers beside QuantEcon's, on the same games: `python benchmarks/solvers.py`.

Each row shows QuantEcon's fastest method for that job. Compilation is not timed, nor is building
either side's game object. Only netgames' times include a check of the answer.
"""

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from quantecon import game_theory
from quantecon.optimize import minmax
from rich.console import Console
from rich.table import Table

from netgames import solvers
from netgames.games import Game

GAMES = 5

Solver = Callable[[Any], object]


class Case(NamedTuple):
    job: str
    action_counts: tuple[int, ...]
    ours: Solver
    peers: dict[str, Solver]
    mixed_only: bool = False


def cases() -> Iterator[Case]:
    for n in (2, 4, 6, 8, 12, 15):
        peers = {"vertex_enumeration": game_theory.vertex_enumeration}
        if n <= 8:  # it takes minutes past that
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
        yield Case("security value", (n, n), partial(solvers.security, player=0), peers)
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
    solve(games[0])
    timer = timeit.Timer(lambda: [solve(game) for game in games])
    first = timer.timeit(1)
    repeats = min(int(0.5 / first), 200)
    return min([first, *timer.repeat(repeats, 1)]) / len(games)


def main() -> None:
    table = Table("job", "actions", "netgames ms", "QuantEcon ms", "its method", "speed-up")
    for case in cases():
        games = random_games(case)
        peer_games = [game_theory.NormalFormGame(np.moveaxis(g.payoffs, 0, -1)) for g in games]
        ours = seconds_per_game(case.ours, games)
        theirs, method = min(
            (seconds_per_game(solve, peer_games), name) for name, solve in case.peers.items()
        )
        size = "×".join(map(str, case.action_counts))
        table.add_row(
            case.job,
            size,
            f"{ours * 1e3:.3f}",
            f"{theirs * 1e3:.3f}",
            method,
            f"{theirs / ours:.2f}",
        )
    Console().print(table)


if __name__ == "__main__":
    main()
