"""Text to trees, in prefix or infix form. Nothing is evaluated, and nothing recurses."""

import re
from dataclasses import dataclass, replace

from gp.trees.nodes import MOST_NODES, Nodes
from gp.trees.structure import Vertex, flatten
from gp.trees.symbols import Kind
from gp.trees.text.printing import NAME, NUMBER, OPERATORS, Binding, quoted
from gp.trees.text.syntax import Branch, Builder, ParseError, Token, leaves_by_name, unquoted
from gp.trees.vocabulary import Vocabulary
from primitives import PrimitiveSet

MOST_CHARACTERS = 1_000_000

_QUOTED = r"`(?:[^`]|``)+`"
_INFIX_TOKEN = re.compile(rf"{_QUOTED}|{NUMBER}|{NAME}|\*\*|[<>=]=|\S")
_OPERAND = re.compile(rf"{_QUOTED}|{NUMBER}|{NAME}")
_PREFIX_TOKEN = re.compile(rf"{_QUOTED}|[()]|[^\s()]+")
_SEPARATOR = re.compile(rf"{_QUOTED}|;")
_DEFINITION = re.compile(rf"\s*({NAME})\s*(?:\(([\w\s,]*)\)\s*)?=(?!=)")
_BINDINGS = {**OPERATORS, "**": Binding.POWER, "^": Binding.POWER}


def _tokens(pattern: re.Pattern[str], text: str, start: int, end: int) -> list[Token]:
    found = [Token(match[0], match.start()) for match in pattern.finditer(text, start, end)]
    return [*found, Token("", end)]


def _read_prefix(builder: Builder, start: int, end: int) -> Branch:
    tokens = iter(_tokens(_PREFIX_TOKEN, builder.text, start, end))
    open_calls: list[tuple[Token, list[Branch]]] = []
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


@dataclass(slots=True)
class _Pending:
    """An operator that waits for its operands, or an open bracket, whose binding is 0."""

    token: Token
    binding: int
    first_operand: int


def _read_infix(builder: Builder, start: int, end: int) -> Branch:
    """Dijkstra's shunting yard."""
    tokens = _tokens(_INFIX_TOKEN, builder.text, start, end)[::-1]
    operands: list[Branch] = []
    pending: list[_Pending] = []
    loosest, power = Binding.COMPARISON, Binding.POWER

    def apply(waiting: _Pending) -> None:
        first = waiting.first_operand
        operands[first:] = [builder.call(waiting.token, operands[first:])]

    while True:
        _read_operand(builder, tokens, operands, pending)
        while True:
            token = tokens.pop()
            binding = _BINDINGS.get(token.text, loosest)
            while pending and pending[-1].binding >= binding + (binding is power):
                apply(pending.pop())
            if token.text != ")" or not pending:
                break
            if (bracket := pending.pop()).token.text == "(":
                last = operands[-1]
                operands[-1] = replace(last, bracketed=True) if last.written else last
            else:
                apply(bracket)
        if token.text in _BINDINGS:
            pending.append(_Pending(token, binding, len(operands) - 1))
        elif not token.text and not pending:
            return operands[0]
        elif token.text != "," or not pending or pending[-1].token.text == "(":
            raise builder.unexpected("an operator or ')'" if pending else "an operator", token)


def _read_operand(
    builder: Builder, tokens: list[Token], operands: list[Branch], pending: list[_Pending]
) -> None:
    """Take signs, brackets and functions' names from the end of `tokens`, up to one leaf."""
    while True:
        token = tokens.pop()
        if (
            token.text == "-"
            and re.fullmatch(NUMBER, tokens[-1].text)
            and tokens[-2].text not in ("**", "^")
        ):
            operands.append(builder.leaf(Token("-" + tokens.pop().text, token.position)))
            return
        if token.text in ("-", "("):
            pending.append(_Pending(token, Binding.SIGN if token.text == "-" else 0, len(operands)))
        elif not _OPERAND.fullmatch(token.text):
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


def _read(builder: Builder, start: int, end: int) -> Branch:
    """Text that reads both ways, such as "(- x -1)", is taken as prefix."""
    text, errors, nodes = builder.text[start:end].lstrip(), [], builder.nodes
    for read in [_read_prefix] * text.startswith("(") + [_read_infix]:
        try:
            builder.nodes = nodes
            return read(builder, start, end)
        except ParseError as error:
            errors.append(error)
    head = _PREFIX_TOKEN.findall(text, endpos=1000)[1:2]
    raise errors[0] if head and unquoted(head[0]) in builder.functions else errors[-1]


def _name_result(builder: Builder, name: Token, start: int, end: int) -> None:
    branch = _read(builder, start, end)
    if builder.vocabulary.structure.shared:  # else each mention is written out in full
        branch = replace(branch, size=1, depth=0)
    builder.leaves[name.text] = branch
    builder.shared.add(name.text)


def _define(builder: Builder, heading: re.Match[str], end: int, index: int) -> Vertex:
    vocabulary, name = builder.vocabulary, Token(heading[1], heading.start(1))
    structure, parameters = vocabulary.structure, re.findall(r"\w+", heading[2])
    if not structure.subroutines:
        raise builder.error("only gp.Subroutines can define a function", name)
    if index == structure.subroutines or not 1 <= len(parameters) <= structure.arguments:
        limits = f"{structure.subroutines} subroutines of 1 to {structure.arguments} arguments"
        raise builder.error(f"a program may have {limits}", name)
    if len(set(parameters)) < len(parameters):
        raise builder.error(f"{name.text} has two arguments of one name", name)
    outside = builder.leaves
    hidden = {*vocabulary.inputs, *builder.shared}
    builder.leaves = {label: leaf for label, leaf in outside.items() if label not in hidden}
    for position, label in enumerate(parameters):
        op = vocabulary.op_for(Kind.PARAMETER, position, 0)
        builder.leaves[label] = Branch(op, 0.0, (), 1, 0, "")
    body = builder.typed(_read(builder, heading.end(), end), vocabulary.output, name.text, name)
    builder.leaves = outside
    builder.functions[name.text] = vocabulary.op_for(Kind.CALL, index, len(parameters))
    return Vertex(vocabulary.op_for(Kind.DEFINITION, index, len(parameters)), 0.0, (body,))


def _with_values_quoted(text: str, vocabulary: Vocabulary) -> str:
    """DEAP writes a value such as 'a b' or [1, 2] bare, where our text has it between backticks."""
    if isinstance(vocabulary.pset, PrimitiveSet):
        return text
    leaves = vocabulary.derived(leaves_by_name, vocabulary.pooled)
    odd = [name for name in leaves if not re.fullmatch(f"{NAME}|-?{NUMBER}", name)]
    if not odd:
        return text
    values = "|".join(map(re.escape, sorted(odd, key=len, reverse=True)))
    pattern = rf"{_QUOTED}|(?<![^( ])({values})(?![^,)])"
    return re.sub(pattern, lambda match: quoted(match[1]) if match[1] else match[0], text)


def parse(text: str, vocabulary: Vocabulary) -> Nodes:
    """The packed program. Semicolons part its subroutines, named results and outputs."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a string such as 'x + 1', not {text!r}")
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"a program may have {MOST_CHARACTERS:,} characters, not {len(text):,}")
    text = _with_values_quoted(text, vocabulary)
    builder, last = Builder(text, vocabulary), Token("", len(text))
    marks = _SEPARATOR.finditer(text) if ";" in text else ()
    ends = [match.start() for match in marks if match[0] == ";"]
    outputs: list[Branch] = []
    definitions: list[Vertex] = []
    for start, end in zip([0, *(end + 1 for end in ends)], [*ends, len(text)], strict=True):
        heading = _DEFINITION.match(text, start, end)
        if heading is None:
            outputs.append(builder.retyped(_read(builder, start, end), vocabulary.output))
            continue
        name = Token(heading[1], heading.start(1))
        if name.text in builder.leaves or name.text in builder.functions:
            raise builder.error(f"{name.text!r} already has a meaning", name)
        if heading[2] is None:
            _name_result(builder, name, heading.end(), end)
        else:
            definitions.insert(0, _define(builder, heading, end, len(definitions)))
    if len(outputs) != (wanted := vocabulary.structure.outputs):
        raise builder.error(f"the program has {len(outputs)} outputs, but needs {wanted}", last)
    if len(outputs) + len(definitions) > 1:
        outputs = [builder.typed(each, vocabulary.output, "an output", last) for each in outputs]
    row = flatten(vocabulary.bundle([*outputs, *definitions]), vocabulary.symbols)
    if len(row) > MOST_NODES:
        raise builder.error(f"a program may have at most {MOST_NODES:,} nodes", last)
    return row
