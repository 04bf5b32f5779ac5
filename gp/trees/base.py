"""The base classes of genomes: `Programs` for evaluators, and `TreeGenome` for tree operators."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from deap.gp import PrimitiveSetTyped

from gp.engine.context import Context
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation, one_of
from gp.engine.settings import Settings
from gp.trees.nodes import Nodes
from gp.trees.program import Program
from gp.trees.text.parsing import parse
from gp.trees.type_tables import TypeTables
from gp.trees.vocabulary import Vocabulary

TreeBatch = tuple[Nodes, Indices, TypeTables]
"""An array with a tree in each row, the rows to vary, and the types and limits for those."""


class Programs(Genome):
    """A genome whose individuals are programs. Compiled evaluators need no more than this."""

    vocabulary: Vocabulary

    @abstractmethod
    def rows(self, genes: Genes) -> Nodes:
        """The packed programs, one in each row of a contiguous array."""

    def unpack(self, genes: Genes) -> list[Program]:
        return Program.from_rows(self.vocabulary, self.rows(genes))

    def parse(self, text: str) -> Program:
        """The program written in prefix form, "(+ x (sin y))", or infix, "x + sin(y)".

        It may be past the limits on size and depth, which only a run enforces.
        """
        return Program.from_row(self.vocabulary, parse(text, self.vocabulary))

    def compiled_fitness(self, function: Any) -> Scorer:
        from gp.trees.evaluation.simulation import Simulation  # which imports this module

        return Simulation(self, function)


class TreeGenome(Genome):
    """A genome of one tree or of several, to which the tree operators apply."""

    known_as = "Trees or Subroutines or Forest or World"

    @abstractmethod
    def _pairs_to_cross(
        self, genes: Genes, families: Indices, context: Context
    ) -> Iterator[TreeBatch]:
        """A pair of trees for each pair of parents. Vary each batch before taking the next."""

    @abstractmethod
    def _trees_to_mutate(
        self, genes: Genes, rows: Indices, context: Context
    ) -> Iterator[TreeBatch]:
        """One tree of each individual. Vary each batch before taking the next."""

    @abstractmethod
    def sizes(self, genes: Genes) -> Indices:
        """Each individual's number of nodes."""

    def defaults(self) -> Settings:
        from gp.trees.operators import parsimony, variation  # which import this module

        return {
            "population": 500,
            "generations": 50,
            "select": parsimony.double_tournament(),
            "crossover": variation.subtree_crossover(),
            "crossover_rate": 0.7,
            "mutate": one_of(self._mutations()),
            "mutation_rate": 0.4,
        }

    def _mutations(self) -> dict[Mutation, float]:
        """The default mutations, with their weights."""
        from gp.trees.operators import variation

        return {
            variation.subtree_mutation(): 2,
            variation.point_mutation(): 2,
            variation.hoist_mutation(): 1,
        }


Representation = Programs | Callable[[PrimitiveSetTyped], Programs]


def genome_over(pset: PrimitiveSetTyped, genome: Representation) -> Programs:
    """`genome` itself, or what it makes of the set if it is a class such as `gp.Subroutines`."""
    made = genome(pset) if callable(genome) else genome
    if not isinstance(made, Programs):
        raise TypeError(f"genome must make programs, as gp.Trees does, not {made!r}")
    return made
