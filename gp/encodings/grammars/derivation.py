"""The mapping from codons to text, by leftmost derivation."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gp.encodings.grammars.bnf import Nonterminal, Productions, grammar_error
from gp.encodings.graph import Flags
from gp.engine.genome import Genes, Indices
from gp.trees.nodes import Integers
from primitives.compiler.jit import inner, kernel

CODONS = 2**16
"""How many values a codon has."""

MUTATION_SIZE = 12  # the most steps beyond the fewest, in a subtree that mutation grows
START: Any = np.int64(0)  # Numba would compile a function anew for a plain number


class Tables(NamedTuple):
    """A grammar as arrays. A step is one use of a production."""

    productions: Integers
    """The index of each rule's first production, and then their total."""
    starts: Integers
    """The index of each production's first symbol, and then their total."""
    symbols: Integers
    """A nonterminal as its rule's index, or a terminal as ~(its token's index)."""
    extra_steps: Integers
    """How many more steps each production needs to terminate than its rule's shortest."""
    shortest: Integers
    """For each rule, which of its productions terminates in the fewest steps."""
    slack: int
    """How many steps a derivation may take beyond the fewest."""
    max_size: int
    longest: int
    """The most symbols in a production."""
    max_reads: int
    """How many codons may be read, wrapping included."""


class Derivation(NamedTuple):
    tokens: Integers
    codons: Integers
    """For each choice made, a codon that makes it."""
    rules: Integers
    """For each choice made, the rule that it expanded."""
    pending: Integers
    """The stack of symbols that are yet to be expanded."""


def tables_of(
    grammar: Productions, split: Callable[[str], list[str]], max_size: int, max_reads: int
) -> tuple[Tables, list[str]]:
    """The tables, and the tokens that `split` makes of the grammar's terminals."""
    numbers, fewest = {name: index for index, name in enumerate(grammar)}, _fewest_steps(grammar)
    tokens: dict[str, int] = {}
    encoded: list[int] = []
    extra_steps: list[float] = []
    shortest: list[int] = []
    starts = [0]
    for name, productions in grammar.items():
        if fewest[name] > max_size or len(productions) > CODONS:
            limits = f"max_size={max_size} steps and {CODONS:,} alternatives"
            problem = f"{name} does not fit in {limits}"
            if fewest[name] == np.inf:
                problem = f"{name} never ends; give it an alternative that does not lead back to it"
            raise grammar_error(productions[0].line, problem)
        extra = [_steps(symbols, fewest) - fewest[name] for _, symbols in productions]
        extra_steps += extra
        shortest.append(extra.index(0))
        for _, symbols in productions:
            for symbol in symbols:
                if isinstance(symbol, Nonterminal):
                    encoded.append(numbers[symbol])
                else:
                    encoded += [~tokens.setdefault(token, len(tokens)) for token in split(symbol)]
            starts.append(len(encoded))
    firsts = np.cumsum([0, *map(len, grammar.values())])
    arrays = (np.array(each, np.int64) for each in (firsts, starts, encoded, extra_steps, shortest))
    slack, longest = max_size - int(fewest[next(iter(grammar))]), int(np.diff(starts).max())
    return Tables._make((*arrays, slack, max_size, longest, max_reads)), list(tokens)


def _steps(symbols: list[str], fewest: dict[str, float]) -> float:
    return 1 + sum(fewest[symbol] for symbol in symbols if isinstance(symbol, Nonterminal))


def _fewest_steps(grammar: Productions) -> dict[str, float]:
    fewest, before = dict.fromkeys(grammar, np.inf), None
    while fewest != before:
        before = fewest.copy()
        for name, productions in reversed(grammar.items()):
            fewest[name] = min(_steps(symbols, fewest) for _, symbols in productions)
    return fewest


@kernel
def new_derivation(tables: Tables) -> Derivation:
    buffers = np.empty((4, (tables.max_size + MUTATION_SIZE) * max(1, tables.longest)), np.int64)
    return Derivation(buffers[0], buffers[1], buffers[2], buffers[3])


@inner
def derive(
    codons: Integers, max_reads: int, rule: int, slack: int, tables: Tables, out: Derivation
) -> tuple[int, int]:
    """Expand a rule. Returns the numbers of tokens and of choices.

    Once `max_reads` codons are read, or where a choice needs more extra steps than `slack` has
    left, the shortest production is taken. So every derivation ends.
    """
    pending, waiting, tokens, choices, place = out.pending, 1, 0, 0, 0
    pending[0] = rule
    while waiting:
        waiting -= 1
        symbol = pending[waiting]
        if symbol < 0:
            out.tokens[tokens], tokens = ~symbol, tokens + 1
            continue
        production = tables.productions[symbol]
        count = tables.productions[symbol + 1] - production
        if count > 1:
            codon, place = codons[place], place + 1 if place + 1 < len(codons) else 0
            choice = np.int64(np.uint32(codon) % np.uint32(count))
            if choices >= max_reads or tables.extra_steps[production + choice] > slack:
                codon = choice = tables.shortest[symbol]
            out.codons[choices], out.rules[choices], choices = codon, symbol, choices + 1
            production += choice
            slack -= tables.extra_steps[production]
        for index in range(tables.starts[production + 1] - 1, tables.starts[production] - 1, -1):
            pending[waiting], waiting = tables.symbols[index], waiting + 1
    return tokens, choices


@inner
def derive_whole(codons: Integers, tables: Tables, out: Derivation) -> tuple[int, int]:
    return derive(codons, tables.max_reads, START, tables.slack, tables, out)


@kernel
def tokens_of(genes: Genes, tables: Tables) -> tuple[Integers, Integers]:
    """All the individuals' tokens in one array, and the end of each individual's."""
    out, ends, total = new_derivation(tables), np.empty(len(genes), np.int64), 0
    for row in range(len(genes)):
        ends[row] = total = total + derive_whole(genes[row], tables, out)[0]
    tokens = np.empty(total, np.int64)
    for row in range(len(genes)):
        count = derive_whole(genes[row], tables, out)[0]
        for index in range(count):
            tokens[ends[row] - count + index] = out.tokens[index]
    return tokens, ends


@kernel
def choices_differ(children: Genes, genes: Genes, parents: Indices, tables: Tables) -> Flags:
    """Which children make some choice that their parent's codons would not."""
    out, diverged = new_derivation(tables), np.zeros(len(children), np.bool_)
    for row in range(len(children)):
        child, parent = children[row], genes[parents[row]]
        # A wrapped codon is read by several rules, so each reading is compared.
        for choice in range(min(tables.max_reads, derive_whole(child, tables, out)[1])):
            place = choice if choice < len(child) else choice % len(child)
            if child[place] != parent[place]:
                rule = out.rules[choice]
                count = tables.productions[rule + 1] - tables.productions[rule]
                if (child[place] - parent[place]) % count:
                    diverged[row] = True
                    break
    return diverged
