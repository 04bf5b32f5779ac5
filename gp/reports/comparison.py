"""Several runs side by side, aligned by evaluations."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gp.engine.pareto import Floats
from gp.reports import palette
from gp.reports.axes import (
    INCHES,
    add_legend,
    count_along,
    figure_of,
    label_at,
    new_axes,
    plottable,
    scale_to,
)
from gp.reports.charts import objective_names
from gp.reports.run import Run, column
from gp.reports.wording import clipped

Groups = Mapping[str, Sequence[Run]]

_MARKS = 200
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_QUARTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}


def histories(groups: Groups) -> pd.DataFrame:
    frames = []
    for name, runs in groups.items():
        for index, run in enumerate(runs):
            labels = {"setting": name, "run": index, "seed": run.seed}
            frame = history_of(run).assign(**labels, interrupted=run.cut_short)
            frames.append(frame[[*labels, *frame.columns.drop(list(labels))]])
    return pd.concat(frames, ignore_index=True)


def history_of(run: Run) -> pd.DataFrame:
    """With several objectives, `best` and `mean` become `best_1`, `best_2` and so on."""
    frame = pd.DataFrame(list(run.history))
    if len(run.directions) > 1:
        for name in ("best", "mean"):
            names = [f"{name}_{index + 1}" for index in range(len(run.directions))]
            frame[names] = column(run.history, name)
            del frame[name]
    return frame


def aligned(groups: Groups) -> pd.DataFrame:
    """Quartiles of the best so far, at counts of evaluations that all settings share."""
    every = [run for runs in groups.values() for run in runs]
    if len(kinds := {(run.measure, run.directions) for run in every}) > 1:
        found = "; ".join(sorted(f"{measure} ({', '.join(ways)})" for measure, ways in kinds))
        raise ValueError(f"runs to compare must share a measure and a direction, not {found}")
    spans = {name: _span(runs) for name, runs in groups.items()}
    ends = np.array(list(spans.values()))
    marks = np.union1d(np.linspace(ends.min(), ends.max(), _MARKS).round(), ends)
    frames = []
    for name, runs in groups.items():
        own = marks[(spans[name][0] <= marks) & (marks <= spans[name][1])]
        best = np.array([_best_at(run, own) for run in runs])
        frames.append(
            pd.DataFrame(
                {"setting": name, "evaluations": own.astype(int), **_quartiles(best)}
                | {"runs": np.count_nonzero(~np.isnan(best), axis=0)}
                | {"interrupted": sum(run.cut_short for run in runs)}
            )
        )
    return pd.concat(frames, ignore_index=True)


def summaries(groups: Groups) -> list[dict[str, Any]]:
    """A row for each setting about how its finished runs ended."""
    rows = []
    for name, runs in groups.items():
        finished = [run for run in runs if not run.cut_short]
        row: dict[str, Any] = {"name": name, "runs": runs, "finished": len(finished)}
        if finished:
            row |= {key: each[0] for key, each in _quartiles(_finals(finished)[:, None]).items()}
            row["solved"] = sum(run.stopped_by == "target" for run in finished)
            row["evaluations"] = round(np.median([run.evaluations for run in finished]))
            row["seconds"] = float(np.median([run.seconds for run in finished]))
        rows.append(row)
    return rows


def comparison_charts(groups: Groups) -> dict[str, Figure]:
    measure = objective_names(next(iter(groups.values()))[0])[0]
    return {"progress": _progress(groups, measure), "outcomes": _outcomes(groups, measure)}


def _span(runs: Sequence[Run]) -> tuple[int, int]:
    """From when all have scored something until the last has ended."""
    first = max(run.history[0]["evaluations"] for run in runs)
    return first, max(run.history[-1]["evaluations"] for run in runs)


def _best_at(run: Run, marks: Floats) -> Floats:
    """A finished run keeps its last value. What an interrupted one would have found is unknown."""
    spent = column(run.history, "evaluations")[:, 0]
    best = column(run.history, "best")[np.searchsorted(spent, marks, "right") - 1, 0]
    return np.where(run.cut_short & (marks > spent[-1]), np.nan, best)


def _quartiles(values: Floats) -> dict[str, Floats]:
    """Down each column. Infinity would make NaN of what lies beside it, so it stands in as huge."""
    huge = np.finfo(np.float64).max / 4
    table = pd.DataFrame(values.clip(-huge, huge)).quantile(list(_QUARTILES.values())).to_numpy()
    table = np.where(abs(table) >= huge / 8, np.copysign(np.inf, table), table)
    return dict(zip(_QUARTILES, table, strict=True))


def _finals(runs: Sequence[Run]) -> Floats:
    return np.array([column(run.history[-1:], "best")[0, 0] for run in runs])


def _progress(groups: Groups, measure: str) -> Figure:
    axes = new_axes("evaluations", f"best {measure}", (INCHES[0], INCHES[1] + 0.15 * len(groups)))
    count_along(axes.xaxis)
    table, named = aligned(groups), []
    scale_to(axes, "y", plottable(table[list(_QUARTILES)].to_numpy()))
    for (name, runs), colour, dash in zip(groups.items(), cycle(palette.SERIES), cycle(_DASHES)):
        rows = table[table["setting"] == name]
        low, median, high = plottable(rows[list(_QUARTILES)].to_numpy()).T
        axes.fill_between(rows["evaluations"], low, high, color=colour, alpha=0.16, linewidth=0)
        [line] = axes.plot(rows["evaluations"], median, color=colour, linestyle=dash)
        line.set(linewidth=1.6, marker="o", markersize=3.5, markevery=[-1])
        named.append((clipped(name, 48), line))
        if cut := [run for run in runs if run.cut_short]:
            spent = [run.history[-1]["evaluations"] for run in cut]
            axes.plot(spent, plottable(_finals(cut)), "x", color=colour)
    add_legend(axes, named, 1)
    return figure_of(axes)


def _outcomes(groups: Groups, measure: str) -> Figure:
    """Each run's end, or if most reached their target, what that cost."""
    every = [run for runs in groups.values() for run in runs]
    by_cost = 2 * sum(run.stopped_by == "target" for run in every) > len(every)

    def outcome(runs: Sequence[Run]) -> Floats:
        return np.array([run.evaluations for run in runs]) if by_cost else plottable(_finals(runs))

    inches = INCHES[0], INCHES[1] + 0.15 * len(groups)
    axes = new_axes("evaluations used" if by_cost else f"final {measure}", "", inches)
    if by_cost:
        count_along(axes.xaxis)
    scale_to(axes, "x", outcome(every))
    for place, (name, runs) in enumerate(groups.items()):
        colour = palette.SERIES[place % len(palette.SERIES)]
        heights = place + np.linspace(-0.14, 0.14, len(runs) + 2)[1:-1]
        cut = np.array([run.cut_short for run in runs])
        for shown, marker in ((~cut, "o"), (cut, "x")):
            axes.plot(outcome(runs)[shown], heights[shown], marker, color=colour, alpha=0.7, ms=4.5)
        label_at(axes, place - 0.28, clipped(name, 48))
    axes.set(ylim=(len(groups) - 0.6, -0.6), yticks=[])
    return figure_of(axes)
