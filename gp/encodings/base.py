"""The base classes of genotype-phenotype mappings."""

import reprlib
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from gp.chromosomes.numbers import Bounded
from gp.encodings.graph import Flags
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes, Indices
from gp.trees.base import Programs
from gp.trees.genome import Trees, differ
from gp.trees.nodes import NODE, Nodes
from gp.trees.program import Program
from gp.trees.vocabulary import Vocabulary

_SAMPLE = 32  # individuals decoded for a generation's statistics


class MappedChromosome(Bounded):
    """A chromosome that decodes to a phenotype, which keeps its genotype as `genes`."""

    def decode(self, genes: Sequence[float]) -> Any:
        """The individual that a list of genes decodes to."""
        return self.unpack(super().pack([genes]))[0]

    def pack(self, individuals: Sequence[Any]) -> Genes:
        return super().pack([self._genes_of(each) for each in individuals])

    def batch(self, genes: Genes) -> Any:
        return self.unpack(genes)

    @abstractmethod
    def _encode(self, individual: Any) -> Genes:
        """Genes that decode to the individual. Raises `LimitError` if it does not fit."""

    def _genes_of(self, individual: Any) -> Any:
        if is_gene_list(individual):
            return individual
        genes = getattr(individual, "genes", None)
        if genes is not None and len(genes) == self.length:
            # It may have been edited since, or come from another genome.
            inside = ((genes >= self.low) & (genes <= self.high)).all()
            if inside and str(self.decode(genes)) == str(individual):
                return genes
        return self._encode(individual)


def is_gene_list(individual: Any) -> bool:
    listed = isinstance(individual, list | tuple | np.ndarray) and len(individual) > 0
    return listed and isinstance(individual[0], Real)


class Encoding(MappedChromosome, Programs):
    """A chromosome that decodes to a program. Genes that the program does not use are neutral."""

    program_class: ClassVar[type[Program]] = Program

    def _set_vocabulary(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.pset = vocabulary, vocabulary.pset
        self._trees = Trees(vocabulary)

    @abstractmethod
    def _decoded(self, genes: Genes) -> Nodes:
        """The packed programs of a contiguous array of chromosomes."""

    def rows(self, genes: Genes) -> Nodes:
        genes = np.ascontiguousarray(genes)
        return genes if genes.dtype == NODE else self._decoded(genes)

    def unpack(self, genes: Genes) -> list[Program]:
        programs = self.program_class.from_rows(self.vocabulary, self.rows(genes))
        if genes.dtype != NODE:
            for program, genotype in zip(programs, genes.copy(), strict=True):
                program.genes = genotype
        return programs

    def parse(self, text: str) -> Program:
        return self.program_class.from_row(self.vocabulary, super().parse(text).row)

    def pack_to_score(self, individuals: Sequence[Any]) -> Genes:
        """Packed programs, not chromosomes: one that no genes could hold can still be scored."""
        return self._trees.pack_to_score([self._as_program(each) for each in individuals])

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        is_parent = np.zeros(len(genes), np.bool_)
        is_parent[parents] = True
        places = is_parent.cumsum()[parents] - 1
        return differ(self.rows(children), self.rows(genes[is_parent]), places)

    def keys(self, genes: Genes) -> list[Hashable]:
        return self._trees.keys(self.rows(genes))

    def statistics(self, genes: Genes) -> dict[str, float]:
        """The size and diversity of the programs, not of the genes, in a sample."""
        return self._trees.statistics(self.rows(genes[:: max(1, len(genes) // _SAMPLE)]))

    def compiled_fitness(self, function: Any) -> Scorer:
        return Programs.compiled_fitness(self, function)

    def _as_program(self, individual: Any) -> Any:
        if is_gene_list(individual):
            individual = self.decode(individual)
        if isinstance(individual, Program) and individual.vocabulary is self.vocabulary:
            return Program.from_row(self.vocabulary, individual.row)
        if not isinstance(individual, str | list):
            raise TypeError(
                "an individual must be a program, its text or a list of genes, "
                f"not {reprlib.repr(individual)}"
            )
        return individual
