"""Algorithms side by side: a row of figures for each, and a curve for each MDP."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from vrcheck.report.terminal import printable
from vrcheck.statistics.experiment import series

if TYPE_CHECKING:
    from vrcheck.simulate.play import Play
    from vrcheck.statistics.methods import Measured, Order
    from vrcheck.statistics.scaling import Exponents


@dataclass(frozen=True)
class Row:
    figures: dict[str, Any]  # the columns of the table
    lines: list[dict[str, Any]]  # of the plot: what was measured, then its bound
    more: dict[str, Any]  # for JSON alone


def error_row(name: str, order: Order, measured: Measured) -> Row:
    """The band runs from the δ quantile to the 1 − δ quantile, which is what a bound is about."""
    shares = [order.delta, 0.5, 1 - order.delta]
    low, median, high = np.quantile(measured.errors, shares, axis=1, method="inverted_cdf")
    figures = {"algorithm": name, "gamma": order.mdp.gamma, "samples": int(measured.samples[-1])}
    figures |= {"median": median[-1], "quantile": high[-1]}
    lines = [series(name, measured.samples, median, low=low, high=high)]
    if limit := measured.limit:
        last = float(limit.errors[-1])
        figures |= {"bound": last, "ratio": high[-1] / last if last else None, "by": limit.name}
        lines.append(series(limit.name, limit.samples, limit.errors, style="bound", of=name))
    phases = [vars(phase) | {"epochs": phase.epochs} for phase in measured.phases]
    return Row(figures, lines, {"errors": measured.errors[-1], "phases": phases})


def regret_row(name: str, play: Play) -> Row:
    """The band runs from the least regret to the most."""
    mean, low, high = play.curves.mean(axis=0), play.curves.min(axis=0), play.curves.max(axis=0)
    figures = {"algorithm": name, "episodes": int(play.episodes[-1]), "regret": mean[-1]}
    figures |= {"least": low[-1], "most": high[-1], "optimistic": play.optimistic.mean()}
    line = series(name, play.episodes, mean, low=low, high=high)
    return Row(figures, [line], {"regrets": play.regret})


def curve(title: str, rows: Sequence[Row], episodic: bool) -> dict[str, Any]:
    x, y = ("episodes", "regret") if episodic else ("matrix samples", "‖θ − θ*‖")
    lines = [line for row in rows for line in row.lines]
    axes = {"x_label": x, "y_label": y, "log_x": True, "log_y": True}
    return {"title": title, **axes, "series": lines}


def records(rows: Sequence[Row], fits: Mapping[str, Exponents]) -> dict[str, Any]:
    return {
        "results": [{**row.figures, **row.more, "curves": row.lines} for row in rows],
        "exponents": {name: asdict(fit) for name, fit in fits.items()},
    }


def text(rows: Sequence[Row], caption: str, fits: Mapping[str, Exponents]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row.figures))
    cells = [columns, *([_cell(row.figures.get(name)) for name in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    table = ["  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in cells]
    return "\n".join([*table, "", caption, *(printable(f"{x}: {fit}") for x, fit in fits.items())])


def _cell(value: Any) -> str:
    if isinstance(value, str | None):
        return printable(value or "")
    return (
        f"{value:,}"
        if isinstance(value, int)
        else f"{value:,.0f}"
        if value >= 1e4
        else f"{value:.4g}"
    )
