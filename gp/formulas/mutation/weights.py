"""How often each mutation is made, after SymbolicRegression.jl's `MutationWeights`."""

from collections.abc import Mapping
from typing import NamedTuple

from gp.formulas.mutation.graft import graft
from gp.formulas.mutation.rearrange import rearrange
from gp.formulas.mutation.reshape import reshape
from gp.formulas.mutation.terms import FormulaMutation


class MutationWeights(NamedTuple):
    shares: Mapping[FormulaMutation, float]
    """Of the children. Those that are left over stay as crossover made them."""
    exponents: float
    """Of those that are not rearranged, the share whose exponents are fitted afterwards."""

    def with_more(self, others: Mapping[FormulaMutation, float]) -> "MutationWeights":
        """The others get their shares, and these give way in proportion."""
        if not 0 <= (rest := 1 - sum(others.values())) <= 1:
            raise ValueError(f"the shares of mutations must add up to at most 1, not {1 - rest}")
        own = {mutation: share * rest for mutation, share in self.shares.items()}
        return self._replace(shares=own | dict(others))


FOR_LAWS = MutationWeights({graft: 0.18, reshape: 0.66, rearrange: 0.1}, exponents=0.4)
"""A law's form is found by blind changes, and its powers by fitting them."""
FOR_SHORTENING = MutationWeights({graft: 0.0, reshape: 0.35, rearrange: 0.6}, exponents=0.5)
"""An exact formula leaves no residuals for a graft to explain."""
FOR_NOISE = MutationWeights({graft: 0.35, reshape: 0.45, rearrange: 0.12}, exponents=0.05)
"""In a noisy table most gains come from one more term."""
