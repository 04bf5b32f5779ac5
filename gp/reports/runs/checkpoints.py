"""A checkpoint as a run. It holds the best as text only, which is parsed where it can be."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gp.engine.checkpoints.checkpoint import read_snapshot
from gp.engine.checkpoints.run_file import SavedRun, read_checkpoint
from gp.reports.drawing.parsing import infer_program
from gp.reports.runs.run import FrontMember, Run, formula_improvements
from gp.reports.runs.settings import relevant_settings
from gp.storage.generic_sets import from_repr
from gp.trees import Program, Trees

_GENERIC_SET = re.compile(r"Problem\(Trees\((GenericSet\(.*\)), max_size=\d+, max_depth=")


def is_checkpoint(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"  # how every NumPy archive starts


def run_of_checkpoint(path: Path) -> Run:
    identity, (facts, _) = read_snapshot(path)
    if identity.get("the kind of search") != "formulas":
        run = run_of_saved(read_checkpoint(path))
    elif facts["history"]:
        run = _run_of_formula_search(identity, facts)
    else:
        raise ValueError(f"{path} is from a search that had found no formula yet")
    return replace(run, versions=facts.get("versions", {}))


def run_of_saved(saved: SavedRun) -> Run:
    generic = _generic_best(saved)
    return Run(
        title=saved.name or "Evolution",
        best=saved.best,
        fitness=saved.fitness,
        directions=tuple(saved.direction),
        names=saved.objectives,
        stopped_by=saved.stopped_by,
        generations=saved.generations,
        evaluations=saved.evaluations,
        seconds=saved.seconds,
        seed=int(saved.settings["seed"]),
        history=saved.history,
        improvements=[],
        settings=relevant_settings({"problem": saved.problem, **saved.settings}),
        target=saved.target,
        violation=saved.violation,
        noise_found=saved.noise_found,
        front=[FrontMember(each, "") for each in saved.front if len(saved.direction) > 1],
        view=lambda: {"kind": "code", "source": generic.python()} if generic else None,
        parsed_best=generic or (_parsed(saved.best) if "size" in saved.history[0] else None),
    )


def _generic_best(saved: SavedRun) -> Program | None:
    """The best, if it is a `GenericSet`'s program that calls none of the user's own functions."""
    if found := _GENERIC_SET.match(saved.problem):
        with suppress(SyntaxError, TypeError, ValueError):
            return Trees(from_repr(found[1])).parse(saved.best)
    return None


def _run_of_formula_search(identity: dict[str, str], facts: dict[str, Any]) -> Run:
    last = facts["history"][-1]
    return Run(
        title="A search for a formula",
        best=last["formula"],
        fitness=last["best"],
        directions=("min",),
        stopped_by=None,
        generations=last["gen"],
        evaluations=last["evaluations"],
        seconds=facts["seconds"],
        seed=int(identity["random_state"]),
        history=facts["history"],
        improvements=formula_improvements(facts["history"]),
        settings=relevant_settings(identity),
        measure="loss",
        parsed_best=_parsed(last["formula"]),
    )


def _parsed(text: str) -> Program | None:
    """The program, unless it has subroutines or rules, which only their genome can parse."""
    with suppress(ValueError, TypeError):
        return infer_program(text)
    return None
