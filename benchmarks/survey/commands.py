"""The commands as whole processes, and each table format without the start-up."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gp
from benchmarks.survey.case import Case, Peer, Work
from benchmarks.survey.estimators import ode, oscillations, regressor
from benchmarks.survey.inputs import formula, frame
from gp.cli import main

_STARTED = "command, once started"


def _process(*arguments: object) -> Work:
    environment = os.environ | {"PYTHONPATH": str(Path(gp.__file__).parents[1])}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    command = [sys.executable, "-m", "gp", *map(str, arguments)]
    return partial(subprocess.run, command, env=environment, capture_output=True, check=True)


def _here(*arguments: object) -> Work:
    def work() -> None:
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as errors:
            if main(list(map(str, arguments))):
                raise RuntimeError(errors.getvalue())

    return work


def _table(rows: int, name: str = "table.csv", write: Any = pd.DataFrame.to_csv) -> Path:
    path = Path(f"{rows}-{name}")
    if not path.exists():
        write(frame(rows), path, index=False)
    return path


def _predict(start: Callable[..., Work], table: Path, *options: object) -> Work:
    gp.save(regressor(), "model.json")
    return start("predict", "model.json", table, "--output", "predictions.csv", *options)


def _predict_rates(times: int) -> Work:
    gp.save(ode(), "model.json")
    oscillations(times).to_csv("series.csv", index=False)
    return _here("predict", "model.json", "series.csv", "--output", "rates.csv")


def _fit(rows: int) -> Work:
    outputs = ("--save", "model.json", "--report", "fit.html")
    return _process("fit", _table(rows), "--target", "y", "--generations", 5, *outputs)


def _fit_with(name: str, *options: object) -> Case:
    def job(rows: int) -> Work:
        path = _table(rows, "sites.csv", _with_sites)
        return _here("fit", path, "--target", "y", "--generations", 5, *options)

    return Case(f"fit, {name}", "rows", 1000, job, interface=_STARTED)


def _with_sites(table: pd.DataFrame, path: Path, index: bool) -> None:
    table.abs().assign(site=table.index % 5).to_csv(path, index=index)


def _fit_dynamics(times: int) -> Work:
    oscillations(times).to_csv("series.csv", index=False)
    return _process("fit", "series.csv", "--dynamics", "t", "--generations", 5, "--seed", 0)


def _export(nodes: int) -> Work:
    x, rates = np.linspace(0, 6, 500)[:, None], np.arange(max(1, nodes // 5)) + 1.5
    written = " + ".join(f"sin({rate}*x0)" for rate in rates)
    model = gp.SymbolicRegressor(initial=written, generations=0, max_size=2 * nodes + 10)
    gp.save(model.fit(x, np.sin(rates * x).sum(axis=1)), "model.json")
    return _process("export", "model.json", "--to", "c")


def _format(name: str, usual: int, read: Any, write: Any, **dialect: str) -> Case:
    """`predict` on a file, beside pandas reading it for the same model and writing its results."""
    table = partial(_table, name=name.replace(" ", "-"), write=partial(write, **dialect))

    def with_pandas(path: Path) -> None:
        pd.Series(regressor().predict(read(path, **dialect))).to_csv("theirs.csv", index=False)

    return Case(
        f"read {name}",
        "rows",
        usual,
        lambda rows: _predict(_here, table(rows)),
        Peer("pandas", lambda rows: partial(with_pandas, table(rows))),
        _STARTED,
    )


_command = partial(Case, interface="command")
_started = partial(Case, interface=_STARTED)

CASES = [
    _format("commas.csv", 30_000, pd.read_csv, pd.DataFrame.to_csv),
    _format("semicolons.csv", 30_000, pd.read_csv, pd.DataFrame.to_csv, sep=";", decimal=","),
    _format("packed.csv.gz", 30_000, pd.read_csv, pd.DataFrame.to_csv),
    _format("columns.parquet", 30_000, pd.read_parquet, pd.DataFrame.to_parquet),
    _format("workbook.xlsx", 2000, pd.read_excel, pd.DataFrame.to_excel),
    _command("fit", "rows", 1000, _fit),
    _fit_with("template", "--template", "a*c0*c1/(1 + c2)", "--parameter", "a=1"),
    _fit_with("groups", "--groups", "site"),
    _fit_with("units", "--unit", "c0=m", "--unit", "c1=s", "--unit", "y=m"),
    _fit_with("shape", "--increasing", "c0", "--min-output", 0),
    _fit_with("deviance", "--loss", "poisson"),
    _fit_with("several targets", "--target", "c4"),
    _command("fit, dynamics", "times", 300, _fit_dynamics, least=10),
    _command("predict", "rows", 10_000, lambda n: _predict(_process, _table(n))),
    _started(
        "predict, interval", "rows", 30_000, lambda n: _predict(_here, _table(n), "--interval", 0.9)
    ),
    _started("predict, dynamics", "times", 3000, _predict_rates),
    Case(
        "read_table",
        "rows",
        30_000,
        lambda n: partial(gp.read_table, _table(n)),
        Peer("pandas", lambda n: partial(pd.read_csv, _table(n))),
    ),
    _command(
        "run",
        "bits",
        100,
        lambda n: _process("run", "nk", "--size", n, "--generations", 50, "--seed", 1),
    ),
    _command("draw", "nodes", 30, lambda n: _process("draw", formula(n), "--output", "tree.svg")),
    _command("export", "nodes", 20, _export),
]
