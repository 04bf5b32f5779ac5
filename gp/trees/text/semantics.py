"""The parser's semantic analysis: it resolves names, and checks arities, types and limits."""

import operator
import re
from dataclasses import dataclass, replace

from gp.engine import checks
from gp.trees.nodes import MAX_DEPTH, MAX_NODES
from gp.trees.symbols import Kind, fits, mismatch
from gp.trees.text.notation import POWERS
from gp.trees.text.tokens import NUMBER, as_written, unquoted
from gp.trees.vocabulary import Vocabulary

Token = tuple[str, int]
"""Its text, which is empty at the end of a statement, and its position."""

_is_number = re.compile(rf"[-+]?{NUMBER}").fullmatch


class ParseError(ValueError):
    """Text that is not a valid program. `position` counts characters from 0."""

    def __init__(self, problem: str, text: str, position: int) -> None:
        super().__init__(problem, text, position)
        self.position = position

    def __str__(self) -> str:
        problem, text, position = self.args
        return (
            f"at position {position} of {text[max(0, position - 40) : position + 40]!r}: {problem}"
        )


@dataclass(slots=True)
class Subtree:
    """A node of the syntax tree, which `flatten` takes as a vertex."""

    op: int
    value: float = 0.0
    arguments: tuple["Subtree", ...] = ()
    size: int = 1
    depth: int = 0
    numeral: str = ""
    """The text of a number, whose type depends on where it is used."""
    bracketed: bool = False


def leaves_by_name(vocabulary: Vocabulary, _pooled: int) -> dict[str, Subtree]:
    """The symbol table for leaves. `_pooled` is in its cache's key, as a pool may grow."""
    symbols = list(enumerate(vocabulary.symbols))
    named = [(op, s) for op, s in symbols if s.kind in (Kind.INPUT, Kind.VALUE, Kind.FUNCTION)]
    leaves = {
        repr(value): Subtree(op, float(index))
        for op, symbol in symbols
        for index, value in enumerate((False, True) if symbol.holds is bool else symbol.pool)
    }
    return leaves | {s.label: Subtree(op, s.number) for op, s in named if not s.takes}


class Builder:
    """Builds the syntax tree of one text from the leaves up, and checks each node."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text, self.vocabulary, self._symbols = text, vocabulary, vocabulary.symbols
        self.leaves = dict(vocabulary.cached(leaves_by_name, vocabulary.pooled))
        self.functions = dict(vocabulary.functions)
        self.assigned: set[str] = set()
        """The names that the text has given to results."""
        self.nodes = 0
        """How many it has made, which bounds the work on a text that is too long."""

    def error(self, problem: str, token: Token) -> ParseError:
        return ParseError(problem, self.text, token[1])

    def unexpected(self, wanted: str, token: Token) -> ParseError:
        found = repr(token[0]) if token[0] else "the end"
        return self.error(f"expected {wanted}, found {found}", token)

    def leaf(self, token: Token) -> Subtree:
        if _is_number(token[0]):
            return self._number(token)
        name = unquoted(token[0])
        if (known := self.leaves.get(name)) is not None:
            is_call = self._symbols[known.op].kind is Kind.FUNCTION and name not in self.assigned
            return replace(known) if is_call else known  # a copy, so that calls are not shared
        if name in self.functions:
            return self.call(token, [])
        hint = checks.suggestion(name, map(as_written, self.leaves))
        raise self.error(f"{name!r} is not a known name. {hint}", token)

    def call(self, token: Token, arguments: list[Subtree]) -> Subtree:
        name = unquoted(token[0])
        if len(arguments) == 1 and name == "-":
            return self._negation(token[1], arguments[0])
        if name in ("**", "^") and len(arguments) == 2:
            return self._power(token[1], *arguments)
        if (op := self.functions.get(name)) is None:
            if not arguments and name in self.leaves:
                return self.leaf(token)
            hint = checks.suggestion(name, dict.fromkeys(s.label for s in self._symbols if s.takes))
            raise self.error(f"{name!r} is not among the functions. {hint}", token)
        if self.vocabulary.generic or self.vocabulary.arrays:
            op = self._overload(self._symbols[op].label, arguments)
        symbols, takes = self._symbols, self._symbols[op].takes
        if len(arguments) != len(takes):
            count = f"{len(takes)} argument{'s' * (len(takes) > 1)}"
            raise self.error(f"{name} takes {count}, not {len(arguments)}", token)
        size, depth = 1, 0
        for index, each in enumerate(arguments):
            if each.numeral or symbols[each.op].gives is not takes[index]:
                arguments[index] = self.checked(each, takes[index], name, token)
            size += each.size
            depth = depth if depth > each.depth else each.depth + 1
        return self._counted(Subtree(op, 0.0, tuple(arguments), size, depth), token)

    def _overload(self, label: str, arguments: list[Subtree]) -> int:
        """The function of this name whose types suit the arguments best."""
        given = [self._symbols[self.coerced(each, int).op].gives for each in arguments]

        def suitability(op: int) -> tuple[bool, int, int]:
            takes = self._symbols[op].takes
            coerced = [self._symbols[each.op].gives for each in map(self.coerced, arguments, takes)]
            exact = sum(map(operator.is_, given, takes))
            return len(takes) == len(given), sum(map(fits, coerced, takes)), exact

        named = (op for op, s in enumerate(self._symbols) if s.label == label and s.takes)
        return max(named, key=suitability)

    def checked(self, subtree: Subtree, wanted: type, user: str, token: Token) -> Subtree:
        """The subtree, coerced. It is an error if it does not give the type that `user` wants."""
        subtree = self.coerced(subtree, wanted)
        if not fits((given := self._symbols[subtree.op]).gives, wanted):
            raise self.error(mismatch(user, wanted, given), token)
        return subtree

    def coerced(self, subtree: Subtree, wanted: type) -> Subtree:
        """A numeral as a constant of the wanted type, if the set has one. All else is unchanged."""
        given = self._symbols[subtree.op]
        if not subtree.numeral or (given.kind is Kind.VALUE and fits(given.gives, wanted)):
            return subtree
        whole = subtree.numeral.lstrip("+-").isdigit() and abs(subtree.value) < 2**53
        op = self.vocabulary.cached(Vocabulary.number_op, whole, wanted)
        return subtree if op is None or op == subtree.op else replace(subtree, op=op)

    def _number(self, token: Token) -> Subtree:
        """The set's terminal for this number if it has one, and else a constant."""
        numeral, symbols = token[0], self._symbols
        short = self.leaves.get(numeral.removesuffix(".0"))  # x**2.0 has the terminal 2
        as_float = short if short and symbols[short.op].gives is float else None
        known = self.leaves.get(numeral, as_float)
        if known and symbols[known.op].kind is Kind.VALUE:
            op, value = known.op, known.value
        else:
            op, value = self.vocabulary.constant, float(numeral)
        return self._counted(Subtree(op, value, numeral=numeral), token)

    def _negation(self, position: int, operand: Subtree) -> Subtree:
        if "neg" in self.functions or "*" not in self.functions:
            return self.call(("neg", position), [operand])
        return self.call(("*", position), [self._number(("-1", position)), operand])

    def _power(self, position: int, base: Subtree, exponent: Subtree) -> Subtree:
        """x**2 is `square` if the set has it, but x**2.0 and x**(2) are `pow`."""
        written = "" if exponent.bracketed else exponent.numeral
        for name, numeral in POWERS.items():
            if numeral == written and name in self.vocabulary.ops:
                return self.call((name, position), [base])
        return self.call(("pow", position), [base, exponent])

    def _counted(self, subtree: Subtree, token: Token) -> Subtree:
        self.nodes += 1
        if subtree.size > MAX_NODES or self.nodes > 2 * MAX_NODES or subtree.depth > MAX_DEPTH:
            limits = f"{MAX_NODES:,} nodes and a depth of {MAX_DEPTH:,}"
            raise self.error(f"a program may have at most {limits}", token)
        return subtree
