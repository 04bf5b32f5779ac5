"""Readers for the usual files of travelling-salesman and knapsack instances."""

import math
import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import numpy as np

from gp.engine import Problem
from gp.engine.genome import Floats
from gp.problems.packing import knapsack
from gp.problems.salesman import tsp

MOST_CITIES = 5000  # the table of distances grows with the square

_SECTIONS = {"NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "TOUR_SECTION"}

Line = tuple[int, str]


def read_knapsack(path: str | PathLike[str], *, repair: bool = True) -> Problem:
    """A file in Pisinger's form: a line `items capacity`, then `value weight` for each item.

    A last line of one 0 or 1 for each item, a known solution, is ignored.

    Args:
        path: The file.
        repair: As in `knapsack`.
    """
    lines = _lines(path)
    count, capacity = _numbers(path, lines[0], 2, "the number of items and the capacity")
    items = lines[1:]
    if len(items) == count + 1 and re.fullmatch(r"[01](\s+[01])*", items[-1][1]):
        items = items[:-1] if len(items[-1][1].split()) == count else items
    if len(items) != count or not items:
        raise ValueError(f"{path} announces {count:g} items, but {len(items)} lines follow")
    values, weights = zip(
        *[_numbers(path, line, 2, "a value and a weight") for line in items], strict=True
    )
    return knapsack(weights, values, capacity, repair=repair)


def read_tsplib(path: str | PathLike[str], *, local_search: bool = True) -> Problem:
    """A TSPLIB file of type TSP or ATSP. Its city 1 is city 0 here.

    Distances are rounded as TSPLIB says, for EUC_2D, CEIL_2D, ATT and GEO, or are EXPLICIT.

    Args:
        path: The file, of up to 5,000 cities.
        local_search: As in `tsp`.
    """
    header, sections = _parts(path)
    if (header.get("TYPE") or "TSP").split()[0].upper() not in ("TSP", "ATSP"):
        raise ValueError(f"{path}: TYPE must be TSP or ATSP, not {header['TYPE']!r}")
    for name in sorted(sections.keys() - _SECTIONS):  # such as fixed edges, or demands
        raise ValueError(f"{path}: tours with a {name} are not supported")
    dimension = header.get("DIMENSION", "")
    if not dimension.isdecimal() or not 1 <= (count := int(dimension)) <= MOST_CITIES:
        raise ValueError(f"{path}: DIMENSION must be from 1 to {MOST_CITIES}, not {dimension!r}")
    kind = header.get("EDGE_WEIGHT_TYPE", "").upper()
    if kind == "EXPLICIT":
        shown = sections.get("DISPLAY_DATA_SECTION")
        points = _points(path, shown, count) if shown else None
        layout = header.get("EDGE_WEIGHT_FORMAT", "").upper()
        distances = _table(path, sections.get("EDGE_WEIGHT_SECTION", []), layout, count)
    elif kind in _METRICS:
        points = _points(path, sections.get("NODE_COORD_SECTION", []), count)
        distances = np.array([_METRICS[kind](point, points) for point in points])
        points = points[:, ::-1] if kind == "GEO" else points
    else:
        kinds = ", ".join([*_METRICS, "EXPLICIT"])
        raise ValueError(f"{path}: EDGE_WEIGHT_TYPE must be one of {kinds}, not {kind!r}")
    np.fill_diagonal(distances, 0)
    problem = tsp(distances, coordinates=points, local_search=local_search)
    problem.name = header.get("NAME") or problem.name
    return problem


def _lines(path: str | PathLike[str]) -> list[Line]:
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError(f"{path} is not plain text: save it as UTF-8")
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    if not lines:
        raise ValueError(f"{path} is empty")
    return lines


def _numbers(path: object, line: Line, count: int | None, meaning: str) -> list[float]:
    try:
        numbers = [float(word) for word in line[1].split()]
    except ValueError:
        numbers = [math.nan]
    if count not in (None, len(numbers)) or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{path}, line {line[0]}: expected {meaning}, not {line[1][:80]!r}")
    return numbers


def _parts(path: str | PathLike[str]) -> tuple[dict[str, str], dict[str, list[Line]]]:
    header: dict[str, str] = {}
    sections: dict[str, list[Line]] = {}
    section: list[Line] = []
    for line in _lines(path):
        word, colon, value = line[1].partition(":")
        word = word.strip().upper()
        if word == "EOF":
            break
        word = "FIXED_EDGES_SECTION" if word == "FIXED_EDGES" else word  # an older spelling
        if word.endswith("_SECTION"):
            section = sections.setdefault(word, [])
        elif colon:
            if word != "COMMENT" and header.setdefault(word, value.strip()) != value.strip():
                raise ValueError(f"{path}, line {line[0]}: {word} was already {header[word]!r}")
        else:
            section.append(line)
    return header, sections


def _points(path: object, lines: list[Line], count: int) -> Floats:
    rows = sorted(_numbers(path, line, 3, "a city's number, x and y") for line in lines)
    if len(rows) != count or len({row[0] for row in rows}) != count:
        raise ValueError(
            f"{path}: DIMENSION is {count}, but there are {len(rows)} lines of coordinates "
            f"for {len({row[0] for row in rows})} cities"
        )
    return np.array(rows)[:, 1:]


def _table(path: object, lines: list[Line], layout: str, count: int) -> Floats:
    if layout not in _LAYOUTS:
        raise ValueError(
            f"{path}: EDGE_WEIGHT_FORMAT must be one of {', '.join(_LAYOUTS)}, not {layout!r}"
        )
    given = _LAYOUTS[layout](np.arange(count)[:, None] - np.arange(count))
    numbers = [number for line in lines for number in _numbers(path, line, None, "distances")]
    if len(numbers) != given.sum():
        raise ValueError(f"{path}: {layout} needs {given.sum()} distances, not {len(numbers)}")
    table = np.zeros((count, count))
    table[given] = numbers
    return np.where(given, table, table.T)


def _straight(point: Floats, points: Floats, shrink: float = 1) -> Floats:
    return np.sqrt(((points - point) ** 2).sum(axis=1) / shrink)


def _on_the_globe(point: Floats, points: Floats) -> Floats:
    """Coordinates are degrees and minutes, as DDD.MM; the constants are TSPLIB's."""
    (north, east), (norths, easts) = (
        3.141592 * (np.trunc(each) + 5 * (each - np.trunc(each)) / 3) / 180
        for each in (point, points.T)
    )
    across = np.cos(east - easts)
    cosine = ((1 + across) * np.cos(north - norths) - (1 - across) * np.cos(north + norths)) / 2
    return np.trunc(6378.388 * np.arccos(cosine.clip(-1, 1)) + 1)


_METRICS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "EUC_2D": lambda point, points: np.floor(_straight(point, points) + 0.5),
    "CEIL_2D": lambda point, points: np.ceil(_straight(point, points)),
    "ATT": lambda point, points: np.ceil(_straight(point, points, 10)),
    "GEO": _on_the_globe,
}

# Which cells a layout lists, by a cell's row less its column.
_LAYOUTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "FULL_MATRIX": np.isfinite,
    "UPPER_ROW": lambda below: below < 0,
    "UPPER_DIAG_ROW": lambda below: below <= 0,
    "LOWER_ROW": lambda below: below > 0,
    "LOWER_DIAG_ROW": lambda below: below >= 0,
}
