"""Grammatical evolution, after O'Neill and Ryan: codons choose among a grammar's productions."""

import reprlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np
from deap import gp as deap_gp

from gp.encodings.age_layers import age_layered
from gp.encodings.base import Encoding, MappedChromosome, is_gene_list
from gp.encodings.grammars import derivation, variation
from gp.encodings.grammars.bnf import grammar_error, implied_bnf, read_bnf, samples, spellings
from gp.encodings.grammars.compiled_parser import lexicon_of, parse_programs, tokenize
from gp.encodings.grammars.earley import choices_for, without_spaces
from gp.encodings.graph import Flags, op_table, widened
from gp.encodings.instructions import check_fits
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes, Genome, Indices, LimitError
from gp.engine.operators import Crossover, Mutation
from gp.engine.operators.tournament import tournament
from gp.engine.settings import Settings
from gp.trees.nodes import MAX_NODES, Nodes
from gp.trees.text.parsing import parse
from gp.trees.vocabulary import Vocabulary


class Sentence(str):
    """A derived text, which keeps its codons."""

    genes: Genes


class Grammar(MappedChromosome):
    """Programs, or without a primitive set plain texts, that a BNF grammar derives.

    Each codon picks a production for the leftmost nonterminal, modulo their number. Every list of
    codons decodes: past either limit, nonterminals take the production that terminates soonest.

    Args:
        bnf_text: Rules such as `<e> ::= (<e> + <e>) | x`; the first is the start. A primitive set
            in its place stands for the grammar of all its programs.
        pset: The primitive set whose programs the texts are, in infix or prefix form.
        codons: The length of the chromosome.
        wraps: How many times reading may go back to the first codon.
        max_size: The most productions in one derivation.
    """

    def __init__(
        self,
        bnf_text: str | deap_gp.PrimitiveSetTyped,
        pset: deap_gp.PrimitiveSetTyped | None = None,
        *,
        codons: int = 64,
        wraps: int = 1,
        max_size: int = 200,
    ) -> None:
        if not isinstance(bnf_text, str):
            raise TypeError(f"bnf_text must be text such as '<e> ::= x | y', not {bnf_text!r}")
        length = checks.whole_number("codons", codons, 1, MAX_NODES)
        self.wraps = checks.whole_number("wraps", wraps, 0, MAX_NODES)
        self.max_size = checks.whole_number("max_size", max_size, 1, MAX_NODES)
        super().__init__(np.zeros(length), np.full(length, derivation.CODONS - 1))
        self.categorical[:] = True
        self.bnf_text, self.pset, self._rules = bnf_text, pset, read_bnf(bnf_text)
        split = (lambda text: [text]) if pset is None else tokenize
        max_reads = length * (1 + self.wraps)
        self._tables, self._tokens = derivation.tables_of(self._rules, split, max_size, max_reads)
        self._bare_tables, _ = derivation.tables_of(self._rules, lambda _: [], max_size, max_reads)
        """The tables without terminals, which operators do not need."""

    def __new__(cls, bnf_text: Any = "", pset: Any = None, **limits: int) -> Self:
        of_programs = pset is not None or isinstance(bnf_text, deap_gp.PrimitiveSetTyped)
        return super().__new__(cast(Any, ProgramGrammar if of_programs else cls))

    cast(Any, __new__).__wrapped__ = __init__  # so that help shows the real arguments

    def __repr__(self) -> str:
        pset = "" if self.pset is None else f", {self.pset!r}"
        limits = f"codons={self.length}, wraps={self.wraps}, max_size={self.max_size}"
        return f"Grammar({self.bnf_text!r}{pset}, {limits})"

    def defaults(self) -> Settings:
        return {
            "population": 200 if self.pset is None else 1000,
            "generations": 100 if self.pset is None else 1000,
            "crossover": derivation_crossover(),
            "crossover_rate": 0.5,
            **age_layered(tournament(7), derivation_mutation(), 20),
        }

    def create(self, count: int, context: Context) -> Genes:
        genes = super().create(count, context)
        variation.initialise(genes, self._bare_tables, context.key())
        return genes

    def _texts(self, genes: Genes) -> list[str]:
        """What each row of codons derives."""
        numbers, ends = derivation.tokens_of(np.ascontiguousarray(genes), self._tables)
        tokens = np.array(self._tokens, object)[numbers].tolist()
        return ["".join(tokens[start:end]) for start, end in pairwise([0, *ends.tolist()])]

    def unpack(self, genes: Genes) -> list[Any]:
        if genes.dtype.hasobject:
            return genes.tolist()
        sentences = list(map(Sentence, self._texts(genes)))
        for sentence, genotype in zip(sentences, genes.copy(), strict=True):
            sentence.genes = genotype
        return sentences

    def _encode(self, individual: Any) -> Genes:
        [text] = self.pack_to_score([individual])
        return self._codons_for([text])

    def _codons_for(self, texts: list[str]) -> Genes:
        """Codons that derive one of these texts."""
        longest = self.max_size * self._tables.longest * max(map(len, self._tokens), default=0)
        for text in texts:
            too_large = f"{reprlib.repr(text)} needs more than max_size={self.max_size}"
            if len(without_spaces(text)) > longest:
                raise LimitError(too_large)
            if (choices := choices_for(text, self._rules, spaced=self.pset is None)) is not None:
                genes = MappedChromosome.create(self, 1, Context(self, seed=0))
                check_fits("codons", len(choices), "codons", self.length)
                genes[0, : len(choices)] = choices
                if without_spaces(self._texts(genes)[0]) != without_spaces(text):
                    raise LimitError(too_large)
                return genes[0]
        raise LimitError(f"the grammar does not derive {reprlib.repr(texts[0])}")

    def pack_to_score(self, individuals: Sequence[Any]) -> Genes:
        """Any text can be scored, whether or not the grammar derives it."""
        texts = [self.decode(each) if is_gene_list(each) else each for each in individuals]
        for text in texts:
            if not isinstance(text, str):
                raise TypeError(f"an individual must be a text, not {reprlib.repr(text)}")
        return np.array(texts, object)

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        return derivation.choices_differ(children, genes, parents, self._bare_tables)

    def keys(self, genes: Genes) -> list[Hashable]:
        return [text.encode(errors="surrogatepass") for text in self.unpack(genes)]

    def statistics(self, genes: Genes) -> dict[str, float]:
        """The mean number of characters, and the fraction of distinct texts, in a sample."""
        texts = self._texts(genes[:: max(1, len(genes) // 64)])
        return {"size": sum(map(len, texts)) / len(texts), "diversity": len({*texts}) / len(texts)}

    def compiled_fitness(self, function: Any) -> Scorer:
        return Genome.compiled_fitness(self, function)


class ProgramGrammar(Encoding, Grammar):
    """What `Grammar` makes when it is given a primitive set."""

    def __init__(self, bnf_text: Any, pset: Any = None, **limits: int) -> None:
        self._set_vocabulary(Vocabulary(bnf_text if pset is None else pset))
        bnf_text = implied_bnf(self._trees) if pset is None else bnf_text
        super().__init__(bnf_text, self.pset, **limits)
        self._ops = op_table(self._trees, 0)
        self._lexicon = lexicon_of(self._tokens, self.vocabulary)
        self._check_productions()

    changed = Grammar.changed  # which need not build the programs

    def _encode(self, individual: Any) -> Genes:
        """The grammar must derive its text as given, or in one of the usual ways to write it."""
        [program] = self.unpack(self.pack_to_score([individual]))
        given = [individual] if isinstance(individual, str) else []
        written = [program.infix(), program.prefix(), *spellings(program)]
        return self._codons_for(given + written)

    def _decoded(self, genes: Genes) -> Nodes:
        rows = parse_programs(genes, self._tables, self._lexicon, self._ops)
        if len(unparsed := np.flatnonzero(rows["span"][:, 0] == 0)):
            texts = self._texts(genes[unparsed])
            parsed = {text: self._parsed(text) for text in dict.fromkeys(texts)}
            rows = widened(rows, len(rows), max(rows.shape[1], *map(len, parsed.values())))
            for row, text in zip(unparsed, texts, strict=True):
                rows[row, : len(parsed[text])] = parsed[text]
        return rows

    def _parsed(self, text: str) -> Nodes:
        try:
            row = parse(text, self.vocabulary)
            self._trees.check_output(row[None])
        except (ValueError, TypeError) as error:
            raise ValueError(f"the derived text {text[:200]!r} is no program: {error}") from error
        return row

    def _check_productions(self) -> None:
        """Parse a short text for each production, and name the line behind any mistake."""
        for line, symbols in samples(self._rules, self._tables.shortest.tolist()):
            try:
                self._parsed("".join(text for _, text in symbols))
            except ValueError as error:
                lines = [source for source, text in symbols for _ in text]
                position = getattr(error.__cause__, "position", len(lines))
                at_fault = lines[position] if position < len(lines) else line
                raise grammar_error(at_fault, str(error)) from None


@dataclass(frozen=True)
class derivation_mutation(Mutation):
    """Regrows one subtree of the derivation. The later codons move, and keep their meaning."""

    genomes = (Grammar,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        variation.mutate(genes, rows, cast(Grammar, context.genome)._bare_tables, context.key())


@dataclass(frozen=True)
class derivation_crossover(Crossover):
    """Swaps two subtrees of the parents' derivations that have the same nonterminal as root."""

    genomes = (Grammar,)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        variation.cross(genes, families, cast(Grammar, context.genome)._bare_tables, context.key())
