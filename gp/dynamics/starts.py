"""The systems that a search starts from."""

from collections.abc import Iterator, Sequence

import numpy as np

from gp.dynamics import tuning
from gp.dynamics.proposals import match_rates
from gp.dynamics.shooting import MultipleShooting
from gp.dynamics.system import System
from gp.dynamics.terms import zero
from gp.engine import checks
from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas


def simplest_system(spaces: Sequence[Formulas], points: Floats, level: float) -> System:
    """Whatever is unknown is this constant, or else the simplest formula that has its units."""
    table = Dataset(points, points[0], np.ones(points.shape[1]))
    return System(spaces, [_simplest(each, table, level) for each in spaces])


def with_matched_rates(system: System, shooting: MultipleShooting) -> Iterator[System]:
    """With its numbers fitted to smoothed rates, since from poor ones it may not even integrate."""
    still = System(system.spaces, list(map(zero, system.spaces)))
    for ceiling in tuning.CEILINGS:
        path = shooting.fit(still, shooting.first_path(ceiling)).path
        if tables := shooting.derivatives(still, path):
            rows = [
                space.padded([row]) for space, row in zip(system.spaces, system.rows, strict=True)
            ]
            for space, genes, table in zip(system.spaces, rows, tables, strict=True):
                match_rates(genes, space, table)
            yield System(system.spaces, [genes[0] for genes in rows])


def require_units(spaces: Sequence[Formulas], states: Sequence[str], points: Floats) -> None:
    """The constraint raises if no formula can meet it, and names the part at fault."""
    for state, space in zip(states, spaces, strict=True):
        about = f"the rate of {state!r}, whose target_unit is that state's over the time's"
        for each in space.options.constraints:
            with checks.prefix_errors(about):
                each.starts(space, Dataset(points, points[0], points[0]))


def why_no_start(spaces: Sequence[Formulas], states: Sequence[str], points: Floats) -> str:
    """For when no system could be fitted at all."""
    rows, table = simplest_system(spaces, points, 1.0).rows, Dataset(points, points[0], points[0])
    for state, space, row in zip(states, spaces, rows, strict=True):
        for node in reversed(range(len(row))):  # so the innermost part comes first
            for at in np.flatnonzero(~np.isfinite(space.values(row[node:], table)))[:1]:
                inputs = space.inputs_in(row[node:]).tolist()
                found = [f"{space.vocabulary.inputs[i]} = {points[i, at]:g}" for i in inputs]
                return (
                    f"the rate of {state!r} has {space.program(row[node:])}, which is not finite "
                    f"at {', '.join(found) or 'these numbers'}; check the template and its starts"
                )
    return (
        "the equations explode or are too stiff between the data's times, or no formula has the "
        "right units; check the template and its parameters' starts"
    )


def _simplest(space: Formulas, table: Dataset, level: float) -> Genes:
    if not space.structure.unknowns:
        return space.placeholder()[0]
    starts = [each.starts(space, table) for each in space.options.constraints]
    genes = np.concatenate([space.simplest(level)[::-1], *starts])
    return genes[space.admits(genes).argmax()]
