"""What the words of a program's text mean: names, numbers, arities, types and limits."""

import re
from dataclasses import dataclass, replace

from gp.engine import checks
from gp.trees.nodes import MOST_DEPTH, MOST_NODES
from gp.trees.symbols import Kind, fits, mismatch
from gp.trees.text.printing import NUMBER, POWERS
from gp.trees.vocabulary import Vocabulary

_SIGNED_NUMBER = re.compile(rf"[-+]?{NUMBER}")


class ParseError(ValueError):
    """Text that is no program. `position` counts characters from 0."""

    def __init__(self, problem: str, text: str, position: int) -> None:
        super().__init__(problem, text, position)
        self.position = position

    def __str__(self) -> str:
        problem, text, position = self.args
        return (
            f"at position {position} of {text[max(0, position - 40) : position + 40]!r}: {problem}"
        )


@dataclass(slots=True)
class Token:
    text: str
    position: int


@dataclass(slots=True)
class Branch:
    op: int
    value: float
    arguments: tuple["Branch", ...]
    size: int
    depth: int
    written: str
    """The text of a bare number."""
    bracketed: bool = False


def leaves_by_name(vocabulary: Vocabulary, _pooled: int) -> dict[str, Branch]:
    """What the names of the leaves stand for. A pool that grows adds some."""
    symbols = list(enumerate(vocabulary.symbols))
    named = [(op, s) for op, s in symbols if s.kind in (Kind.INPUT, Kind.VALUE, Kind.FUNCTION)]
    leaves = {
        repr(value): Branch(op, float(index), (), 1, 0, "")
        for op, symbol in symbols
        for index, value in enumerate((False, True) if symbol.holds is bool else symbol.pool)
    }
    return leaves | {s.label: Branch(op, s.number, (), 1, 0, "") for op, s in named if not s.takes}


class Builder:
    """Makes branches from tokens, and checks names, arities, types and limits."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text, self.vocabulary = text, vocabulary
        self.leaves = dict(vocabulary.derived(leaves_by_name, vocabulary.pooled))
        self.functions = dict(vocabulary.functions)
        self.shared: set[str] = set()
        """The names that the text has defined."""
        self.nodes = 0
        """How many it has made, which bounds the work on a text that is too long."""

    def error(self, problem: str, token: Token) -> ParseError:
        return ParseError(problem, self.text, token.position)

    def unexpected(self, wanted: str, token: Token) -> ParseError:
        return self.error(
            f"expected {wanted}, found {repr(token.text) if token.text else 'the end'}", token
        )

    def leaf(self, token: Token) -> Branch:
        name, symbols = unquoted(token.text), self.vocabulary.symbols
        known = self.leaves.get(name)
        if _SIGNED_NUMBER.fullmatch(token.text):
            short = self.leaves.get(name.removesuffix(".0"))  # x**2.0 has the terminal 2
            known = known or (short if short and symbols[short.op].gives is float else None)
            if known is None or symbols[known.op].kind is not Kind.VALUE:
                return self._branch(self.vocabulary.constant, float(name), (), token, name)
            return self._branch(known.op, known.value, (), token, name)
        if known is not None:
            is_call = symbols[known.op].kind is Kind.FUNCTION and name not in self.shared
            return replace(known) if is_call else known  # each mention is a call of its own
        if name in self.functions:
            return self.call(token, [])
        raise self.error(
            f"{name!r} is not a known name. {checks.suggestion(name, self.leaves)}", token
        )

    def call(self, token: Token, arguments: list[Branch]) -> Branch:
        name = unquoted(token.text)
        if name == "-" and len(arguments) == 1:
            return self._negated(token, arguments[0])
        if name in ("**", "^") and len(arguments) == 2:
            for function, exponent in POWERS.items():
                if (
                    arguments[1].written == exponent
                    and not arguments[1].bracketed
                    and function in self.vocabulary.ops
                ):
                    return self.call(Token(function, token.position), arguments[:1])
            name = "pow"
        if not arguments and name in self.leaves and name not in self.functions:
            return self.leaf(token)
        if name not in self.functions:
            labels = [symbol.label for symbol in self.vocabulary.symbols if symbol.takes]
            raise self.error(
                f"{name!r} is not among the functions. {checks.suggestion(name, labels)}", token
            )
        symbol = self.vocabulary.symbols[self.functions[name]]
        if len(arguments) != len(symbol.takes):
            count = f"{len(symbol.takes)} argument{'s' * (len(symbol.takes) > 1)}"
            raise self.error(f"{name} takes {count}, not {len(arguments)}", token)
        symbols = self.vocabulary.symbols
        for position, each in enumerate(arguments):
            if each.written or symbols[each.op].gives is not symbol.takes[position]:
                arguments[position] = self.typed(each, symbol.takes[position], name, token)
        return self._branch(self.functions[name], 0.0, tuple(arguments), token)

    def typed(self, branch: Branch, wanted: type, taker: str, token: Token) -> Branch:
        """The branch, which must give this type. A bare number takes the type that is wanted."""
        branch = self.retyped(branch, wanted)
        if not fits((given := self.vocabulary.symbols[branch.op]).gives, wanted):
            raise self.error(mismatch(taker, wanted, given), token)
        return branch

    def retyped(self, branch: Branch, wanted: type) -> Branch:
        given = self.vocabulary.symbols[branch.op]
        if not branch.written or (given.kind is Kind.VALUE and fits(given.gives, wanted)):
            return branch
        whole = branch.written.lstrip("+-").isdigit() and abs(branch.value) < 2**53
        op = self.vocabulary.derived(Vocabulary.number_op, whole, wanted)
        return branch if op is None or op == branch.op else replace(branch, op=op)

    def _negated(self, token: Token, operand: Branch) -> Branch:
        if "neg" in self.functions:
            return self.call(Token("neg", token.position), [operand])
        return self.call(
            Token("*", token.position), [self.leaf(Token("-1", token.position)), operand]
        )

    def _branch(
        self,
        op: int,
        value: float,
        arguments: tuple[Branch, ...],
        token: Token,
        written: str = "",
    ) -> Branch:
        size, depth = 1, 0
        for argument in arguments:
            size += argument.size
            depth = depth if depth > argument.depth else argument.depth + 1
        self.nodes += 1
        if size > MOST_NODES or self.nodes > 2 * MOST_NODES or depth > MOST_DEPTH:
            limits = f"{MOST_NODES:,} nodes and a depth of {MOST_DEPTH:,}"
            raise self.error(f"a program may have at most {limits}", token)
        return Branch(op, value, arguments, size, depth, written)


def unquoted(text: str) -> str:
    return text[1:-1].replace("``", "`") if len(text) > 2 and text[0] == text[-1] == "`" else text
