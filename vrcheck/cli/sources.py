"""The options that name an MDP, shared by the commands that take one."""

from typing import Annotated, Any

import typer

from vrcheck.errors import InvalidInput
lazy from vrcheck.mdp.load import load

Source = Annotated[
    str | None,
    typer.Option(
        "--mdp",
        metavar="SOURCE",
        help="A .csv or .npz file, gym:ID, or a built-in like five-state.",
    ),
]
Gamma = Annotated[float | None, typer.Option("--gamma", metavar="G", help="The MDP's discount.")]
Horizon = Annotated[
    int | None,
    typer.Option("--horizon", metavar="H", help="Steps per episode, in place of --gamma."),
]
MeanRewards = Annotated[
    bool,
    typer.Option(
        "--mean-rewards", help="With --horizon: pay the mean of a reward that depends on the move."
    ),
]


def required_mdp(
    source: str | None, gamma: float | None, horizon: int | None = None, mean_rewards: bool = False
) -> Any:
    """The MDP that the options name. What its loader repaired goes to standard error."""
    if source is None:
        raise InvalidInput("Name an MDP with --mdp, such as --mdp five-state --gamma 0.9.")

    mdp = load(source, gamma=gamma, horizon=horizon, mean_rewards=mean_rewards)
    for note in mdp.notes:
        typer.echo(f"{source}: {note}", err=True)
    return mdp


def optional_mdp(source: str | None, gamma: float | None, horizon: int | None = None) -> Any:
    """The same, or None if none of the options was given."""
    if source is None and gamma is None and horizon is None:
        return None
    return required_mdp(source, gamma, horizon)
