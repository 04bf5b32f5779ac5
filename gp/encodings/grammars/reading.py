"""Reads derived words as programs in a kernel, far faster than `gp.trees.text.parsing` could.

It knows names, decimal numbers, calls, brackets and binary operators, in infix or prefix form. It
leaves all else, and every mistake, to that parser.
"""

import re
from typing import NamedTuple

import numpy as np

from gp.encodings.grammars.derivation import Tables, derive_whole, new_derivation
from gp.encodings.graph import Alphabet, Graph, gives, new_graph, packed
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.trees.nodes import MOST_DEPTH, NODE, Integers, Nodes
from gp.trees.text.printing import NAME, OPERATORS
from gp.trees.text.syntax import Builder, unquoted
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, kernel

split_words = re.compile(rf"`(?:[^`]|``)+`|{NAME}|\*\*|[<>=]=|\s+|.").findall
"""A number comes apart into its characters, since several rules may have a hand in one."""

_UNKNOWN, _SPACE, _OPEN, _CLOSE, _COMMA, _LEAF, _FUNCTION, _OPERATOR, _MINUS, _POINT, _DIGIT = (
    range(11)
)
_PUNCTUATION = {"(": _OPEN, ")": _CLOSE, ",": _COMMA}
_EXACT_DIGITS = 15  # up to here, one division gives the nearest float
_FAILED = -1
# Numba would compile a function anew for each plain number that it is passed.
_NO_OP, _OUTPUT_TYPE, _BRACKET, _LOOSEST = np.array([-1, 0, 0, 1])
# The entries of `Reader.state`.
_VERTICES, _OPERANDS, _PENDING = range(3)


class Lexicon(NamedTuple):
    """By word."""

    roles: Integers
    ops: Integers
    bindings: Integers
    values: Floats


class Reader(NamedTuple):
    lexicon: Lexicon
    alphabet: Alphabet
    graph: Graph
    operands: Integers
    pending: Integers
    """For each open call, operator or bracket: its op, its binding and its first operand."""
    state: Integers


def lexicon_of(words: list[str], vocabulary: Vocabulary) -> Lexicon:
    builder = Builder("", vocabulary)
    plain_numbers = vocabulary.types <= {float, bool}  # else the place settles a number's type

    def meaning(word: str) -> tuple[int, int, int, float]:
        name = unquoted(word)
        if word.isspace() or word in _PUNCTUATION:
            return _PUNCTUATION.get(word, _SPACE), 0, 0, 0.0
        if word in ".0123456789":
            role = _POINT if word == "." else _DIGIT
            return role * plain_numbers, vocabulary.constant, 0, float(word.replace(".", "0"))
        if word in OPERATORS and word in builder.functions:
            return _MINUS if word == "-" else _OPERATOR, builder.functions[word], OPERATORS[word], 0
        if name != word or re.fullmatch(NAME, word):
            if name in builder.leaves and name not in builder.functions:
                return _LEAF, builder.leaves[name].op, 0, builder.leaves[name].value
            if name in builder.functions and name not in builder.leaves:
                return _FUNCTION, builder.functions[name], 0, 0.0
        return _UNKNOWN, 0, 0, 0.0

    table = np.array(list(map(meaning, words)), np.float64).reshape(-1, 4).T
    roles, ops, bindings = table[:3].astype(np.int64, order="C")
    return Lexicon(roles, ops, bindings, table[3].copy())


@inner
def _add(reader: Reader, op: int, value: float, first: int) -> bool:
    """Put a vertex in place of the operands from `first` on, if they are what it takes."""
    graph, alphabet, state = reader.graph, reader.alphabet, reader.state
    vertex = state[_VERTICES]
    if state[_OPERANDS] - first != alphabet.arities[op] or vertex == len(graph.vertices):
        return False
    for place in range(alphabet.arities[op]):
        graph.vertices[vertex, 1 + place] = argument = reader.operands[first + place]
        if not gives(graph, alphabet, argument, alphabet.takes[op, place]):
            return False
    graph.vertices[vertex, 0], graph.values[vertex], reader.operands[first] = op, value, vertex
    state[_VERTICES], state[_OPERANDS] = vertex + 1, first + 1
    return True


@inner
def _open(reader: Reader, op: int, binding: int, first: int) -> None:
    pending, top = reader.pending, reader.state[_PENDING]
    pending[top, 0], pending[top, 1], pending[top, 2] = op, binding, first
    reader.state[_PENDING] = top + 1


@inner
def _close(reader: Reader) -> bool:
    """Finish the innermost call, operator or bracket. A bare bracket has no op."""
    reader.state[_PENDING] = top = reader.state[_PENDING] - 1
    if top < 0:
        return False
    op, first = reader.pending[top, 0], reader.pending[top, 2]
    return _add(reader, op, 0.0, first) if op >= 0 else reader.state[_OPERANDS] == first + 1


@inner
def _reduce(reader: Reader, binding: int) -> bool:
    """Finish the operators that bind at least so tightly."""
    while reader.state[_PENDING] and reader.pending[reader.state[_PENDING] - 1, 1] >= binding:
        if not _close(reader):
            return False
    return True


@inner
def _role(reader: Reader, words: Integers, at: int) -> int:
    return reader.lexicon.roles[words[at]] if at < len(words) else _SPACE


@inner
def _read_leaf(reader: Reader, words: Integers, at: int) -> int:
    """Take a name or a number. Returns where the next word is."""
    lexicon, role = reader.lexicon, _role(reader, words, at)
    end, value = at + 1, lexicon.values[words[at]]
    if role != _LEAF:
        end, value = _read_number(lexicon, words, at + (role == _MINUS))
        value = -value if role == _MINUS else value
    if end == _FAILED:
        return _FAILED
    added = _add(reader, lexicon.ops[words[end - 1]], value, reader.state[_OPERANDS])
    return end if added else _FAILED


@inner
def _read_number(lexicon: Lexicon, words: Integers, start: int) -> tuple[int, float]:
    whole, scale, digits, points = 0.0, 1.0, 0, 0
    for word in words[start:]:
        if lexicon.roles[word] == _DIGIT:
            whole, digits = 10 * whole + lexicon.values[word], digits + 1
            scale *= 10 if points else 1
        elif lexicon.roles[word] == _POINT:
            points += 1
        else:
            break
    is_exact = 0 < digits <= _EXACT_DIGITS and points <= 1
    return (start + digits + points if is_exact else _FAILED), whole / scale


@inner
def _read_infix(reader: Reader, words: Integers) -> bool:
    lexicon, at, after_operand = reader.lexicon, 0, False
    while 0 <= at < len(words):
        word, role, height = words[at], _role(reader, words, at), reader.state[_OPERANDS]
        at += 1
        if role == _SPACE:
            continue
        if after_operand:
            if not _reduce(reader, max(_LOOSEST, lexicon.bindings[word])):
                return False
            if role in (_OPERATOR, _MINUS):
                left = reader.state[_OPERANDS] - 1
                _open(reader, lexicon.ops[word], lexicon.bindings[word], left)
            elif not (role == _COMMA or (role == _CLOSE and _close(reader))):
                return False
            after_operand = role == _CLOSE
        elif role == _OPEN:
            _open(reader, _NO_OP, _BRACKET, height)
        elif role == _FUNCTION and _role(reader, words, at) == _OPEN:
            _open(reader, lexicon.ops[word], _BRACKET, height)
            at += 1
        else:
            at, after_operand = _read_leaf(reader, words, at - 1), True
    return at != _FAILED and after_operand and _reduce(reader, _LOOSEST)


@inner
def _read_prefix(reader: Reader, words: Integers) -> bool:
    at = 0
    while at < len(words):
        role = _role(reader, words, at)
        if role == _OPEN:
            head, gap = _role(reader, words, at + 1), _role(reader, words, at + 2)
            if not _FUNCTION <= head <= _MINUS or gap != _SPACE:
                return False
            _open(reader, reader.lexicon.ops[words[at + 1]], _BRACKET, reader.state[_OPERANDS])
            at += 2
        elif role == _SPACE or (role == _CLOSE and _close(reader)):
            at += 1
        else:
            at = _read_leaf(reader, words, at)
            if at == _FAILED or not _SPACE <= _role(reader, words, at) <= _CLOSE:
                return False
    return True


@inner
def _read(reader: Reader, words: Integers) -> bool:
    state = reader.state
    for prefix in (True, False):
        state[_VERTICES], state[_OPERANDS], state[_PENDING] = len(reader.alphabet.given), 0, 0
        read = _read_prefix(reader, words) if prefix else _read_infix(reader, words)
        if read and state[_OPERANDS] == 1 and state[_PENDING] == 0:
            reader.graph.outputs[0] = reader.operands[0]
            return gives(reader.graph, reader.alphabet, reader.operands[0], _OUTPUT_TYPE)
    return False


@kernel
def read_programs(genes: Genes, tables: Tables, lexicon: Lexicon, alphabet: Alphabet) -> Nodes:
    """The packed programs, with an empty row for each that only the parser can read."""
    out, rows = new_derivation(tables), np.zeros((len(genes), 1), NODE)
    room = len(out.words)
    graph, operands = new_graph(alphabet, min(room, MOST_DEPTH)), np.empty(room, np.int64)
    pending, state = np.empty((room, 3), np.int64), np.empty(3, np.int64)
    reader = Reader(lexicon, alphabet, graph, operands, pending, state)
    for row in range(len(genes)):
        if _read(reader, out.words[: derive_whole(genes[row], tables, out)[0]]):
            rows = packed(graph, alphabet, state[_VERTICES], rows, row)
    return rows
