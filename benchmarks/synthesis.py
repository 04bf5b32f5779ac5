"""How many of the 29 problems of PSB1 (Helmuth and Spector 2015) are solved from examples.

    python -m benchmarks.synthesis DATA_FOLDER --seconds 30 --seeds 3
    python -m benchmarks.synthesis DATA_FOLDER --speed --seconds 5

A run trains on a problem's edge cases and enough random ones to make its `n_train`, for so many
seconds of one core. It succeeds if the exported function is right on every other case. Every third
problem was held out while the search was tuned. `--speed` compares the programs a second with DEAP.
"""

import argparse
import json
import random
import string
import time
from functools import partial
from pathlib import Path

from deap import base, tools
from deap import gp as deap_gp

import gp
from gp.problems.program_synthesis.examples import agree
from gp.problems.program_synthesis.fitness import SAMPLE
from primitives.generic.types import Body

TOLERANCE = 1e-4
FAILURES = (ArithmeticError, LookupError, TypeError, ValueError)
_TILES = dict(zip(string.ascii_lowercase, map(int, "13321424185131139111144849"), strict=True))
_TILES |= {"q": 10, "z": 10}

CONSTANTS = {
    "checksum": ["Check sum is ", " ", 64],
    "collatz-numbers": [0, 1],
    "count-odds": [0, 1, 2],
    "digits": ["\n"],
    "double-letters": ["!"],
    "grade": ["Student has a ", " grade.", *"ABCDF"],
    "negative-to-zero": [0, []],
    "pig-latin": ["ay", " ", *"aeiou", "aeiou"],
    "replace-space-with-newline": [" ", "\n"],
    "scrabble-score": [[_TILES.get(chr(code).lower(), 0) for code in range(127)]],
    "small-or-large": ["small", "large"],
    "string-differences": [" ", "\n"],
    "sum-of-squares": [0, 1],
    "syllables": ["The number of syllables is ", *"aeiouy", "aeiouy"],
    "vectors-summed": [[]],
    "word-stats": [
        *".?! \t\n",
        [],
        "words of length ",
        ": ",
        "number of sentences: ",
        "average sentence length: ",
    ],
    "x-word-lines": [" ", "\n"],
}
"""The fixed constants of the reference implementation."""


def split(path: Path, seed: int, **options):
    """The problem for its training cases, and the unseen cases."""
    data = json.loads(path.read_text())
    edge, others = (
        [(tuple(given), tuple(out) if len(out) > 1 else out[0]) for given, out in data[part]]
        for part in ("edge", "random")
    )
    random.Random(seed).shuffle(others)
    count = data["n_train"] - len(edge)
    problem = gp.problems.synthesis(
        edge + others[:count], CONSTANTS.get(path.stem, []), TOLERANCE, **options
    )
    return problem, others[count:]


def is_right(program, cases) -> bool:
    scope = {}
    exec(program.python(), scope)
    try:
        return all(agree(scope["program"](*given), wanted, TOLERANCE) for given, wanted in cases)
    except FAILURES:
        return False


def search(problem, seconds: float, seed: int, **settings):
    """The budget is CPU time, so that other work on the machine takes none of it."""
    started = time.process_time()

    def is_late(_) -> bool:
        return time.process_time() - started > seconds

    result = gp.evolve(
        problem, generations=None, callback=is_late, seed=seed, n_jobs=1, progress=False, **settings
    )
    return result, time.process_time() - started


def warm_up() -> None:
    examples = [(([n], [str(n)], n / 2), n) for n in range(3)]
    gp.evolve(gp.problems.synthesis(examples), generations=2, seed=0)


def solve_all(paths: list[Path], held_out: list[Path], seconds: float, seeds: range) -> None:
    solved = dict.fromkeys(paths, 0)
    for path in paths:
        for seed in seeds:
            problem, unseen = split(path, seed)
            result, spent = search(problem, seconds, seed)
            fits = result.fitness == 0 and spent <= seconds  # pruning counts too
            solved[path] += (right := fits and is_right(result.best, unseen))
            outcome = "solved" if right else "overfits" if fits else f"error {result.fitness:.1f}"
            rate = result.evaluations / spent
            print(
                f"{path.stem:27} {outcome:12} {spent:4.1f} s {rate:7.0f}/s  {result.best}",
                flush=True,
            )
    for title, group in (("all", paths), ("held out", [p for p in paths if p in held_out])):
        if counts := [solved[path] for path in group]:
            share = sum(counts) / len(counts) / len(seeds)
            print(
                f"{title}: {share:.0%} of runs, {sum(map(bool, counts))} of {len(counts)} problems"
            )


def in_deap(problem, rows: list, seconds: float) -> float:
    """Programs a second of DEAP's typed GP with lexicase, on the problem's own Python functions."""
    ours = problem.genome.pset
    pset = deap_gp.PrimitiveSetTyped("main", ours.ins, ours.ret)
    for name, node in ours.mapping.items():
        if name in ours.signatures:
            pset.addPrimitive(ours.context[name], node.args, node.ret, name)
        elif name not in ours.arguments:
            pset.addTerminal(ours.context[name], node.ret, name)
    fitness = type("Errors", (base.Fitness,), {"weights": (-1.0,) * len(rows)})
    cases = [(row[:-1], row[-1]) for row in rows]

    def evaluate(tree) -> list[float]:
        function, errors = deap_gp.compile(tree, pset), []
        for given, wanted in cases:
            try:
                errors.append(min(abs(function(*given) - wanted), 1e9))
            except FAILURES:
                errors.append(1e9)
        return errors

    grow, toolbox = partial(deap_gp.genGrow, min_=0, max_=2), base.Toolbox()
    limited = deap_gp.staticLimit(len, problem.genome.max_size)
    toolbox.clone = lambda tree: with_fitness(deap_gp.PrimitiveTree(tree))
    toolbox.mutate = limited(partial(deap_gp.mutUniform, expr=grow, pset=pset))

    def with_fitness(tree):
        tree.fitness = fitness()
        return tree

    random.seed(0)
    trees = [with_fitness(deap_gp.PrimitiveTree(grow(pset, max_=3))) for _ in range(200)]
    started, count = time.process_time(), 0
    while time.process_time() - started < seconds:
        for tree in trees:
            tree.fitness.values = evaluate(tree)
        count, parents = count + len(trees), tools.selLexicase(trees, len(trees))
        trees = [toolbox.mutate(toolbox.clone(parent))[0] for parent in parents]
    return count / (time.process_time() - started)


def compare_speed(folder: Path, seconds: float) -> None:
    """DEAP has no bound variables and no limits, so both go without loops, `range` and `*`."""
    pset = gp.GenericSet({"text": str})
    loops = {pset.labels[n] for n, s in pset.signatures.items() if Body in map(type, s)}
    for name in ("count-odds", "scrabble-score", "super-anagrams"):
        problem, _ = split(folder / f"{name}.json", 0, exclude=[*loops, "range", "*"])
        result, spent = search(problem.replace(target=None), seconds, 0)
        ours, rows = result.evaluations / spent, problem.fitness.examples.rows
        on_all, on_some = (in_deap(problem, some, seconds) for some in (rows, rows[-SAMPLE:]))
        print(
            f"{name}: {ours:.0f} programs a second. DEAP on all {len(rows)} examples: {on_all:.0f} "
            f"({ours / on_all:.0f}x), and on {SAMPLE}: {on_some:.0f} ({ours / on_some:.0f}x)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", help="the starts of problems' names")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    every = sorted((options.folder / "synthesis").glob("*.json"))
    paths = [path for path in every if path.stem.startswith(tuple(options.only or [""]))]
    warm_up()
    if options.speed:
        compare_speed(options.folder / "synthesis", options.seconds)
        return
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    solve_all(paths, every[2::3], options.seconds, seeds)


if __name__ == "__main__":
    main()
