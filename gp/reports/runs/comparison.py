"""Several runs side by side, aligned by evaluations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gp.engine.genome import Floats
from gp.engine.loop.history import RUN_COLUMNS
from gp.reports.runs.run import Groups, Run, column
from gp.reports.runs.verdicts import reference_point, verdicts

_GRID_POINTS = 200
QUARTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}


def histories(groups: Groups) -> pd.DataFrame:
    frames = []
    for name, runs in groups.items():
        for index, run in enumerate(runs):
            labels = dict(zip(RUN_COLUMNS, (name, index, run.seed, run.interrupted), strict=True))
            frame, first = history_of(run).assign(**labels), list(RUN_COLUMNS[:-1])
            frames.append(frame[[*first, *frame.columns.drop(first)]])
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


def quartile_curves(groups: Groups) -> pd.DataFrame:
    """Quartiles of the best feasible so far, at counts of evaluations that all settings share.

    Each row also has the verdict on its setting.
    """
    _check_alike(groups)
    final = verdicts(groups)
    spans = {name: _span(runs) for name, runs in groups.items()}
    ends = np.array(list(spans.values()))
    grid = np.union1d(np.linspace(ends.min(), ends.max(), _GRID_POINTS).round(), ends)
    frames = []
    for name, runs in feasible_first(groups).items():
        own = grid[(spans[name][0] <= grid) & (grid <= spans[name][1])]
        best = np.array([_resampled(own, run, _bests(run)) for run in runs])
        feasible = np.array([_resampled(own, run, _feasible(run)) for run in runs])
        frames.append(
            pd.DataFrame(
                {"setting": name, "evaluations": own.astype(int), **_quartiles(best)}
                | {"runs": np.count_nonzero(~np.isnan(best), axis=0)}
                | {"interrupted": sum(run.interrupted for run in runs)}
                | {"feasible": pd.DataFrame(feasible).mean()}
                | final[name]
            )
        )
    return pd.concat(frames, ignore_index=True)


def summaries(groups: Groups) -> list[dict[str, Any]]:
    """A row for each setting about how its finished runs ended."""
    _check_alike(groups)
    rows, final = [], verdicts(groups)
    for name, runs in feasible_first(groups).items():
        finished = [run for run in runs if not run.interrupted]
        row: dict[str, Any] = {"name": name, "runs": runs, "finished": len(finished)}
        if finished:
            row |= {
                key: each[0] for key, each in _quartiles(final_fitness(finished)[:, None]).items()
            }
            row["feasible"] = sum(not run.violation for run in finished)
            row["solved"] = sum(run.stopped_by == "target" for run in finished)
            row["evaluations"] = round(np.median([run.evaluations for run in finished]))
            row["seconds"] = float(np.median([run.seconds for run in finished]))
        rows.append(row | final[name])
    if "hypervolume" in rows[0]:
        finished = [run for runs in groups.values() for run in runs if not run.interrupted]
        rows[0]["reference"] = tuple(reference_point(finished).tolist())
    return rows


def _check_alike(groups: Groups) -> None:
    every = [run for runs in groups.values() for run in runs]
    if len(kinds := {(run.measure, run.directions) for run in every}) > 1:
        found = "; ".join(sorted(f"{measure} ({', '.join(ways)})" for measure, ways in kinds))
        raise ValueError(f"runs to compare must share a measure and a direction, not {found}")


def _span(runs: Sequence[Run]) -> tuple[int, int]:
    """The evaluations by which every run has a first generation, and the last has ended."""
    first = max(run.history[0]["evaluations"] for run in runs)
    return first, max(run.history[-1]["evaluations"] for run in runs)


def feasible_first(groups: Groups) -> Groups:
    """The settings, stably sorted by their share of finished runs that ended feasible."""

    def infeasible_share(name: str) -> float:
        finished = [run for run in groups[name] if not run.interrupted] or groups[name]
        return sum(run.violation > 0 for run in finished) / len(finished)

    return {name: groups[name] for name in sorted(groups, key=infeasible_share)}


def _feasible(run: Run) -> NDArray[np.bool_]:
    """For each generation, whether its best met the constraints."""
    return np.array([not row.get("violation") for row in run.history])


def _bests(run: Run) -> Floats:
    """Each generation's best on the first objective. An infeasible one is worse than any other.

    A run that meets a target of several objectives ends on the individual that does.
    """
    bests = np.where(_feasible(run), column(run.history, "best")[:, 0], run.worst)
    if run.stopped_by == "target" and len(run.directions) > 1:
        bests[-1] = run.fitness[0]
    return bests


def _resampled(grid: Floats, run: Run, by_generation: NDArray[Any]) -> Floats:
    """The values at these evaluations. After its end, an interrupted run has NaN."""
    spent = column(run.history, "evaluations")[:, 0]
    values = by_generation[np.searchsorted(spent, grid, "right") - 1]
    return np.where(run.interrupted & (grid > spent[-1]), np.nan, values)


def _quartiles(values: Floats) -> dict[str, Floats]:
    """Each column's quartiles. Infinities are clipped first, as interpolating one gives NaN."""
    huge = np.finfo(np.float64).max / 4
    table = pd.DataFrame(values.clip(-huge, huge)).quantile(list(QUARTILES.values())).to_numpy()
    table = np.where(abs(table) >= huge / 8, np.copysign(np.inf, table), table)
    return dict(zip(QUARTILES, table, strict=True))


def final_fitness(runs: Sequence[Run]) -> Floats:
    return np.array([_bests(run)[-1] for run in runs])
