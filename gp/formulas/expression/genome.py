"""The genome of a formula search: what it may build, and what its kernels need to know."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.parallel.threads import Pacer, thread_count
from gp.formulas.constraints import Limits, limits_for
from gp.formulas.dataset import Dataset
from gp.formulas.expression.ops import (
    ABSENT,
    MOST_ARGUMENTS,
    Ops,
    op_table_of,
    ops_of,
    with_columns,
)
from gp.formulas.expression.simplify import new_pool, simplify
from gp.formulas.expression.workspace import LARGEST_FORMULA, SLACK, Tiles, Workspace
from gp.formulas.fitting.autodiff import KernelData, tile_memory
from gp.formulas.losses import Loss
from gp.formulas.selection.description_length import node_nats_for
from gp.trees.genome import Trees
from gp.trees.nodes import NODE
from gp.trees.program import Program
from gp.trees.symbols import Kind


class _Memory(threading.local):
    """Each thread has its own."""

    def __init__(self, ops: Ops, width: int) -> None:
        self.tiles, self.pool = tile_memory(width), new_pool(width)
        self.workspace = Workspace.new(ops=ops, tiles=Tiles.new(memory=self.tiles.ctypes.data))


class Formulas(Trees):
    """Trees in rows with slack, and all that the kernels need to know about their functions."""

    def __init__(self, trees: Trees, loss: Loss, limits: Limits | None = None) -> None:
        super().__init__(trees.vocabulary, trees.max_size, trees.max_depth)
        checks.whole_number("max_size", self.max_size, 1, LARGEST_FORMULA)
        most = self.vocabulary.arities.max()
        checks.whole_number("the number of a function's arguments", most, 0, MOST_ARGUMENTS)
        self.loss = loss
        self.machine = self.vocabulary.machine()
        self.ops = ops_of(self.vocabulary)
        self.op_table = op_table_of(self.vocabulary, self.ops)
        self.limits = limits or limits_for(self.vocabulary, self.max_size)
        self.node_nats = node_nats_for(self.vocabulary, loss)
        self.width = 2 * self.max_size + SLACK
        symbols = self.vocabulary.symbols
        self.has_constants = symbols[self.ops.constant].meaning is not None
        self.algebraic = self.has_constants and ABSENT not in (self.ops.add, self.ops.mul)
        """Whether the set has what the rewriting mutations need."""
        plain = {self.ops.add, self.ops.sub, self.ops.mul, self.ops.div, self.ops.neg}
        functions = [
            op for op, symbol in enumerate(symbols) if symbol.kind is Kind.FUNCTION and symbol.takes
        ]
        self.nonlinear = np.array([op for op in functions if op not in plain], np.int64)
        self._memory = _Memory(self.ops, self.width)

    @property
    def workspace(self) -> Workspace:
        """The calling thread's own."""
        return self._memory.workspace

    def rows_of(self, data: Dataset) -> KernelData:
        op_table = with_columns(self.op_table, data.columns)
        return KernelData(op_table, data.target, np.sqrt(data.shares), self.loss.loops())

    def widened(self, genes: Genes) -> Genes:
        wide = np.zeros((len(genes), self.width), NODE)
        wide[:, : genes.shape[1]] = genes
        return wide

    def create(self, count: int, context: Context) -> Genes:
        """Small trees: the search grows what the data asks for."""
        small = Trees(self.vocabulary, min(self.max_size, 7), self.max_depth)
        return self.widened(small.create(count, context))

    def simplest(self, level: float) -> Genes:
        """Formulas of one node: each input, and a constant if the set has them."""
        ops = np.arange(self.ops.constant + self.has_constants)[-32:]
        genes = np.zeros((len(ops), self.width), NODE)
        genes["op"][:, 0], genes["span"][:, 0] = ops, 1
        genes["value"][ops == self.ops.constant, 0] = level
        return genes

    def pack(self, individuals: Any) -> Genes:
        if len(individuals) and isinstance(individuals[0], np.ndarray):  # rows, from the archive
            return np.stack(individuals)
        return self.widened(super().pack(individuals))

    def constants_in(self, row: Genes) -> int:
        """How many are fitted."""
        return int(np.count_nonzero(row["op"][: row[0]["span"]] == self.ops.constant))

    def freed(self, genes: Genes) -> Genes:
        """A copy in which fixed numbers are constants like any other."""
        copy = genes.copy()
        copy["op"][copy["op"] == self.ops.fixed] = self.ops.constant
        return copy

    def program(self, row: Genes) -> Program:
        return Program.from_row(self.vocabulary, self.freed(row[: row[0]["span"]]))

    def is_sound(self, genes: Genes) -> bool:
        """Whether rows from a file are trees that the kernels, which check nothing, can take."""
        if genes.dtype != NODE or genes.shape[1:] != (self.width,):
            return False
        for row in genes:
            ops = row["op"][: (size := row[0]["span"])]
            if not 1 <= size <= self.max_size or ops.min() < 0 or ops.max() > self.ops.fixed:
                return False
            if not np.array_equal(
                self.vocabulary.to_row(self.program(row))["span"], row["span"][:size]
            ):
                return False
        return True

    def simplified(self, genes: Genes, rows: Indices | None = None, scaled: bool = False) -> Genes:
        """The same array, with these rows or all respelled. `scaled` gives each term a factor."""
        rows = np.arange(len(genes)) if rows is None else rows
        if self.algebraic:
            size, memory = self.max_size if scaled else 0, self._memory
            self.machine.run(
                simplify, genes, rows, self.op_table, memory.workspace, memory.pool, size
            )
        return genes

    def threads(self, n_jobs: int | None) -> int:
        return thread_count(n_jobs) if self.machine.compiled and not self.loss.value.obstacle else 1

    def on_rows(
        self, work: Callable[[Indices], None], rows: Indices, pacer: Pacer[None], context: Context
    ) -> None:
        """Share out work on rows among the threads, until time is up."""
        for _ in pacer.rounds(
            lambda part: self.machine.run(work, rows[part]), len(rows), self.threads(context.n_jobs)
        ):
            if context.out_of_time():
                return
