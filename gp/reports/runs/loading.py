"""From whatever `report` accepts to a `Run`, or to groups of runs."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from gp.engine import Evolution, Result
from gp.engine.checkpoints.run_file import SavedRun
from gp.engine.loop.history import plain
from gp.reports.runs.checkpoints import is_checkpoint, run_of_checkpoint, run_of_saved
from gp.reports.runs.constraints import constraint_values
from gp.reports.runs.run import FrontMember, Improvement, Run
from gp.reports.runs.settings import own_settings, settings_as_text, shared_settings
from gp.storage import load
from gp.storage.results import versions_of


def is_several(thing: Any) -> bool:
    return isinstance(thing, Mapping | Iterator) or type(thing) in (list, tuple)


def is_dynamics(thing: Any) -> bool:
    """Whether it is a `SymbolicODE`, without importing scikit-learn."""
    return hasattr(type(thing), "simulate") and hasattr(type(thing), "seed_")


def opened(thing: Any, held_out: Any = None) -> Any:
    """What a path holds. Anything else is returned as it is."""
    if isinstance(thing, str | PathLike):
        if held_out is None and is_checkpoint(path := Path(thing).expanduser()):
            return run_of_checkpoint(path)
        thing = load(thing)
    if held_out is not None and is_dynamics(thing):
        raise ValueError("held_out does not go with a SymbolicODE; its score takes other data")
    return thing


def run_of(thing: Any, held_out: Any = None) -> Run:
    if isinstance(thing := opened(thing, held_out), Run):
        return thing
    if is_dynamics(thing):
        raise TypeError("a SymbolicODE has a report and figures, but no history to compare")
    if hasattr(type(thing), "seed_"):
        from gp.reports.runs.estimators import (
            run_of_model,  # with scikit-learn, which it has loaded
        )

        return run_of_model(thing, held_out)
    if held_out is not None:
        raise ValueError("held_out goes with a fitted estimator, not with the result of a run")
    if isinstance(thing, Evolution):
        thing = thing.result
    if isinstance(thing, Result):
        return _run_of_result(thing)
    if isinstance(thing, SavedRun):
        return run_of_saved(thing)
    raise TypeError(
        "thing must be a result, a fitted estimator, the path of a saved one or of a checkpoint, "
        f"or a list or dict of those, not {repr(thing)[:200]}"
    )


def groups_of(things: Any) -> dict[str, list[Run]]:
    """Runs by the name of their setting: as given, or else by the settings that differ."""
    groups: dict[str, list[Run]] = {}
    if isinstance(things, Mapping):
        for name, each in things.items():
            groups[str(name)] = list(map(run_of, each if is_several(each) else [each]))
    else:
        runs = list(map(run_of, things))
        shared = shared_settings(runs)
        for run in runs:
            own = own_settings([run], shared)
            name = ", ".join(f"{key}={value}" for key, value in own.items())
            groups.setdefault(name or run.title, []).append(run)
    if not groups or not all(groups.values()):
        raise ValueError(f"runs to compare must not be empty, as in {repr(things)[:200]}")
    return groups


def _run_of_result(result: Result) -> Run:
    problem, hall = result.problem, result.state.hall_of_fame
    return Run(
        title=problem.name or f"Evolution of {type(problem.genome).__name__}",
        best=result.best,
        fitness=result.fitness,
        directions=tuple("max" if weight > 0 else "min" for weight in problem.weights),
        names=problem.objectives,
        stopped_by=result.stopped_by,
        generations=result.generations,
        evaluations=result.evaluations,
        seconds=result.seconds,
        seed=result.seed,
        history=result.history,
        improvements=[
            Improvement(when, spent, plain(best.values[0]), problem.genome.unpack(best.genes)[0])
            for when, spent, best in result.state.milestones
        ],
        settings=settings_as_text({"problem": problem, "seed": result.seed, **result.settings}),
        target=problem.target,
        violation=result.violation,
        noise_found=result.noise_found,
        front=[
            FrontMember(tuple(values), individual)
            for values, individual in zip(
                result.state.front.values.tolist(), result.front, strict=True
            )
            if len(problem.weights) > 1
        ],
        hall_of_fame=list(zip(map(plain, hall.values), result.hall_of_fame, strict=True))
        if hall
        else (),
        view=lambda: problem.view(result.best) if problem.view else None,
        constraints=lambda: constraint_values(result),
        versions=versions_of(result),
    )
