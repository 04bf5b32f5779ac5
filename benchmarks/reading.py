"""How fast `python -m gp fit` reads a large CSV file, beside pandas.

    python -m benchmarks.reading

Ours is timed from the file to the checked rows and columns that the search gets; pandas is
`read_csv` alone, told the separator and the decimal mark. Both may use every core.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gp.cli.selection import Roles, select
from gp.tables.dialect import Dialect
from gp.tables.files import open_table


def texts(rows: int) -> dict[str, tuple[bytes, dict[str, str]]]:
    """Each file's content, and what pandas must be told about it."""
    rng = np.random.default_rng(0)
    full = pd.DataFrame(rng.normal(0, 100, (rows, 6)), columns=[*"abcde", "y"])
    short = full.round(2)
    mixed = short.assign(
        a=np.char.add("pipe", np.arange(rows).astype(str)),
        b=rng.choice(["brass", "copper", "steel"], rows),
        c=short.c.mask(rng.random(rows) < 0.01),
    )

    def written(frame: pd.DataFrame) -> bytes:
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame), sink)
        return bytes(sink.getvalue())

    european = written(short).translate(bytes.maketrans(b",.", b";,")).replace(b"\n", b"\r\n")
    return {
        "six numbers of 17 digits": (written(full), {}),
        "six numbers of 2 decimals": (written(short), {}),
        "six whole numbers": (written(full.astype(int)), {}),
        "names, labels, numbers and gaps": (written(mixed), {}),
        "semicolons, decimal commas, CRLF": (european, {"sep": ";", "decimal": ","}),
    }


def read_for_fit(path: Path) -> pd.Series:
    return select(open_table(path, ["y"], Dialect()), Roles("y")).target


def timed(job: Callable[[], Any], clock: Callable[[], float]) -> tuple[float, Any]:
    """The best of three runs, and the result."""
    seconds = []
    for _ in range(3):
        started = clock()
        result = job()
        seconds.append(clock() - started)
    return min(seconds), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    print(f"Seconds to read {options.rows:,} rows\n")
    print("| a row holds | MB | pandas | gp | gp over pandas |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for title, (content, dialect) in texts(options.rows).items():
            path.write_bytes(content)
            theirs, frame = timed(partial(pd.read_csv, path, **dialect), clock)
            ours, target = timed(partial(read_for_fit, path), clock)
            np.testing.assert_allclose(target, frame.dropna()["y"], rtol=1e-9)
            figures = f"{len(content) / 1e6:.0f} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.2f}"
            print(f"| {title} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
