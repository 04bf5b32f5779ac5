"""Reading travelling salesman instances in TSPLIB's format."""

from collections.abc import Callable

import numpy as np

from gp.engine import Problem
from gp.engine.genome import Floats
from gp.problems.inputs import File, Line, parse_numbers, read_lines
from gp.problems.tsp.problem import tsp

MAX_CITIES = 5000  # the table of distances grows with the square

_SECTIONS = {"NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "TOUR_SECTION"}


def read_tsplib(path: File, *, local_search: bool = True) -> Problem:
    """A TSPLIB file of type TSP or ATSP. Its city 1 is city 0 here.

    Distances are rounded as TSPLIB says, for EUC_2D, CEIL_2D, ATT and GEO, or are EXPLICIT.

    Args:
        path: The file, of up to 5,000 cities.
        local_search: As in `tsp`.
    """
    header, sections = _header_and_sections(path)
    if (header.get("TYPE") or "TSP").split()[0].upper() not in ("TSP", "ATSP"):
        raise ValueError(f"{path}: TYPE must be TSP or ATSP, not {header['TYPE']!r}")
    for name in sorted(sections.keys() - _SECTIONS):  # such as fixed edges, or demands
        raise ValueError(f"{path}: tours with a {name} are not supported")
    dimension = header.get("DIMENSION", "")
    if not dimension.isdecimal() or not 1 <= (count := int(dimension)) <= MAX_CITIES:
        raise ValueError(f"{path}: DIMENSION must be from 1 to {MAX_CITIES}, not {dimension!r}")
    kind = header.get("EDGE_WEIGHT_TYPE", "").upper()
    if kind == "EXPLICIT":
        display = sections.get("DISPLAY_DATA_SECTION")
        points = _coordinates(path, display, count) if display else None
        layout = header.get("EDGE_WEIGHT_FORMAT", "").upper()
        distances = _matrix(path, sections.get("EDGE_WEIGHT_SECTION", []), layout, count)
    elif kind in _METRICS:
        points = _coordinates(path, sections.get("NODE_COORD_SECTION", []), count)
        distances = np.array([_METRICS[kind](point, points) for point in points])
        points = points[:, ::-1] if kind == "GEO" else points
    else:
        kinds = ", ".join([*_METRICS, "EXPLICIT"])
        raise ValueError(f"{path}: EDGE_WEIGHT_TYPE must be one of {kinds}, not {kind!r}")
    np.fill_diagonal(distances, 0)
    problem = tsp(distances, coordinates=points, local_search=local_search)
    problem.name = header.get("NAME") or problem.name
    return problem


def _header_and_sections(path: File) -> tuple[dict[str, str], dict[str, list[Line]]]:
    header: dict[str, str] = {}
    sections: dict[str, list[Line]] = {}
    section: list[Line] = []
    for line in read_lines(path):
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


def _coordinates(path: File, lines: list[Line], count: int) -> Floats:
    rows = sorted(parse_numbers(path, line, 3, "a city's number, x and y") for line in lines)
    if len(rows) != count or len({row[0] for row in rows}) != count:
        raise ValueError(
            f"{path}: DIMENSION is {count}, but there are {len(rows)} lines of coordinates "
            f"for {len({row[0] for row in rows})} cities"
        )
    return np.array(rows)[:, 1:]


def _matrix(path: File, lines: list[Line], layout: str, count: int) -> Floats:
    if layout not in _LAYOUTS:
        raise ValueError(
            f"{path}: EDGE_WEIGHT_FORMAT must be one of {', '.join(_LAYOUTS)}, not {layout!r}"
        )
    listed = _LAYOUTS[layout](np.arange(count)[:, None] - np.arange(count))
    numbers = [number for line in lines for number in parse_numbers(path, line, None, "distances")]
    if len(numbers) != listed.sum():
        raise ValueError(f"{path}: {layout} needs {listed.sum()} distances, not {len(numbers)}")
    table = np.zeros((count, count))
    table[listed] = numbers
    return np.where(listed, table, table.T)


def _euclidean(point: Floats, points: Floats, divisor: float = 1) -> Floats:
    return np.sqrt(((points - point) ** 2).sum(axis=1) / divisor)


def _geographical(point: Floats, points: Floats) -> Floats:
    """Coordinates are degrees and minutes, as DDD.MM; the constants are TSPLIB's."""
    (north, east), (norths, easts) = (
        3.141592 * (np.trunc(each) + 5 * (each - np.trunc(each)) / 3) / 180
        for each in (point, points.T)
    )
    across = np.cos(east - easts)
    cosine = ((1 + across) * np.cos(north - norths) - (1 - across) * np.cos(north + norths)) / 2
    return np.trunc(6378.388 * np.arccos(cosine.clip(-1, 1)) + 1)


_METRICS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "EUC_2D": lambda point, points: np.floor(_euclidean(point, points) + 0.5),
    "CEIL_2D": lambda point, points: np.ceil(_euclidean(point, points)),
    "ATT": lambda point, points: np.ceil(_euclidean(point, points, 10)),
    "GEO": _geographical,
}

# Which cells of the matrix each EDGE_WEIGHT_FORMAT lists, from their row minus their column.
_LAYOUTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "FULL_MATRIX": np.isfinite,
    "UPPER_ROW": lambda offset: offset < 0,
    "UPPER_DIAG_ROW": lambda offset: offset <= 0,
    "LOWER_ROW": lambda offset: offset > 0,
    "LOWER_DIAG_ROW": lambda offset: offset >= 0,
}
