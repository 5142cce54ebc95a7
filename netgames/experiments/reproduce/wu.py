"""Wu et al.: equilibria, the price of anarchy and UCB1 in the rate-allocation game."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure

from netgames.core.arrays import Floats
from netgames.engine.play import play
from netgames.envs.rate_allocation import HIGH, Analysis, RateAllocation, analyse
from netgames.experiments.plotting import COLOURS, line_style
from netgames.experiments.reproduce.claims import Bound, Claim, Equal, Exhibit, Findings, Measure
from netgames.experiments.table import Table
from netgames.solvers import dominated_actions, nash, price_of_anarchy

TITLE = "Wu et al., A Competitive Rate Allocation Game"

ROUNDS = 100_000
CLOSE = 0.05
"""Our reading of "not much", "almost the same" and "almost optimal": within this fraction."""


def theorem_1(quick: bool) -> Findings:
    """Equilibria come from the general solver, which knows nothing of the paper's thresholds."""
    rng = np.random.default_rng(0)
    outside, inside = [], []
    for _ in range(500 if quick else 10_000):
        rules = _random_rules(rng).replace(penalties=tuple(rng.uniform(0, 2, 2)))
        b1, b2 = analyse(rules).thresholds
        equilibria = nash(rules.expected_game)
        if all(b1 < p < b2 for p in rules.p_high):
            inside.append(len(equilibria) > 1)
        else:
            outside.append(len(equilibria) == 1 and np.isin(equilibria[0], (0, 1)).all())
    yield Claim(
        "Theorem 1",
        "If p₁ or p₂ lies outside [b₁, b₂], there is one equilibrium, and it is pure.",
        Equal(f"Exceptions in {len(outside):,} random games", len(outside) - sum(outside), 0),
    )
    yield Claim(
        "Lemma 1",
        "If both lie inside, there are several equilibria.",
        Equal(f"Exceptions in {len(inside):,} random games", inside.count(False), 0),
    )


def theorem_2(quick: bool) -> Findings:
    rng = np.random.default_rng(0)
    games = [_random_rules(rng) for _ in range(500 if quick else 10_000)]
    without = sum(not all(dominated_actions(x.expected_game, i) for i in (0, 1)) for x in games)
    yield Claim(
        "Theorem 2",
        "With its penalties each receiver has a dominant bid, and the price of anarchy is below 2.",
        Equal(f"Of {len(games):,} random games, those without", without, 0),
        Bound("The largest price", max(map(_price, games)), ".3f", below=2),
    )

    # Lemma 4's instance, p = (0, 1), with rates ever closer together and any penalties.
    def lemma_4(step: float, penalty: float) -> float:
        rates = (1 - 2 * step, 1 - step, 1)
        return _price(RateAllocation(p_high=(0, 1), rates=rates, penalties=(penalty, penalty)))

    prices = {f"C = D = {penalty:g}:": lemma_4(1e-4, penalty) for penalty in (0.01, 1, 100)}
    yield Claim(
        "Corollary 1",
        "The bound is tight: whatever the penalties, the price can come arbitrarily close to 2.",
        Bound("At p = (0, 1) with rates 0.0001 apart", prices, ".4f", above=1.999),
    )
    yield Exhibit("price_of_anarchy", _plot_prices(games))


def figures_2_to_5(quick: bool) -> Findings:
    ratios = np.linspace(0.05, 0.95, 4 if quick else 10)
    outcomes = [[_outcomes(r1, seed) for seed in range(10 if quick else 100)] for r1 in ratios]
    # Each is (ratios, games). Names give receiver 1's rule, then receiver 2's.
    optimum, *rest = np.moveaxis(np.array(outcomes), -1, 0)
    pay_dd, pay_ud, pay_du, pay_uu, rate_dd, rate_ud, rate_du, rate_uu = rest

    payoff, rate = "Receiver 1's payoff per slot / R₃", "Transmitter's rate / R₃"
    for number, label, other, curves in (
        (2, payoff, "its dominant bid", [pay_dd, pay_ud]),
        (3, payoff, "UCB1", [pay_du, pay_uu]),
        (4, rate, "its dominant bid", [rate_dd, rate_ud, optimum]),
        (5, rate, "UCB1", [rate_du, rate_uu, optimum]),
    ):
        yield Exhibit(f"figure_{number}", _plot_sweep(ratios, curves, label, other))

    def lead(ahead: Floats, behind: Floats, rows: slice = slice(None)) -> Measure:
        return Measure.mean((ahead - behind)[rows].mean(axis=0) / ahead[rows].mean())

    smallest, largest = slice(1), slice(-1, None)
    yield Claim(
        "Figure 2",
        "Against the dominant bid, UCB1 earns less than the dominant bid does, but not much less.",
        Bound("Its loss over all R₁", lead(pay_dd, pay_ud), ".1%", above=0, below=CLOSE),
        Bound("At R₁ = 0.95 R₃", lead(pay_dd, pay_ud, largest), ".0%"),
    )
    yield Claim(
        "Figure 3",
        "Against UCB1, the dominant bid is better for large R₁.",
        Bound("Its lead at R₁ = 0.95 R₃", lead(pay_du, pay_uu, largest), ".1%", above=0),
    )
    yield Claim(
        "Figure 3",
        "Against UCB1, UCB1 is better for small R₁.",
        Bound("Its lead at R₁ = 0.05 R₃", lead(pay_uu, pay_du, smallest), ".2%", above=0),
        Bound("Over all R₁ < R₃ / 2", lead(pay_uu, pay_du, slice(len(ratios) // 2)), ".2%"),
    )
    gaps = {"all R₁": lead(rate_dd, rate_ud), "R₁ = 0.05 R₃": lead(rate_dd, rate_ud, smallest)}
    yield Claim(
        "Figure 4",
        "Against the dominant bid, both rules give the transmitter almost the same rate.",
        Bound("Lead of the dominant bid", gaps, ".2%", above=-CLOSE, below=CLOSE),
    )
    yield Claim(
        "Figure 5",
        "The transmitter gets more if both use UCB1 than if one uses its dominant bid.",
        Bound("Lead of two UCB1 over all R₁", lead(rate_uu, rate_du), ".2%", above=0),
    )


def figure_6(quick: bool) -> Findings:
    count, runs = (6, 4) if quick else (20, 8)
    chances = (np.arange(count) + 0.5) / count
    shares = np.empty((count, count, runs))
    for seed, (i, j) in enumerate(product(range(count), repeat=2)):
        rules = RateAllocation(p_high=(chances[i], chances[j]))
        result = play(rules, "ucb1", rounds=ROUNDS, runs=runs, seed=seed)
        shares[i, j] = result.mean_reports["throughput"] / analyse(rules).throughput.max()
    figure = Figure(figsize=(5, 4))
    axes = figure.add_subplot(xlabel="p₁", ylabel="p₂", title="Both use UCB1; R = (40, 45, 60)")
    image = axes.imshow(shares.mean(axis=2).T, origin="lower", extent=(0, 1, 0, 1), vmax=1)
    figure.colorbar(image, label="Transmitter's rate / optimum")
    yield Exhibit("figure_6", figure)
    diagonal = shares.diagonal()  # (runs, count)
    yield Claim(
        "Figure 6",
        "Where the channels are equally good, two UCB1 come close to the optimal rate.",
        Bound(
            f"Their share of it at the worst of {count} values of p₁ = p₂",
            min(map(Measure.mean, diagonal.T)),
            ".1%",
            above=1 - CLOSE,
        ),
        Bound("On average over them", Measure.mean(diagonal.mean(axis=1)), ".1%"),
    )


# p₂; the table of expected payoffs; the transmitter's best bids; each receiver's high bids.
EXAMPLES = (
    (7.9 / 9, "(40, 40) (0, 38) (0, 0) (-90, -4.5)", "LL", (657, 39_814)),
    (8.1 / 9, "(40, 40) (0, 42) (0, 0) (-90, 4.5)", "LH", (622, 62_706)),
)


def examples(quick: bool) -> Findings:
    rows = []
    for number, (p2, table, optimum, counts) in enumerate(EXAMPLES, 1):
        rules, source = RateAllocation(p_high=(6 / 9, p2)), f"Example {number}"
        found = analyse(rules)
        yield Claim(
            source,
            f"The expected payoffs are those of Table {8 + number}.",
            Equal("At LL, LH, HL and HH", _payoffs(found), table),
        )
        yield Claim(
            source,
            f"The transmitter's optimum is {optimum}.",
            Equal("The optimum", _bids(found.optimum), optimum),
            Bound("Rates", {_bids(x): float(found.throughput[x]) for x in np.ndindex(2, 2)}),
        )
        result = play(rules, "ucb1", rounds=ROUNDS, runs=100 if quick else 1000, seed=number)
        highs = [by_bid[:, HIGH] for by_bid in result.action_counts]
        ranks = {
            f"receiver {seat + 1}": Measure.share(highs[seat] < counts[seat]) for seat in (0, 1)
        }
        yield Claim(
            source,
            f"In one run of two UCB1, they bid high {counts[0]:,} and {counts[1]:,} times.",
            Bound("Share of our runs with fewer", ranks, ".0%", above=0.005, below=0.995),
        )
        rows += [
            [source, f"{seat + 1}", f"{counts[seat]:,}", f"{x.mean():,.0f} ± {x.std(ddof=1):,.0f}"]
            for seat, x in enumerate(highs)
        ]
    header = ["", "Receiver", "The paper's run", f"Mean ± s.d. of {result.runs:,} runs"]
    yield Exhibit("examples", Table("High bids in 100,000 slots", header, rows))


def _random_rules(rng: np.random.Generator) -> RateAllocation:
    r1, position, p1, p2 = rng.random(4)
    return _rules(r1, position, p1, p2)


def _rules(r1: float, position: float, p1: float, p2: float) -> RateAllocation:
    """With R₃ = 1, and R₂ at a position from 0 to 1 in the range that the paper allows it."""
    least = max(r1, 0.5)
    return RateAllocation(p_high=(p1, p2), rates=(r1, least + position * (1 - least), 1))


def _price(rules: RateAllocation) -> float:
    return price_of_anarchy(rules.expected_game, analyse(rules).throughput)


def _outcomes(r1: float, seed: int) -> list[float]:
    """In a random game: the optimum, then by pairing receiver 1's payoffs, then the rates."""
    rng = np.random.default_rng(seed)
    # Ten midpoints for R₂: the penalties, and so UCB1's mean loss, diverge as it nears R₁.
    rules = _rules(r1, (rng.integers(10) + 0.5) / 10, *rng.random(2))
    dominant, ucb1 = "dominant_strategy", "ucb1"
    lineups = ([dominant, dominant], [ucb1, dominant], [dominant, ucb1], [ucb1, ucb1])
    results = [play(rules, lineup, rounds=ROUNDS, seed=seed) for lineup in lineups]
    return [
        analyse(rules).throughput.max(),
        *(result.mean_reward[0, 0] for result in results),
        *(result.mean_reports["throughput"][0] for result in results),
    ]


def _bids(bids: tuple[int, ...]) -> str:
    return "".join("LH"[bid] for bid in bids)


def _payoffs(found: Analysis) -> str:
    cells = found.expected_game.payoffs.reshape(2, -1).T.round(9) + 0  # no negative zero
    return " ".join(f"({first:g}, {second:g})" for first, second in cells)


def _plot_sweep(ratios: Floats, curves: list[Floats], label: str, other: str) -> Figure:
    """The curves, over their paired difference, which is too small to see in them."""
    figure = Figure(figsize=(5.2, 4.6))
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    names = ("Receiver 1 uses its dominant bid", "Receiver 1 uses UCB1", "Optimum")
    for index, curve in enumerate(curves):
        style = line_style(index) | {"marker": "os^"[index], "fillstyle": "none"}
        top.plot(ratios, curve.mean(axis=1), label=names[index], **style)
    top.set(ylabel=label, title=f"Receiver 2 uses {other}")
    top.legend()
    value, low, high = np.transpose([Measure.mean(row) for row in curves[1] - curves[0]])
    bottom.axhline(0, color="0.6", linewidth=0.8)
    bottom.fill_between(ratios, low, high, color=COLOURS[1], alpha=0.2, linewidth=0)
    bottom.plot(ratios, value, color=COLOURS[1])
    bottom.set(xlabel="R₁ / R₃", ylabel="UCB1 − dominant", xlim=(0, 1))
    figure.align_ylabels()
    return figure


def _plot_prices(games: list[RateAllocation]) -> Figure:
    figure = Figure(figsize=(5.2, 3.8))
    axes = figure.add_subplot(xlabel="R₁ / R₃", ylabel="Price of anarchy", xlim=(0, 1))
    ratios, prices = zip(*((x.rates[0], analyse(x).price_of_anarchy) for x in games), strict=True)
    axes.plot(ratios, prices, ".", markersize=2, label="Random games", rasterized=True)
    axes.axhline(2, color="black", linestyle="--", linewidth=1, label="Theorem 2's bound")
    axes.plot([0.5, 1], [1, 2], color=COLOURS[1], label="Lemma 4's game")
    figure.legend(loc="outside upper center", ncols=3, markerscale=4, columnspacing=1, fontsize=9)
    return figure


PARTS = (theorem_1, theorem_2, figures_2_to_5, figure_6, examples)
