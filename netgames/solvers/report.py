"""Everything that the solvers say about one game, as plain data that JSON can hold."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from netgames.errors import InputError, LimitError
from netgames.games import Game, GameClass
from netgames.solvers.classify import game_classes
from netgames.solvers.correlated import Objective, correlated_equilibrium, correlated_regret
from netgames.solvers.dominance import iterated_dominance
from netgames.solvers.equilibria import nash
from netgames.solvers.folk import folk_region
from netgames.solvers.logit import logit_equilibrium
from netgames.solvers.minimax import security
from netgames.solvers.payoffs import Profile, SolverError, expected_payoffs, mean_payoff, regret
from netgames.solvers.selection import payoff_dominant, price_of_anarchy, risk_dominant

type Report = dict[str, Any]

MAX_QUICK_CELLS = 1600
"""Joint actions up to which a report includes the parts that solve many or large programs."""

_ROUNDING = 1e-15  # a regret below this share of the payoffs is reported as 0


def build_report(game: Game, objective: Objective, temperature: float | None) -> Report:
    """A part that does not apply to the game is left out, and `skipped` gives the reason."""
    report: Report = {
        "title": game.title,
        "players": game.player_names,
        "actions": game.action_names,
    }
    if temperature is not None:
        profile = logit_equilibrium(game, temperature)
        report["logit"] = {"temperature": temperature, **_describe(game, profile)}
    equilibria = nash(game)
    report["nash"] = {
        "complete": equilibria.complete,
        "equilibria": [_describe(game, profile) for profile in equilibria],
    }
    parts: dict[str, Callable[[], object]] = {
        "classes": lambda: sorted(game_classes(game), key=list(GameClass).index),
        "security": lambda: [_security(game, player) for player in range(game.players)],
        "undominated": lambda: iterated_dominance(_quick(game)),
        "correlated": lambda: _correlated(_quick(game), objective, coarse=False),
        "coarse_correlated": lambda: _correlated(_quick(game), objective, coarse=True),
        "payoff_dominant": lambda: payoff_dominant(game),
        "risk_dominant": lambda: risk_dominant(game),
        "price_of_anarchy": lambda: _price_of_anarchy(game, equilibria.complete),
        "folk_region": lambda: folk_region(game).sustainable.tolist(),
    }
    skipped = {}
    for name, compute in parts.items():
        try:
            report[name] = compute()
        except (InputError, SolverError) as reason:
            skipped[name] = str(reason)
    return report | {"skipped": skipped}


def _quick(game: Game) -> Game:
    if game.payoffs[0].size > MAX_QUICK_CELLS:
        raise LimitError(f"Slow past {MAX_QUICK_CELLS:,} joint actions; call it from Python.")
    return game


def _describe(game: Game, profile: Profile) -> Report:
    gains, noise = regret(game, profile), _ROUNDING * np.abs(game.payoffs).max()
    return {
        "strategies": [strategy.tolist() for strategy in profile],
        "payoffs": expected_payoffs(game, profile).tolist(),
        "regret": float(gains.max(where=gains > noise, initial=0)),
    }


def _security(game: Game, player: int) -> Report:
    value, strategy = security(game, player)
    return {"value": value, "strategy": strategy.tolist()}


def _correlated(game: Game, objective: Objective, coarse: bool) -> Report:
    joint = correlated_equilibrium(game, objective, coarse=coarse)
    return {
        "objective": objective,
        "joint_actions": np.argwhere(joint).tolist(),
        "probabilities": joint[joint > 0].tolist(),
        "payoffs": [mean_payoff(table.ravel(), [joint.ravel()]) for table in game.payoffs],
        "regret": float(correlated_regret(game, joint, coarse=coarse).max()),
    }


def _price_of_anarchy(game: Game, complete: bool) -> float | str:
    if not complete:
        raise LimitError("It needs every Nash equilibrium.")
    price = price_of_anarchy(game)
    return price if math.isfinite(price) else "Infinity"  # JSON has no number for it
