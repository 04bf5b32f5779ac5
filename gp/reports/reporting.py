"""A run, a model or several of either, as a page, as figures or as a table.

Matplotlib and pandas are imported only by the functions that need them.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from gp.engine import Result
from gp.engine.utils.files import FilePath, atomic_write
from gp.reports.runs.loading import groups_of, is_dynamics, is_several, opened, run_of
from gp.reports.runs.run import Groups, Run

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from gp.estimators import SymbolicODE
    from gp.estimators.base import SymbolicEstimator

OneRun: TypeAlias = "Result | SymbolicEstimator | SymbolicODE | FilePath"
Runs: TypeAlias = "Iterable[OneRun] | Mapping[Any, Iterable[OneRun] | OneRun]"
Examples: TypeAlias = tuple[ArrayLike, ArrayLike]


def report(
    thing: "OneRun | Runs",
    path: FilePath,
    *,
    held_out: Examples | None = None,
    title: str | None = None,
) -> None:
    """Write one HTML page that needs no other file and no network.

    Args:
        thing: A result, a fitted estimator, or the path of a saved one or of a checkpoint. To
            compare runs, a list of those, or a dict from each setting's name to its list.
        path: A file that ends in .html.
        held_out: For an estimator, `(X, y)` of rows that it was not fitted on.
        title: The page's heading.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"path must end in .html, not {str(path)!r}")

    if is_dynamics(source := opened(thing, held_out)):
        from gp.reports.page.dynamics import dynamics_page

        page = dynamics_page(source, title)
    else:
        from gp.reports.page import page_for

        page = page_for(_subject(source, held_out), title)
    write_page(page, path)


def write_page(page: str, path: FilePath) -> None:
    with atomic_write(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def figures(thing: "OneRun | Runs", *, held_out: Examples | None = None) -> dict[str, "Figure"]:
    """The charts of `report` as Matplotlib figures, by name.

    Args:
        thing: Whatever `report` takes.
        held_out: For an estimator, `(X, y)` of rows that it was not fitted on.
    """
    from gp.reports.charts.fit import fit_charts
    from gp.reports.charts.run import front_charts, progress_charts

    if is_dynamics(source := opened(thing, held_out)):
        from gp.reports.charts.dynamics import path_charts, phase_portraits

        return path_charts(source._fitted) | phase_portraits(source._fitted)
    if not isinstance(subject := _subject(source, held_out), Run):
        from gp.reports.charts.comparison import comparison_charts

        return comparison_charts(subject)
    if not subject.fits:
        return progress_charts(subject) | front_charts(subject)
    from gp.reports.charts.probabilities import probability_charts
    from gp.reports.charts.slices import slice_charts

    charts = probability_charts(subject.probabilities())
    for index, search in enumerate(subject.searches or [subject]):
        fit = subject.fits[index]
        own = progress_charts(search) | fit_charts(fit) | slice_charts(fit, subject.slices(index))
        suffix = f" of {fit.label}" if subject.searches else ""
        charts |= {name + suffix: figure for name, figure in own.items()}
    return charts


def history_frame(thing: "OneRun | Runs") -> "pd.DataFrame":
    """A row for each generation of whatever `report` takes, or for each episode of a fit.

    Several runs have the further columns `setting`, `run`, `seed` and `interrupted`.
    """
    from gp.reports.runs.comparison import histories, history_of

    subject = _subject(thing)
    return history_of(subject) if isinstance(subject, Run) else histories(subject)


def compare(runs: Runs) -> "pd.DataFrame":
    """The median and quartiles of the best fitness so far, by setting and evaluations.

    `runs` is a dict from each setting's name to its runs, or a list, which is grouped by the
    settings that differ. A finished run keeps its last value. An interrupted one counts only as
    far as it got: the column `runs` says how many count in a row, and `interrupted` how many of
    the setting's were cut short. Of several objectives, the quartiles are of the first.

    A run counts as infinitely bad until it has a feasible individual. The column `feasible` is the
    share of runs that have one, and the settings come in order of their final share.

    The columns `verdict`, `p_value` and `effect_size` say which setting ended best, and how surely.
    With a target there are also `reached_target` and `evaluations_to_target`, and with several
    objectives `hypervolume`. They repeat on each row of a setting.
    """
    from gp.reports.runs.comparison import quartile_curves

    return quartile_curves(groups_of(runs if is_several(runs) else [runs]))


def _subject(thing: Any, held_out: Examples | None = None) -> Run | Groups:
    if held_out is not None and is_several(thing):
        raise ValueError("held_out goes with one fitted estimator, not with several runs")
    return groups_of(thing) if is_several(thing) else run_of(thing, held_out)
