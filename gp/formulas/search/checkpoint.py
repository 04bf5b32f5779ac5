"""What a formula search keeps in its checkpoint: the archives, after each whole episode."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gp.engine import checks
from gp.engine.checkpoints.checkpoint import Checkpoint, Snapshot, digest, read_snapshot
from gp.engine.genome import Genes
from gp.engine.utils.files import FilePath
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.refinement import Candidate
from gp.formulas.options import Options
from gp.formulas.search.budget import Usage
from gp.formulas.selection.archive import Archive

if TYPE_CHECKING:
    from gp.formulas.search.loop import Search


_RELEASED = "leaving out outliers"  # an entry that only 0.1.0 wrote


def open_checkpoint(
    path: FilePath,
    resume: bool,
    formulas: Formulas,
    data: Dataset,
    seeds: Genes | None,
    seed: int | None,
) -> Checkpoint:
    """The budget and `n_jobs` may differ from the file's. A `seed` of `None` accepts its seed."""
    symbols, options, nesting = formulas.vocabulary.symbols, formulas.options, formulas.nesting
    extras = [
        *options.constraints,
        *(f"{checks.name_of(m)} at {w}" for m, w in options.mutations.items()),
    ]
    extras += [repr(formulas.structure)] * bool(formulas.structure.size)
    identity = {
        "the kind of search": "formulas",
        "the columns": str(formulas.vocabulary.inputs),
        "X": f"{len(data)} rows with checksum {digest(*data.columns).split()[-1]}",
        "y": digest(data.target),
        "the weights": digest(
            data.weights, *(e for e in (data.groups, data.sigma_parts) if e is not None)
        ),
        "functions": " ".join(symbol.label for symbol in symbols if symbol.takes)
        + "".join(f", with {each}" for each in extras),
        "max_size": str(formulas.max_size),
        "constants": str(formulas.has_constants),
        "the limits on nesting and arguments": digest(nesting.forbidden, nesting.numbers_only),
        "loss": formulas.loss.name
        + f" of power {formulas.loss.variance_power}" * bool(formulas.loss.variance_power)
        + ", or relative if better" * options.try_relative,
        "initial": "None" if seeds is None else str([str(formulas.program(row)) for row in seeds]),
        "random_state": None if seed is None else str(seed),
    }
    return Checkpoint(path, identity, resume)


def released_functions(path: FilePath) -> list[str] | None:
    """The functions of the search in a checkpoint of 0.1.0, if that is what the file is."""
    with suppress(OSError, ValueError):  # opening it will say what is wrong
        identity, _ = read_snapshot(path)
        return identity["functions"].split() if _RELEASED in identity else None
    return None


def seed_in(checkpoint: Checkpoint, fresh: int) -> int:
    """The file's seed, which becomes `fresh` if it has none yet."""
    seed = checkpoint.identity["random_state"] = checkpoint.identity["random_state"] or str(fresh)
    return int(seed)


def options_in(checkpoint: Checkpoint, wanted: Options) -> Options:
    """The options under which to go on. A new file takes those for outliers from `wanted`."""
    identity = checkpoint.identity
    if _RELEASED in identity:  # where the loss decided
        dropping = identity[_RELEASED] == "True"
        outliers: Any = "drop" if dropping else None
        return replace(wanted, outliers=outliers, sample_tails=False, merge_copies=False)
    if (stored := identity.setdefault("outliers", str(wanted.outliers))) != str(wanted.outliers):
        raise checkpoint.refusal(f"outliers was {stored}, but is now {wanted.outliers}")
    return wanted


def _archives(search: "Search") -> list[Archive]:
    return [*search.selection.archives, *filter(None, [search.selection.robust])]


def snapshot_of(search: "Search") -> Snapshot:
    members = [list(archive.members.values()) for archive in _archives(search)]
    facts: dict[str, Any] = {
        "tally": asdict(search.usage),
        "seconds": search.seconds,
        "left out": search.selection.trimmed.suspects.tolist(),
        "proven": search.selection.trimmed.confirmed,
        "history": list(search.history),
        "scores": [[member[1:] for member in each] for each in members],
    }
    rows = {
        f"archive{i}": np.stack([member.row for member in each]) for i, each in enumerate(members)
    }
    return Snapshot(facts, rows)


def restore(search: "Search", checkpoint: Checkpoint) -> None:
    """Bring a new search to where the file's stood, if there was a file."""
    if checkpoint.found is None:
        return
    facts, arrays = checkpoint.found
    trimmed = search.selection.without(np.array(facts["left out"], np.int64))
    search.selection.trimmed = trimmed._replace(confirmed=facts["proven"])
    if len(facts["scores"]) > len(search.selection.archives):
        search.selection.robust = search.selection.new_robust()
    for index, archive in enumerate(_archives(search)):
        rows, scores = arrays[f"archive{index}"], facts["scores"][index]
        if not search.formulas.is_sound(rows):
            raise checkpoint.refusal("its formulas are not made of these functions")
        members = [Candidate(row, *score) for row, score in zip(rows, scores, strict=True)]
        now = archive.objective.losses(rows)
        # Groups' constants are not kept, and fitting them again ends a little way off.
        same = np.isclose(now, [member.loss for member in members], 1e-6, archive.criterion.floor)
        if not (same.any() if archive.objective.groups else same.all()):
            raise checkpoint.refusal(
                "a function or the loss has changed, as its formulas now score differently"
            )
        if _RELEASED in checkpoint.identity:  # its description lengths are in other terms
            archive.offer(rows)
        else:
            archive.members = {member.size: member for member in members}
    search.usage = Usage(**facts["tally"])
    search.history.extend(facts["history"])
    search.started -= facts["seconds"]
