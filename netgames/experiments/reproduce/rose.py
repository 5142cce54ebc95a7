"""Rose et al.: six learners on the parallel interference channel, and Table I."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product, zip_longest
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from netgames.core.arrays import Bools, Floats
from netgames.core.information import Information
from netgames.engine.lineup import as_learner
from netgames.engine.play import play
from netgames.engine.result import Result
from netgames.envs.interference_channel import InterferenceChannel
from netgames.envs.matrix_game import MatrixGame
from netgames.experiments.plotting import line_style
from netgames.experiments.reproduce.claims import Bound, Claim, Equal, Exhibit, Findings, Measure
from netgames.experiments.table import Table
from netgames.games import Game, GameClass
from netgames.solvers import game_classes

TITLE = "Rose et al., Learning Equilibria with Partial Information"

LEARNERS = {
    "BRD": "best_response",
    "FP": "fictitious_play",
    "SFP": "smooth_fictitious_play",
    "RM": "regret_matching",
    "RL": "reward_inaction",
    "JUSTE-RL": "juste",
}
INFORMED, PAYOFF_ONLY = ("FP", "SFP", "RM"), ("RL", "JUSTE-RL")
BEST, WORST = "Best NE", "Worst NE"
ROUNDS = 40
CLOSE = 0.05
"""Our reading of "very close", "very efficient" and "converges": within this fraction."""

_EFFICIENCY = "System spectral efficiency (bit/s/Hz)"

Welfare = Mapping[str, Floats]
"""By learner or equilibrium, the system's spectral efficiency on each channel draw."""


def figure_1(quick: bool) -> Findings:
    snrs = range(0, 31, 5)
    sweep = [_last_welfare(quick, snr_db=snr) for snr in snrs]
    yield Exhibit("figure_1", _plot_sweep(snrs, sweep, "SNR (dB)", "2 channels, 40 iterations"))
    yield Claim(
        "Figure 1",
        "FP, SFP and RM always end very close to the best NE.",
        Bound(
            "Shortfall from it at the worst SNR",
            {name: max(_lead(point, BEST, name) for point in sweep) for name in INFORMED},
            ".1%",
            below=CLOSE,
        ),
    )
    overall = {name: np.mean([point[name] for point in sweep], axis=0) for name in sweep[0]}
    yield Claim(
        "Figure 1",
        "RL and JUSTE-RL perform worse than those three.",
        Bound(
            "Lead of the worst of the three, over all SNRs",
            {name: min(_lead(overall, x, name) for x in INFORMED) for name in PAYOFF_ONLY},
            ".1%",
            above=0,
        ),
    )
    yield Claim(
        "Figure 1",
        "BRD is even worse than RL.",
        Bound("Lead of RL, over all SNRs", _lead(overall, "RL", "BRD"), ".1%", above=0),
    )


def figures_2_and_3(quick: bool) -> Findings:
    yield Exhibit("figure_2", _plot_curves(quick, bands=2))
    yield Exhibit("figure_3", _plot_curves(quick, bands=4))
    two, four = _last_welfare(quick, bands=2), _last_welfare(quick, bands=4)
    leads = {name: _lead(two, "RM", name) for name in LEARNERS if name != "RM"}
    yield Claim(
        "Figure 2",
        "RM performs best.",
        Bound("Its lead at iteration 40 over each", leads, ".1%", above=0),
    )
    leads = {name: _lead(two, name, "BRD") for name in LEARNERS if name != "BRD"}
    yield Claim(
        "Figure 2",
        "BRD performs worst.",
        Bound("The least lead over it at iteration 40", min(leads.values()), ".1%", above=0),
    )
    yield Claim(
        "Section IV-B8",
        "FP, SFP and RM converge faster than JUSTE-RL.",
        Bound(
            "JUSTE-RL's Nash gap at iteration 40 less theirs, in bit/s/Hz",
            {
                name: Measure.mean(_play("JUSTE-RL", quick).nash_gap - _play(name, quick).nash_gap)
                for name in INFORMED
            },
            ".3f",
            above=0,
        ),
    )

    bounces, collides = _ping_pong(quick, bands=2)
    yield Claim(
        "Figure 2",
        "BRD can bounce between two action profiles for ever.",
        Bound("Share of runs that do", Measure.share(bounces), ".1%", above=0),
    )
    yield Claim(
        "Figure 2",
        "In that ping-pong the links share a channel, and at the next iteration differ.",
        Bound(
            "Share of bouncing runs in which they ever differ",
            Measure.share(~collides[bounces]),
            ".1%",
            above=CLOSE,
        ),
        "They collide at every step, as the paper says of Figure 5.",
    )
    yield Claim(
        "Figure 3",
        "With 4 channels BRD gains on the others, because ping-pong is rarer.",
        Bound(
            "Fall in its shortfall from the others' mean",
            Measure.mean(_shortfall(two, "BRD") - _shortfall(four, "BRD")),
            ".1%",
            above=0,
        ),
        Bound(
            "Fall in the share of bouncing runs",
            Measure.mean(1.0 * bounces - _ping_pong(quick, bands=4)[0]),
            ".1%",
            above=0,
        ),
    )


def figure_4(quick: bool) -> Findings:
    bands = (2, 3, 4, 6, 8, 12, 16)
    sweep = [_last_welfare(quick, bands=count) for count in bands]
    yield Exhibit("figure_4", _plot_sweep(bands, sweep, "Channels", "10 dB, 40 iterations"))
    falls = (Measure.mean(a[name] - b[name]) for a, b in pairwise(sweep) for name in LEARNERS)
    yield Claim(
        "Figure 4",
        "Spectral efficiency falls as channels are added.",
        Bound("The least fall of any learner at any step, in bit/s/Hz", min(falls), above=0),
    )
    yield Claim(
        "Figure 4",
        "With many channels BRD is very efficient.",
        Bound(
            "Shortfall from the best NE with 16", _lead(sweep[-1], BEST, "BRD"), ".1%", below=CLOSE
        ),
    )
    yield Claim(
        "Figure 4",
        "JUSTE-RL falls behind as channels are added.",
        Bound(
            "Rise in its shortfall from the others' mean, from 2 to 16 channels",
            Measure.mean(_shortfall(sweep[-1], "JUSTE-RL") - _shortfall(sweep[0], "JUSTE-RL")),
            ".1%",
            above=0,
        ),
    )


def figure_5(quick: bool) -> Findings:
    """The paper's channel draw is unknown, so we show the first on which BRD bounces."""
    bounces, _ = _ping_pong(quick, bands=2)
    yield Exhibit("figure_5", _plot_trajectories(run=int(bounces.argmax())))
    ends = {name: _play(name, quick, rounds=1000) for name in LEARNERS if name != "BRD"}
    best = ends["FP"].best_equilibrium_welfare
    at_best = {name: np.isclose(end.last_welfare, best)[bounces] for name, end in ends.items()}
    yield Claim(
        "Figure 5",
        "On one draw where BRD bounces, FP, SFP, RM and JUSTE-RL reach the best NE; RL does not.",
        "The draw is not given.",
        Bound(
            "Share of all such draws that are there at iteration 1,000",
            {name: Measure.share(flags) for name, flags in at_best.items()},
            ".0%",
        ),
    )
    is_locked = np.min([x.max(axis=1) for x in ends["RL"].strategies], axis=0) > 1 - 1e-6
    yield Claim(
        "Section IV-B4",
        "A steady state of RL need not be an equilibrium.",
        Bound(
            "Share of runs locked on actions that a link would gain 0.01 bit/s/Hz by leaving",
            Measure.share(is_locked & (ends["RL"].nash_gap > 0.01)),
            ".1%",
            above=0,
        ),
    )


def _play(
    name: str, quick: bool, rounds: int = ROUNDS, trace: bool = False, **channel: Any
) -> Result:
    """Under one seed, every learner meets the same channels and makes the same random draws."""
    rules, runs = InterferenceChannel(**channel), 1000 if quick else 20_000
    return play(rules, LEARNERS[name], rounds=rounds, runs=runs, seed=0, trace=trace)


def _last_welfare(quick: bool, **channel: Any) -> Welfare:
    results = {name: _play(name, quick, **channel) for name in LEARNERS}
    return {name: result.last_welfare for name, result in results.items()} | {
        BEST: results["BRD"].best_equilibrium_welfare,
        WORST: results["BRD"].worst_equilibrium_welfare,
    }


def _lead(welfare: Welfare, ahead: str, behind: str) -> Measure:
    """A paired difference, as a fraction of the best equilibrium's mean."""
    return Measure.mean((welfare[ahead] - welfare[behind]) / welfare[BEST].mean())


def _shortfall(welfare: Welfare, name: str) -> Floats:
    others = np.mean([welfare[other] for other in LEARNERS if other != name], axis=0)
    return np.asarray((others - welfare[name]) / others.mean())


def _ping_pong(quick: bool, bands: int) -> tuple[Bools, Bools]:
    """Which runs of BRD end in a cycle of two, and which end with two collisions."""
    actions = np.array(_play("BRD", quick, trace=True, bands=bands).trace.actions)
    earlier, before, last = np.moveaxis(actions[..., -3:], -1, 0)
    bounces = (last != before).any(axis=0) & (last == earlier).all(axis=0)
    return bounces, (last[0] == last[1]) & (before[0] == before[1])


def _style(name: str) -> dict[str, Any]:
    if name in LEARNERS:  # SFP is dashed because it lies on top of FP
        return line_style(list(LEARNERS).index(name)) | {
            "linestyle": "--" if name == "SFP" else "-"
        }
    return {"color": "black", "linestyle": "--" if name == BEST else ":", "linewidth": 1}


def _plot_sweep(values: Sequence[int], sweep: list[Welfare], label: str, title: str) -> Figure:
    figure = Figure(figsize=(8, 3.6))
    absolute, relative = figure.subplots(1, 2)
    means = {name: np.array([point[name].mean() for point in sweep]) for name in sweep[0]}
    for name, marker in zip_longest(means, "os^vDx"):
        style = _style(name) | {"marker": marker, "markersize": 4, "fillstyle": "none"}
        absolute.plot(values, means[name], label=name, **style)
        relative.plot(values, 100 * means[name] / means[BEST], **style)
    absolute.set(xlabel=label, xticks=values, ylabel=_EFFICIENCY)
    relative.set(xlabel=label, xticks=values, ylabel="Share of the best NE's (%)")
    figure.suptitle(title)
    figure.legend(loc="outside right center")
    return figure


def _plot_curves(quick: bool, bands: int) -> Figure:
    figure = Figure(figsize=(6.4, 3.6))
    axes = figure.add_subplot(xlabel="Iteration", ylabel=_EFFICIENCY)
    for name in LEARNERS:
        rounds, mean, _ = _play(name, quick, rounds=64, bands=bands).welfare_curve
        axes.plot(rounds, mean, label=name, **_style(name))
    anchors = _last_welfare(quick, bands=bands)
    for name in (BEST, WORST):
        axes.axhline(anchors[name].mean(), label=name, **_style(name))
    axes.set(title=f"{bands} channels, 10 dB", xlim=(0, 64))
    figure.legend(loc="outside right center")
    return figure


def _plot_trajectories(run: int) -> Figure:
    figure, welfare = Figure(figsize=(7.2, 5.4)), _separated_welfare(run)
    # BRD bounces only if both ways of separating are equilibria.
    equilibria = {BEST: (welfare.argmax(), "s"), WORST: (welfare.argmin(), "D")}
    for name, axes in zip(
        LEARNERS, figure.subplots(2, 3, sharex=True, sharey=True).flat, strict=True
    ):
        result = play(
            InterferenceChannel(), LEARNERS[name], rounds=1000, runs=run + 1, seed=0, trace=True
        )
        x, y = (strategy[run, :, 0] for strategy in result.trace.strategies)
        axes.plot(x, y, ".-", markersize=4, linewidth=1, color=_style(name)["color"])
        axes.plot(x[0], y[0], "o", color="black", fillstyle="none", label="Iteration 1")
        axes.plot(x[-1], y[-1], "x", color="black", label="Iteration 1,000")
        for label, (band, marker) in equilibria.items():
            axes.plot(1 - band, band, marker, label=label, color="0.4", fillstyle="none", ms=12)
        axes.set(title=name, aspect="equal", xlim=(-0.1, 1.1), ylim=(-0.1, 1.1))
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    figure.supxlabel("Probability that link 1 uses channel 1", fontsize="medium")
    figure.supylabel("Probability that link 2 uses channel 1", fontsize="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def _separated_welfare(run: int) -> Floats:
    """On one draw, the welfare with link 1 alone on channel 1, and alone on channel 2."""
    lineups = ([f"fixed:action={first}", f"fixed:action={1 - first}"] for first in (0, 1))
    results = (play(InterferenceChannel(), x, rounds=1, runs=run + 1, seed=0) for x in lineups)
    return np.array([result.last_welfare[run] for result in results])


CLASSES = {
    "DSG": GameClass.DOMINANCE_SOLVABLE,
    "PG": GameClass.POTENTIAL,
    "SMG": GameClass.SUPERMODULAR,
    "ZSG": GameClass.ZERO_SUM,
    "2×N": GameClass.TWO_BY_N,
}
# Table I: each learner's steady state, the gap that measures it, and where it is reached.
STEADY_STATES = {
    "BRD": ("NE", "nash_gap", ("DSG", "PG", "SMG")),
    "FP": ("NE", "average_nash_gap", ("DSG", "PG", "ZSG", "2×N")),
    "SFP": ("ε-NE", "average_nash_gap", ("DSG", "PG", "ZSG")),
    "RM": ("CCE", "cce_gap", tuple(CLASSES)),
    "RL": ("none", "nash_gap", ()),
    "JUSTE-RL": ("ε-NE", "average_nash_gap", ("DSG", "PG", "ZSG")),
}


def table_1(quick: bool) -> Findings:
    count, rng = 2 if quick else 40, np.random.default_rng(0)
    games = {key: [random_game(kind, rng) for _ in range(count)] for key, kind in CLASSES.items()}
    lineup = LEARNERS | {"BRD": "best_response:revision=sequential"}
    gaps = {
        (name, key): _largest_gap(lineup[name], STEADY_STATES[name][1], games[key])
        for name, key in product(LEARNERS, CLASSES)
    }
    yield Exhibit("table_1", _tabulate(gaps, count))

    learners = {name: as_learner(learner) for name, learner in LEARNERS.items()}
    watching = [name for name, x in learners.items() if Information.OTHERS_ACTIONS in x.needs]
    knowing = [name for name, x in learners.items() if Information.OWN_PAYOFF_FUNCTION in x.needs]
    blind = [name for name, x in learners.items() if x.needs == Information.OWN_PAYOFF]
    continuous = [name for name, x in learners.items() if "continuous" in x.action_kinds]
    yield Claim(
        "Table I",
        "RL and JUSTE-RL need only their payoff, the rest others' actions and a utility function.",
        Equal("Given only their payoff", ", ".join(blind), "RL, JUSTE-RL"),
        Equal("Given others' actions", ", ".join(watching), "BRD, FP, SFP, RM"),
        Equal("Given their utility function", ", ".join(knowing), "BRD, FP, SFP, RM"),
    )
    yield Claim(
        "Section IV-B3",
        "Only BRD also suits continuous actions.",
        Equal("Those that accept them", ", ".join(continuous), "BRD"),
    )
    measured = f"Largest gap in {count} random games of each class, after 100,000 rounds"
    for name, (state, _, keys) in STEADY_STATES.items():
        if keys:
            who = "Sequential BRD" if name == "BRD" else name
            where = "non-degenerate games" if name == "RM" else ", ".join(keys)
            yield Claim(
                "Table I",
                f"{who} reaches {'a' if state == 'CCE' else 'an'} {state} in {where}.",
                Bound(measured, {key: gaps[name, key] for key in keys}, ".1%", below=CLOSE),
            )
    unexploring = {
        key: _largest_gap("juste:exploration=0", "average_nash_gap", games[key])
        for key in STEADY_STATES["JUSTE-RL"][2]
    }
    yield Claim(
        "Table I",
        "So does JUSTE-RL without the fading exploration that we add to it.",
        Bound(measured, unexploring, ".1%", below=CLOSE),
    )
    simultaneous = {
        key: _largest_gap(LEARNERS["BRD"], "nash_gap", games[key])
        for key in STEADY_STATES["BRD"][2]
    }
    yield Claim(
        "Table I",
        "BRD reaches an NE in DSG, PG, SMG with simultaneous moves too: the table has one BRD.",
        Bound(measured, simultaneous, ".1%", below=CLOSE),
    )
    yield Claim(
        "Table I",
        "The rows on computation, synchronisation and the environment.",
        "They describe the algorithms in words, and give nothing to measure.",
    )


def random_game(kind: GameClass, rng: np.random.Generator) -> Game:
    """A two-player game of a class, 3×3 or 2×3, with each player's payoffs spanning [0, 1]."""
    while True:
        payoffs = rng.random((2, 2 if kind is GameClass.TWO_BY_N else 3, 3))
        if kind is GameClass.ZERO_SUM:
            payoffs[1] = -payoffs[0]
        elif kind is GameClass.POTENTIAL:  # plus what depends only on the other's action
            payoffs = payoffs[0] + np.array(np.meshgrid(*rng.random((2, 3))))
        payoffs -= payoffs.min(axis=(1, 2), keepdims=True)
        game = Game(payoffs / payoffs.max(axis=(1, 2), keepdims=True))
        if kind in game_classes(game):
            return game


def _largest_gap(learner: str, metric: str, games: list[Game]) -> float:
    results = (
        play(MatrixGame(game=game), learner, rounds=100_000, seed=seed, metrics=[metric])
        for seed, game in enumerate(games)
    )
    return max(float(getattr(result, metric)[0]) for result in results)


def _tabulate(gaps: Mapping[tuple[str, str], float], count: int) -> Table:
    learners = [as_learner(learner) for learner in LEARNERS.values()]
    known = (", ".join(k for k in CLASSES if CLASSES[k] in x.converges_in) for x in learners)
    rows = [
        ["Needs", *(str(learner.needs) for learner in learners)],
        ["Actions", *(", ".join(learner.action_kinds) for learner in learners)],
        ["Steady state", *(state for state, _, _ in STEADY_STATES.values())],
        ["Known to reach an NE or ε-NE in", *(keys or "none" for keys in known)],
        *([f"Gap in {key}", *(f"{gaps[name, key]:.1%}" for name in LEARNERS)] for key in CLASSES),
    ]
    note = (
        f"A gap is the most that a player gains by deviating after 100,000 rounds, in any of "
        f"{count} random games, as a share of its payoff range. BRD moves in turn. DSG: dominance-"
        "solvable; PG: potential; SMG: supermodular; ZSG: zero-sum; 2×N: non-degenerate 2×N."
    )
    return Table("Table I", ["", *LEARNERS], rows, note)


PARTS = (figure_1, figures_2_and_3, figure_4, figure_5, table_1)
