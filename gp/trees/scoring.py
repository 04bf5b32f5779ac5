"""What the compiled fitnesses of programs have in common."""

from abc import abstractmethod
from typing import Any

import numpy as np

from gp.engine.fitness import Compiled
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.trees.base import Programs
from gp.trees.calls import blame
from gp.trees.nodes import Nodes
from primitives.loops import InexactInteger


class ProgramFitness(Compiled):
    """Scores packed programs, whatever genome they come from, and names one that fails."""

    def __init__(self, genome: Programs) -> None:
        self.genome = genome

    @abstractmethod
    def score_rows(self, rows: Nodes) -> Floats:
        """A value or a row of values for each packed program."""

    def score_failure(self, row: Nodes, error: Exception) -> Floats:
        """What `score_rows` should have given for the one program on which it raised."""
        blame(error, row[0], self.genome.vocabulary)

    def score(self, genes: Genes) -> Floats:
        return self._score_or_blame(self.genome.rows(genes))

    def __call__(self, individual: Any) -> Any:
        return self.score(self.genome.pack_to_score([individual]))[0].tolist()

    def _score_or_blame(self, rows: Nodes) -> Floats:
        try:
            return self.score_rows(rows)
        except Exception as error:
            failure = error
        if len(rows) == 1:
            return self.score_failure(rows, failure)
        half = len(rows) // 2
        scores = np.concatenate(
            [self._score_or_blame(rows[:half]), self._score_or_blame(rows[half:])]
        )
        if isinstance(failure, InexactInteger):
            return scores
        raise failure  # it did not happen again, so no one program can be named
