"""What the exports to programming languages share: identifiers, temporaries and inlining."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING

from gp.trees.nodes import Nodes
from gp.trees.structure import parts
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.notation import Expression, Notation, Writer
from gp.trees.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gp.trees.program import Program


def unused_identifier(label: str, taken: set[str]) -> str:
    """One as like the label as can be, which is then taken."""
    plain = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", label)).strip("_")
    stem = next(each for each in (plain, f"x_{plain}", "x") if each.isidentifier())
    name, count = stem, 1
    while name in taken:
        name, count = f"{stem}_{count}", count + 1
    taken.add(name)
    return name


class Source(Notation):
    """Writes the expressions of one source file, and collects the assignments that they need.

    A language fills in the tables, defines `constant` and `call`, and puts a function around
    `assignments` and `expressions`.
    """

    language: str
    reserved: Collection[str] = ()
    """The words that no identifier may be."""
    assignment = "{} = {}"
    longest_expression = 180
    """In characters. Compilers refuse deep brackets, so a longer one goes into a temporary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.check(vocabulary)
        super().__init__(vocabulary)
        self.left_to_right = not vocabulary.structure.shared  # the order in which programs run
        self._identifiers = set(self.reserved)
        self.inputs = [self.new_name(label) for label in vocabulary.inputs]
        self._input_names = dict(zip(vocabulary.symbols, self.inputs, strict=False))
        self.assignments: list[str] = []
        self._subroutines: list[tuple[Symbol, Nodes]] = []
        self._call_stack: list[tuple[Expression, ...]] = []
        """The arguments of the subroutines that are being inlined."""

    def check(self, vocabulary: Vocabulary) -> None:
        if not vocabulary.of_numbers:
            raise TypeError(
                f"only a program of numbers and truth values can be written in {self.language}"
            )
        vocabulary.require_tiled()

    def new_name(self, label: str) -> str:
        return unused_identifier(label, self._identifiers)

    def expressions(self, program: "Program") -> list[str]:
        """One for each of the program's outputs."""
        main, self._subroutines = parts(program.row, self.vocabulary.symbols)
        return [text for text, _ in self.walk(main)]

    def leaf(self, symbol: Symbol) -> Writer:
        if symbol.kind is Kind.PARAMETER:
            return lambda _: self._call_stack[-1][symbol.index]
        if symbol.kind is Kind.FUNCTION:
            write = self.function(symbol)
            return lambda _: write()
        return super().leaf(symbol)

    def terminal(self, symbol: Symbol) -> Expression:
        if symbol.kind is Kind.INPUT:
            return self.name(self._input_names[symbol])
        return self.constant(symbol, symbol.number)

    def function(self, symbol: Symbol) -> Writer:
        if symbol.kind is Kind.CALL:
            return partial(self._inlined, symbol.index)
        write = super().function(symbol)
        return lambda *operands: self.shortened(write(*operands), self.assignments, self.new_name)

    def shortened(
        self, expression: Expression, lines: list[str], new_name: Callable[[str], str]
    ) -> Expression:
        """The expression or, if it is long, a temporary that a new line assigns it to."""
        if len(expression[0]) <= self.longest_expression:
            return expression
        name = new_name(f"part{len(lines)}")
        lines.append(self.assignment.format(name, expression[0]))
        return self.name(name)

    def _inlined(self, index: int, *arguments: Expression) -> Expression:
        self._call_stack.append(arguments)
        [result] = self.walk(self._subroutines[index][1])
        self._call_stack.pop()
        return result
