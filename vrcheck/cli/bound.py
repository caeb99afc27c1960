"""`vrcheck bound`."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer import Argument, Option

from vrcheck.bounds import plan, regret
from vrcheck.bounds.orders import orders
from vrcheck.check.writing import to_json
from vrcheck.cli import options as option
from vrcheck.cli.sources import Gamma, Horizon, MeanRewards, Source, required_mdp
from vrcheck.errors import InvalidInput

LEARNERS = tuple(dict.fromkeys(each.learner for each in regret.BOUNDS))
Rows = Iterator[tuple[str, str]]


def bound(
    algorithm: Annotated[
        str, Argument(help=f"{', '.join(plan.ALGORITHMS)}; or regret, or an episodic learner.")
    ],
    mdp: Source = None,
    gamma: Gamma = None,
    eps: Annotated[float | None, Option(metavar="E", help="The error wanted.")] = None,
    budget: Annotated[
        float | None, Option(metavar="N", help="Matrix samples to spend, in place of --eps.")
    ] = None,
    delta: Annotated[float, Option(metavar="D", help="The chance of failure.")] = 0.1,
    pairs: Annotated[
        int | None, Option(metavar="N", help="States × actions: any such MDP, in place of --mdp.")
    ] = None,
    r_max: Annotated[
        float | None, Option(metavar="R", help="With --pairs: the largest |reward|. Default: 1.")
    ] = None,
    c1: Annotated[float | None, Option(metavar="C", help="VRQL's c₁. Default: 64.")] = None,
    c2: Annotated[float | None, Option(metavar="C", help="Its c₂. Default: the least.")] = None,
    slides: Annotated[bool, Option("--slides", help="Use the slides' longer epochs.")] = False,
    horizon: Horizon = None,
    episodes: Annotated[int, Option(metavar="K", help="For regret.")] = 10**6,
    mean_rewards: MeanRewards = False,
    json: option.Json = False,
) -> None:
    """Say how many samples guarantee an error of ε, or which ε a budget buys.

    For an episodic MDP, show its variances and the leading term of each regret bound.
    """
    given: dict[str, Any] = {"eps": eps, "budget": budget, "pairs": pairs, "r_max": r_max}
    given |= {"c1": c1, "c2": c2, "slides": slides or None}
    asked = {name: value for name, value in given.items() if value is not None}
    if algorithm in plan.ALGORITHMS:
        if horizon is not None:
            raise InvalidInput(f"{algorithm} is for a discounted MDP: give --gamma, not --horizon.")
        model = required_mdp(mdp, gamma) if mdp else None
        discount = None if mdp else gamma
        found = plan.bound(algorithm, model, delta=delta, gamma=discount, **asked).as_json()
        rows = _discounted(found)
    elif algorithm in ("regret", *LEARNERS):
        for name in [*asked, *["gamma"] * (gamma is not None)]:
            raise InvalidInput(f"--{name.replace('_', '-')} does not apply to a regret bound.")
        if mdp is None:
            raise InvalidInput("Name an episodic MDP with --mdp, such as --mdp fork.")
        model = required_mdp(mdp, None, horizon, mean_rewards)
        found = regret.leading_terms(model, episodes)
        rows = _episodic(found)
    else:
        choices = ", ".join((*plan.ALGORITHMS, "regret", *LEARNERS))
        raise InvalidInput(f"No bound is stated for {algorithm!r}; the choices are {choices}.")
    if json:
        typer.echo(to_json({"format": 1, "algorithm": algorithm, **found}), nl=False)
    else:
        told = getattr(model, "notes", ())  # the loader has printed these
        notes = [("note", note) for note in found["notes"] if note not in told]
        typer.echo("\n".join(f"{label:<17}{said}" for label, said in (*rows, *notes)))


def _discounted(found: dict[str, Any]) -> Rows:
    def figures(**names: str) -> str:
        return ", ".join(f"{shown} = {found[name]:.6g}" for name, shown in names.items())

    yield "guarantee", f"error ≤ {found['eps']} with probability ≥ 1 − {found['delta']}"
    yield "samples", f"{found['samples']:,} matrix samples, {found['transitions']:,} transitions"
    for phase in found["phases"]:
        constants = f"c₁ = {phase['c1']}, c₂ = {phase['c2']}"
        yield "epochs", f"{phase['epochs']} of {phase['epoch_length']:,} steps, at {constants}"
        yield "recentering", "  ".join(f"{count:,}" for count in phase["recenter"])
    yield "dominant term", found["dominant"]
    yield "MDP", figures(pairs="D", gamma="γ", r_max="r_max")
    yield "", figures(sigma="‖σ(θ*)‖", span="span θ*", q_norm="‖θ*‖", b0="b₀")
    powers = (f"{name} {order.horizon}" for name, order in orders().items())
    yield "worst case", f"powers of 1/(1−γ): {', '.join(powers)}"
    yield found["theorem"], found["statement"]


def _episodic(found: dict[str, Any]) -> Rows:
    sizes = f"S = {found['states']}, A = {found['actions']}, H = {found['horizon']}"
    yield "MDP", f"{sizes}, Γ = {found['support']}, V* = {found['value']:.6g}"
    spread = found["variances"]
    low, high = spread["policy_bounds"]
    policy = f"= {high:.6g}" if low == high else f"between {low:.6g} and {high:.6g}"
    yield (
        "variances",
        f"ℚ* = {spread['step']:.6g}, Var^Σ ≤ {spread['trajectory']:.6g}, Var* {policy}",
    )
    yield "episodes", f"K = {found['episodes']:,}"
    for row in found["bounds"]:
        leading = f"{max(row['main'], row['lower_order']):<10.3g}{row['leading_term']}"
        yield row["name"], leading + (f"   does not apply: {row['unmet']}" if row["unmet"] else "")
