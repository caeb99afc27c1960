"""`vrcheck run`."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from vrcheck.algorithms.learners import LEARNERS
from vrcheck.check.run import Progress
from vrcheck.check.writing import require_writable, to_json, write
from vrcheck.cli import console
from vrcheck.cli import options as option
from vrcheck.cli.entrants import Entrant, blaming, entrants_of
from vrcheck.cli.sources import Horizon, MeanRewards, Source, required_mdp
from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import counted, whole
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.report import plot as plots
from vrcheck.report import runs
from vrcheck.simulate.executors import cluster
from vrcheck.simulate.play import play
from vrcheck.statistics.methods import METHODS, Order, least_samples, measure
from vrcheck.statistics.scaling import Exponents, exponents

SAMPLES = EPISODES = 100_000  # by default
MOST_UNASKED = 10**9  # samples times pairs, up to which the default grows to what VRQL needs
FIT_RATIO = 16  # between the two numbers of samples that exponents are fitted over

Algorithms = Annotated[
    list[str],
    Argument(
        metavar="ALGORITHM...",
        help=f"FILE.py::name; {', '.join(METHODS)}; or, in episodes, {', '.join(LEARNERS)}.",
    ),
]
Gammas = Annotated[
    list[float] | None, Option("--gamma", metavar="G", help="The discount. Repeat it for several.")
]
Samples = Annotated[
    float | None, Option(metavar="N", help=f"Matrix samples for each. Default: {SAMPLES} or more.")
]
Eps = Annotated[float | None, Option(metavar="E", help="Run the schedule derived for this error.")]
Delta = Annotated[float, Option(metavar="D", help="The chance that a bound may fail.")]
Constant = Annotated[
    float | None, Option(metavar="C", help="Of VRQL's schedule. Default: proved for --eps, else 1.")
]
Episodes = Annotated[float | None, Option(metavar="K", help=f"For learners. Default: {EPISODES}.")]
Values = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A parameter, such as a learner's iota or scale."),
]
Replications = Annotated[int, Option(metavar="R", help="Independent runs of each.")]
Fitted = Annotated[
    bool, Option("--exponents", help="Also fit how the samples grow with 1/ε and 1/(1−γ).")
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the curves: .png, .svg or .pdf.")]
Workers = Annotated[int | None, Option(metavar="N", help="Threads. Default: one for each core.")]


def run(
    algorithms: Algorithms,
    mdp: Source = None,
    gammas: Gammas = None,
    horizon: Horizon = None,
    mean_rewards: MeanRewards = False,
    samples: Samples = None,
    eps: Eps = None,
    delta: Delta = Order.delta,
    c1: Constant = None,
    c2: Constant = None,
    episodes: Episodes = None,
    values: Values = None,
    replications: Replications = Order.replications,
    fitted: Fitted = False,
    plot: Plot = None,
    json: option.Json = False,
    seed: option.Seed = 0,
    workers: Workers = None,
    scheduler: option.Scheduler = None,
) -> None:
    """Simulate algorithms side by side on an MDP, and compare their errors with their bounds.

    On an episodic MDP, run learners and give their regret.
    """
    out = console.reserve_stdout()
    warnings.formatwarning = lambda message, *place: f"vrcheck: {message}\n"
    if plot:
        plots.format_of(plot)
        require_writable(plot)
    entrants = entrants_of(algorithms, values or [])
    discounts: list[float | None] = [*gammas] if gammas else [None]
    models = [required_mdp(mdp, gamma, horizon, mean_rewards) for gamma in discounts]
    episodic = isinstance(models[0], EpisodicMDP)
    discounted = {"samples": samples, "eps": eps, "c1": c1, "c2": c2, "exponents": fitted or None}
    _require_suited(entrants, episodic, discounted if episodic else {"episodes": episodes})
    if fitted and (eps is not None or len(set(gammas or ())) < 2):
        raise InvalidInput("--exponents needs --gamma two or more times, and no --eps")
    size = None if samples is None else whole("--samples", samples)

    with cluster(scheduler) as executor, console.progress() as bar, blaming(algorithms):
        shared: dict[str, Any] = {"delta": delta, "replications": replications}
        shared |= {"workers": workers, "executor": executor}
        if episodic:
            shared |= {"episodes": EPISODES if episodes is None else episodes, "rng": seed}
            title = f"{mdp}, H = {models[0].horizon}"
            panels = {title: [_regret(each, models[0], bar, shared) for each in entrants]}
        else:
            shared |= {"seed": seed, "c1": c1, "c2": c2}
            if size is None and eps is None:
                orders = [Order(model, SAMPLES, **shared) for model in models]
                size = _default_samples(entrants, orders, FIT_RATIO if fitted else 1)
            panels = {
                f"{mdp}, γ = {model.gamma}": [
                    _error(each, Order(model, size, eps, **shared), bar) for each in entrants
                ]
                for model in models
            }
        fits = {x.name: _fit(x, models, size, bar, shared) for x in entrants if fitted and size}

    rows = [row for panel in panels.values() for row in panel]
    if json:
        given = {"seed": seed, "mdp": mdp, "delta": delta, "eps": eps, "replications": replications}
        typer.echo(to_json({"format": 1, **given, **runs.records(rows, fits)}), file=out, nl=False)
    else:
        about = "mean regret" if episodic else f"median and {1 - delta:g} quantile of the error"
        caption = f"The {about} at the end, over {counted(replications, 'replication')}."
        typer.echo(runs.text(rows, caption, fits), file=out)
    if plot:
        curves = [runs.curve(title, panel, episodic) for title, panel in panels.items()]
        write(plot, plots.image(curves, plots.format_of(plot)))


def _default_samples(entrants: list[Entrant], orders: list[Order], factor: int) -> int:
    needed = factor * max(least_samples(x.method, order) for x in entrants for order in orders)
    return max(SAMPLES, needed) if needed * orders[0].mdp.r.size <= MOST_UNASKED else SAMPLES


def _regret(entrant: Entrant, mdp: EpisodicMDP, bar: Progress | None, shared: Any) -> runs.Row:
    played = play(entrant.method, mdp, progress=_on(bar, entrant), **shared, **entrant.parameters)
    return runs.regret_row(entrant.name, played)


def _error(entrant: Entrant, order: Order, bar: Progress | None) -> runs.Row:
    order = replace(order, parameters=entrant.parameters, progress=_on(bar, entrant))
    return runs.error_row(entrant.name, order, measure(entrant.method, order))


def _fit(
    entrant: Entrant, mdps: list[Any], samples: int, bar: Progress | None, shared: Any
) -> Exponents:
    own: Any = {"parameters": entrant.parameters, "progress": _on(bar, entrant)}
    return exponents(
        entrant.method, mdps, samples=[-(-samples // FIT_RATIO), samples], **shared, **own
    )


def _on(bar: Progress | None, entrant: Entrant) -> Callable[[int, int], object]:
    return lambda done, total: bar and bar(done, total, entrant.name)


def _require_suited(entrants: list[Entrant], episodic: bool, foreign: Mapping[str, Any]) -> None:
    sort = "an episodic" if episodic else "a discounted"
    for entrant in entrants:
        if entrant.episodic != episodic:
            needed = "--horizon" if entrant.episodic else "--gamma"
            raise InvalidInput(f"{entrant.name} does not run on {sort} MDP. Name one with {needed}")
    for name, value in foreign.items():
        if value is not None:
            raise InvalidInput(f"--{name} does not apply to {sort} MDP")
