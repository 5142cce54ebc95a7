"""The perturbed chains of learners that form conventions, built from the learners' own code."""

import numpy as np

from netgames.agents.adaptive_play import AdaptivePlay
from netgames.agents.best_response import SpatialAdaptivePlay
from netgames.analysis.explorer import Explorer
from netgames.analysis.markov import Matrix, closed_classes
from netgames.analysis.stability import MAX_STATES, PerturbedChain
from netgames.core.learner import Learner
from netgames.core.limits import MAX_ROUNDS
from netgames.errors import LimitError
from netgames.games import Game, GameLike, load_game
from netgames.solvers import SolverError
from netgames.solvers.payoffs import losses


def adaptive_play_chain(game: GameLike, memory: int = 4, sample: int = 2) -> PerturbedChain:
    """Young's adaptive play. The noise is the probability that a player moves at random.

    A state is the last `memory` joint actions, oldest first. Histories in which every action
    would have paid the same are one state, labelled by one of them.
    """
    game, learner = load_game(game), AdaptivePlay(memory=memory, sample=sample)
    explorer = _explore(game, learner.replace(exploration=1.0))
    (full,) = closed_classes(explorer.graph(rarest=0).moves)
    histories = [tuple(map(tuple, x)) for x in explorer.history(memory)[full].tolist()]

    def transitions(noise: float) -> Matrix:
        moves = _explore(game, learner.replace(exploration=noise)).graph(rarest=0).moves
        if moves.nnz != moves.shape[0] * game.payoffs[0].size:  # states would be numbered anew
            raise SolverError(f"At noise {noise:g} some moves are too rare for floating point.")
        return moves[full][:, full]

    return PerturbedChain(transitions, histories)


def logit_chain(game: GameLike) -> PerturbedChain:
    """Logit learning (`spatial_adaptive_play`), on joint actions. The noise is the temperature.

    The resistance of a move is what the player who makes it gives up, in units of payoff.
    """
    game = load_game(game)

    def transitions(noise: float) -> Matrix:
        graph = _explore(game, SpatialAdaptivePlay(temperature=noise)).graph(rarest=0)
        by_joint = np.argsort(graph.joints)[1:]  # the first move reaches them all
        return graph.moves[by_joint][:, by_joint]

    # At a temperature as high as the payoffs, no move underflows.
    possible = transitions(float(np.abs(game.payoffs).max()) + 1).tocoo()
    before, after = (np.array(np.unravel_index(x, game.action_counts)) for x in possible.coords)
    movers = (before != after).argmax(axis=0)
    possible.data = losses(game.payoffs)[movers, *after]
    return PerturbedChain(transitions, list(np.ndindex(game.action_counts)), possible)


def _explore(game: Game, learner: Learner) -> Explorer:
    explorer = Explorer(game, [learner] * game.players, MAX_STATES, MAX_ROUNDS)
    explorer.plant(explorer.initial_state[np.newaxis])
    explorer.grow(0.0, rarest=0.0)
    if explorer.is_full:
        raise LimitError(
            f"The chain of {learner.name()} is past the limit of {MAX_STATES:,} states."
        )
    return explorer
