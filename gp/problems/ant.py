"""The artificial ant, which has to eat a winding trail of food with gaps in it."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gp.engine import Problem, checks, fitness_uniform
from gp.problems.domains import BoundView
from gp.worlds import World
from gp.worlds import ant as body
from gp.worlds.world import Agent

MAX_SQUARES = 1_000_000
MAX_STEPS = 1_000_000

_DEFAULT_TRAIL = Path(__file__).with_name("meadow_trail.txt")


def ant(trail: str | PathLike[str] | None = None, steps: int = 600, max_size: int = 24) -> Problem:
    """Eat as many pellets as possible in `steps` moves and turns.

    Args:
        trail: A text file with a line for each row of the grid: `#` is food, `.` is bare ground,
            and `S` is where the ant starts, facing east. The edges wrap around. By default, a small
            trail that comes with the package.
        steps: How many moves and turns the ant has time for.
        max_size: The most nodes of a program.
    """
    steps = checks.whole_number("steps", steps, 1, MAX_STEPS)
    path = _DEFAULT_TRAIL if trail is None else Path(trail)
    grid = np.array([list(row) for row in _read_rows(path)])
    food, [(row, column)] = grid == "#", np.argwhere(grid == "S")
    start = body.start(food, row, column, steps)
    # Every ant stops when its steps run out, so the world's own limit must never be reached.
    world = World([start], body.FUNCTIONS, until=body.finished, max_steps=10**12, max_size=max_size)

    def view(program: Agent) -> dict[str, Any]:
        """Kind "ant": `rows`, `columns`, `program`, `food`, `path`, `eaten` and `steps`.

        `food` has `[row, column]` for each pellet, with row 0 at the top. `path` has
        `[row, column, heading]` for the start and after each move or turn; headings 0 to 3 are
        east, south, west and north. A pellet on the path is eaten. `steps` were allowed.
        """
        states = program.world.play(program, keep=slice(body.GRID))
        return {
            "kind": "ant",
            "rows": grid.shape[0],
            "columns": grid.shape[1],
            "program": str(program),
            "food": np.argwhere(food).tolist(),
            "path": [[int(at[body.ROW]), int(at[body.COLUMN]), body.heading(at)] for at in states],
            "eaten": int(body.eaten(states[-1])),
            "steps": steps,
        }

    return Problem(
        world,
        world.total(body.eaten),
        "max",
        int(food.sum()),
        name=f"The ant on {path.stem}",
        view=BoundView(view, world, world.domain),
        # Trails are deceptive, and this selection keeps individuals at every level of fitness.
        defaults={
            "population": 1000,
            "generations": 500,
            "select": fitness_uniform(),
            "mutation_rate": 0.8,
        },
    )


def _read_rows(path: Path) -> list[str]:
    if path.stat().st_size > 4 * MAX_SQUARES:
        raise ValueError(f"{path} is too large: a trail may have {MAX_SQUARES:,} squares")
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as that") from None
    rows = {number: line.strip() for number, line in enumerate(lines, 1) if line.strip()}
    width = len(next(iter(rows.values()), ""))
    for number, row in rows.items():
        if invalid := [square for square in row if square not in "#.S"]:
            raise ValueError(
                f"{path}, line {number}: {invalid[0]!r} is not # (food), . (bare) or S (start)"
            )
        if len(row) != width:
            raise ValueError(f"{path}, line {number}: {len(row)} squares, but the top has {width}")
    squares = "".join(rows.values())
    if len(squares) > MAX_SQUARES:
        raise ValueError(f"{path} is too large: a trail may have {MAX_SQUARES:,} squares")
    if squares.count("S") != 1 or "#" not in squares:
        raise ValueError(
            f"{path} must have one S (start) and some # (food), "
            f"not {squares.count('S')} and {squares.count('#')}"
        )
    return list(rows.values())
