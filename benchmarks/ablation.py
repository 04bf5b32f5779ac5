"""What each idea of the formula search is worth, on laws that it was not tuned on.

    python -m benchmarks.ablation [DATA_FOLDER] --jobs 2 --out ablation.jsonl

Each idea in turn is left out. The laws are those of long_laws.csv, as they are and from 100 rows
with 5% of noise; random nested formulas that no other benchmark has; and the thirds that
`benchmarks.laws` puts aside from the folder's sets. They are judged as there. The time is a
geometric mean, in which a miss counts as three times the budget.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import fits
from benchmarks.law_sets import LONG_LAWS, nested_law, published_laws
from benchmarks.laws import measure
from gp.formulas.mutation import reshape, weights
from gp.formulas.mutation.graft import graft
from gp.formulas.mutation.rearrange import rearrange

Changes = dict[str, Any]
"""By a name in gp.formulas, what takes its place."""

_NESTED = range(1000, 1030)
_PUBLISHED = ("srsd", "inverted", "classic")
_COLUMNS = ("long", "noisy", "nested", *_PUBLISHED)
_MISS = 3.0
_WHOLE = "nothing"


def _nothing(*_: Any) -> None:
    return None


def _none_of(*_: Any) -> list[Any]:
    return []


def _with_weights(change: Callable[[weights.MutationWeights], Any]) -> Changes:
    names = [name for name in vars(weights) if name.startswith("FOR_")]
    return {f"mutation.weights.{name}": change(getattr(weights, name)) for name in names}


def _without_mutation(mutation: Any) -> Changes:
    """Its share goes to reshaping."""

    def change(old: weights.MutationWeights) -> weights.MutationWeights:
        shares = dict(old.shares)
        shares[reshape.reshape] += shares.pop(mutation)
        return old._replace(shares=shares)

    return _with_weights(change)


IDEAS: dict[str, Changes] = {
    _WHOLE: {},
    "graft": _without_mutation(graft),
    "rearrange": _without_mutation(rearrange),
    "fitted exponents": _with_weights(lambda old: old._replace(exponents=0.0)),
    "crossover": {"search.tuning.CROSSOVER_RATE": 0.0},
    "survival by kind": {"search.survival._kinds": lambda genes, _: np.zeros(len(genes), "u8")},
    "fitting each formula once": {
        "fitting.objective.fingerprints": lambda genes, _: np.random.random(len(genes))
    },
    "merged inputs": {"search.planning.substitution_for": _nothing},
    "exchange": {"search.transforms.Exchange.transformed": _nothing},
    "parts": {"search.tuning.PARTS": 0},
    "chordal distance": {"selection.model_selection.ModelSelection.has_heavy_tails": False},
    "scan for parts": {
        "mutation.scan._Scan.with_replaced_parts": _none_of,
        "mutation.scan._Scan.with_straightened_functions": _none_of,
    },
    "scan for waves": {"mutation.scan._Scan.with_waves": _none_of},
    "stepwise terms": {"search.loop.forward_stepwise": _nothing},
    "other powers of brackets": {"selection.tuning.RESHAPED_PER_OFFER": 0},
}


def measure_without(idea: str, *arguments: Any) -> fits.Row:
    with ExitStack() as patches:
        for name, stand_in in IDEAS[idea].items():
            patches.enter_context(patch(f"gp.formulas.{name}", stand_in))
        return measure(*arguments)


def summary(rows: list[fits.Row]) -> str:
    """For each idea, the fits that recover their law, and the time for clean laws."""
    by_idea, lines = fits.grouped(rows, lambda row: row["split"]), []
    seconds = {
        idea: np.exp(np.mean([np.log(_seconds(row)) for row in group if not row["noise"]]))
        for idea, group in by_idea.items()
    }
    for idea in (each for each in IDEAS if each in by_idea):
        sets = fits.grouped(by_idea[idea], _column)
        counts = [sum(e.get("recovered", False) for e in sets.get(name, ())) for name in _COLUMNS]
        lines.append([idea, *counts, f"{seconds[idea] / seconds[_WHOLE]:.2f}"])
    return fits.markdown(["left out", *_COLUMNS, "time"], lines)


def _column(row: fits.Row) -> str:
    kind = row["name"].partition("-")[0]
    return "noisy" if row["noise"] else kind if kind in _COLUMNS else "long"


def _seconds(row: fits.Row) -> float:
    return float(row["cpu"] if row.get("recovered") else _MISS * row["time"])


def main() -> None:
    """Run the benchmark as the command line asks."""
    parser = fits.make_parser(__doc__)
    parser.set_defaults(methods=["gp"], time=[3.0])
    parser.add_argument("--ideas", nargs="+", choices=IDEAS, default=IDEAS)
    options, long_laws, wanted = parser.parse_args(), published_laws(LONG_LAWS), []
    laws = long_laws | {f"nested-{number}": nested_law(number) for number in _NESTED}
    for kind in _PUBLISHED:
        if (path := options.data / "laws" / f"{kind}.csv").is_file():
            aside = list(published_laws(path).items())[2::3]
            laws |= {f"{kind}-{name}": law for name, law in aside}
    for name in fits.choose(laws, options):
        for rows, noise in [(1000, 0.0)] + [(100, 0.05)] * (name in long_laws):
            # One law's fits follow each other, so a machine that slows down slows them all.
            for idea in dict.fromkeys([_WHOLE, *options.ideas]):
                for entrant in fits.entrants(options):
                    key = entrant | {"name": name, "noise": noise, "split": idea}
                    fit = partial(measure_without, idea, laws[name], rows, key)
                    wanted.append(fits.Fit(key, fit))
    print("\n" + summary(fits.run(wanted, options.out, options.jobs)))


if __name__ == "__main__":
    main()
