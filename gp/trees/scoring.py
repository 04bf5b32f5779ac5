"""What the compiled fitnesses of programs have in common."""

from abc import abstractmethod
from typing import Any

from gp.engine.fitness import Compiled
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.trees.base import Programs
from gp.trees.nodes import Nodes


class ProgramFitness(Compiled):
    """Scores packed programs, whatever genome they come from."""

    def __init__(self, genome: Programs) -> None:
        self.genome = genome

    @abstractmethod
    def score_rows(self, rows: Nodes) -> Floats:
        """A value or a row of values for each packed program."""

    def score(self, genes: Genes) -> Floats:
        return self.score_rows(self.genome.rows(genes))

    def __call__(self, individual: Any) -> Any:
        return self.score(self.genome.pack_to_score([individual]))[0].tolist()
