"""A run's state and history as plain arrays, and back."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.engine.checkpoints.checkpoint import Arrays
from gp.engine.evaluation.cache import CacheSnapshot
from gp.engine.loop.history import Row
from gp.engine.loop.state import Milestone, ResumePoint, State
from gp.engine.population import Population, concatenate

_COLUMNS = ("genes", "costs", "violations", "cases")
_PARTS = ("hall_of_fame", "memory", "brood")
_COUNTERS = [field.name for field in fields(State) if field.type in (int, float, bool)]


def store_history(history: Sequence[Row], arrays: Arrays) -> list[str]:
    """Add a column for each of the logbook's, and return their names."""
    for name in history[0]:
        cells = [row[name] for row in history]
        is_text = isinstance(cells[0], str)  # NumPy would give each letter four bytes
        arrays[f"history/{name}"] = np.array(list(map(str.encode, cells)) if is_text else cells)
    return list(history[0])


def load_history(names: list[str], arrays: Arrays) -> list[Row]:
    columns = [_cells(arrays[f"history/{name}"]) for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _cells(column: NDArray[Any]) -> list[Any]:
    if column.dtype.kind == "S":
        return list(map(bytes.decode, column.tolist()))
    return column.tolist() if column.ndim == 1 else list(map(tuple, column.tolist()))


def store_resume_point(point: ResumePoint, name: str, arrays: Arrays) -> dict[str, Any]:
    """Add its arrays under `name`, and return the rest of it."""
    state = point.state
    groups = {
        "population": state.population,
        "front": state.front,
        "milestones": concatenate([state.front[:0], *(each.best for each in state.milestones)]),
    }
    for group, members in groups.items():
        _store(members, f"{name}/{group}", arrays)
    if point.cache and point.cache.size:
        keys, values = zip(*point.cache.items(), strict=True)
        arrays[f"{name}/cache/keys"] = np.frombuffer(b"".join(keys), np.uint8)
        arrays[f"{name}/cache/lengths"] = np.array(list(map(len, keys)))
        arrays[f"{name}/cache/values"] = np.array(values)
    return {
        "counters": {counter: getattr(state, counter) for counter in _COUNTERS},
        "milestones": [(each.generation, each.evaluations) for each in state.milestones],
        "parts": {part: _store(getattr(state, part), f"{name}/{part}", arrays) for part in _PARTS},
        "islands": [
            store_resume_point(island, f"{name}/{number}", arrays)
            for number, island in enumerate(point.islands)
        ],
    }


def load_resume_point(
    facts: dict[str, Any], name: str, arrays: Arrays, like: Population
) -> ResumePoint:
    """`like` gives the weights, and the genes' dtype, whose alignment is not saved."""

    def group(title: str) -> Population:
        return _load("population", f"{name}/{title}", arrays, like)

    bests = group("milestones")
    state = State(
        population=group("population"),
        front=group("front"),
        milestones=tuple(
            Milestone(generation, evaluations, bests[[index]])
            for index, (generation, evaluations) in enumerate(facts["milestones"])
        ),
        **facts["counters"],
        **{
            part: _load(outline, f"{name}/{part}", arrays, like)
            for part, outline in facts.get("parts", {}).items()
        },
    )
    islands = [
        load_resume_point(island, f"{name}/{number}", arrays, like)
        for number, island in enumerate(facts["islands"])
    ]
    return ResumePoint(state, _load_cache(name, arrays), tuple(islands))


def _store(value: Any, name: str, arrays: Arrays) -> Any:
    """Add the arrays in nested tuples, and return an outline of the tuples for JSON."""
    if isinstance(value, tuple):
        return [_store(each, f"{name}/{index}", arrays) for index, each in enumerate(value)]
    if isinstance(value, Population):
        arrays |= {f"{name}/{column}": getattr(value, column) for column in _COLUMNS}
        return "population"
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return "array"
    return value.item() if isinstance(value, np.generic) else value


def _load(outline: Any, name: str, arrays: Arrays, like: Population) -> Any:
    if isinstance(outline, list):
        return tuple(_load(each, f"{name}/{i}", arrays, like) for i, each in enumerate(outline))
    if outline == "population":
        genes, costs, violations, cases = (arrays[f"{name}/{column}"] for column in _COLUMNS)
        return Population(genes.view(like.genes.dtype), costs, violations, cases, like.weights)
    return arrays[name] if outline == "array" else outline


def _load_cache(name: str, arrays: Arrays) -> CacheSnapshot | None:
    if f"{name}/cache/keys" not in arrays:
        return None
    joined, lengths = arrays[f"{name}/cache/keys"].tobytes(), arrays[f"{name}/cache/lengths"]
    keys = [joined[start:end] for start, end in pairwise(accumulate(lengths.tolist(), initial=0))]
    return CacheSnapshot(dict(zip(keys, arrays[f"{name}/cache/values"], strict=True)), len(keys))
