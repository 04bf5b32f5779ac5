"""A run, a model or several of either, as a page, as figures or as a table.

Matplotlib and pandas are imported only for what needs them.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gp.engine.files import FilePath, atomic_write
from gp.reports.sources import groups_of, is_several, run_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def report(
    thing: Any, path: FilePath, *, held_out: tuple[Any, Any] | None = None, title: str | None = None
) -> None:
    """Write one HTML page that needs no other file and no network.

    Args:
        thing: A result, a fitted estimator, or the path of a saved one or of a checkpoint. To
            compare runs, a list of those, or a dict from each setting's name to its list.
        path: A file that ends in .html.
        held_out: For an estimator, `(X, y)` of rows that it was not fitted on.
        title: The page's heading.
    """
    from gp.reports.page import page_for

    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"path must end in .html, not {str(path)!r}")
    page = page_for(_subject(thing, held_out), title)
    with atomic_write(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def figures(thing: Any, *, held_out: tuple[Any, Any] | None = None) -> dict[str, "Figure"]:
    """The charts of `report` as Matplotlib figures, by name."""
    from gp.reports.page import figures_for

    return figures_for(_subject(thing, held_out))


def history_frame(thing: Any) -> "pd.DataFrame":
    """A row for each generation of whatever `report` takes.

    Several runs have the further columns `setting`, `run`, `seed` and `interrupted`.
    """
    from gp.reports.comparison import histories, history_of

    return histories(groups_of(thing)) if is_several(thing) else history_of(run_of(thing))


def compare(runs: Any) -> "pd.DataFrame":
    """The median and quartiles of the best fitness so far, by setting and evaluations.

    `runs` is a dict from each setting's name to its runs, or a list, which is grouped by the
    settings that differ. A finished run keeps its last value. An interrupted one counts only as
    far as it got: the column `runs` says how many count in a row, and `interrupted` how many of
    the setting's were cut short. Of several objectives, the first is compared.
    """
    from gp.reports.comparison import aligned

    return aligned(groups_of(runs if is_several(runs) else [runs]))


def _subject(thing: Any, held_out: Any) -> Any:
    if held_out is not None and is_several(thing):
        raise ValueError("held_out goes with one fitted estimator, not with several runs")
    return groups_of(thing) if is_several(thing) else run_of(thing, held_out)
