"""Evolving a given text, as in Dawkins's weasel program."""

import string
from collections.abc import Iterable
from typing import Any

import numpy as np

from gp.chromosomes import Text
from gp.engine import Problem
from gp.engine.genome import Genes
from gp.problems.domains import BoundBatch, BoundView, texts


def match_text(target: str, alphabet: Iterable[str] | None = None) -> Problem:
    """A point for each letter in its right place.

    Args:
        target: The text to evolve.
        alphabet: By default a to z, the space, A to Z if `target` has a capital, and whatever else
            `target` holds.
    """
    if not isinstance(target, str) or not target:
        raise ValueError(f"target must be a text of at least one letter, not {target!r}")
    if alphabet is None:
        letters = string.ascii_lowercase if target == target.lower() else string.ascii_letters
        alphabet = letters + " " + "".join(sorted(target))
    genome = Text(len(target), alphabet)
    [wanted] = genome.pack([target])

    def right_letters(letters: Genes) -> Genes:
        return np.sum(letters == wanted, axis=-1)

    def view(letters: Genes) -> dict[str, Any]:
        """Kind "text": the `text` found and the `target`, which is as long."""
        return {"kind": "text", "text": genome.unpack(letters[None])[0], "target": target}

    return Problem(
        genome,
        BoundBatch(right_letters, genome, texts(genome)),
        "max",
        len(target),
        name="Matching a text",
        view=BoundView(view, genome, texts(genome)),
    )
