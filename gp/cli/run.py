"""`run`: one of the ready-made problems."""

import warnings
from pathlib import Path
from typing import Any

from gp.cli.output import Outputs
from gp.cli.terminal import show, show_json
from gp.engine import InfeasibleWarning, Result, checks, evolve
from gp.problems.catalogue import CATALOGUE
from gp.reports.formatting import clipped, counted, in_full, number, stop_reason
from primitives.compiler.jit import announce_compilation

_SHOWN_CHARACTERS = 2000
_SHOWN_MEMBERS = 10


def list_problems(as_json: bool) -> int:
    descriptions = {name: entry.description for name, entry in CATALOGUE.items()}
    if as_json:
        show_json(descriptions)
    else:
        width = max(map(len, descriptions))
        show(*(f"{name:{width}}  {text}" for name, text in descriptions.items()))
    return 0


def run_problem(
    name: str, size: int | None, file: Path | None, settings: dict[str, Any], outputs: Outputs
) -> int:
    name = name.lower().replace("_", "-")
    name = {"block-stacking": "blocks", "match-text": "text"}.get(name, name)  # as in gp.problems
    if name not in CATALOGUE:
        raise ValueError(f"there is no problem {name!r}. {checks.suggestion(name, CATALOGUE)}")
    announce_compilation()
    with warnings.catch_warnings(action="ignore", category=InfeasibleWarning):  # the output says it
        result = evolve(CATALOGUE[name].build(size, file), **settings)
    return outputs.write(result, _facts(name, result), _lines(name, result))


def _facts(name: str, result: Result) -> dict[str, Any]:
    return {
        "problem": name,
        "feasible": result.feasible,
        "violation": result.violation,
        "best": result.best,
        "fitness": result.fitness,
        "target": result.problem.target,
        "front": [{"individual": each, "fitness": each.fitness.values} for each in result.front],
        "generations": result.generations,
        "evaluations": result.evaluations,
        "seconds": result.seconds,
        "stopped_by": result.stopped_by,
        "seed": result.seed,
    }


def _lines(name: str, result: Result) -> list[str]:
    problem = result.problem
    lines = [problem.name or name]
    if not result.feasible:
        lines.append("Nothing met the constraints, so there is no solution.")
        lines.append(f"Nearest: {clipped(in_full(result.best), _SHOWN_CHARACTERS)}")
        lines.append(f"Violation: {number(result.violation, 7)}")
    elif len(problem.weights) > 1:
        front = result.front
        shown = front[:: -(-len(front) // _SHOWN_MEMBERS)]
        lines.append(f"The fitness of {len(shown)} of the {len(front)} on the front:")
        lines += [f"  {number(each.fitness.values)}" for each in shown]
    else:
        target = "" if problem.target is None else f" (target {number(problem.target, 7)})"
        lines.append(f"Best: {clipped(in_full(result.best), _SHOWN_CHARACTERS)}")
        lines.append(f"Fitness: {number(result.fitness, 7)}{target}")
    effort = f"{counted(result.generations, 'generation')}, {result.evaluations:,} evaluations"
    return [*lines, f"{stop_reason(result.stopped_by)}: {effort}, seed {result.seed}."]
