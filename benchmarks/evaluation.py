"""How fast trees are evaluated, beside Operon.

    python -m benchmarks.evaluation

Both get the same 1,000 random trees of 31 nodes over 5 variables, in float32 on one core. Every
tree is finite on every row, so that stopping at the first bad row gains nothing. Ours is timed
through `problem.evaluate`, which also packs the trees and sums their errors, and which from 1,000
rows on computes the subtrees that they have in common only once.
"""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyoperon

import gp

TREES, NODES, VARIABLES = 1000, 31, 5
NAMES = [f"X{index + 1}" for index in range(VARIABLES)]  # as Operon names an array's columns
OPERATORS = ["+", "-", "*", "/"]
SETS = {"+ - * /": [], "+ - * / exp log sin cos": ["exp", "log", "sin", "cos"]}
OUTPUT_CELLS = 2**24  # Operon writes every result, so it gets its trees a few at a time


def random_text(nodes: int, unary: list[str], rng: random.Random) -> str:
    if nodes == 1:
        return rng.choice(NAMES) if rng.random() < 0.8 else f"{rng.uniform(0.5, 2):.3f}"
    if nodes == 2 or (unary and rng.random() < 0.25):
        return f"{rng.choice(unary)}({random_text(nodes - 1, unary, rng)})"
    left = rng.randrange(1, nodes - 1, 1 if unary else 2)
    first, second = random_text(left, unary, rng), random_text(nodes - 1 - left, unary, rng)
    return f"({first} {rng.choice(OPERATORS)} {second})"


def finite_texts(problem: gp.Problem, unary: list[str]) -> list[str]:
    rng, kept = random.Random(0), []
    while len(kept) < TREES:
        texts = [random_text(NODES, unary, rng) for _ in range(TREES // 2)]
        kept += [t for t, error in zip(texts, problem.evaluate(texts), strict=True) if error < 1e30]
    return kept[:TREES]


def operon_job(texts: list[str], columns: np.ndarray) -> Callable[[], np.ndarray]:
    """The job returns the last tree's results. Operon reads `columns` in place: keep it alive."""
    data, count = pyoperon.Dataset(columns), len(columns)
    hashes = {variable.Name: variable.Hash for variable in data.Variables}
    trees = [pyoperon.InfixParser.Parse(text, hashes) for text in texts]
    step = min(TREES, max(1, OUTPUT_CELLS // count))
    out, rows = np.zeros(step * count, np.float32), pyoperon.Range(0, count)

    def job() -> np.ndarray:
        for start in range(0, TREES, step):
            part = trees[start : start + step]
            pyoperon.EvaluateTrees(part, data, rows, results := out[: len(part) * count], 1)
        return results[-count:]

    return job


def speed(job: Callable[[], Any], rows: int, clock: Callable[[], float]) -> float:
    """Billions of nodes times rows a second: the best of several runs, after one to warm up."""
    job()
    seconds: list[float] = []
    while len(seconds) < 2 or (sum(seconds) < 0.5 and len(seconds) < 30):
        started = clock()
        job()
        seconds.append(clock() - started)
    return TREES * NODES * rows / min(seconds) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[256, 10_000, 100_000])
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    print("Billions of nodes times rows a second\n")
    print("| functions | rows | Operon | gp | ratio | gp, two threads over one |")
    print("|---|--:|--:|--:|--:|--:|")
    table = np.random.default_rng(0).uniform(0.5, 2, (max(options.rows), VARIABLES))
    table = table.astype(np.float32)
    for title, unary in SETS.items():
        pset = gp.PrimitiveSet(NAMES, OPERATORS + unary)
        texts = finite_texts(gp.problems.regression(pset, table, table[:, 0]), unary)
        for rows in options.rows:
            problem = gp.problems.regression(pset, table[:rows], table[:rows, 0], max_size=NODES)
            programs = list(map(problem.genome.parse, texts))
            columns = np.asfortranarray(table[:rows])
            job = operon_job(texts, columns)
            if np.isclose(job(), programs[-1](*columns.T), rtol=1e-2).mean() < 0.9:
                raise RuntimeError("Operon and gp computed different things")
            theirs = speed(job, rows, clock)
            ours, two = (speed(partial(problem.evaluate, programs, n), rows, clock) for n in (1, 2))
            print(
                f"| `{title}` | {rows:,} | {theirs:.2f} | {ours:.1f} | {ours / theirs:.1f} "
                f"| {two / ours:.2f} |"
            )


if __name__ == "__main__":
    main()
