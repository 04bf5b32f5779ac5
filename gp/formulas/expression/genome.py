"""The genome of a formula search: what it may build, and what its kernels need to know."""

import copy
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Indices
from gp.engine.parallel.threads import Pacer, thread_count
from gp.formulas.constraints import Mask, Nesting, are_well_typed, truth_tables
from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder
from gp.formulas.expression.ops import (
    ABSENT,
    MAX_ARGUMENTS,
    Ops,
    is_number,
    is_parameter,
    op_table_of,
    ops_of,
    with_columns,
)
from gp.formulas.expression.origins import Origins
from gp.formulas.expression.simplify import new_pool, simplify
from gp.formulas.expression.workspace import (
    LARGEST_FORMULA,
    MAX_CONSTANTS,
    SLACK,
    Tiles,
    Workspace,
)
from gp.formulas.fitting.autodiff import KernelData, tile_memory
from gp.formulas.fitting.parameters import varying_nodes
from gp.formulas.options import Options
from gp.trees.genome import Trees
from gp.trees.nodes import NODE
from gp.trees.program import Program
from gp.trees.symbols import Kind

_STARTING_SIZE = 7  # the search grows what the data asks for
_SIMPLEST_FORMULAS = 32


class _Memory(threading.local):
    """Each thread has its own."""

    def __init__(self, ops: Ops, width: int, bounds: list[tuple[float, float]]) -> None:
        self.tiles, self.pool = tile_memory(width), new_pool(width)
        self.workspace = Workspace.new(ops=ops, tiles=Tiles.new(memory=self.tiles.ctypes.data))
        self.workspace.bounds[: len(bounds)] = np.reshape(bounds, (-1, 2))


class Formulas(Trees):
    """Trees in rows with room to grow before they are simplified.

    Attributes:
        algebraic: Whether the set has `+`, `*` and constants, which our own mutations need.
        is_free: Whether it is algebraic, and any part of a formula may change.
        nonlinear: The ops that a mutation may put a subtree through: not `+ - * /` or a step.
        smooth: Those of them that have no kink.
        parts: The same for the parts that may change, which lack a template's own functions.
    """

    def __init__(self, trees: Trees, options: Options | None = None) -> None:
        super().__init__(trees.vocabulary, trees.max_size, trees.max_depth)
        vocabulary, symbols = self.vocabulary, self.vocabulary.symbols
        checks.whole_number("max_size", self.max_size, 1, LARGEST_FORMULA)
        most = vocabulary.arities.max()
        checks.whole_number("the number of a function's arguments", most, 0, MAX_ARGUMENTS)
        self.options = options = options or Options()
        self.loss, self.structure = options.loss, options.structure
        bounds = [each.bounds for each in self.structure.parameters]
        checks.whole_number("the number of parameters", len(bounds), 0, MAX_CONSTANTS)
        self.evaluator = vocabulary.evaluator()
        self.ops = ops = ops_of(vocabulary, len(bounds))
        self.op_table = op_table_of(vocabulary, ops)
        every_op = np.arange(len(self.op_table))
        self._plain_ops = np.where(is_number(every_op, ops), ops.constant, every_op)
        self.nesting = Nesting(vocabulary, ops, options.forbid_nesting, options.constant_arguments)
        self.width = 2 * self.max_size + SLACK
        self.has_constants = symbols[ops.constant].meaning is not None
        self.algebraic = self.has_constants and ABSENT not in (ops.add, ops.mul)
        least = self.structure.size + self.structure.unknowns
        if self.max_size < least:
            raise ValueError(f"the template has {least} nodes, but max_size is {self.max_size}")
        linear = {ops.add, ops.sub, ops.mul, ops.div, ops.neg}
        functions = (op for op, s in enumerate(symbols) if s.kind is Kind.FUNCTION and s.takes)
        # A threshold has no gradient, so only a scan over the rows can place it.
        steps = {ops.step, *(op for op, s in enumerate(symbols) if bool in (s.gives, *s.takes))}
        self.nonlinear = np.array([op for op in functions if op not in linear | steps], np.int64)
        self.smooth = self.nonlinear[~np.isin(self.nonlinear, (ops.min, ops.max))]
        self.is_free = self.algebraic and not self.structure.size
        self.origins = Origins(options.origins, Builder(ops))
        self._truths = truth_tables(vocabulary, ops) if bool in vocabulary.types else None
        self._memory = _Memory(ops, self.width, bounds)
        is_limited = self.structure.reserved and self.structure.unknowns
        self.parts = self._without(self.structure.reserved) if is_limited else self
        if self.structure.size and self.structure.unknowns and not self.parts.algebraic:
            raise ValueError("an unknown function needs '+' and '*' in functions, and constants")

    def with_options(self, options: Options) -> "Formulas":
        """A quick copy. The structure and the limits on nesting must be the same."""
        other = copy.copy(self)
        other.options, other.loss, other.structure = options, options.loss, options.structure
        other.origins = Origins(options.origins, Builder(self.ops))
        other.parts = other if self.parts is self else self.parts.with_options(options)
        return other

    def _without(self, reserved: Sequence[int]) -> "Formulas":
        parts, ops = copy.copy(self), self.ops
        names = [name for name in Ops.layout.names or () if getattr(ops, name) not in reserved]
        absent = dict.fromkeys(Ops.layout.names or (), ABSENT)
        parts.ops = Ops.new(**absent | {name: getattr(ops, name) for name in names})
        parts.algebraic = self.algebraic and ABSENT not in (parts.ops.add, parts.ops.mul)
        parts.nonlinear = np.setdiff1d(self.nonlinear, reserved)
        parts.smooth = np.setdiff1d(self.smooth, reserved)
        parts._memory, parts.parts = _Memory(parts.ops, self.width, []), parts
        return parts

    @property
    def workspace(self) -> Workspace:
        """The calling thread's own."""
        return self._memory.workspace

    def kernel_data(self, data: Dataset) -> KernelData:
        op_table = with_columns(self.op_table, data.columns)
        root_weights = np.sqrt(data.normalised_weights)
        return KernelData(op_table, data.target, root_weights, self.loss.loops())

    def widened(self, genes: Genes) -> Genes:
        wide = np.zeros((len(genes), self.width), NODE)
        wide[:, : genes.shape[1]] = genes
        return wide

    def padded(self, trees: Sequence[Genes]) -> Genes:
        """Rows for those of the trees that fit in one."""
        fitting = [tree for tree in trees if tree[0]["span"] <= self.width]
        genes = np.zeros((len(fitting), self.width), NODE)
        for row, tree in zip(genes, fitting, strict=True):
            row[: tree[0]["span"]] = tree[: tree[0]["span"]]
        return genes

    def create(self, count: int, context: Context) -> Genes:
        small = Trees(self.vocabulary, min(self.max_size, _STARTING_SIZE), self.max_depth)
        return self.structure.around(self.widened(small.create(count, context)))

    def simplest(self, level: float) -> Genes:
        """Those whose parts are one node: an input, or this constant if the set has constants."""
        ops = np.arange(self.ops.constant + self.has_constants)[-_SIMPLEST_FORMULAS:]
        genes = np.zeros((len(ops), self.width), NODE)
        genes["op"][:, 0], genes["span"][:, 0] = ops, 1
        genes["value"][ops == self.ops.constant, 0] = level
        return self.structure.around(genes)

    def placeholder(self) -> Genes:
        """What stands in for a barred formula, so that no operator meets one past the limits."""
        genes = np.zeros((1, self.width), NODE)
        genes["span"][0, 0] = 1
        return self.structure.around(genes)

    def pack(self, individuals: Any) -> Genes:
        if len(individuals) and isinstance(individuals[0], np.ndarray):  # rows, from the archive
            return np.stack(individuals)
        return self.widened(super().pack(individuals))

    def admits(self, genes: Genes) -> Mask:
        """Which formulas have the structure, and a form that every constraint allows."""
        admitted = np.ones(len(genes), np.bool_)
        admitted &= self.structure.admits(genes, self) & self.nesting.admits(genes, self)
        if self.origins:
            sizes = genes["span"][:, 0] + self.origins.extra_nodes(genes)
            admitted &= sizes <= self.max_size
        if self._truths is not None:
            admitted &= are_well_typed(genes, *self._truths)
        for constraint in self.options.constraints:  # which may ask for any row's `program`
            used = np.arange(genes.shape[1]) < genes["span"][:, :1]
            admitted &= ~(used & (genes["op"] > self.ops.fixed)).any(axis=1)
            admitted[admitted] = constraint.admits(genes[admitted], self)
        return admitted

    def values(self, row: Genes, data: Dataset) -> Floats:
        """A formula's result on each row of the data: NaN if the set lacks one of its functions."""
        if ABSENT in row["op"][: row[0]["span"]]:  # the kernel would jump to no code
            return np.full(len(data), np.nan)
        return self.evaluator.on_table(self._with_plain_constants(row), data.columns)[0]

    def inputs_in(self, row: Genes) -> Indices:
        ops = row["op"][: row[0]["span"]]
        return np.unique(ops[ops < self.ops.constant]).astype(np.int64)

    def constants_in(self, row: Genes) -> int:
        """How many are fitted, beside the named parameters."""
        return int(np.count_nonzero(row["op"][: row[0]["span"]] == self.ops.constant))

    def bounds(self, row: Genes, node: int) -> tuple[float, float]:
        """The least and the greatest value of a node. They are equal unless it is fitted."""
        op, ops = row["op"][node], self.ops
        if is_parameter(op, ops):
            return self.structure.parameters[op - ops.first_parameter].bounds
        return (-math.inf, math.inf) if op == ops.constant else (0.0, 0.0)

    def sharing(self, row: Genes, node: int) -> Indices:
        """The nodes that hold the same parameter as this one."""
        if not is_parameter(op := row["op"][node], self.ops):
            return np.array([node])
        return np.flatnonzero(row["op"][: row[0]["span"]] == op)

    def varying(self, row: Genes) -> Indices:
        """Where each parameter that is fitted first stands."""
        return varying_nodes(row, self.workspace)

    def freed(self, genes: Genes) -> Genes:
        """A copy in which fixed numbers are constants like any other."""
        copy = genes.copy()
        copy["op"][copy["op"] == self.ops.fixed] = self.ops.constant
        return copy

    def program(self, row: Genes) -> Program:
        """The formula as users hold it, with a constant for each kind of number."""
        return Program.from_row(self.vocabulary, self._with_plain_constants(row))

    def published(self, row: Genes) -> Program:
        """The same, as a formula of the user's inputs and not of the shifted ones."""
        return self.program(self.origins.written_out(row) if self.origins else row)

    def _with_plain_constants(self, row: Genes) -> Genes:
        row = np.frombuffer(bytearray(row[: row["span"][0]].tobytes()), NODE)  # a quick copy
        row["op"] = self._plain_ops[row["op"]]
        return row

    def is_sound(self, genes: Genes) -> bool:
        """Whether rows from a file are trees that the kernels, which check nothing, can take."""
        if genes.dtype != NODE or genes.shape[1:] != (self.width,):
            return False
        for row in genes:
            ops = row["op"][: (size := row[0]["span"])]
            if not 1 <= size <= self.max_size or ops.min() < 0 or ops.max() > self.ops.fixed:
                return False
            spans = self.vocabulary.to_row(self.program(row))["span"]
            if not np.array_equal(spans, row["span"][:size]):
                return False
        return True

    def simplified(self, genes: Genes, scaled: bool = False) -> Genes:
        """The same array, with its formulas simplified. `scaled` gives each term a factor."""
        rows = np.arange(len(genes))
        self.structure.edit(genes, lambda parts: self.simplify_parts(parts, rows, scaled))
        return genes

    def simplify_parts(self, parts: Genes, rows: Indices, scaled: bool = False) -> None:
        if self.algebraic:
            size, memory = (self.max_size - self.structure.size) * scaled, self.parts._memory
            job = parts, rows, self.op_table, memory.workspace, memory.pool, size
            self.evaluator.run(simplify, *job)

    def threads(self, n_jobs: int | None) -> int:
        return thread_count(n_jobs) if self.evaluator.compiled and self.loss.is_compiled else 1

    def on_rows(
        self, work: Callable[[Indices], None], rows: Indices, pacer: Pacer[None], context: Context
    ) -> None:
        """Share out work on rows among the threads, until time is up."""
        threads = self.threads(context.n_jobs)
        for _ in pacer.rounds(
            lambda part: self.evaluator.run(work, rows[part]), len(rows), threads
        ):
            if context.out_of_time():
                return
