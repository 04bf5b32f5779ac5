"""Graft: adding the term that best explains the residuals, as in orthogonal least squares.

The derivatives tell, for the price of a few dot products, how much the loss would fall if a term
were added at some node and all constants were refitted. So many grafts are rated, and only the
best is made.
"""

import math

import numpy as np

from gp.engine.genome import Floats, Genes, Indices
from gp.engine.utils.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.expression.editing import append, combine, enclose
from gp.formulas.expression.ops import ABSENT, Ops
from gp.formulas.expression.workspace import Equations, Workspace
from gp.formulas.fitting.autodiff import (
    TILE_ROWS,
    KernelData,
    add_dots,
    differentiate,
    forward,
    tile_at,
)
from gp.formulas.fitting.normal_equations import (
    add_products,
    clear,
    factorise,
    project,
    set_scales,
)
from gp.formulas.fitting.parameters import find_parameters
from gp.formulas.mutation import tuning
from gp.formulas.mutation.terms import Material, TermLibrary
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, int64, kernel


def graft(genes: Genes, rows: Indices, material: Material) -> None:
    formulas, library, data, key = material
    _graft(genes, rows, library, data, formulas.workspace, key)


@inner
def _multiply(first: int, second: int, out: int, count: int) -> int:
    a, b, product = pointer(first, 0.0), pointer(second, 0.0), pointer(out, 0.0)
    for row in range(count):
        product[row] = a[row] * b[row]
    return out


@inner
def _dot_products(
    tree: Nodes,
    sites: Integers,
    terms: Floats,
    data: KernelData,
    workspace: Workspace,
    products: Floats,
) -> None:
    """Each graft's dot products with the derivatives, the residuals and itself.

    A site is a node to add to, or the complement of one to multiply.
    """
    find_parameters(tree, workspace)
    tiles, equations = workspace.tiles, workspace.equations
    count, normal = equations.count, equations.normal[0]
    for index in range(tree[0]["span"]):
        tiles.wanted[index] = 1
    clear(normal, count + 1, count)
    clear(products, len(products), count + 2)
    effect = equations.jacobian[count + 1] = tile_at(tiles, 3)
    for start in range(0, len(data.target), TILE_ROWS):
        length = min(TILE_ROWS, len(data.target) - start)
        forward(tree, data.op_table, tiles, start, length)
        residuals = differentiate(tree, data, tiles, start, length)
        add_products(workspace, residuals, length, normal)
        for index in range(len(sites)):
            at = max(sites[index], ~sites[index])
            sensitivity = tiles.adjoints[at]
            if sites[index] < 0:
                sensitivity = _multiply(sensitivity, tiles.values[at], tile_at(tiles, 2), length)
            for term in range(len(terms)):
                _multiply(sensitivity, int64(terms[term].ctypes.data) + 8 * start, effect, length)
                sums = products[index * len(terms) + term]
                add_dots(effect, equations.jacobian, count + 2, length, sums)


@inner
def _best_graft(equations: Equations, products: Floats) -> tuple[int, float]:
    """The graft that gains most, and its coefficient; -1 if none gains."""
    count, normal = equations.count, equations.normal[0]
    set_scales(equations, normal)
    factorise(equations, normal, tuning.GRAFT_DAMPING)
    project(equations, normal[count], count, equations.before)
    best, best_gain, coefficient = -1, 0.0, 0.0
    for candidate in range(len(products)):
        agreement, length = products[candidate, count], products[candidate, count + 1]
        novelty = length - project(equations, products[candidate], count, equations.step)
        for index in range(count):
            agreement -= equations.step[index] * equations.before[index]
        if (
            novelty > tuning.MIN_NOVELTY * length
            and best_gain < agreement * agreement / novelty < math.inf
        ):
            best, best_gain = candidate, agreement * agreement / novelty
            # No more than would leave the formula near its old self until it is refitted.
            coefficient = agreement / math.sqrt(novelty * length)
    return best, coefficient


@inner
def _attach(
    tree: Nodes, site: int, term: Nodes, coefficient: float, ops: Ops, stream: Stream
) -> None:
    """Make n + c*t or, to the same first order as each other, n*(1 + c*t)**k or n*exp(c*t)."""
    at = max(site, ~site)
    enclose(tree, at, ops.add if site >= 0 else ops.mul)
    new = append(tree, at, term)
    form = uniform(stream)
    power = -1.0 if site < 0 and form < tuning.GRAFT_AS_DIVISOR and ops.div != ABSENT else 1.0
    combine(tree, new, ops.mul, ops.constant, coefficient * power)
    if site < 0 and form > 1 - tuning.GRAFT_AS_EXPONENTIAL and ops.exp != ABSENT:
        enclose(tree, new, ops.exp)
    elif site < 0:
        combine(tree, new, ops.add, ops.constant, 1.0)
        combine(tree, new, ops.raised, ops.fixed, power)


@kernel
def _graft(
    genes: Nodes,
    rows: Integers,
    library: TermLibrary,
    data: KernelData,
    workspace: Workspace,
    key: int,
) -> None:
    stream, sites = new_stream(), np.empty(tuning.GRAFT_SITES, np.int64)
    products = np.empty((tuning.GRAFT_SITES * tuning.GRAFT_TERMS, len(workspace.equations.step)))
    for row in rows:
        restart(stream, key, row)
        tree, first = genes[row], below(stream, len(library.values) - tuning.GRAFT_TERMS + 1)
        for index in range(tuning.GRAFT_SITES):
            at = 0 if uniform(stream) < tuning.GRAFT_AT_ROOT else below(stream, tree[0]["span"])
            sites[index] = at if uniform(stream) < 0.5 else ~at
        terms = library.values[first : first + tuning.GRAFT_TERMS]
        _dot_products(tree, sites, terms, data, workspace, products)
        best, coefficient = _best_graft(workspace.equations, products)
        if best >= 0:
            term = library.trees[first + best % tuning.GRAFT_TERMS]
            _attach(
                tree, sites[best // tuning.GRAFT_TERMS], term, coefficient, workspace.ops, stream
            )
