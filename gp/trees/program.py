"""The individual that users see: a DEAP tree, with its packed form cached."""

import copy
from collections.abc import Callable, Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from deap import gp as deap_gp

from gp.display import for_notebook
from gp.trees.arrays.source import python_source as array_source
from gp.trees.evaluation.calling import native
from gp.trees.evaluation.calling.function import function_for
from gp.trees.nodes import NODE, Nodes
from gp.trees.structure import TREE, parts
from gp.trees.text import printing
from gp.trees.text.latex import latex
from gp.trees.text.numpy_source import python_source
from gp.trees.text.symbolic import to_sympy
from gp.trees.vocabulary import Vocabulary
from primitives import PrimitiveSet
from primitives.constants import edits


def _mutator(name: str) -> Callable[..., Any]:
    """The list method of this name, wrapped to drop the cached packed form and function."""
    method = getattr(deap_gp.PrimitiveTree, name)

    def edit(self: "Program", *arguments: Any, **options: Any) -> Any:
        self._packed_at = -1
        self._drop_functions()
        return method(self, *arguments, **options)

    return edit


class Program(deap_gp.PrimitiveTree):
    """A DEAP tree that can be called, printed and turned into SymPy.

    Call it with a value for each input, in order or by name. A program of numbers also takes
    arrays, which are broadcast together. `len` is its number of nodes.
    """

    _packed, _packed_at = b"", -1  # valid while `edits.count` has that value
    # A method would put a Python frame before each call, which costs as much as five nodes.
    __call__: Any = property(attrgetter("_call"))

    def __init__(self, content: Iterable[Any], vocabulary: Vocabulary) -> None:
        super().__init__(content)
        self.vocabulary = vocabulary

    @classmethod
    def from_row(cls, vocabulary: Vocabulary, row: Nodes) -> "Program":
        """The program for a packed tree without its padding."""
        program = cls(vocabulary.to_nodes(row), vocabulary)
        program._packed, program._packed_at = row.tobytes(), edits.count
        return program

    @classmethod
    def from_rows(cls, vocabulary: Vocabulary, rows: Nodes) -> list["Program"]:
        """The same for the padded rows of a population."""
        sizes = rows["span"][:, 0]
        longest = sizes.max(initial=0)
        packed = rows[:, :longest][np.arange(longest) < sizes[:, None]]
        nodes, data = vocabulary.to_nodes(packed), packed.tobytes()
        programs, start = [], 0
        for end in sizes.cumsum().tolist():
            programs.append(program := cls(nodes[start:end], vocabulary))
            program._packed = data[start * NODE.itemsize : end * NODE.itemsize]
            program._packed_at, start = edits.count, end
        return programs

    __setitem__, __delitem__, __iadd__ = map(_mutator, ("__setitem__", "__delitem__", "__iadd__"))
    append, extend, insert, pop = map(_mutator, ("append", "extend", "insert", "pop"))
    remove, reverse, clear = map(_mutator, ("remove", "reverse", "clear"))
    sort, __imul__ = map(_mutator, ("sort", "__imul__"))

    @property
    def packed(self) -> bytes:
        if self._packed_at != edits.count:
            self._repack()
        return self._packed

    @property
    def row(self) -> Nodes:
        """The packed form, read-only."""
        return np.frombuffer(self.packed, NODE)

    @cached_property
    def function(self) -> Callable[..., Any]:
        """The program as a plain Python function, whose parameters have the inputs' names."""
        if self.vocabulary.generic:
            from gp.trees.generic.source import python_function  # slow to import

            return python_function(self.row, self.vocabulary)
        return function_for(self)

    def _call(self, /, *inputs: Any, **named: Any) -> Any:
        """The first call, which puts in its own place what is quickest for inputs of this kind."""
        call, vocabulary = self.function, self.vocabulary
        are_numbers = not named and all(isinstance(each, float | int) for each in inputs)
        if are_numbers and vocabulary.cached(native.suits) and native.is_due():
            call = native.native_function(self.packed, vocabulary, call)
        self.__dict__["_call"] = call
        return call(*inputs, **named)

    def _drop_functions(self) -> None:
        self.__dict__.pop("function", None)
        self.__dict__.pop("_call", None)

    @property
    def branches(self) -> dict[str, "Program"]:
        """Each subroutine's body under its heading, "ADF0(arg0, arg1)", and then "main".

        They are there to be looked at: a body cannot run outside its program.
        """
        main, definitions = parts(self.row, self.vocabulary.symbols)
        if not definitions:
            return {"main": self}
        rows = {printing.heading(each, self.vocabulary): body for each, body in definitions}
        rows["main"] = main
        return {name: Branch.from_row(self.vocabulary, row) for name, row in rows.items()}

    def __str__(self) -> str:
        """DEAP's text for a tree of a plain DEAP set, since its `compile` reads this."""
        vocabulary = self.vocabulary
        if isinstance(vocabulary.pset, PrimitiveSet) or vocabulary.structure != TREE:
            return printing.text(self.row, vocabulary)
        return super().__str__()

    def __repr__(self) -> str:
        """Infix for a set with arithmetic operators, and else prefix."""
        return printing.text(self.row, self.vocabulary)

    def infix(self, digits: int | None = None) -> str:
        """Such as "x + sin(y)". It parses back to the same tree, unless `digits` rounds it."""
        return printing.infix(self.row, self.vocabulary, digits)

    def prefix(self, digits: int | None = None) -> str:
        """Such as "(+ x (sin y))"."""
        return printing.prefix(self.row, self.vocabulary, digits)

    def sympy(self) -> Any:
        """The same function as a SymPy expression, in symbols named after the inputs."""
        self._require_formula()
        return to_sympy(self.row, self.vocabulary)

    def latex(self, digits: int | None = 4) -> str:
        """For LaTeX's math mode, with numbers rounded to `digits`."""
        self._require_formula()
        return latex(self, digits)

    def _require_formula(self) -> None:
        if self.vocabulary.generic:
            raise TypeError("a GenericSet's program is no formula: python() gives its source")

    def python(self) -> str:
        """The source of `formula`, a function of the inputs that needs only NumPy.

        Numbers keep all their digits. A function of your own that has no NumPy form, such as one
        with an `if`, becomes a keyword argument.

        For a `GenericSet` the function is `program`. It is plain Python, and is what a call runs,
        but without a call's limit on steps.
        """
        if self.vocabulary.generic:
            from gp.trees.generic.source import python_source as generic_source

            return generic_source(self.row, self.vocabulary)
        return (array_source if self.vocabulary.arrays else python_source)(self)

    def _repr_svg_(self) -> str:
        return for_notebook(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Program":
        clone = self.from_row(self.vocabulary, self.row)
        clone.__dict__.update(copy.deepcopy(self._user_attributes(), memo))
        return clone

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self).from_row, (self.vocabulary, self.row), self._user_attributes()

    def _user_attributes(self) -> dict[str, Any]:
        """What others have set on it, such as its fitness."""
        own = ("vocabulary", "_packed", "_packed_at", "function", "_call")
        return {name: value for name, value in vars(self).items() if name not in own}

    def _repack(self) -> None:
        row = self.vocabulary.to_row(self)
        # Keep the nodes, which a caller may hold, except constants that do not report edits.
        pairs = zip(self, self.vocabulary.to_nodes(row), strict=True)
        nodes = [old if type(old) is type(new) else new for old, new in pairs]
        list.__setitem__(self, slice(None), nodes)
        self._packed, self._packed_at = row.tobytes(), edits.count
        self._drop_functions()


class Branch(Program):
    """One tree of a program with subroutines."""

    @cached_property
    def function(self) -> Callable[..., Any]:
        raise TypeError(f"{self} is one branch of a program, and cannot run alone")
