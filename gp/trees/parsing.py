"""Text to trees, in prefix or infix form. Nothing is evaluated, and nothing recurses."""

import re
from typing import NamedTuple

import numpy as np

from gp.engine import checks
from gp.trees.nodes import MOST_DEPTH, MOST_NODES, NODE, Nodes
from gp.trees.printing import NAME, NUMBER, OPERATORS, POWERS, Binding
from gp.trees.vocabulary import Kind, Vocabulary, fits, mismatch

MOST_CHARACTERS = 1_000_000

_QUOTED = r"`(?:[^`]|``)+`"
_INFIX_TOKEN = re.compile(rf"{_QUOTED}|{NUMBER}|{NAME}|\*\*|\S")
_PREFIX_TOKEN = re.compile(rf"{_QUOTED}|[()]|[^\s()]+")
_BINDINGS = {**OPERATORS, "**": Binding.POWER, "^": Binding.POWER}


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


class _Token(NamedTuple):
    text: str
    position: int


class _Branch(NamedTuple):
    op: int
    value: float
    arguments: tuple["_Branch", ...]
    size: int
    depth: int
    written: str
    """The text of a bare number."""


class _Builder:
    """Makes branches from tokens, and checks names, arities, types and limits."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text, self.vocabulary = text, vocabulary
        symbols = list(enumerate(vocabulary.symbols))
        named = [(op, symbol) for op, symbol in symbols if symbol.kind is not Kind.CONSTANT]
        self.leaves = {symbol.label: op for op, symbol in named if not symbol.takes}
        self.functions = {
            **{symbol.node.name: op for op, symbol in named if symbol.takes},
            **vocabulary.ops,
            **{symbol.label: op for op, symbol in named if symbol.takes},
        }
        self._nodes = 0

    def tokens(self, pattern: re.Pattern[str]) -> list[_Token]:
        tokens = [_Token(match[0], match.start()) for match in pattern.finditer(self.text)]
        self._nodes = 0
        return [*tokens, _Token("", len(self.text))]

    def error(self, problem: str, token: _Token) -> ParseError:
        return ParseError(problem, self.text, token.position)

    def unexpected(self, wanted: str, token: _Token) -> ParseError:
        return self.error(
            f"expected {wanted}, found {repr(token.text) if token.text else 'the end'}", token
        )

    def leaf(self, token: _Token) -> _Branch:
        name, symbols = _unquoted(token.text), self.vocabulary.symbols
        if re.fullmatch(rf"[-+]?{NUMBER}", token.text):
            op = self.leaves.get(name, -1)
            if op < 0 or symbols[op].kind is not Kind.VALUE:
                return self._branch(self.vocabulary.constant, float(name), (), token, name)
            return self._branch(op, symbols[op].number, (), token, name)
        if name in self.leaves:
            return self._branch(self.leaves[name], symbols[self.leaves[name]].number, (), token)
        if name in self.functions:
            return self.call(token, [])
        raise self.error(
            f"{name!r} is not a known name. {checks.suggestion(name, self.leaves)}", token
        )

    def call(self, token: _Token, arguments: list[_Branch]) -> _Branch:
        name = _unquoted(token.text)
        if name == "-" and len(arguments) == 1:
            return self._negated(token, arguments[0])
        if name in ("**", "^") and len(arguments) == 2:
            for function, exponent in POWERS.items():
                if arguments[1].written == exponent and function in self.vocabulary.ops:
                    return self.call(token._replace(text=function), arguments[:1])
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
        for argument, wanted in zip(arguments, symbol.takes, strict=True):
            if not fits((given := self.vocabulary.symbols[argument.op]).gives, wanted):
                raise self.error(mismatch(name, wanted, given), token)
        return self._branch(self.functions[name], 0.0, tuple(arguments), token)

    def _negated(self, token: _Token, operand: _Branch) -> _Branch:
        if "neg" in self.functions:
            return self.call(token._replace(text="neg"), [operand])
        return self.call(token._replace(text="*"), [self.leaf(token._replace(text="-1")), operand])

    def _branch(
        self,
        op: int,
        value: float,
        arguments: tuple[_Branch, ...],
        token: _Token,
        written: str = "",
    ) -> _Branch:
        size = 1 + sum(argument.size for argument in arguments)
        depth = max((argument.depth + 1 for argument in arguments), default=0)
        self._nodes += 1
        if size > MOST_NODES or self._nodes > 2 * MOST_NODES or depth > MOST_DEPTH:
            limits = f"{MOST_NODES:,} nodes and a depth of {MOST_DEPTH:,}"
            raise self.error(f"a program may have at most {limits}", token)
        return _Branch(op, value, arguments, size, depth, written)


def _unquoted(text: str) -> str:
    return text[1:-1].replace("``", "`") if len(text) > 2 and text[0] == text[-1] == "`" else text


def _read_prefix(builder: _Builder) -> _Branch:
    tokens = iter(builder.tokens(_PREFIX_TOKEN))
    open_calls: list[tuple[_Token, list[_Branch]]] = []
    while True:
        token = next(tokens)
        if token.text == "(":
            if (head := next(tokens)).text in ("", "(", ")"):
                raise builder.unexpected("a function", head)
            open_calls.append((head, []))
            continue
        if not token.text:
            raise builder.unexpected("')'", token)
        branch = builder.call(*open_calls.pop()) if token.text == ")" else builder.leaf(token)
        if not open_calls:
            if (token := next(tokens)).text:
                raise builder.unexpected("the end", token)
            return branch
        open_calls[-1][1].append(branch)


class _Pending(NamedTuple):
    """An operator that waits for its operands, or an open bracket, whose binding is 0."""

    token: _Token
    binding: int
    first_operand: int


def _read_infix(builder: _Builder) -> _Branch:
    """Dijkstra's shunting yard."""
    tokens = builder.tokens(_INFIX_TOKEN)[::-1]
    operands: list[_Branch] = []
    pending: list[_Pending] = []

    def apply(waiting: _Pending) -> None:
        first = waiting.first_operand
        operands[first:] = [builder.call(waiting.token, operands[first:])]

    while True:
        _read_operand(builder, tokens, operands, pending)
        while True:
            token = tokens.pop()
            binding = _BINDINGS.get(token.text, Binding.SUM)
            while pending and pending[-1].binding >= binding + (binding is Binding.POWER):
                apply(pending.pop())
            if token.text != ")" or not pending:
                break
            if (bracket := pending.pop()).token.text == "(":
                operands[-1] = operands[-1]._replace(written="")
            else:
                apply(bracket)
        if token.text in _BINDINGS:
            pending.append(_Pending(token, binding, len(operands) - 1))
        elif not token.text and not pending:
            return operands[0]
        elif token.text != "," or not pending or pending[-1].token.text == "(":
            raise builder.unexpected("an operator or ')'" if pending else "an operator", token)


def _read_operand(
    builder: _Builder, tokens: list[_Token], operands: list[_Branch], pending: list[_Pending]
) -> None:
    """Take signs, brackets and functions' names from the end of `tokens`, up to one leaf."""
    while True:
        token = tokens.pop()
        if (
            token.text == "-"
            and re.fullmatch(NUMBER, tokens[-1].text)
            and tokens[-2].text not in ("**", "^")
        ):
            operands.append(builder.leaf(token._replace(text="-" + tokens.pop().text)))
            return
        if token.text in ("-", "("):
            pending.append(_Pending(token, Binding.SIGN if token.text == "-" else 0, len(operands)))
        elif not re.fullmatch(rf"{_QUOTED}|{NUMBER}|{NAME}", token.text):
            if token.text != "+":
                raise builder.unexpected("a name, a number or '('", token)
        elif tokens[-1].text != "(":
            operands.append(builder.leaf(token))
            return
        elif tokens[-2].text == ")":
            del tokens[-2:]
            operands.append(builder.call(token, []))
            return
        else:
            tokens.pop()
            pending.append(_Pending(token, 0, len(operands)))


def parse(text: str, vocabulary: Vocabulary) -> Nodes:
    """The packed tree. Text that reads both ways, such as "(- x -1)", is taken as prefix."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a string such as 'x + 1', not {text!r}")
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"a program may have {MOST_CHARACTERS:,} characters, not {len(text):,}")
    builder, errors = _Builder(text, vocabulary), []
    for read in [_read_prefix] * text.lstrip().startswith("(") + [_read_infix]:
        try:
            waiting, records = [read(builder)], []
        except ParseError as error:
            errors.append(error)
            continue
        while waiting:
            branch = waiting.pop()
            records.append((branch.op, branch.size, branch.value))
            waiting += reversed(branch.arguments)
        return np.array(records, NODE)
    head = _PREFIX_TOKEN.findall(text, endpos=1000)[1:2]
    raise errors[0] if head and _unquoted(head[0]) in builder.functions else errors[-1]
