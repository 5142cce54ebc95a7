"""Shamma's slides: when learning is stable, and which equilibria it selects."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from netgames.agents.reinforcement import PropensityReinforcement
from netgames.analysis import (
    Dynamics,
    PerturbedChain,
    SelfAssembly,
    adaptive_play_chain,
    foresight_bounds,
    foresight_dominant,
    language_chain,
    learner_path,
    stabilising_gains,
)
from netgames.analysis.plot import plot_assemblies, plot_poincare, plot_simplex
from netgames.engine.play import play
from netgames.envs.language_game import LanguageGame
from netgames.envs.matrix_game import MatrixGame
from netgames.envs.network_formation import NetworkFormation, is_critically_connected, is_wheel
from netgames.experiments.plotting import COLOURS, line_style, log_x
from netgames.experiments.reproduce.claims import Bound, Claim, Equal, Exhibit, Findings, Measure
from netgames.games import Game, load_game, rock_paper_scissors
from netgames.solvers import logit_equilibrium, payoff_dominant, pure_nash, risk_dominant

TITLE = "Shamma, Stability and Selection in Game Theoretic Learning"


def non_convergence(quick: bool) -> Findings:
    def never_settles(name: str) -> Measure:
        rules, runs = MatrixGame(game=load_game(name)), 16 if quick else 200
        result = play(rules, "fictitious_play", rounds=100_000, runs=runs, seed=0)
        return Measure.share(result.average_nash_gap > 0.05 * np.ptp(rules.game.payoffs))

    figure = Figure(figsize=(8, 3.4))
    left, right = figure.subplots(1, 2, width_ratios=(1, 1.3))
    # Unequal first beliefs put it on its cycle from the start.
    lineup = [f"fictitious_play:belief={x}" for x in ((1, 0, 0), (0, 1, 0))]
    shapley = play(MatrixGame(game=load_game("shapley")), lineup, rounds=50_000, seed=0, trace=True)
    plot_simplex("shapley", [learner_path(shapley)], axes=left)
    rules = MatrixGame(game=load_game("jordan"))
    path = learner_path(play(rules, "fictitious_play", rounds=100_000, seed=0, trace=True))
    for player, frequencies in enumerate(path.strategies, 1):
        right.plot(path.times, frequencies[:, 0], label=f"Player {player}", linewidth=1)
    right.set(xlabel="Round", ylabel="Frequency of heads", title=rules.game.title, ylim=(0, 1.15))
    right.legend(ncols=3, loc="upper right", columnspacing=1, handlelength=1)
    log_x(right)
    yield Exhibit("non_convergence", figure)

    what = "Share of runs whose frequencies are 5% from equilibrium after 100,000 rounds"
    shares = {name.title(): never_settles(name) for name in ("shapley", "jordan")}
    yield Claim(
        "Non-convergence",
        "Fictitious play can fail to converge in Shapley's and Jordan's games.",
        Bound(what, shares, ".0%", above=0),
    )
    yield Claim(
        "Non-convergence",
        "Likewise in Foster and Young's merry-go-round.",
        "The slides give no payoffs, and ours are not checked against the source.",
        Bound("The same share with ours", never_settles("merry_go_round"), ".0%"),
    )


def chaos(quick: bool) -> Findings:
    """The setting of Sato, Akiyama and Farmer: a tie pays ε to one player and -ε to the other."""
    duration, starts = (3000, range(1, 25, 6)) if quick else (20_000, range(1, 25, 2))
    figure, exponents = Figure(figsize=(8, 3)), {}
    for tie, axes in zip((0, 0.25, 0.5), figure.subplots(1, 3, sharey=True), strict=True):
        dynamics = Dynamics(rock_paper_scissors(tie, -tie))
        profiles = [[(0.5, k / 100, 0.5 - k / 100), (0.5, 0.25, 0.25)] for k in starts]
        sections = [dynamics.poincare_section(x, duration / 2, [-1, 1, 0] * 2) for x in profiles]
        plot_poincare(sections, axes=axes)
        axes.set(title=f"ε = {tie}", xlabel="P(player 1 plays rock)")
        axes.set_ylabel("" if tie else "P(player 2 plays paper)")
        exponents[f"ε = {tie}:"] = dynamics.lyapunov_exponents(profiles[0], duration)[0]
    yield Exhibit("chaos", figure)
    regular = exponents.pop("ε = 0:")
    yield Claim(
        "Chaos",
        "Replicator dynamics are chaotic in perturbed rock-paper-scissors.",
        Bound("The largest Lyapunov exponent", exponents, ".4f", above=0.01),
        Bound("Unperturbed", regular, ".4f", below=0.01),
    )


def adaptive_play(quick: bool) -> Findings:
    checks = []
    for game in map(load_game, ("typewriter", "stag_hunt")):
        chain, names = adaptive_play_chain(game, memory=6, sample=2), game.action_names[0]
        played = {names[x] for state in chain.stable_states for joint in state for x in joint}
        safe = {names[action] for action in risk_dominant(game) or ()}
        checks.append(Equal(game.title, ", ".join(sorted(played)), ", ".join(safe)))
    yield Claim(
        "Adaptive play", "The risk-dominant convention is the stochastically stable one.", *checks
    )
    figure = Figure(figsize=(5.2, 3.4))
    axes = figure.add_subplot(ylabel="Long-run probability", title="Stag hunt")
    conventions = {"Hare: risk dominant": [((1, 1),) * 6], "Stag: payoff dominant": [((0, 0),) * 6]}
    _plot_stability(axes, chain, conventions, quick)
    yield Exhibit("adaptive_play", figure)


def foresight_stabilises(quick: bool) -> Findings:
    figure = Figure(figsize=(8, 2.9))
    checks: list[Bound | str] = []
    left, middle, right = figure.subplots(1, 3, width_ratios=(1, 1, 1.3))
    for name in ("shapley", "jordan"):
        plain = Dynamics(name, "smooth_fictitious_play", temperature=0.05)
        centre = [np.full(count, 1 / count) for count in plain.game.action_counts]
        roots = plain.linearise(centre).eigenvalues
        odds = np.array([(roots.real / np.abs(roots) ** 2).max(), 1 / roots.real.max()])
        low, high = odds / (1 + odds)
        (found,) = stabilising_gains(plain, centre, tracking=1e5)
        checks.append(f"{name.title()} is stable for γ from {found[0]:.3f} to {found[1]:.3f}.")
        error = np.abs(np.subtract(found, (low, high))).max()
        checks.append(Bound("Distance from the formula", error, ".5f", below=1e-3))

        start = [np.roll(np.arange(len(x)) == 0, i) * 0.7 + 0.3 * x for i, x in enumerate(centre)]
        for gain, axes in ((0, left), (round((low + high) / 2, 2), middle)):
            path = plain.replace(foresight=gain).trajectory(start, 30)
            if name == "shapley":
                plot_simplex(name, [path], axes=axes).set_title(f"Shapley's game, γ = {gain}")
            else:
                right.plot(path.times, path.strategies[0][:, 0], label=f"γ = {gain}")
    right.set(xlabel="Time", ylabel="Frequency of heads", title="Jordan's game", ylim=(0, 1))
    right.legend(ncols=2, loc="upper right", columnspacing=1, handlelength=1)
    yield Exhibit("foresight_stabilises", figure)
    yield Claim(
        "Foresight",
        "It stabilises fictitious play for the gains that the eigenvalues give.",
        *checks,
    )

    kept = []
    for payoffs in np.random.default_rng(0).random((5 if quick else 100, 2, 3, 3)):
        plain = Dynamics(payoffs, "smooth_fictitious_play", temperature=0.1)
        rest = logit_equilibrium(payoffs, 0.1)
        if plain.linearise(rest).stability == "stable":
            gains = (plain.replace(foresight=x / 10, tracking=1e5) for x in range(1, 10))
            kept.append(all(x.linearise(rest).eigenvalues.real.max() < 0 for x in gains))
    yield Claim(
        "Foresight",
        "A stable equilibrium of fictitious play stays stable for every γ below 1.",
        Equal(f"Exceptions in {len(kept)} random games", kept.count(False), 0),
    )


def foresight_selects(quick: bool) -> Findings:
    game = Game(load_game("stag_hunt").payoffs + 1)  # the rule needs positive payoffs
    bounds, multiples = foresight_bounds(game), np.array([0, 0.5, 0.75, 1, 1.25, 1.5, 2])
    figure, below, above = Figure(figsize=(5.2, 3.4)), {}, {}
    axes = figure.add_subplot(xlabel="Foresight γ of player 1", ylabel="Share of runs that stay")
    for action, name in enumerate(("stag", "hare")):
        bound, stays = bounds[action, action][0], {}
        plain = _reinforcement(start=(0.98, 0.02) if action == 0 else (0.02, 0.98), delay=10_000)
        for multiple in multiples:
            lineup, runs = [plain.replace(foresight=multiple * bound), plain], 16 if quick else 200
            result = play(MatrixGame(game=game), lineup, rounds=100_000, runs=runs, seed=0)
            stays[multiple] = Measure.share(result.action_counts[0][:, action] > 95_000)
        below[name], above[name] = stays[0.5], stays[1.5]
        shares = [x.value for x in stays.values()]
        axes.plot(multiples * bound, shares, marker="o", label=name.title(), **line_style(action))
        axes.axvline(bound, color=COLOURS[action], linestyle="--", linewidth=1, label="Its bound")
    axes.legend()
    yield Exhibit("foresight_selects", figure)
    yield Claim(
        "Dynamic reinforcement",
        "One agent whose γ is above the bound destabilises an equilibrium.",
        Bound("Stag hunt runs that stay at half the bound", below, ".0%", above=0.5),
        Bound("At 1.5 times it", above, ".0%", below=0.5),
    )

    # Symmetric coordination games. Every other one has identical interests.
    rng, cases = np.random.default_rng(0), []
    for index in range(200 if quick else 4000):
        off = np.resize(rng.uniform(0, 10, 1 + index % 2), 2)
        row = np.array([off, off]) + np.diag(rng.uniform(0, 10, 2))
        pair = np.array([row, row.T])
        safe = risk_dominant(pair)
        is_selected = foresight_dominant(pair) == [safe]
        cases.append((safe == payoff_dominant(pair), off[0] == off[1], is_selected))
    pays_most, is_shared, selected = np.transpose(cases)
    for condition, applies in (
        ("and not payoff dominant", ~pays_most),
        ("and payoff dominant, with identical interests,", pays_most & is_shared),
        ("and payoff dominant", pays_most & ~is_shared),
    ):
        yield Claim(
            "Dynamic reinforcement",
            f"An equilibrium that is risk dominant {condition} is foresight dominant.",
            Equal(f"Exceptions in {applies.sum():,} random games", (~selected[applies]).sum(), 0),
        )


def network_formation(quick: bool) -> Findings:
    loose = inefficient = fragile = 0
    for nodes, cost in product((3, 4), (0.1, 0.5, 0.9)):
        rules = NetworkFormation(nodes=nodes, link_cost=cost)
        equilibria, welfare = pure_nash(rules.game), rules.game.payoffs.sum(axis=0)
        wheels = {joint for joint in equilibria if is_wheel(rules.links(joint))}
        best = set(map(tuple, np.argwhere(np.isclose(welfare, welfare.max())).tolist()))
        loose += sum(not is_critically_connected(rules.links(joint)) for joint in equilibria)
        inefficient += len(best ^ wheels)
        fragile += len(set(foresight_dominant(rules.game)) ^ wheels)
    exceptions = "Exceptions with 3 or 4 nodes and κ of 0.1, 0.5 or 0.9"
    for statement, count in (
        ("Nash networks are critically connected.", loose),
        ("The wheels are the only efficient networks.", inefficient),
        ("The wheels are foresight dominant.", fragile),
    ):
        yield Claim("Network formation", statement, Equal(exceptions, count, 0))

    figure = Figure(figsize=(5.2, 3.4))
    axes = figure.add_subplot(xlabel="Round", ylabel="Share of rounds in a wheel", ylim=(0, 1))
    for gain, label in ((0, "no foresight"), (1, "below the wheels' bound"), (2, "above it")):
        learner, runs = _reinforcement(foresight=gain, delay=100), 16 if quick else 200
        result = play(NetworkFormation(), learner, rounds=100_000, runs=runs, seed=0)
        axes.plot(*result.report_curve("wheel")[:2], label=f"γ = {gain}: {label}")
    log_x(axes)
    axes.legend()
    yield Exhibit("network_formation", figure)


def self_assembly(quick: bool) -> Findings:
    targets = ((0, 1), (0, 0), (0, 1, 2), (0, 0, 1), (0, 0, 0), (0, 0, 1, 1))
    cases = [SelfAssembly(target=x, atoms=n) for x in targets for n in range(4, 9 if quick else 15)]
    wrong = excess = 0
    for case in cases:
        chain, parts = case.chain(), len(case.target) + 1
        states: list[Any] = chain.states
        wrong += set(chain.stable_states) != {x for x in states if len(x) == case.fewest}
        excess += any(sum(len(x) < parts for x in state) >= parts for state in chain.stable_states)
    exceptions = f"Exceptions in {len(cases)} exact chains"
    yield Claim(
        "Self-assembly",
        "A state is stochastically stable if and only if it has the fewest assemblies.",
        Equal(exceptions, wrong, 0),
    )
    yield Claim(
        "Self-assembly",
        "If a whole assembly has N parts, at most N − 1 are then incomplete.",
        Equal(exceptions, excess, 0),
    )

    figure, case = Figure(figsize=(8, 3.8)), SelfAssembly(target=(0, 0, 1, 1), atoms=60)
    panels = figure.subplot_mosaic("AB;AC", width_ratios=(1.3, 1))
    curves, shown = panels["A"], {0: panels["B"], 1e-6: panels["C"]}
    for noise in (0, 1e-2, 1e-4, 1e-6):
        meetings = round(1e6 / (noise or 1e-6))  # the same number of chances to break
        result = case.simulate(noise, meetings, runs=4 if quick else 100, seed=0)
        label = f"ε = {np.format_float_positional(noise, trim='-')}"
        curves.plot(np.log10(result.meetings), result.complete.mean(axis=0), label=label)
        if noise in shown:
            axes = plot_assemblies(result, axes=shown[noise])
            axes.set_title(f"{label}: {axes.get_title()}", fontsize="medium")
    curves.axhline(case.fewest, color="black", linestyle="--", linewidth=1)
    curves.set(xlabel="log₁₀ meetings", ylabel="Whole assemblies from 60 atoms")
    curves.legend(loc="upper left", bbox_to_anchor=(0, 0.94))
    yield Exhibit("self_assembly", figure)


def language(quick: bool) -> Findings:
    figure, wrong, divided = Figure(figsize=(8, 3.4)), [], []
    left, right = figure.subplots(1, 2)
    small, large = LanguageGame(population=3, graph="line"), LanguageGame(events=3, words=3)
    is_optimal = (np.take_along_axis(small.hears, small.speaks, axis=1) == (0, 1)).all(axis=1)
    optimal = [(x,) * 3 for x in np.flatnonzero(is_optimal).tolist()]
    for label, learner in (("Global rule", "global_imitation"), ("Local rule", "local_imitation")):
        chain = language_chain(small, learner)
        wrong.append(Equal(f"{label}, exceptions", len({*chain.stable_states} ^ {*optimal}), 0))
        split = sum(len(set(states[0])) > 1 for states in chain.classes)
        divided.append(Equal(f"{label}, recurrent classes without it", split, 0))
        _plot_stability(left, chain, {label: optimal}, quick)
        result = play(large, learner, rounds=5000 if quick else 100_000, runs=16, seed=0)
        right.plot(*result.report_curve("fitness")[:2])
    left.set(ylabel="P(all share an optimal language)", title="3 agents, 16 languages")
    right.axhline(6, color="black", linestyle="--", linewidth=1, label="Optimal")
    right.set(xlabel="Round", ylabel="Mean fitness", title="10 agents, 729 languages, ε = 0.01")
    right.legend(loc="lower right")
    log_x(right)
    right.set_xticks([1, 100, 10_000])
    yield Exhibit("language", figure)
    yield Claim(
        "Language",
        "A state is stochastically stable if and only if all share one optimal language.",
        "Exact, for 3 agents and 2 words.",
        *wrong,
    )
    yield Claim("Language", "Without noise, the population ends in consensus.", *divided)


def _reinforcement(**parameters: Any) -> PropensityReinforcement:
    """With larger steps than the slides' 1/t. They have the same mean dynamics, and get further."""
    return PropensityReinforcement(
        raw_payoffs=True, step_decay=0.55, exploration=0.002, **parameters
    )


def _plot_stability(
    axes: Axes, chain: PerturbedChain, groups: Mapping[str, Sequence[object]], quick: bool
) -> None:
    """The stationary probability of each group of states, as the noise varies."""
    noises = np.geomspace(1e-4, 0.5, 4 if quick else 16)
    shares = np.array([chain.stationary(noise) for noise in noises])
    for label, states in groups.items():
        axes.plot(noises, shares[:, [*map(chain.states.index, states)]].sum(axis=1), label=label)
    axes.set(xlabel="Noise ε", ylim=(-0.03, 1.03))
    log_x(axes)
    axes.legend(loc="center left")


PARTS = (
    non_convergence,
    chaos,
    adaptive_play,
    foresight_stabilises,
    foresight_selects,
    network_formation,
    self_assembly,
    language,
)
