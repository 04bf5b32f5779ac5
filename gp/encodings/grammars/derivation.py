"""From codons to text: the leftmost derivation, and edits that keep the rest of it in step."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.encodings.grammars.bnf import Name, Productions, grammar_error
from gp.engine.genome import Genes, Indices
from gp.engine.streams import Stream, below, new_stream, restart
from gp.trees.nodes import Integers
from primitives.compiler.jit import inner, kernel

CODONS = 2**16
"""How many values a codon has."""

_STARTING_SIZE = 40  # the most steps beyond the fewest, in a starting individual
_SPROUT_SIZE = 12  # and in a part that mutation grows
_TRIES = 8
_START: Any = np.int64(0)  # Numba would compile a function anew for a plain number


class Tables(NamedTuple):
    """A grammar as numbers. A step is one use of a production."""

    productions: Integers
    """By rule, its first production; the next entry is past its last."""
    starts: Integers
    """The same by production, for its symbols."""
    symbols: Integers
    """A rule, or the complement of a word's number."""
    surplus: Integers
    """By production, how many more steps it takes to finish than its rule's shortest."""
    shortest: Integers
    """By rule, which of its productions finishes soonest."""
    spare: int
    """How many steps a derivation may take beyond the fewest."""
    max_size: int
    longest: int
    """The most symbols in a production."""
    readings: int
    """How many codons may be read, wrapping included."""


class Derivation(NamedTuple):
    words: Integers
    codons: Integers
    """For each choice made, a codon that makes it."""
    rules: Integers
    """And the rule that it was made for."""
    pending: Integers


def tables_of(
    grammar: Productions, split: Callable[[str], list[str]], max_size: int, readings: int
) -> tuple[Tables, list[str]]:
    """The tables, and the words that `split` makes of the grammar's plain text."""
    numbers, fewest = {name: index for index, name in enumerate(grammar)}, _fewest_steps(grammar)
    words: dict[str, int] = {}
    symbols: list[int] = []
    surplus: list[float] = []
    shortest: list[int] = []
    starts = [0]
    for name, productions in grammar.items():
        if fewest[name] > max_size or len(productions) > CODONS:
            limits = f"max_size={max_size} steps and {CODONS:,} alternatives"
            problem = f"{name} does not fit in {limits}"
            if fewest[name] == np.inf:
                problem = f"{name} never ends; give it an alternative that does not lead back to it"
            raise grammar_error(productions[0].line, problem)
        extra = [_steps(pieces, fewest) - fewest[name] for _, pieces in productions]
        surplus += extra
        shortest.append(extra.index(0))
        for _, pieces in productions:
            for piece in pieces:
                if isinstance(piece, Name):
                    symbols.append(numbers[piece])
                else:
                    symbols += [~words.setdefault(word, len(words)) for word in split(piece)]
            starts.append(len(symbols))
    firsts = np.cumsum([0, *map(len, grammar.values())])
    arrays = (np.array(each, np.int64) for each in (firsts, starts, symbols, surplus, shortest))
    spare, longest = max_size - int(fewest[next(iter(grammar))]), int(np.diff(starts).max())
    return Tables._make((*arrays, spare, max_size, longest, readings)), list(words)


def _steps(pieces: list[str], fewest: dict[str, float]) -> float:
    return 1 + sum(fewest[piece] for piece in pieces if isinstance(piece, Name))


def _fewest_steps(grammar: Productions) -> dict[str, float]:
    fewest, before = dict.fromkeys(grammar, np.inf), None
    while fewest != before:
        before = fewest.copy()
        for name, productions in reversed(grammar.items()):
            fewest[name] = min(_steps(pieces, fewest) for _, pieces in productions)
    return fewest


@kernel
def new_derivation(tables: Tables) -> Derivation:
    room = np.empty((4, (tables.max_size + _SPROUT_SIZE) * max(1, tables.longest)), np.int64)
    return Derivation(room[0], room[1], room[2], room[3])


@inner
def derive(
    codons: Integers, readings: int, rule: int, spare: int, tables: Tables, out: Derivation
) -> tuple[int, int]:
    """Expand a rule. Returns the numbers of words and of choices.

    Once `readings` codons are read, or where a choice would take more steps than are `spare`, the
    shortest production is taken. So every derivation ends.
    """
    pending, waiting, words, choices, place = out.pending, 1, 0, 0, 0
    pending[0] = rule
    while waiting:
        waiting -= 1
        symbol = pending[waiting]
        if symbol < 0:
            out.words[words], words = ~symbol, words + 1
            continue
        production = tables.productions[symbol]
        count = tables.productions[symbol + 1] - production
        if count > 1:
            codon, place = codons[place], place + 1 if place + 1 < len(codons) else 0
            choice = np.int64(np.uint32(codon) % np.uint32(count))
            if choices >= readings or tables.surplus[production + choice] > spare:
                codon = choice = tables.shortest[symbol]
            out.codons[choices], out.rules[choices], choices = codon, symbol, choices + 1
            production += choice
            spare -= tables.surplus[production]
        for index in range(tables.starts[production + 1] - 1, tables.starts[production] - 1, -1):
            pending[waiting], waiting = tables.symbols[index], waiting + 1
    return words, choices


@inner
def derive_whole(codons: Integers, tables: Tables, out: Derivation) -> tuple[int, int]:
    return derive(codons, tables.readings, _START, tables.spare, tables, out)


@kernel
def words_of(genes: Genes, tables: Tables) -> tuple[Integers, Integers]:
    """All the individuals' words in one array, and where each one's end."""
    out, ends, total = new_derivation(tables), np.empty(len(genes), np.int64), 0
    for row in range(len(genes)):
        ends[row] = total = total + derive_whole(genes[row], tables, out)[0]
    words = np.empty(total, np.int64)
    for row in range(len(genes)):
        count = derive_whole(genes[row], tables, out)[0]
        for index in range(count):
            words[ends[row] - count + index] = out.words[index]
    return words, ends


@kernel
def diverge(children: Genes, genes: Genes, parents: Indices, tables: Tables) -> NDArray[np.bool_]:
    """Which children make some choice that their parent's codons would not."""
    out, diverged = new_derivation(tables), np.zeros(len(children), np.bool_)
    for row in range(len(children)):
        child, parent = children[row], genes[parents[row]]
        # A wrapped codon is read by several rules, so each reading is compared.
        for choice in range(min(tables.readings, derive_whole(child, tables, out)[1])):
            place = choice if choice < len(child) else choice % len(child)
            if child[place] != parent[place]:
                rule = out.rules[choice]
                count = tables.productions[rule + 1] - tables.productions[rule]
                if (child[place] - parent[place]) % count:
                    diverged[row] = True
                    break
    return diverged


@inner
def _sprout(rule: int, spare: int, tables: Tables, out: Derivation, stream: Stream) -> int:
    """A random derivation of a rule. Returns the number of choices."""
    drawn = out.codons[: min(len(out.codons), 2 * spare + _SPROUT_SIZE)]
    for index in range(len(drawn)):
        drawn[index] = below(stream, CODONS)
    return derive(drawn, tables.max_size, rule, spare, tables, out)[1]


@inner
def _extent(whole: Derivation, at: int, count: int, tables: Tables, scratch: Derivation) -> int:
    """How many of the choices, from the one at `at` on, belong to its rule."""
    return derive(whole.codons[at:count], count, whole.rules[at], tables.spare, tables, scratch)[1]


@inner
def _splice(genes: Integers, before: Integers, middle: Integers, after: Integers) -> None:
    """Begin the genes with these codons, if there is room."""
    if len(before) + len(middle) + len(after) <= len(genes):
        at = 0
        for part in (before, middle, after):
            for codon in part:
                genes[at], at = codon, at + 1


@kernel
def sow(genes: Genes, tables: Tables, key: int) -> None:
    """Begin rows of random codons with derivations of a range of sizes."""
    out, stream = new_derivation(tables), new_stream()
    for row in range(len(genes)):
        restart(stream, key, row)
        spare = below(stream, min(_STARTING_SIZE, tables.spare, genes.shape[1] // 2) + 1)
        for _ in range(_TRIES):  # most random derivations end at once
            count = _sprout(_START, spare, tables, out, stream)
            if 2 * count > spare:
                break
        _splice(genes[row], out.codons[:count], out.codons[:0], out.codons[:0])


@kernel
def regrow(genes: Genes, rows: Indices, tables: Tables, key: int) -> None:
    whole, part, stream = new_derivation(tables), new_derivation(tables), new_stream()
    for row in rows:
        restart(stream, key, row)
        count = derive_whole(genes[row], tables, whole)[1]
        if count:
            at = below(stream, count)
            end = at + _extent(whole, at, count, tables, part)
            spare = below(stream, min(_SPROUT_SIZE, tables.spare) + 1)
            size = _sprout(whole.rules[at], spare, tables, part, stream)
            _splice(genes[row], whole.codons[:at], part.codons[:size], whole.codons[end:count])


@kernel
def exchange(genes: Genes, families: Indices, tables: Tables, key: int) -> None:
    one, other, scratch = new_derivation(tables), new_derivation(tables), new_derivation(tables)
    stream = new_stream()
    for family in range(len(families)):
        first, second = genes[families[family, 0]], genes[families[family, 1]]
        restart(stream, key, families[family, 0])
        mine, theirs = derive_whole(first, tables, one)[1], derive_whole(second, tables, other)[1]
        for _ in range(_TRIES if mine and theirs else 0):
            a, b = below(stream, mine), below(stream, theirs)
            if one.rules[a] == other.rules[b]:
                a_end = a + _extent(one, a, mine, tables, scratch)
                b_end = b + _extent(other, b, theirs, tables, scratch)
                _splice(first, one.codons[:a], other.codons[b:b_end], one.codons[a_end:mine])
                _splice(second, other.codons[:b], one.codons[a:a_end], other.codons[b_end:theirs])
                break
