"""Exchanging the terms of one equation, by best-subset regression on the whitened residuals.

Near a fitted path, the residuals are linear in the coefficient of any term, present or not. So one
pass of the integrator rates every sum of a library's terms, with all other constants refitted.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from gp.dynamics import tuning
from gp.dynamics.integrator import MAX_NODES
from gp.dynamics.shooting import MultipleShooting, Path
from gp.dynamics.system import System
from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder
from gp.formulas.expression.genome import Formulas


def zero(space: Formulas) -> Genes:
    """The rate of a state that does not change."""
    return _frozen(Builder(space.ops).constant(0.0), space)


def terms_of(row: Genes, space: Formulas) -> list[Genes]:
    return [each.copy() for each in Builder(space.ops).terms(row)]


def exchanged(
    shooting: MultipleShooting,
    system: System,
    path: Path,
    index: int,
    library: Sequence[Genes],
    price: Callable[[Genes], float],
) -> Iterator[tuple[Genes, float]]:
    """Promising sums for one equation, each with the nats by which the fit should worsen."""
    space, row = system.spaces[index], system.rows[index]
    own, build = terms_of(row, space), Builder(space.ops)
    points = shooting.data.points(path.states)
    terms, present = _distinct(own, library, space, Dataset(points, points[0], points[0]))
    table = _whitened_terms(shooting, system, path, index, [row, *terms])
    if table is None or not terms:
        return
    residuals, target, columns = table[:, 0], table[:, 0] - table[:, 1], -table[:, 2:]
    lengths = np.linalg.norm(columns, axis=0) + 1e-300
    columns, squares = columns / lengths, residuals @ residuals
    prices = np.array([price(build.scaled(1.0, each)) for each in terms])
    most = min(len(own) + tuning.MORE_TERMS, shooting.data.count // 3)
    if len(own) == 1:
        yield zero(space), float(target @ target - squares) / 2
    # Forward selection may miss the equation itself with a term less.
    shorter = map(list, combinations(present, len(present) - 1) if present[1:] else ())
    for subset in [*shorter, *_best_subsets(columns, target, prices, most)]:
        slopes = np.linalg.lstsq(columns[:, subset], target)[0]
        left = np.square(target - columns[:, subset] @ slopes).sum()
        tree = build.linear((slopes / lengths[subset]).tolist(), [terms[each] for each in subset])
        for draft in space.simplified(space.freed(space.padded([tree])), scaled=True):
            yield draft, (left - squares) / 2


def _distinct(
    own: list[Genes], library: Sequence[Genes], space: Formulas, data: Dataset
) -> tuple[list[Genes], list[int]]:
    """Those that are allowed, finite and no multiple of another, and where the `own` ones are."""
    build, found = Builder(space.ops), dict[bytes, Genes]()
    terms = [*own, *sorted((each for each in library if len(each) + 2 <= space.max_size), key=len)]
    allowed = space.admits(space.padded([build.scaled(1.0, each) for each in terms]))
    present = 0
    for at in np.flatnonzero(allowed).tolist():
        values = space.values(terms[at], data)
        if np.isfinite(values := values / values[np.abs(values).argmax()]).all():
            key = (values.round(9) + 0.0).tobytes()
            found[key] = min(found.get(key, terms[at]), terms[at], key=len)
        present = len(found) if at < len(own) else present
    return list(found.values()), list(range(present))


def _whitened_terms(
    shooting: MultipleShooting, system: System, path: Path, index: int, terms: list[Genes]
) -> Floats | None:
    """The residuals and each term's effect on them, less what other equations can make up for."""
    space, build, columns = system.spaces[index], Builder(system.spaces[index].ops), []
    row, *terms = (_frozen(each, space) for each in (system.rows[index], *terms))
    while terms:
        extended, added = row, 0
        while terms and (not added or len(extended) + len(terms[0]) + 3 <= MAX_NODES):
            extended = build.call("add", extended, build.call("mul", 0.0, terms.pop(0)))
            added += 1
        if len(extended) > MAX_NODES:
            return None
        wider = system.with_row(index, extended)  # whose first parameters are the new ones
        if (linear := shooting.linearised(wider, wider.values, path)) is None:
            return None
        residuals, effects, others = np.split(linear.whitened, [1, 1 + added], axis=1)
        columns.append(effects)
    triangle = np.asarray(np.linalg.qr(np.hstack((others, residuals, *columns)), mode="r"))
    return triangle[others.shape[1] :, others.shape[1] :]


def _frozen(tree: Genes, space: Formulas) -> Genes:
    copy = tree.copy()
    copy["op"][copy["op"] == space.ops.constant] = space.ops.fixed
    return copy


def _best_subsets(
    columns: Floats, target: Floats, prices: Floats, most: int
) -> Iterator[list[int]]:
    """A few of each size, by a beam of forward selections."""
    beam = [(frozenset[int](), columns, target)]
    for _ in range(min(most, len(columns) - 1)):
        rated = {}
        for subset, rest, residuals in beam:
            lengths = np.einsum("ij,ij->j", rest, rest)
            usable = np.flatnonzero(lengths > tuning.COLLINEAR**2)
            slopes = (residuals @ rest[:, usable]) / lengths[usable]
            left = np.square(residuals[:, None] - rest[:, usable] * slopes).sum(axis=0)
            nats = left / 2 + prices[usable] + prices[list(subset)].sum()
            for place in nats.argsort()[: tuning.BEAM_WIDTH].tolist():
                term = int(usable[place])
                rated[subset | {term}] = nats[place], rest[:, term], rest, residuals
        beam = []
        for subset in sorted(rated, key=lambda each: rated[each][0])[: tuning.BEAM_WIDTH]:
            _, column, rest, residuals = rated[subset]
            unit = column / np.linalg.norm(column)
            rest = rest - np.outer(unit, unit @ rest)
            rest[:, list(subset)] = 0.0
            beam.append((subset, rest, residuals - unit * (unit @ residuals)))
            if len(beam) <= tuning.SUBSETS_PER_SIZE:
                yield sorted(subset)
