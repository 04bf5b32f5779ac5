"""A problem's view of its best individual, checked and prepared for its template."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from gp.engine import checks
from gp.reports import palette
from gp.reports.charts.style import add_legend, as_svg, figure_of, new_axes, plottable
from gp.reports.runs.run import thinned

View = Mapping[str, Any]

MAX_ROWS = 500
_MAX_MOVES = 400
_MAX_POINTS = 2000
_MAX_CELLS = 10_000


def template_variables(view: View) -> dict[str, Any]:
    """The view with all that `templates/views/KIND.html` needs besides."""
    if not isinstance(view, Mapping):
        raise TypeError(f"a view must be a dict with a 'kind', not {repr(view)[:200]}")
    kind = checks.choice("a view's kind", view.get("kind", "facts"), tuple(_KINDS))
    try:
        return {**view, "kind": kind, **_KINDS[kind](view)}
    except KeyError as error:
        raise ValueError(f"a view of kind {kind!r} needs the key {error}") from None


def _facts(view: View) -> dict[str, Any]:
    return {"facts": {key: value for key, value in view.items() if key not in ("kind", "title")}}


def _table(view: View) -> dict[str, Any]:
    return {"columns": list(view["columns"]), "rows": list(view["rows"])}


def _grid(view: View) -> dict[str, Any]:
    cells = [[c.item() if isinstance(c, np.generic) else c for c in row] for row in view["cells"]]
    if (count := sum(map(len, cells))) > _MAX_CELLS:
        raise ValueError(f"a grid may have {_MAX_CELLS:,} cells, not {count:,}")
    return {"cells": cells, "width": max(map(len, cells), default=1)}


def _plot(view: View) -> dict[str, Any]:
    axes = new_axes(str(view.get("x_label", "")), str(view.get("y_label", "")), (4.6, 3.0))
    named: list[tuple[str, Any]] = []
    for key, marks in (("lines", "-"), ("points", "o")):
        for name, points in view.get(key, {}).items():
            x, y = plottable(np.array(thinned(points, _MAX_POINTS), float).reshape(-1, 2)).T
            colour = palette.SERIES[len(named) % len(palette.SERIES)]
            named.append((str(name), axes.plot(x, y, marks, color=colour, markersize=3.5)[0]))
    if not named:
        raise KeyError("lines")
    add_legend(axes, named, 3)
    return {"chart": as_svg(figure_of(axes), str(view.get("title", "The best individual")))}


def _text(view: View) -> dict[str, Any]:
    text, target = view["text"][:_MAX_CELLS], view.get("target")
    right = [a == b for a, b in zip(text, target or text, strict=False)]
    return {"letters": list(zip(text, right, strict=False)), "target": target}


def _board(view: View) -> dict[str, Any]:
    queens = list(enumerate(view["queens"]))
    lines = [(("|", c), ("/", r + c), ("\\", r - c)) for r, c in queens]
    counts = Counter(line for each in lines for line in each)
    return {"attacked": [any(counts[line] > 1 for line in each) for each in lines]}


def _tour(view: View) -> dict[str, Any]:
    """The stops within a box that is 100 across or high, with north at the top."""
    points = np.array(view["points"], float)[view["order"]] * (1, -1)
    points -= points.min(axis=0)
    points = (points * 100 / (points.max() or 1)).round(2)
    return {"stops": points.tolist(), "extent": points.max(axis=0).tolist()}


def _knapsack(view: View) -> dict[str, Any]:
    """Each packed item as a bar as wide as its weight, with the best value per weight first."""
    weights, values = np.array(view["weights"], float), np.array(view["values"], float)
    chosen = np.flatnonzero(view["chosen"])
    density = values[chosen] / np.maximum(weights[chosen], 1e-9 * (weights.max() or 1))
    packed, load = chosen[np.argsort(-density, kind="stable")], float(weights[chosen].sum())
    full_width = max(load, view["capacity"]) or 1
    widths = 100 * weights[packed] / full_width
    bars = np.column_stack([widths.cumsum() - widths, widths]).round(3)
    return {
        "packed": list(zip(packed.tolist(), bars.tolist(), strict=True)),
        "load": load,
        "total_value": float(values[chosen].sum()),
        "capacity_at": round(100 * view["capacity"] / full_width, 2),
    }


def _rules(view: View) -> dict[str, Any]:
    return {"rules": view["rules"], "otherwise": view["otherwise"]}


def _code(view: View) -> dict[str, Any]:
    return {"source": view["source"], "rows": list(view.get("rows", ()))}


def _blocks(view: View) -> dict[str, Any]:
    """The pruned program comes first, since it is the one that a reader can follow."""
    programs = {"as evolved": view}
    if "pruned" in view and view["pruned"]["program"] != view["program"]:
        programs = {"pruned": view["pruned"]} | programs
    plays = [
        [
            {**play, "moves": len(play["stacks"]) - 1, "stacks": play["stacks"][: _MAX_MOVES + 1]}
            for play in each["plays"]
        ]
        for each in programs.values()
    ]
    return {"programs": list(programs), "plays": plays}


def _ant(view: View) -> dict[str, Any]:
    """Each move once, however often it was made. One over the edge is drawn as two stubs."""
    path = [(row, column) for row, column, _ in view["path"]]
    moves = dict.fromkeys((a, b) for a, b in pairwise(path) if a != b)
    strokes = []
    for (row, column), (to_row, to_column) in moves:
        down, right = to_row - row, to_column - column
        if abs(down) + abs(right) == 1:
            strokes.append(f"M{column} {row}l{right} {down}")
        else:
            down, right = -np.sign(down) / 2, -np.sign(right) / 2
            strokes.append(f"M{column} {row}l{right} {down}M{to_column} {to_row}l{-right} {-down}")
    visited, food = set(path), list(map(tuple, view["food"]))
    return {
        "route": "".join(strokes),
        "eaten_food": "".join(f"M{c} {r}h0" for r, c in food if (r, c) in visited),
        "missed_food": "".join(f"M{c} {r}h0" for r, c in food if (r, c) not in visited),
    }


_KINDS: dict[str, Callable[[View], dict[str, Any]]] = {
    "facts": _facts,
    "table": _table,
    "grid": _grid,
    "plot": _plot,
    "text": _text,
    "board": _board,
    "tour": _tour,
    "knapsack": _knapsack,
    "rules": _rules,
    "code": _code,
    "blocks": _blocks,
    "ant": _ant,
}
