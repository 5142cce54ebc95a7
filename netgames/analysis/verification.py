"""Verify learners in a game: find every way in which their play can go, and how likely each is."""

import numpy as np

from netgames.analysis.chain import Chain
from netgames.analysis.explorer import Explorer
from netgames.analysis.similarity import COUNTS, FADING, RISK
from netgames.analysis.tables import RARE
from netgames.core.arrays import Floats
from netgames.core.checks import checked_count
from netgames.core.limits import MAX_ROUNDS
from netgames.core.streams import seed_key
from netgames.engine.lineup import LineupLike, seat_learners
from netgames.envs.matrix_game import MatrixGame
from netgames.errors import InputError
from netgames.games import GameLike, load_game

_ENOUGH = 1e-6  # unexplored probability at which the search stops
_THRESHOLDS = (1e-5, 1e-8, 1e-11, 1e-16, 1e-30, 0.0)
_RESOLUTION, _WIDEST_GAP = 1e-3, 0.01


def verify(
    game: GameLike,
    learners: LineupLike,
    *,
    max_states: int = 100_000,
    max_rounds: int = 1000,
    resolution: float | None = None,
    random_beliefs: int | None = None,
    seed: int = 0,
) -> Chain:
    """Build the Markov chain of `learners` in `game`, from the same code that `play` runs.

    Args:
        game: A catalogue name, a path, a payoff array or a `Game`.
        learners: As for `play`. Each learner's `revision` says when it may change its action.
        max_states: The budget, which bounds time and memory. What lies beyond is unexplored.
        max_rounds: A path that has not closed after this many rounds is left unexplored.
        resolution: Merge beliefs of geometric fictitious play whose payoffs differ by less than
            this share of the payoff range, which is approximate. 0 forbids it. By default it is
            0.001 if the exact search fills the budget and leaves the bounds over 0.01 apart.
        random_beliefs: Average over this many initial conditions, in which the beliefs of
            fictitious and geometric fictitious play are drawn uniformly.
        seed: Of those draws.
    """
    game = load_game(game)
    seated = seat_learners(MatrixGame(game=game), learners)
    budget = (
        checked_count("max_states", max_states),
        checked_count("max_rounds", max_rounds, MAX_ROUNDS),
    )
    if not (resolution is None or (isinstance(resolution, int | float) and 0 <= resolution < 1)):
        raise InputError(f"resolution must be at least 0 and below 1, not {resolution!r}.")
    seed_key(seed)
    draws = 0 if random_beliefs is None else checked_count("random_beliefs", random_beliefs)
    if draws > max_states:
        raise InputError(f"max_states must be at least random_beliefs, which is {draws:,}.")

    explorer = Explorer(game, seated, *budget, float(resolution or 0))
    roots = _initial_states(explorer, draws, seed)
    chain = _search(explorer, roots, resolution or 0)
    can_round = resolution is None and FADING in explorer.similarity.seats["memory"]
    if can_round and explorer.is_full and chain.unexplored > _WIDEST_GAP:
        explorer = Explorer(game, seated, *budget, _RESOLUTION)
        rounded = _search(explorer, roots, _RESOLUTION)
        return rounded if rounded.unexplored < chain.unexplored - _WIDEST_GAP else chain
    return chain


def _initial_states(explorer: Explorer, draws: int, seed: int) -> Floats:
    machine, counts = explorer.machine, explorer.machine.game.action_counts
    roots = np.tile(explorer.initial_state, (draws or 1, 1))
    for seat in np.flatnonzero(explorer.similarity.seats["memory"] >= COUNTS) if draws else ():
        weights, total = machine.state_columns[seat][:2]
        generator = np.random.default_rng([seed, int(seat)])
        others = np.delete(counts, seat)
        beliefs = np.hstack([generator.dirichlet(np.ones(count), draws) for count in others])
        roots[:, weights] = beliefs * roots[:, total]
    return roots


def _search(explorer: Explorer, roots: Floats, resolution: float) -> Chain:
    machine = explorer.machine
    explorer.plant(roots)
    explorer.grow(_THRESHOLDS[0] / len(roots))
    graph = explorer.graph()
    for threshold in _THRESHOLDS[1:]:
        if explorer.is_full or graph.unexplored <= _ENOUGH:
            break
        if explorer.grow(threshold / len(roots)):
            graph = explorer.graph()
    approximations, with_rare_moves = [], graph
    if explorer.has_rare_moves:
        if not (explorer.similarity.applies or graph.lost.any()):
            explorer.grow(0.0, rarest=0.0)
        with_rare_moves = explorer.graph(rarest=0.0)
        affected = "Outcomes and the long run" if with_rare_moves.lost.any() else "Outcomes"
        approximations.append(f"{affected} leave out moves rarer than {RARE:g} a round.")
    if explorer.progress["risked"]:
        approximations.append(
            f"Fictitious play's choice is taken as final once noise is less likely than {RISK:g} "
            "ever to change it."
        )
    if explorer.is_rounded:
        approximations.append(
            f"Beliefs of geometric fictitious play are merged at a resolution of {resolution:g}."
        )
    obstacles = _obstacles(explorer) if graph.unexplored > _ENOUGH else []
    return Chain(machine.game, machine.learners, graph, with_rare_moves, approximations, obstacles)


def _obstacles(explorer: Explorer) -> list[str]:
    limit = "The search used up max_states" if explorer.is_full else "Paths outlast max_rounds"
    return [
        f"{limit}.",
        *(
            f"The state of {name} keeps changing, and no similarity rule covers it. Only early "
            "rounds can be verified."
            for name in explorer.restless_learners()
        ),
    ]
