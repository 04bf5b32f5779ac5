"""Text to trees, in prefix or infix form. Nothing is evaluated, and nothing recurses."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gp.trees.nodes import MAX_NODES, Nodes
from gp.trees.structure import Vertex, flatten
from gp.trees.symbols import Kind
from gp.trees.text.notation import COMPARISON, OPERATORS, POWER, UNARY
from gp.trees.text.semantics import Builder, ParseError, Subtree, Token, leaves_by_name
from gp.trees.text.tokens import NAME, NUMBER, PREFIX_START, QUOTED, quoted, unquoted
from gp.trees.vocabulary import Vocabulary
from primitives import PrimitiveSet

MAX_CHARACTERS = 1_000_000

_INFIX_TOKEN = re.compile(rf"{QUOTED}|{NUMBER}|{NAME}|\*\*|[<>=]=|\S")
_PREFIX_TOKEN = re.compile(rf"{QUOTED}|[()]|[^\s()]+")
_SEPARATOR = re.compile(rf"{QUOTED}|;")
_LEFT_SIDE = re.compile(rf"\s*({NAME})\s*(?:\(([\w\s,]*)\)\s*)?=(?!=)")
_is_operand = re.compile(rf"{QUOTED}|{NUMBER}|{NAME}").fullmatch
_is_number = re.compile(NUMBER).fullmatch

_PRECEDENCES = {**OPERATORS, "**": POWER, "^": POWER}
_BRACKET, _CALL = -1, 0  # below all precedences, so that only a closing bracket ends them

_Pending = tuple[Token, int, int]
"""An entry of the operator stack: its token, its precedence and the index of its first operand."""


def _tokens(pattern: re.Pattern[str], text: str, start: int, end: int) -> Iterator[Token]:
    for match in pattern.finditer(text, start, end):
        yield match[0], match.start()
    yield "", end


def _read_prefix(builder: Builder, start: int, end: int) -> Subtree:
    """Tokens are found as they are needed, since infix text often fails here at its start."""
    tokens = _tokens(_PREFIX_TOKEN, builder.text, start, end)
    open_calls: list[tuple[Token, list[Subtree]]] = []
    while True:
        word, _ = token = next(tokens)
        if word == "(":
            if (head := next(tokens))[0] in ("", "(", ")"):
                raise builder.unexpected("a function", head)
            open_calls.append((head, []))
            continue
        if not word:
            raise builder.unexpected("')'", token)
        subtree = builder.call(*open_calls.pop()) if word == ")" else builder.leaf(token)
        if not open_calls:
            if (last := next(tokens))[0]:
                raise builder.unexpected("the end", last)
            return subtree
        open_calls[-1][1].append(subtree)


def _read_infix(builder: Builder, start: int, end: int) -> Subtree:
    """Dijkstra's shunting-yard algorithm."""
    tokens = [*_tokens(_INFIX_TOKEN, builder.text, start, end)][::-1]  # `pop` gives the next
    operands: list[Subtree] = []
    pending: list[_Pending] = []

    def reduce() -> None:
        function, _, first = pending.pop()
        operands[first:] = [builder.call(function, operands[first:])]

    while True:
        operands.append(_read_operand(builder, tokens, pending, len(operands)))
        while True:
            word, _ = token = tokens.pop()
            precedence = _PRECEDENCES.get(word, COMPARISON)
            # A power groups from the right, and binds tighter than any other operator.
            while precedence != POWER and pending and pending[-1][1] >= precedence:
                reduce()
            if word != ")" or not pending:
                break
            if pending[-1][1] == _CALL:
                reduce()
                continue
            pending.pop()
            if operands[-1].numeral:
                operands[-1] = replace(operands[-1], bracketed=True)
        if word in _PRECEDENCES:
            pending.append((token, precedence, len(operands) - 1))
        elif not word and not pending:
            return operands[0]
        elif word != "," or not pending or pending[-1][1] != _CALL:
            raise builder.unexpected("an operator or ')'" if pending else "an operator", token)


def _read_operand(
    builder: Builder, tokens: list[Token], pending: list[_Pending], index: int
) -> Subtree:
    """The next leaf. The signs, brackets and calls that open before it go onto `pending`."""
    while True:
        word, position = token = tokens.pop()
        if word == "(":
            pending.append((token, _BRACKET, index))
        elif word == "-":
            if _is_number(tokens[-1][0]) and tokens[-2][0] not in ("**", "^"):
                return builder.leaf(("-" + tokens.pop()[0], position))
            pending.append((token, UNARY, index))
        elif not _is_operand(word):
            if word != "+":
                raise builder.unexpected("a name, a number or '('", token)
        elif tokens[-1][0] != "(":
            return builder.leaf(token)
        elif tokens[-2][0] == ")":
            del tokens[-2:]
            return builder.call(token, [])
        else:
            tokens.pop()
            pending.append((token, _CALL, index))


def _read(builder: Builder, start: int, end: int) -> Subtree:
    """Text that reads both ways, such as "(- x -1)", is taken as prefix."""
    text, errors, nodes = builder.text[start:end].lstrip(), [], builder.nodes
    for read in [_read_prefix] * text.startswith("(") + [_read_infix]:
        try:
            builder.nodes = nodes
            return read(builder, start, end)
        except ParseError as error:
            errors.append(error)
    head = _PREFIX_TOKEN.findall(text, endpos=1000)[1:2]
    is_prefix = PREFIX_START.match(text) or (head and unquoted(head[0]) in builder.functions)
    raise errors[0] if is_prefix else errors[-1]


def _assign(builder: Builder, name: str, start: int, end: int) -> None:
    subtree = _read(builder, start, end)
    if builder.vocabulary.structure.shared:  # else each mention is written out in full
        subtree = replace(subtree, size=1, depth=0)
    builder.leaves[name] = subtree
    builder.assigned.add(name)


def _define(builder: Builder, heading: re.Match[str], end: int, index: int) -> Vertex:
    """A subroutine, whose body sees its parameters but no inputs or named results."""
    vocabulary, name, token = builder.vocabulary, heading[1], (heading[1], heading.start(1))
    structure, parameters = vocabulary.structure, re.findall(r"\w+", heading[2])
    if not structure.subroutines:
        raise builder.error("only gp.Subroutines can define a function", token)
    if index == structure.subroutines or not 1 <= len(parameters) <= structure.arguments:
        limits = f"{structure.subroutines} subroutines of 1 to {structure.arguments} arguments"
        raise builder.error(f"a program may have {limits}", token)
    if len(set(parameters)) < len(parameters):
        raise builder.error(f"{name} has two arguments of one name", token)
    outer_scope = builder.leaves
    hidden = {*vocabulary.inputs, *builder.assigned}
    builder.leaves = {label: leaf for label, leaf in outer_scope.items() if label not in hidden}
    for position, label in enumerate(parameters):
        op = vocabulary.op_for(Kind.PARAMETER, position, 0)
        builder.leaves[label] = Subtree(op)
    body = builder.checked(_read(builder, heading.end(), end), vocabulary.output, name, token)
    builder.leaves = outer_scope
    builder.functions[name] = vocabulary.op_for(Kind.CALL, index, len(parameters))
    return Vertex(vocabulary.op_for(Kind.DEFINITION, index, len(parameters)), 0.0, (body,))


def _with_values_quoted(text: str, vocabulary: Vocabulary) -> str:
    """DEAP writes a value such as 'a b' or [1, 2] bare, where our text has it between backticks."""
    if isinstance(vocabulary.pset, PrimitiveSet):
        return text
    leaves = vocabulary.cached(leaves_by_name, vocabulary.pooled)
    odd = [name for name in leaves if not re.fullmatch(f"{NAME}|-?{NUMBER}", name)]
    if not odd:
        return text
    values = "|".join(map(re.escape, sorted(odd, key=len, reverse=True)))
    pattern = rf"{QUOTED}|(?<![^( ])({values})(?![^,)])"
    return re.sub(pattern, lambda match: quoted(match[1]) if match[1] else match[0], text)


def parse(text: str, vocabulary: Vocabulary) -> Nodes:
    """The packed program. Semicolons separate its subroutines, named results and outputs."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a string such as 'x + 1', not {text!r}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a program may have {MAX_CHARACTERS:,} characters, not {len(text):,}")
    text = _with_values_quoted(text, vocabulary)
    builder, last = Builder(text, vocabulary), ("", len(text))
    marks = _SEPARATOR.finditer(text) if ";" in text else ()
    ends = [match.start() for match in marks if match[0] == ";"]
    outputs: list[Subtree] = []
    definitions: list[Vertex] = []
    for start, end in zip([0, *(end + 1 for end in ends)], [*ends, len(text)], strict=True):
        heading = _LEFT_SIDE.match(text, start, end)
        if heading is None:
            outputs.append(builder.coerced(_read(builder, start, end), vocabulary.output))
            continue
        name = heading[1]
        if name in builder.leaves or name in builder.functions:
            raise builder.error(f"{name!r} already has a meaning", (name, heading.start(1)))
        if heading[2] is None:
            _assign(builder, name, heading.end(), end)
        else:
            definitions.insert(0, _define(builder, heading, end, len(definitions)))
    if len(outputs) != (wanted := vocabulary.structure.outputs):
        raise builder.error(f"the program has {len(outputs)} outputs, but needs {wanted}", last)
    if len(outputs) + len(definitions) > 1:
        outputs = [builder.checked(each, vocabulary.output, "an output", last) for each in outputs]
    row = flatten(vocabulary.bundle([*outputs, *definitions]), vocabulary.symbols)
    if len(row) > MAX_NODES:
        raise builder.error(f"a program may have at most {MAX_NODES:,} nodes", last)
    return row
