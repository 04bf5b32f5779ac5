"""Initialisation, mutation and crossover that act on whole subtrees of a derivation.

The codons of a subtree are adjacent. Moving the later codons along with an edit keeps their
meaning, which a change to a single codon would not (the ripple effect).
"""

from gp.encodings.grammars.derivation import (
    CODONS,
    MUTATION_SIZE,
    START,
    Derivation,
    Tables,
    derive,
    derive_whole,
    new_derivation,
)
from gp.engine.genome import Genes, Indices
from gp.engine.utils.streams import Stream, below, new_stream, restart
from gp.trees.nodes import Integers
from primitives.compiler.jit import inner, kernel

_INITIAL_SIZE = 40  # the most steps beyond the fewest, in an initial individual
_TRIES = 8


@inner
def _grow(rule: int, slack: int, tables: Tables, out: Derivation, stream: Stream) -> int:
    """A random derivation of a rule. Returns the number of choices."""
    drawn = out.codons[: min(len(out.codons), 2 * slack + MUTATION_SIZE)]
    for index in range(len(drawn)):
        drawn[index] = below(stream, CODONS)
    return derive(drawn, tables.max_size, rule, slack, tables, out)[1]


@inner
def _size_at(whole: Derivation, at: int, count: int, tables: Tables, scratch: Derivation) -> int:
    """The number of choices in the subtree whose root is choice `at`."""
    return derive(whole.codons[at:count], count, whole.rules[at], tables.slack, tables, scratch)[1]


@inner
def _splice(genes: Integers, before: Integers, middle: Integers, after: Integers) -> None:
    """Begin the genes with these codons, if there is room."""
    if len(before) + len(middle) + len(after) <= len(genes):
        at = 0
        for part in (before, middle, after):
            for codon in part:
                genes[at], at = codon, at + 1


@kernel
def initialise(genes: Genes, tables: Tables, key: int) -> None:
    """Begin rows of random codons with derivations of a range of sizes."""
    out, stream = new_derivation(tables), new_stream()
    for row in range(len(genes)):
        restart(stream, key, row)
        slack = below(stream, min(_INITIAL_SIZE, tables.slack, genes.shape[1] // 2) + 1)
        for _ in range(_TRIES):  # most random derivations end at once
            count = _grow(START, slack, tables, out, stream)
            if 2 * count > slack:
                break
        _splice(genes[row], out.codons[:count], out.codons[:0], out.codons[:0])


@kernel
def mutate(genes: Genes, rows: Indices, tables: Tables, key: int) -> None:
    whole, part, stream = new_derivation(tables), new_derivation(tables), new_stream()
    for row in rows:
        restart(stream, key, row)
        count = derive_whole(genes[row], tables, whole)[1]
        if count:
            at = below(stream, count)
            end = at + _size_at(whole, at, count, tables, part)
            slack = below(stream, min(MUTATION_SIZE, tables.slack) + 1)
            size = _grow(whole.rules[at], slack, tables, part, stream)
            _splice(genes[row], whole.codons[:at], part.codons[:size], whole.codons[end:count])


@kernel
def cross(genes: Genes, families: Indices, tables: Tables, key: int) -> None:
    one, other, scratch = new_derivation(tables), new_derivation(tables), new_derivation(tables)
    stream = new_stream()
    for family in range(len(families)):
        first, second = genes[families[family, 0]], genes[families[family, 1]]
        restart(stream, key, families[family, 0])
        a_count = derive_whole(first, tables, one)[1]
        b_count = derive_whole(second, tables, other)[1]
        for _ in range(_TRIES if a_count and b_count else 0):
            a, b = below(stream, a_count), below(stream, b_count)
            if one.rules[a] == other.rules[b]:
                a_end = a + _size_at(one, a, a_count, tables, scratch)
                b_end = b + _size_at(other, b, b_count, tables, scratch)
                _splice(first, one.codons[:a], other.codons[b:b_end], one.codons[a_end:a_count])
                _splice(second, other.codons[:b], one.codons[a:a_end], other.codons[b_end:b_count])
                break
