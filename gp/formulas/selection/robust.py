"""An archive under the chordal distance, for laws whose poles and spikes defeat least squares.

It only proposes formulas. They win or lose under the user's loss, like any others.
"""

from dataclasses import replace

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder
from gp.formulas.expression.genome import Formulas
from gp.formulas.losses.chordal import ChordalDistance
from gp.formulas.selection import tuning
from gp.formulas.selection.archive import Archive


class RobustArchive(Archive):
    """Its target, and so each member, is divided by the target's median size."""

    def __init__(self, formulas: Formulas, data: Dataset) -> None:
        data = data[slice(tuning.ROBUST_ROWS)]
        sizes = np.abs(data.target[data.target != 0])
        self._scale = float(np.median(sizes)) if len(sizes) else 1.0
        target = (data.target / self._scale).clip(-tuning.AS_INFINITY, tuning.AS_INFINITY)
        formulas = formulas.with_options(replace(formulas.options, loss=ChordalDistance()))
        super().__init__(formulas, replace(data, target=target), probes=None)
        self.offer(formulas.simplest(1.0))

    def read_in(self, genes: Genes) -> Genes:
        return self._times(1 / self._scale, genes)

    def written_out(self, genes: Genes) -> Genes:
        return self._times(self._scale, genes)

    def _times(self, factor: float, genes: Genes) -> Genes:
        formulas, build = self.formulas, Builder(self.formulas.ops)
        trees = [build.call("mul", factor, row[: row[0]["span"]]) for row in genes]
        return formulas.simplified(formulas.padded(trees), scaled=True)
