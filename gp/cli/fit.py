"""`fit`: from a table to a model."""

import warnings
from pathlib import Path
from typing import Any

from gp.cli.output import Outputs
from gp.cli.selection import Roles, held_out_rows, select
from gp.cli.terminal import show
from gp.reports.formatting import counted
from gp.tables.dialect import Dialect
from gp.tables.files import open_table
from primitives.compiler.jit import announce_compilation


def fit_table(
    path: Path,
    dialect: Dialect,
    roles: Roles,
    share: float | None,
    seed: int,
    settings: dict[str, Any],
    outputs: Outputs,
) -> int:
    if share is not None and not 0 <= share < 1:
        raise ValueError(f"--held-out must be a share from 0 to below 1, such as 0.2, not {share}")
    rows = select(open_table(path, roles.names, dialect, roles.categorical), roles)
    for name in ("loss", "outliers", "errors"):
        if rows.classify and name in settings:
            raise ValueError(
                f"--{name} is for regression; add --task regression if the target is numbers"
            )
    if "class_weight" in settings and not rows.classify:
        raise ValueError("--balanced is for classes; add --task classification to have them")
    held = held_out_rows(rows, share, seed)
    inputs = counted(rows.inputs.shape[1], "input column")
    if not outputs.as_json:  # before the search, while there is time to press Ctrl-C
        show(f"{counted(len(held), 'row')} and {inputs}.", *rows.notes)

    # These import scikit-learn, which is slow, so the table is checked first.
    from gp.cli.fit_summary import FitSummary
    from gp.estimators import OutlierWarning, PoorFitWarning, SymbolicClassifier, SymbolicRegressor

    announce_compilation()
    estimator = SymbolicClassifier if rows.classify else SymbolicRegressor
    sigma = {} if rows.sigma is None else {"sigma": rows.sigma[~held]}
    with warnings.catch_warnings():
        for said_in_summary in OutlierWarning, PoorFitWarning:
            warnings.simplefilter("ignore", said_in_summary)
        model = estimator(random_state=seed, **settings).fit(*rows.examples(~held), **sigma)
    summary = FitSummary(model, rows, held)
    return outputs.write(model, summary.facts(), summary.lines(), summary.report)
