"""What a whole process costs, beside one that imports DEAP and calls one cached Numba function.

    python -m benchmarks.start_up [--first-fit]

Each figure is the median over fresh processes, taken in turns, with bytecode and kernels on disk
as they are after a first use. `--first-fit` adds the README's fit from an empty cache of kernels.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROUNDS = 9

PEER = """
import numba
from deap import algorithms, base, creator, tools

@numba.njit(cache=True)
def successor(x):
    return x + 1

successor(1)
"""
ONEMAX = """
import gp

assert gp.evolve(gp.Problem(gp.Bits(100), sum, "max", target=100), seed=1).fitness == 100
"""
COMMANDS = {
    "import DEAP, call one cached Numba function": ["peer.py"],
    "import gp, solve OneMax": ["onemax.py"],
    "`python -m gp --help`": ["-m", "gp", "--help"],
}
FIT = ["-m", "gp", "fit", "planets", "--target", "period"]


class Cost(NamedTuple):
    cpu: float
    wall: float


def cost(arguments: list[str], folder: Path, **variables: str) -> Cost:
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")} | variables
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    before, started = os.times(), time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    after, wall = os.times(), time.perf_counter() - started
    user = after.children_user - before.children_user
    return Cost(user + after.children_system - before.children_system, wall)


def usual_costs(folder: Path) -> dict[str, Cost]:
    (folder / "peer.py").write_text(PEER)
    (folder / "onemax.py").write_text(ONEMAX)
    rounds = [[cost(each, folder) for each in COMMANDS.values()] for _ in range(1 + ROUNDS)]
    warm = zip(*rounds[1:], strict=True)
    return {
        name: Cost(*map(statistics.median, zip(*costs, strict=True)))
        for name, costs in zip(COMMANDS, warm, strict=True)
    }


def fit_costs(folder: Path) -> dict[str, Cost]:
    cost(FIT, folder)  # leaves the bytecode, which installing would have
    names = ["first `fit planets`, from an empty cache", "the same fit again"]
    return {name: cost(FIT, folder, NUMBA_CACHE_DIR=str(folder / "kernels")) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-fit", action="store_true", help="also compile from nothing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        costs = usual_costs(Path(folder)) | (fit_costs(Path(folder)) if options.first_fit else {})
    peer, *_ = costs.values()
    print("| process | CPU (s) | wall (s) | CPU over the first row's |\n|---|--:|--:|--:|")
    for name, (cpu, wall) in costs.items():
        print(f"| {name} | {cpu:.2f} | {wall:.2f} | {cpu / peer.cpu:.2f} |")


if __name__ == "__main__":
    main()
