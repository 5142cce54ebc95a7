"""Chang's slides: repeated games, exploiting a hill climber, and mobile relays."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure

from netgames.analysis import Dynamics
from netgames.analysis.plot import plot_phase_portrait
from netgames.core.arrays import Floats
from netgames.engine.lineup import as_learner
from netgames.engine.play import play
from netgames.engine.result import Result
from netgames.envs.matrix_game import MatrixGame
from netgames.experiments.mobile_fraction import SLIDE_48, slide_48
from netgames.experiments.plotting import COLOURS, line_style, log_x
from netgames.experiments.reproduce.claims import Bound, Claim, Equal, Exhibit, Findings, Measure
from netgames.experiments.table import Table
from netgames.games import GameLike, load_game
from netgames.solvers import expected_payoffs, folk_region, nash
from netgames.solvers.plot import plot_folk_region

TITLE = "Chang, Learning in Networks (and Other Asides)"


def folk_theorem(quick: bool) -> Findings:
    figure = Figure(figsize=(5.6, 5.2))
    axes = plot_folk_region("prisoners_dilemma", figure.add_subplot())
    axes.set(xlabel="Payoff of player 1", ylabel="Payoff of player 2")
    yield Exhibit("folk_theorem", figure)
    region = folk_region("prisoners_dilemma")
    yield Claim(
        "Slide 9",
        "In the prisoner's dilemma each player's safety value is −1.",
        Equal("The values", _pair(region.security), "(-1, -1)"),
    )
    yield Claim(
        "Slide 9",
        "Any individually rational payoffs, such as (2, 2), are feasible.",
        Bound("The largest feasible total", region.feasible.sum(axis=1).max(), above=4),
        "The folk theorem covers payoffs that are both.",
    )
    pair = _play("prisoners_dilemma", ["tit_for_tat"] * 2, 1000, 1)
    pupil = _play("prisoners_dilemma", ["tit_for_tat", "q_learning:memory=1"], 30_000, 100)
    yield Claim(
        "Slide 11",
        "Tit-for-tat reaches the best outcome, where stationary policies reach only (−1, −1).",
        Equal("Payoffs in self-play", _pair(pair.mean_reward[0]), "(1, 1)"),
        Bound("Against Q1-learning", Measure.mean(pupil.mean_reward[:, 0]), ".2f", above=-1),
    )


# Slide 14. Its empty cells are lost, so the columns follow the later slides and the NIPS paper.
CELLS = {
    ("H0", "B0"): ("minimax_q", "nash_q", "correlated_q"),
    ("H0", "B∞"): ("bully",),
    ("H1", "B∞"): ("godfather",),
    ("H∞", "B0"): ("phc", "wolf_phc", "fictitious_play", "q_learning", "joint_action_learner"),
    ("H∞", "B1"): ("q_learning:memory=1",),
    ("H∞", "Bn"): ("q_learning:memory=2",),
    ("H∞", "B∞"): ("phc_exploiter",),
}


def classification(quick: bool) -> Findings:
    slide = {name: cell for cell, names in CELLS.items() for name in names}
    ours = {name: as_learner(name).chang_class for name in slide}
    beliefs = ("B0", "B1", "Bn", "B∞")
    rows = [
        [history, *(", ".join(x for x in ours if ours[x] == (history, b)) for b in beliefs)]
        for history in ("H0", "H1", "Hn", "H∞")
    ]
    note = "H: the history that a learner uses. B: the history that it believes the other to use."
    yield Exhibit("classification", Table("Slide 14", ["", *beliefs], rows, note))
    yield Claim(
        "Slide 14",
        "The cell of each learner.",
        Equal(f"Of {len(ours)}, those that declare another", len(ours.items() - slide.items()), 0),
    )

    def share(result: Result, seat: int, action: int) -> Measure:
        return Measure.mean(result.strategies[seat][:, action])

    runs, steady = 20 if quick else 200, "fixed:strategy=(0.1,0.9)"
    yield Claim(
        "Slide 16",
        "The learners of H∞ × B0 learn the best reply to a stationary opponent.",
        Bound(
            "Its probability in matching pennies against 90% tails, exploration included",
            {
                name: share(_play("matching_pennies", [name, steady], 10_000, runs), 0, 0)
                for name in CELLS["H∞", "B0"]
            },
            ".0%",
            above=0.9,
        ),
    )
    yield Claim(
        "Slide 18",
        "In chicken, Bully forces a learner to swerve.",
        Bound(
            "The probability that Q-learning does",
            share(_play("chicken", ["bully", "q_learning"], 10_000, runs), 1, 0),
            ".0%",
            above=0.9,
        ),
    )
    regrets = {
        name: _play("matching_pennies", [name, "baiting_exploiter"], 100_000, runs).external_regret
        for name in ("exp3", "smooth_fictitious_play")
    }
    yield Claim(
        "Slide 19",
        "Exp3 and smooth fictitious play do almost as well as any stationary policy.",
        Bound(
            "Regret against an exploiter, as a share of the payoff range",
            {name: Measure.mean(regret[:, 0] / 2) for name, regret in regrets.items()},
            ".1%",
            below=0.05,
        ),
    )


def gradient_ascent(quick: bool) -> Findings:
    figure = Figure(figsize=(7.2, 3.8))
    starts = {
        "matching_pennies": [(0.5, 0.6), (0.5, 0.75), (0.5, 0.9)],
        "chicken": [(0.1, 0.2), (0.2, 0.1), (0.9, 0.98), (0.98, 0.9)],
    }
    for axes, (game, points) in zip(figure.subplots(1, 2), starts.items(), strict=True):
        dynamics = Dynamics(game, "gradient_ascent")
        paths = [dynamics.trajectory([(x, 1 - x), (y, 1 - y)], 20) for x, y in points]
        plot_phase_portrait(dynamics, paths, axes)
        action = dynamics.game.action_names[0][0]
        axes.set(xlabel=f"P(player 1 plays {action})", ylabel=f"P(player 2 plays {action})")
    yield Exhibit("gradient_ascent", figure)

    games = np.random.default_rng(0).random((30 if quick else 300, 2, 2, 2))
    forms, distances = [], []
    for game in games:
        equilibria = nash(game)
        if np.min(equilibria[-1]) > 0:
            roots = Dynamics(game, "gradient_ascent").linearise(equilibria[-1]).eigenvalues
            is_pair, square = np.isclose(roots.sum(), 0), (roots[0] ** 2).real
            forms.append("other" if not is_pair else "saddle" if square > 0 else "centre")
        earned = _play(game, ["gradient_ascent:step=0.01"] * 2, 100_000, 1).mean_reward[0]
        distances.append(min(np.abs(earned - expected_payoffs(game, x)).max() for x in equilibria))
    yield Claim(
        "Slide 22",
        "Gradient ascent in a 2×2 game takes one of two forms.",
        Equal(
            f"Random games with a mixed equilibrium have {forms.count('centre')} centres and "
            f"{forms.count('saddle')} saddles. Other forms",
            forms.count("other"),
            0,
        ),
    )
    yield Claim(
        "Slide 23",
        "Its average payoffs are those of a Nash equilibrium.",
        Bound(
            f"The largest distance in {len(games)} random games with payoffs from 0 to 1",
            max(distances),
            ".3f",
            below=0.05,
        ),
    )


OPPONENTS = {
    "PHC": "phc:rate=0.01,exploration=0.05,step=5e-5",
    "WoLF-PHC": "wolf_phc:rate=0.01,exploration=0.05,winning_step=2.5e-5,losing_step=5e-5",
}
EXPLOITERS = {"PHC-Exploiter": "phc_exploiter", "Our variant": "baiting_exploiter"}
_ROUNDS, _WINDOW = 300_000, 500
_SETTLED = slice(100_000 // _WINDOW, None)  # the windows after the opening's jitter


def exploiter(quick: bool) -> Findings:
    lineups = {(x, y): [EXPLOITERS[x], OPPONENTS[y]] for x, y in product(EXPLOITERS, OPPONENTS)}
    traced = _play("matching_pennies", lineups["PHC-Exploiter", "PHC"], _ROUNDS, 8, trace=True)
    heads = np.array([strategy[..., 0] for strategy in traced.trace.strategies])
    ours, theirs = heads.reshape(2, traced.runs, -1, _WINDOW).mean(axis=-1)
    yield Exhibit("exploiter_cycle", _plot_cycle(ours[0], theirs[0], traced.trace.rewards[0, :, 0]))
    angles = np.unwrap(np.arctan2(theirs - 0.5, ours - 0.5))[:, _SETTLED]
    yield Claim(
        "Slides 24 and 31",
        "PHC-Exploiter leads PHC round and round the equilibrium of matching pennies.",
        Bound(
            "Turns from round 100,000 to 300,000",
            Measure.mean(np.abs(angles[:, -1] - angles[:, 0]) / (2 * np.pi)),
            ".1f",
            above=2,
        ),
    )

    runs = 16 if quick else 100
    results = {key: _play("matching_pennies", x, _ROUNDS, runs) for key, x in lineups.items()}
    yield Exhibit("exploiter_reward", _plot_rewards(results))
    earned = {key: Measure.mean(result.mean_reward[:, 0]) for key, result in results.items()}
    yield Claim(
        "Slides 32 and 33",
        "It earns more against PHC than the equilibrium's 0.",
        Bound("Per round", earned["PHC-Exploiter", "PHC"], ".3f", above=0),
        Bound("Our variant", earned["Our variant", "PHC"], ".3f"),
    )
    yield Claim(
        "Chang and Kaelbling (2001)",
        "It earns 0.08 a round against WoLF-PHC.",
        Bound("At our learning rates", earned["PHC-Exploiter", "WoLF-PHC"], ".3f", above=0.075),
        Bound("Our variant", earned["Our variant", "WoLF-PHC"], ".3f"),
    )


def mobile_fraction(quick: bool) -> Findings:
    layouts, sizes = (10, [25, 50, 100]) if quick else (100, list(SLIDE_48))
    frame = slide_48(layouts, sizes=sizes, movers=["plug_and_explore"])
    needed = {
        method: [
            Measure.around(*pair, layouts) for pair in zip(x["fraction"], x["error"], strict=True)
        ]
        for method, x in frame.groupby("method")
    }
    moved, slide = needed["plug_and_explore"], [SLIDE_48[size][1] for size in sizes]

    figure = Figure(figsize=(5.6, 3.8))
    axes = figure.add_subplot(xlabel="Static nodes", ylabel="Mobile fraction", ylim=(0, 0.55))
    axes.axhline(0.5, color="black", linestyle="--", linewidth=1, label="Bound of slide 41")
    axes.plot(sizes, slide, "s", color="black", fillstyle="none", label="Slide 48")
    labels = {"plug_and_explore": "Plug and explore", "spanning_tree": "Relays on a spanning tree"}
    for index, (method, label) in enumerate(labels.items()):
        value, _, high = np.transpose(needed[method])
        axes.errorbar(sizes, value, high - value, marker="o", label=label, **line_style(index))
    log_x(axes)
    axes.set_xticks(sizes)
    axes.set_xticks([], minor=True)
    axes.legend(loc="upper right", bbox_to_anchor=(1, 0.9))
    yield Exhibit("slide_48", figure)

    yield Claim(
        "Slide 48",
        "At half the range, fewer nodes need move than the theoretical half.",
        Bound("The largest mean fraction at any size", max(moved), ".3f", below=0.5),
    )
    yield Claim(
        "Slide 48",
        "The mean fraction required is no more than it lists.",
        *(
            Bound(f"{size} nodes", ours, ".3f", below=theirs)
            for size, ours, theirs in zip(sizes, moved, slide, strict=True)
        ),
    )


def _play(game: GameLike, lineup: list[str], rounds: int, runs: int, trace: bool = False) -> Result:
    rules = MatrixGame(game=load_game(game))
    return play(rules, lineup, rounds=rounds, runs=runs, seed=0, trace=trace)


def _pair(payoffs: Floats) -> str:
    return "({:g}, {:g})".format(*payoffs)


def _plot_cycle(ours: Floats, theirs: Floats, rewards: Floats) -> Figure:
    """One run, with strategies averaged over windows."""
    rounds = (np.arange(len(ours)) + 1) * _WINDOW
    figure = Figure(figsize=(8, 3.8))
    panels = figure.subplot_mosaic("AB;AC", width_ratios=(1, 1.2))
    cycle, policies, total = panels["A"], panels["B"], panels["C"]
    cycle.fill([0, 0.5, 0.5, 1, 1, 0], [1, 1, 0, 0, 0.5, 0.5], color="0.93", linewidth=0)
    for x, y in product((0.25, 0.75), repeat=2):
        cycle.text(x, 0.25 + y / 2, "losing" if x == y else "winning", ha="center", color="0.4")
    cycle.plot(ours[_SETTLED], theirs[_SETTLED], linewidth=0.9, color=COLOURS[2])
    cycle.set(xlabel="P(exploiter plays heads)", ylabel="P(PHC plays heads)", aspect="equal")
    cycle.set(xlim=(0, 1), ylim=(0, 1), title="After round 100,000")
    policies.plot(rounds / 1000, ours, label="Exploiter", linewidth=1)
    policies.plot(rounds / 1000, theirs, label="PHC", linewidth=1)
    policies.set(ylabel="P(heads)", ylim=(0, 1))
    policies.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=2)
    policies.tick_params(labelbottom=False)
    total.plot(rounds / 1000, rewards.cumsum()[rounds - 1])
    total.set(xlabel="Thousands of rounds", ylabel="Exploiter's total")
    figure.align_ylabels()
    return figure


def _plot_rewards(results: dict[tuple[str, str], Result]) -> Figure:
    figure = Figure(figsize=(5.6, 3.6))
    axes = figure.add_subplot(xlabel="Thousands of rounds", ylabel="Mean total reward")
    for index, ((name, opponent), result) in enumerate(results.items()):
        rounds, mean, _ = result.reward_curve
        totals = np.cumsum(mean[:, 0] * np.diff(rounds, prepend=0))
        label, dashes = f"{name} against {opponent}", ("-", "--")[index % 2]
        axes.plot(rounds / 1000, totals, dashes, label=label, color=COLOURS[index // 2])
    axes.axhline(0, color="0.6", linewidth=0.8, zorder=0)
    axes.legend()
    return figure


PARTS = (folk_theorem, classification, gradient_ascent, exploiter, mobile_fraction)
