"""Grammatical evolution, after O'Neill and Ryan: codons choose among a grammar's productions."""

import reprlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np
from deap import gp as deap_gp
from numpy.typing import NDArray

from gp.encodings.age_layers import with_nursery
from gp.encodings.encoding import Coded, Encoding, is_gene_list
from gp.encodings.grammars import derivation
from gp.encodings.grammars.bnf import grammar_error, implied_bnf, read_bnf, samples, spellings
from gp.encodings.grammars.reading import lexicon_of, read_programs, split_words
from gp.encodings.grammars.recognition import choices_for, without_spaces
from gp.encodings.graph import alphabet_of, widened
from gp.encodings.instructions import require_room
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes, Genome, Indices, LimitError
from gp.engine.operators import Crossover, Mutation
from gp.engine.operators.selection import tournament
from gp.engine.settings import Settings
from gp.trees.nodes import MOST_NODES, Nodes
from gp.trees.text.parsing import parse
from gp.trees.vocabulary import Vocabulary


class Sentence(str):
    """A derived text, which keeps its codons."""

    genes: Genes


class Grammar(Coded):
    """Programs, or without a primitive set plain texts, that a BNF grammar derives.

    Each codon picks a production for the leftmost open rule, modulo their number. Every list of
    codons decodes: past either limit, open rules take their shortest way out.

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
        length = checks.whole_number("codons", codons, 1, MOST_NODES)
        self.wraps = checks.whole_number("wraps", wraps, 0, MOST_NODES)
        self.max_size = checks.whole_number("max_size", max_size, 1, MOST_NODES)
        super().__init__(np.zeros(length), np.full(length, derivation.CODONS - 1))
        self.unordered[:] = True
        self.bnf_text, self.pset, self._rules = bnf_text, pset, read_bnf(bnf_text)
        split = (lambda text: [text]) if pset is None else split_words
        readings = length * (1 + self.wraps)
        self._tables, self._words = derivation.tables_of(self._rules, split, max_size, readings)
        self._skeleton, _ = derivation.tables_of(self._rules, lambda _: [], max_size, readings)
        """The tables without their words, which operators have no use for."""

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
            **with_nursery(tournament(7), derivation_mutation(), 20),
        }

    def create(self, count: int, context: Context) -> Genes:
        genes = super().create(count, context)
        derivation.sow(genes, self._skeleton, context.key())
        return genes

    def _texts(self, genes: Genes) -> list[str]:
        """What each row of codons derives."""
        numbers, ends = derivation.words_of(np.ascontiguousarray(genes), self._tables)
        words = np.array(self._words, object)[numbers].tolist()
        return ["".join(words[start:end]) for start, end in pairwise([0, *ends.tolist()])]

    def unpack(self, genes: Genes) -> list[Any]:
        if genes.dtype.hasobject:
            return genes.tolist()
        sentences = list(map(Sentence, self._texts(genes)))
        for sentence, own in zip(sentences, genes.copy(), strict=True):
            sentence.genes = own
        return sentences

    def _encode(self, individual: Any) -> Genes:
        [text] = self.pack_to_score([individual])
        return self._codons_for([text])

    def _codons_for(self, texts: list[str]) -> Genes:
        """Codons that derive one of these texts."""
        longest = self.max_size * self._tables.longest * max(map(len, self._words), default=0)
        for text in texts:
            if len(without_spaces(text)) > longest:
                raise LimitError(f"{reprlib.repr(text)} needs more than max_size={self.max_size}")
            if (choices := choices_for(text, self._rules, spaced=self.pset is None)) is not None:
                genes = Coded.create(self, 1, Context(self, seed=0))
                require_room("codons", len(choices), "codons", self.length)
                genes[0, : len(choices)] = choices
                if without_spaces(self._texts(genes)[0]) != without_spaces(text):
                    raise LimitError(
                        f"{reprlib.repr(text)} needs more than max_size={self.max_size}"
                    )
                return genes[0]
        raise LimitError(f"the grammar does not derive {reprlib.repr(texts[0])}")

    def pack_to_score(self, individuals: Sequence[Any]) -> Genes:
        """Any text can be scored, whether or not the grammar derives it."""
        texts = [self.decode(each) if is_gene_list(each) else each for each in individuals]
        for text in texts:
            if not isinstance(text, str):
                raise TypeError(f"an individual must be a text, not {reprlib.repr(text)}")
        return np.array(texts, object)

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        return derivation.diverge(children, genes, parents, self._skeleton)

    def keys(self, genes: Genes) -> list[Hashable]:
        return [text.encode(errors="surrogatepass") for text in self.unpack(genes)]

    def statistics(self, genes: Genes) -> dict[str, float]:
        """The mean number of characters, and the share of texts unlike any before them."""
        texts = self._texts(genes[:: max(1, len(genes) // 64)])
        return {"size": sum(map(len, texts)) / len(texts), "diversity": len({*texts}) / len(texts)}

    def compiled_fitness(self, function: Any) -> Scorer:
        return Genome.compiled_fitness(self, function)


class ProgramGrammar(Encoding, Grammar):
    """What `Grammar` makes when it is given a primitive set."""

    def __init__(self, bnf_text: Any, pset: Any = None, **limits: int) -> None:
        self._take_vocabulary(Vocabulary(bnf_text if pset is None else pset))
        super().__init__(
            implied_bnf(self._trees) if pset is None else bnf_text, self.pset, **limits
        )
        self._alphabet = alphabet_of(self._trees, 0)
        self._lexicon = lexicon_of(self._words, self.vocabulary)
        self._check_productions()

    changed = Grammar.changed  # which need not build the programs

    def _encode(self, individual: Any) -> Genes:
        """The grammar must derive its text as given, or in one of the usual ways to write it."""
        [program] = self.unpack(self.pack_to_score([individual]))
        given = [individual] if isinstance(individual, str) else []
        written = [program.infix(), program.prefix(), *spellings(program)]
        return self._codons_for(given + written)

    def _decoded(self, genes: Genes) -> Nodes:
        rows = read_programs(genes, self._tables, self._lexicon, self._alphabet)
        if len(unread := np.flatnonzero(rows["span"][:, 0] == 0)):
            texts = self._texts(genes[unread])
            parsed = {text: self._parsed(text) for text in dict.fromkeys(texts)}
            rows = widened(rows, len(rows), max(rows.shape[1], *map(len, parsed.values())))
            for row, text in zip(unread, texts, strict=True):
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
        """Parse a short text for each production, and blame the line that wrote a mistake."""
        for line, pieces in samples(self._rules, self._tables.shortest.tolist()):
            try:
                self._parsed("".join(text for _, text in pieces))
            except ValueError as error:
                writers = [writer for writer, text in pieces for _ in text]
                position = getattr(error.__cause__, "position", len(writers))
                at_fault = writers[position] if position < len(writers) else line
                raise grammar_error(at_fault, str(error)) from None


@dataclass(frozen=True)
class derivation_mutation(Mutation):
    """Derives one rule anew, and moves the later codons so that they keep their meaning."""

    genomes = (Grammar,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        derivation.regrow(genes, rows, cast(Grammar, context.genome)._skeleton, context.key())


@dataclass(frozen=True)
class derivation_crossover(Crossover):
    """Swaps the codons that derive one rule in each parent, the same rule in both."""

    genomes = (Grammar,)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        derivation.exchange(genes, families, cast(Grammar, context.genome)._skeleton, context.key())
