"""A shunting-yard parser of derived tokens, compiled, and far faster than the general parser.

It knows names, decimal numbers, calls, brackets and binary operators, in infix or prefix form. It
leaves all else, and every mistake, to the general parser of `gp.trees.text`.
"""

import re
from typing import NamedTuple

import numpy as np

from gp.encodings.grammars.derivation import Tables, derive_whole, new_derivation
from gp.encodings.graph import Graph, OpTable, has_type, new_graph, pack_program
from gp.engine.genome import Floats, Genes
from gp.trees.nodes import MAX_DEPTH, NODE, Integers, Nodes
from gp.trees.text.notation import OPERATORS
from gp.trees.text.semantics import Builder
from gp.trees.text.tokens import NAME, unquoted
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, kernel

tokenize = re.compile(rf"`(?:[^`]|``)+`|{NAME}|\*\*|[<>=]=|\s+|.").findall
"""A number is split into its characters, since several rules may derive one number."""

_UNKNOWN, _SPACE, _OPEN, _CLOSE, _COMMA, _TERMINAL, _FUNCTION, _OPERATOR, _MINUS, _POINT, _DIGIT = (
    range(11)
)
_PUNCTUATION = {"(": _OPEN, ")": _CLOSE, ",": _COMMA}
_EXACT_DIGITS = 15  # up to here, one division gives the nearest float
_FAILED = -1
# Numba would compile a function anew for each plain number that it is passed.
_NO_OP, _OUTPUT_TYPE, _BRACKET, _LOWEST = np.array([-1, 0, 0, 1])
# The entries of `Parser.state`.
_VERTICES, _OPERANDS, _PENDING = range(3)


class Lexicon(NamedTuple):
    """Each token's category, op, precedence and value."""

    categories: Integers
    ops: Integers
    precedences: Integers
    values: Floats


class Parser(NamedTuple):
    lexicon: Lexicon
    ops: OpTable
    graph: Graph
    operands: Integers
    pending: Integers
    """For each open call, operator or bracket: its op, its precedence and its first operand."""
    state: Integers


def lexicon_of(tokens: list[str], vocabulary: Vocabulary) -> Lexicon:
    builder = Builder("", vocabulary)
    plain_numbers = vocabulary.types <= {float, bool}  # else a number's type depends on its place

    def classify(token: str) -> tuple[int, int, int, float]:
        name = unquoted(token)
        if token.isspace() or token in _PUNCTUATION:
            return _PUNCTUATION.get(token, _SPACE), 0, 0, 0.0
        if token in ".0123456789":
            category = _POINT if token == "." else _DIGIT
            return category * plain_numbers, vocabulary.constant, 0, float(token.replace(".", "0"))
        if token in OPERATORS and token in builder.functions:
            category = _MINUS if token == "-" else _OPERATOR
            return category, builder.functions[token], OPERATORS[token], 0
        if name != token or re.fullmatch(NAME, token):
            if name in builder.leaves and name not in builder.functions:
                return _TERMINAL, builder.leaves[name].op, 0, builder.leaves[name].value
            if name in builder.functions and name not in builder.leaves:
                return _FUNCTION, builder.functions[name], 0, 0.0
        return _UNKNOWN, 0, 0, 0.0

    table = np.array(list(map(classify, tokens)), np.float64).reshape(-1, 4).T
    categories, ops, precedences = table[:3].astype(np.int64, order="C")
    return Lexicon(categories, ops, precedences, table[3].copy())


@inner
def _add(parser: Parser, op: int, value: float, first: int) -> bool:
    """Replace the operands from `first` on by a vertex, if their number and types suit `op`."""
    graph, ops, state = parser.graph, parser.ops, parser.state
    vertex = state[_VERTICES]
    if state[_OPERANDS] - first != ops.arities[op] or vertex == len(graph.vertices):
        return False
    for place in range(ops.arities[op]):
        graph.vertices[vertex, 1 + place] = argument = parser.operands[first + place]
        if not has_type(graph, ops, argument, ops.arg_types[op, place]):
            return False
    graph.vertices[vertex, 0], graph.values[vertex], parser.operands[first] = op, value, vertex
    state[_VERTICES], state[_OPERANDS] = vertex + 1, first + 1
    return True


@inner
def _open(parser: Parser, op: int, precedence: int, first: int) -> None:
    pending, top = parser.pending, parser.state[_PENDING]
    pending[top, 0], pending[top, 1], pending[top, 2] = op, precedence, first
    parser.state[_PENDING] = top + 1


@inner
def _close(parser: Parser) -> bool:
    """Finish the innermost call, operator or bracket. A bare bracket has no op."""
    parser.state[_PENDING] = top = parser.state[_PENDING] - 1
    if top < 0:
        return False
    op, first = parser.pending[top, 0], parser.pending[top, 2]
    return _add(parser, op, 0.0, first) if op >= 0 else parser.state[_OPERANDS] == first + 1


@inner
def _reduce(parser: Parser, precedence: int) -> bool:
    """Finish the open operators of at least this precedence."""
    while parser.state[_PENDING] and parser.pending[parser.state[_PENDING] - 1, 1] >= precedence:
        if not _close(parser):
            return False
    return True


@inner
def _category(parser: Parser, tokens: Integers, at: int) -> int:
    return parser.lexicon.categories[tokens[at]] if at < len(tokens) else _SPACE


@inner
def _read_terminal(parser: Parser, tokens: Integers, at: int) -> int:
    """Take a name or a number. Returns the index of the next token."""
    lexicon, category = parser.lexicon, _category(parser, tokens, at)
    end, value = at + 1, lexicon.values[tokens[at]]
    if category != _TERMINAL:
        end, value = _read_number(lexicon, tokens, at + (category == _MINUS))
        value = -value if category == _MINUS else value
    if end == _FAILED:
        return _FAILED
    added = _add(parser, lexicon.ops[tokens[end - 1]], value, parser.state[_OPERANDS])
    return end if added else _FAILED


@inner
def _read_number(lexicon: Lexicon, tokens: Integers, start: int) -> tuple[int, float]:
    whole, scale, digits, points = 0.0, 1.0, 0, 0
    for token in tokens[start:]:
        if lexicon.categories[token] == _DIGIT:
            whole, digits = 10 * whole + lexicon.values[token], digits + 1
            scale *= 10 if points else 1
        elif lexicon.categories[token] == _POINT:
            points += 1
        else:
            break
    is_exact = 0 < digits <= _EXACT_DIGITS and points <= 1
    return (start + digits + points if is_exact else _FAILED), whole / scale


@inner
def _parse_infix(parser: Parser, tokens: Integers) -> bool:
    lexicon, at, after_operand = parser.lexicon, 0, False
    while 0 <= at < len(tokens):
        token, category, height = tokens[at], _category(parser, tokens, at), parser.state[_OPERANDS]
        at += 1
        if category == _SPACE:
            continue
        if after_operand:
            if not _reduce(parser, max(_LOWEST, lexicon.precedences[token])):
                return False
            if category in (_OPERATOR, _MINUS):
                left = parser.state[_OPERANDS] - 1
                _open(parser, lexicon.ops[token], lexicon.precedences[token], left)
            elif not (category == _COMMA or (category == _CLOSE and _close(parser))):
                return False
            after_operand = category == _CLOSE
        elif category == _OPEN:
            _open(parser, _NO_OP, _BRACKET, height)
        elif category == _FUNCTION and _category(parser, tokens, at) == _OPEN:
            _open(parser, lexicon.ops[token], _BRACKET, height)
            at += 1
        else:
            at, after_operand = _read_terminal(parser, tokens, at - 1), True
    return at != _FAILED and after_operand and _reduce(parser, _LOWEST)


@inner
def _parse_prefix(parser: Parser, tokens: Integers) -> bool:
    at = 0
    while at < len(tokens):
        category = _category(parser, tokens, at)
        if category == _OPEN:
            head, gap = _category(parser, tokens, at + 1), _category(parser, tokens, at + 2)
            if not _FUNCTION <= head <= _MINUS or gap != _SPACE:
                return False
            _open(parser, parser.lexicon.ops[tokens[at + 1]], _BRACKET, parser.state[_OPERANDS])
            at += 2
        elif category == _SPACE or (category == _CLOSE and _close(parser)):
            at += 1
        else:
            at = _read_terminal(parser, tokens, at)
            if at == _FAILED or not _SPACE <= _category(parser, tokens, at) <= _CLOSE:
                return False
    return True


@inner
def _parse(parser: Parser, tokens: Integers) -> bool:
    state = parser.state
    for prefix in (True, False):
        state[_VERTICES], state[_OPERANDS], state[_PENDING] = len(parser.ops.predefined), 0, 0
        parsed = _parse_prefix(parser, tokens) if prefix else _parse_infix(parser, tokens)
        if parsed and state[_OPERANDS] == 1 and state[_PENDING] == 0:
            parser.graph.outputs[0] = parser.operands[0]
            return has_type(parser.graph, parser.ops, parser.operands[0], _OUTPUT_TYPE)
    return False


@kernel
def parse_programs(genes: Genes, tables: Tables, lexicon: Lexicon, ops: OpTable) -> Nodes:
    """The packed programs, with an empty row for each that needs the general parser."""
    out, rows = new_derivation(tables), np.zeros((len(genes), 1), NODE)
    capacity = len(out.tokens)
    graph, operands = new_graph(ops, min(capacity, MAX_DEPTH)), np.empty(capacity, np.int64)
    pending, state = np.empty((capacity, 3), np.int64), np.empty(3, np.int64)
    parser = Parser(lexicon, ops, graph, operands, pending, state)
    for row in range(len(genes)):
        if _parse(parser, out.tokens[: derive_whole(genes[row], tables, out)[0]]):
            rows = pack_program(graph, ops, state[_VERTICES], rows, row)
    return rows
