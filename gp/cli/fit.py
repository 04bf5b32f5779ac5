"""`fit`: from a table to a model."""

import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gp.cli.knowledge import Knowledge
from gp.cli.output import Outputs
from gp.cli.selection import Roles, held_out_rows, select
from gp.cli.terminal import show
from gp.reports.formatting import counted
from gp.tables.dialect import Dialect
from gp.tables.files import open_table
from primitives.compiler.jit import announce_compilation

_OPTIONS = {
    "parameters": "parameter",
    "units": "unit",
    "monotonic": "increasing",
    "output_range": "min-output",
}


def fit_table(
    path: Path,
    dialect: Dialect,
    roles: Roles,
    knowledge: Knowledge,
    share: float | None,
    seed: int,
    settings: dict[str, Any],
    outputs: Outputs,
) -> int:
    if share is not None and not 0 <= share < 1:
        raise ValueError(f"--held-out must be a share from 0 to below 1, such as 0.2, not {share}")
    table = open_table(path, roles.names, dialect, roles.labelled)
    if knowledge.template:
        knowledge = replace(
            knowledge, template=knowledge.with_full_names(knowledge.template, table)
        )
    known = knowledge.arguments(table)
    task = roles.task or ("regression" if known or roles.groups else None)
    in_template = knowledge.columns(table)
    for name in (each.name for each in table.pick(roles.drop) if each.name in in_template):
        raise ValueError(f"--drop has {name!r}, which the template reads")
    needed = [*in_template, *knowledge.increasing, *knowledge.decreasing]
    rows = select(table, replace(roles, use=roles.use or in_template, task=task, needed=needed))
    known |= knowledge.unit_arguments(table, rows)
    settings |= known | ({"groups": rows.groups} if rows.groups else {})
    for name in ("loss", "tweedie_power", "outliers", "errors", *known):
        if rows.classify and name in settings:
            raise ValueError(
                f"--{_OPTIONS.get(name, name.replace('_', '-'))} is for regression; add --task "
                "regression if the target is numbers"
            )
    if share is None and (knowledge.template or rows.groups):  # constants need all their rows
        share = 0.0
    if "class_weight" in settings and not rows.classify:
        raise ValueError("--balanced is for classes; add --task classification to have them")
    held = held_out_rows(rows, share, seed)
    inputs = counted(rows.inputs.shape[1], "input column")
    if not outputs.as_json:  # before the search, while there is time to press Ctrl-C
        show(f"{counted(len(held), 'row')} and {inputs}.", *rows.notes)

    # These import scikit-learn, which is slow, so the table is checked first.
    from sklearn.exceptions import ConvergenceWarning

    from gp.cli.fit_summary import FitSummary
    from gp.estimators import OutlierWarning, PoorFitWarning, SymbolicClassifier, SymbolicRegressor

    announce_compilation()
    estimator = SymbolicClassifier if rows.classify else SymbolicRegressor
    with warnings.catch_warnings():
        for said_in_summary in OutlierWarning, PoorFitWarning, ConvergenceWarning:
            warnings.simplefilter("ignore", said_in_summary)
        model = estimator(random_state=seed, **settings).fit(
            *rows.examples(~held), **rows.error_bars(~held)
        )
    summary = FitSummary(model, rows, held)
    return outputs.write(model, summary.facts(), summary.lines(), partial(summary.report, path))
