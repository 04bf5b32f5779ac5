"""Repairs and local searches whose kernels run on all cores."""

from abc import abstractmethod
from functools import cached_property

from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.parallel.threads import Pacer, thread_count
from gp.problems.domains import BoundMutation


class CompiledSearch(BoundMutation):
    """It draws no random numbers, and leaves the rest as they are when time runs out."""

    @abstractmethod
    def improve(self, genes: Genes, rows: Indices) -> None:
        """Improve the individuals at `rows` in place. Called from several threads at once."""

    @cached_property
    def _pacer(self) -> Pacer[None]:
        return Pacer()

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        threads = thread_count(context.n_jobs)
        for _ in self._pacer.rounds(
            lambda part: self.improve(genes, rows[part]), len(rows), threads
        ):
            if context.out_of_time():
                return
