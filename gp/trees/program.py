"""A tree as users hold it."""

import copy
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np
from deap import gp as deap_gp

from gp.trees import printing, symbolic
from gp.trees.interpreter import interpret
from gp.trees.machine import one_output
from gp.trees.nodes import NODE, Nodes
from gp.trees.vocabulary import Vocabulary
from primitives.constants import Edits


def _outdating(name: str) -> Callable[..., Any]:
    """The list method of this name, made to forget the packed form."""
    method = getattr(deap_gp.PrimitiveTree, name)

    def edit(self: "Program", *arguments: Any) -> Any:
        self._packed_at = -1
        return method(self, *arguments)

    return edit


class Program(deap_gp.PrimitiveTree):
    """A DEAP tree that can be called, printed and turned into SymPy.

    Call it with a value for each input, in order or by name. A program of numbers also takes
    arrays, which are broadcast together. `len` is its number of nodes.
    """

    def __init__(self, content: Iterable[Any], vocabulary: Vocabulary) -> None:
        super().__init__(content)
        self.vocabulary = vocabulary
        self._packed = b""
        self._packed_at = -1

    @classmethod
    def from_row(cls, vocabulary: Vocabulary, row: Nodes) -> "Program":
        """The program for a packed tree without its padding."""
        program = cls((), vocabulary)
        program._adopt(row)
        return program

    __setitem__, __delitem__, __iadd__ = map(_outdating, ("__setitem__", "__delitem__", "__iadd__"))
    append, extend, insert, pop = map(_outdating, ("append", "extend", "insert", "pop"))
    remove, reverse, clear = map(_outdating, ("remove", "reverse", "clear"))

    @property
    def packed(self) -> bytes:
        if self._packed_at != Edits.count:
            self._adopt(self.vocabulary.to_row(self))
        return self._packed

    @property
    def row(self) -> Nodes:
        """The packed form, read-only."""
        return np.frombuffer(self.packed, NODE)

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        vocabulary = self.vocabulary
        if named or len(inputs) != len(vocabulary.inputs):
            inputs = self._in_order(inputs, named)
        try:
            if not vocabulary.numeric:
                return interpret(self.row, vocabulary, inputs)
            if all(type(value) is float or isinstance(value, Real | np.bool_) for value in inputs):
                return self._on_scalars(inputs)
            return self._on_arrays(inputs)
        except Exception as error:
            error.add_note(f"in the program {str(self)[:2000]}")
            raise

    def __str__(self) -> str:
        """Infix for a set with arithmetic operators, and else prefix."""
        return self.infix() if printing.reads_best_infix(self.vocabulary) else self.prefix()

    __repr__ = __str__

    def infix(self, digits: int | None = None) -> str:
        """Such as "x + sin(y)". It parses back to the same tree, unless `digits` rounds it."""
        return printing.infix(self.row, self.vocabulary, digits)

    def prefix(self, digits: int | None = None) -> str:
        """Such as "(+ x (sin y))"."""
        return printing.prefix(self.row, self.vocabulary, digits)

    def sympy(self) -> Any:
        """The same function as a SymPy expression, in symbols named after the inputs."""
        return symbolic.to_sympy(self.row, self.vocabulary)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Program":
        twin = Program.from_row(self.vocabulary, self.row)
        vars(twin).update(copy.deepcopy(self._attachments(), memo))
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Program.from_row, (self.vocabulary, self.row), self._attachments()

    def _attachments(self) -> dict[str, Any]:
        """What others have set on it, such as its fitness."""
        own = ("vocabulary", "_packed", "_packed_at")
        return {name: value for name, value in vars(self).items() if name not in own}

    def _adopt(self, row: Nodes) -> None:
        nodes = self.vocabulary.to_nodes(row["op"].tolist(), row["value"].tolist())
        if len(self):  # keep the nodes that someone may hold, unless their edits would go unseen
            nodes = [
                old if type(old) is type(new) else new for old, new in zip(self, nodes, strict=True)
            ]
        list.__setitem__(self, slice(None), nodes)
        self._packed, self._packed_at = row.tobytes(), Edits.count

    def _in_order(self, inputs: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        names = self.vocabulary.inputs
        if len(inputs) > len(names) or set(named) != set(names[len(inputs) :]):
            given = f"{len(inputs)} values" + (f" and {', '.join(named)}" if named else "")
            raise TypeError(f"the program takes ({', '.join(names)}), but was given {given}")
        return (*inputs, *(named[name] for name in names[len(inputs) :]))

    def _on_scalars(self, inputs: tuple[Any, ...]) -> Any:
        machine, row = self.vocabulary.machine(), self.row
        if machine.compiled:
            value = machine.run(one_output, row, *machine.instructions, (*map(float, inputs), 0.0))
        else:
            kinds = [symbol.gives for symbol in self.vocabulary.symbols]
            values = [kind(value) for kind, value in zip(kinds, inputs, strict=False)]
            value = interpret(row, self.vocabulary, values)
        return self._result_type(row)(value)

    def _on_arrays(self, inputs: tuple[Any, ...]) -> Any:
        arrays = np.broadcast_arrays(*(np.asarray(value, np.float64) for value in inputs))
        row = self.row
        used = set(row["op"].tolist())
        # An input that the program never reads need not be made contiguous.
        columns = [np.ascontiguousarray(a) if op in used else a for op, a in enumerate(arrays)]
        out = self.vocabulary.machine().outputs(row, columns, arrays[0].size)
        return out.reshape(arrays[0].shape).astype(self._result_type(row), copy=False)

    def _result_type(self, row: Nodes) -> type:
        return self.vocabulary.symbols[row.item(0)[0]].gives
