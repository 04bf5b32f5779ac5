"""A tree as users hold it."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy as np
from deap import gp as deap_gp

from gp.trees import printing, symbolic
from gp.trees.arrays import run_on_arrays
from gp.trees.interpreter import interpret
from gp.trees.nodes import NODE, Nodes
from gp.trees.source import writer_for
from gp.trees.structure import parts
from gp.trees.vocabulary import Kind, Vocabulary
from primitives.constants import Edits
from primitives.routine import as_kind

_INTERPRETED_CALLS = 2  # writing a program's function takes about as long as this many


def _outdating(name: str) -> Callable[..., Any]:
    """The list method of this name, made to forget the packed form."""
    method = getattr(deap_gp.PrimitiveTree, name)

    def edit(self: "Program", *arguments: Any) -> Any:
        self._packed_at = -1
        vars(self).pop("_function", None)
        return method(self, *arguments)

    return edit


def _is_column(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind == "f"


class _UntilWritten:
    """Stands for a program's function until the program has one of its own."""

    def __get__(self, program: Any, _: Any = None) -> Any:
        return self if program is None else program._first_calls


class Program(deap_gp.PrimitiveTree):
    """A DEAP tree that can be called, printed and turned into SymPy.

    Call it with a value for each input, in order or by name. A program of numbers also takes
    arrays, which are broadcast together. `len` is its number of nodes.
    """

    _packed, _packed_at, _calls = b"", -1, 0
    _function = _UntilWritten()
    # A method would put a Python frame before each call, which costs as much as five nodes.
    __call__: Any = property(attrgetter("_function"))

    def __init__(self, content: Iterable[Any], vocabulary: Vocabulary) -> None:
        super().__init__(content)
        self.vocabulary = vocabulary

    @classmethod
    def from_row(cls, vocabulary: Vocabulary, row: Nodes) -> "Program":
        """The program for a packed tree without its padding."""
        program = cls(vocabulary.to_nodes(row), vocabulary)
        program._packed, program._packed_at = row.tobytes(), Edits.count
        return program

    @classmethod
    def from_rows(cls, vocabulary: Vocabulary, rows: Nodes) -> list["Program"]:
        """The same for the padded rows of a population."""
        sizes = rows["span"][:, 0]
        packed = rows[np.arange(rows.shape[1]) < sizes[:, None]]
        nodes, data = vocabulary.to_nodes(packed), packed.tobytes()
        programs, start = [], 0
        for end in sizes.cumsum().tolist():
            programs.append(program := cls(nodes[start:end], vocabulary))
            program._packed = data[start * NODE.itemsize : end * NODE.itemsize]
            program._packed_at, start = Edits.count, end
        return programs

    __setitem__, __delitem__, __iadd__ = map(_outdating, ("__setitem__", "__delitem__", "__iadd__"))
    append, extend, insert, pop = map(_outdating, ("append", "extend", "insert", "pop"))
    remove, reverse, clear = map(_outdating, ("remove", "reverse", "clear"))

    @property
    def packed(self) -> bytes:
        if self._packed_at != Edits.count:
            self._repack()
        return self._packed

    @property
    def row(self) -> Nodes:
        """The packed form, read-only."""
        return np.frombuffer(self.packed, NODE)

    @property
    def branches(self) -> dict[str, "Program"]:
        """Each subroutine's body under its heading, "ADF0(arg0, arg1)", and then "main".

        They are there to be looked at: a body cannot run outside its program.
        """
        main, definitions = parts(self.row, self.vocabulary.symbols)
        rows = {printing.heading(each, self.vocabulary): body for each, body in definitions}
        rows["main"] = main
        return {name: self.from_row(self.vocabulary, row) for name, row in rows.items()}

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
        twin = self.from_row(self.vocabulary, self.row)
        vars(twin).update(copy.deepcopy(self._attachments(), memo))
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self).from_row, (self.vocabulary, self.row), self._attachments()

    def _attachments(self) -> dict[str, Any]:
        """What others have set on it, such as its fitness."""
        own = ("vocabulary", "_packed", "_packed_at", "_function", "_calls")
        return {name: value for name, value in vars(self).items() if name not in own}

    def _repack(self) -> None:
        row = self.vocabulary.to_row(self)
        # Keep the nodes that someone may hold, unless their edits would go unseen.
        pairs = zip(self, self.vocabulary.to_nodes(row), strict=True)
        nodes = [old if type(old) is type(new) else new for old, new in pairs]
        list.__setitem__(self, slice(None), nodes)
        self._packed, self._packed_at = row.tobytes(), Edits.count
        vars(self).pop("_function", None)

    def _first_calls(self, /, *inputs: Any, **named: Any) -> Any:
        self._calls += 1
        if self._calls > _INTERPRETED_CALLS and not (inputs and type(inputs[0]) is np.ndarray):
            vocabulary, row = self.vocabulary, self.row
            writer = writer_for(vocabulary)
            root = vocabulary.symbols[parts(row, vocabulary.symbols)[0][0]["op"]]
            gives = root.gives if root.kind is not Kind.BUNDLE else tuple
            body = writer.body(row, vocabulary)
            self._function = writer.bind(body, gives, self._call, self._rescue, Edits.count)
            return self._function(*inputs, **named)
        return self._call(inputs, named)

    def _call(self, inputs: tuple[Any, ...], named: dict[str, Any]) -> Any:
        vocabulary = self.vocabulary
        if named or len(inputs) != len(vocabulary.inputs):
            inputs = self._in_order(inputs, named)
        row = self.row
        with self._blamed():
            if vocabulary.numeric:
                if not all(type(v) is float or isinstance(v, Real | np.bool_) for v in inputs):
                    return run_on_arrays(row, vocabulary, inputs)
                kinds = [symbol.gives for symbol in vocabulary.symbols[: len(inputs)]]
                inputs = tuple(map(as_kind, kinds, inputs))
            elif any(map(_is_column, inputs)) and vocabulary.elementwise:
                return run_on_arrays(row, vocabulary, inputs)
            return interpret(row, vocabulary, inputs)

    def _rescue(self, error: Exception, inputs: tuple[Any, ...]) -> Any:
        if self.vocabulary.repeatable and isinstance(error, ArithmeticError | ValueError):
            return self._call(inputs, {})  # which gives infinity or NaN where it can
        with self._blamed():
            raise error

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            error.add_note(f"in the program {str(self)[:2000]}")
            raise

    def _in_order(self, inputs: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        names = self.vocabulary.inputs
        if len(inputs) > len(names) or set(named) != set(names[len(inputs) :]):
            given = f"{len(inputs)} values" + (f" and {', '.join(named)}" if named else "")
            raise TypeError(f"the program takes ({', '.join(names)}), but was given {given}")
        return (*inputs, *(named[name] for name in names[len(inputs) :]))
