"""What the regression benchmarks share: their options, a timed fit, and a resumable log of rows."""

import argparse
import json
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.regressors import METHODS, UNTIMED, Settings, warm_up

Row = dict[str, Any]
KEY = ("method", "name", "noise", "split", "time", "generations", "seed")


class Fit(NamedTuple):
    """One fit to make: the fields that identify its row, and the call that gives the others."""

    key: Row
    measure: Callable[[], Row]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that both benchmarks take."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path, nargs="?", default=Path(), help="the folder of benchmark data")
    add("--methods", nargs="+", choices=METHODS, default=["gp", "operon"])
    add("--time", nargs="+", type=float, default=[10.0], help="seconds for a fit")
    add("--generations", type=int, help="a budget of work in place of time, for gp only")
    add("--only", nargs="+", metavar="NAME", help="run just these problems")
    add("--every", type=int, default=1, metavar="K", help="run every Kth problem")
    add("--seed", type=int, default=0, help="of the data and of the search")
    add("--jobs", type=int, default=1, help="worker processes, of one thread each")
    add("--out", type=Path, metavar="FILE.jsonl", help="add a row per fit; skip those it has")
    return parser


def choose(names: Iterable[str], options: argparse.Namespace) -> list[str]:
    """The problems that --only and --every leave."""
    names = list(names)
    if unknown := set(options.only or ()) - set(names):
        raise SystemExit(f"--only: no {', '.join(sorted(unknown))} among {', '.join(names)}")
    return [name for name in names if not options.only or name in options.only][:: options.every]


def entrants(options: argparse.Namespace) -> Iterator[Row]:
    """Each method with each budget that applies to it."""
    for method in options.methods:
        generations = options.generations if method == "gp" else None
        untimed = method in UNTIMED or generations is not None
        for seconds in [None] if untimed else options.time:
            yield {
                "method": method,
                "time": seconds,
                "generations": generations,
                "seed": options.seed,
            }


def fit_and_score(
    method: str,
    settings: Settings,
    train: tuple[np.ndarray, np.ndarray],
    test: tuple[np.ndarray, np.ndarray],
) -> tuple[Any, Row]:
    """The method's formula, and its test R² (None if a prediction is not finite) and times."""
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        warm_up(method, settings.functions)
        with threadpool_limits(1):  # again, for the libraries that the warm-up loaded
            wall, cpu = time.perf_counter(), time.process_time()
            model = METHODS[method](*train, settings)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        X, y = test
        r2 = float(1 - np.mean((model.predict(X) - y) ** 2) / y.var())
        score = r2 if np.isfinite(r2) else None
        return model.formula(), {"r2": score, "wall": round(wall, 3), "cpu": round(cpu, 3)}


def run(fits: Iterable[Fit], out: Path | None, jobs: int) -> list[Row]:
    """Make the fits that the file lacks or that failed, and return all rows, old and new."""
    rows = _read(out)
    done = {key for key, row in rows.items() if "error" not in row}
    for row in _attempt_all([fit for fit in fits if _key(fit.key) not in done], jobs):
        rows[_key(row)] = row
        print(_describe(row), flush=True)
        if out:
            out.parent.mkdir(parents=True, exist_ok=True)
            with out.open("a", encoding="utf-8") as file:
                file.write(json.dumps(row) + "\n")
    return list((rows | _read(out)).values())  # other runs may share the file


def label(row: Row) -> str:
    """A method with its budget, such as "operon, 10 s"."""
    if row["generations"] is not None:
        return f"{row['method']}, {row['generations']} generations"
    return row["method"] if row["time"] is None else f"{row['method']}, {row['time']:g} s"


def grouped(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    """The rows under each value of the key, in the keys' order."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(sorted(groups.items()))


def median(rows: Iterable[Row], field: str) -> str:
    """A field's median over the rows that have it, as a table's cell."""
    values = [row[field] for row in rows if row.get(field) is not None]
    return f"{np.median(values):.3g}" if values else ""


def markdown(header: list[str], lines: Iterable[list[Any]]) -> str:
    """A Markdown table."""
    table = [header, ["---"] * len(header), *lines]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in table)


def _key(row: Row) -> tuple[Any, ...]:
    return tuple(row.get(field) for field in KEY)


def _read(path: Path | None) -> dict[tuple[Any, ...], Row]:
    lines = path.read_text(encoding="utf-8").splitlines() if path and path.exists() else []
    return {_key(row): row for row in map(json.loads, lines)}


def _attempt(fit: Fit) -> Row:
    try:
        return fit.key | fit.measure()
    except Exception as error:  # A method's crash is its result, and must not end a long run.
        return fit.key | {"error": f"{type(error).__name__}: {error}"}


def _attempt_all(fits: list[Fit], jobs: int) -> Iterator[Row]:
    if jobs == 1:
        yield from map(_attempt, fits)
        return
    pool = ProcessPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(_attempt, fit) for fit in fits]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _describe(row: Row) -> str:
    fields = ("noise", "split", "recovered", "r2", "size", "wall", "cpu", "error")
    facts = [
        f"{field}={row[field]:.6g}" if isinstance(row[field], float) else f"{field}={row[field]}"
        for field in fields
        if field in row
    ]
    return "  ".join([label(row), row["name"], *facts, (row.get("formula") or "")[:200]])
