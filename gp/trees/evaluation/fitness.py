"""The base class of the fitnesses that score packed programs."""

from abc import abstractmethod
from functools import partial
from typing import Any, Self

from gp.engine.evaluation.domain import Domain, GenomeBound
from gp.engine.evaluation.fitness import Compiled
from gp.engine.genome import Genes, Genome
from gp.engine.pareto import Floats
from gp.trees.base import Programs
from gp.trees.nodes import Nodes


class ProgramFitness(GenomeBound, Compiled):
    """Scores packed programs, whatever genome they come from."""

    genome: Programs

    def __init__(self, genome: Programs) -> None:
        self.genome = genome
        inputs, outputs = genome.vocabulary.inputs, genome.vocabulary.structure.outputs
        description = f"programs of the inputs {inputs} with outputs={outputs}"
        self.domain = Domain(description, partial(_has_signature, inputs, outputs))

    @abstractmethod
    def _made_for(self, genome: Programs) -> Self:
        """The same fitness for another genome, whose vocabulary has other op codes."""

    @abstractmethod
    def score_rows(self, rows: Nodes) -> Floats:
        """A value or a row of values for each packed program."""

    def score(self, genes: Genes) -> Floats:
        return self.score_rows(self.genome.rows(genes))

    def __call__(self, individual: Any) -> Any:
        return self.score(self.genome.pack_to_score([individual]))[0].tolist()


def _has_signature(inputs: list[str], outputs: int, genome: Genome) -> bool:
    if not isinstance(genome, Programs):
        return False
    return (genome.vocabulary.inputs, genome.vocabulary.structure.outputs) == (inputs, outputs)
