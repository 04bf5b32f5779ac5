"""A column's labels for a fit, which must be few and spelt alike."""

import re
import unicodedata
from difflib import get_close_matches

import pandas as pd

from gp.tables.column import Column

MAX_NAMED_LABELS = 100
"""The most labels in a column that the user has called categorical."""

_RARE, _COMMON = 2, 5  # rows with a label
_CODE = re.compile(r"\d+|\b\w\b")


def checked_labels(column: Column, is_named: bool) -> pd.Categorical:
    labels = column.labels()
    if (count := len(labels.categories)) > MAX_NAMED_LABELS:
        raise ValueError(
            f"column {column.name!r} has {count:,} labels, and may have {MAX_NAMED_LABELS}"
        )
    if not is_named:
        _check_spelling(column, labels)
    return labels


def _check_spelling(column: Column, labels: pd.Categorical) -> None:
    """Refuse "Steel" or a rare "stele" beside "steel". Neither is merged: it may be meant."""
    seen: dict[str, str] = {}
    counts = labels.value_counts().sort_values(ascending=False, kind="stable")
    for label, count in counts.items():
        bare = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if bare in seen:
            problem = f"is {seen[bare]!r} in other rows"
        elif count <= _RARE and (
            meant := _misspelt(bare, [each for each in seen if counts[seen[each]] >= _COMMON])
        ):
            problem = f"is rare, and may be a slip for {seen[meant]!r}"
        else:
            seen[bare] = label
            continue
        raise column.error(
            int((labels == label).argmax()),
            f"{problem}; spell them alike, or keep them apart with --categorical {column.name!r}",
        )


def _misspelt(label: str, usual: list[str]) -> str | None:
    """The common label that this may be a typo of. Codes, as in "S235" or "type A", must agree."""
    alike = [
        each
        for each in usual
        if abs(len(each) - len(label)) <= 1 and _CODE.findall(each) == _CODE.findall(label)
    ]
    return next(iter(get_close_matches(label, alike, 1, 0.75)), None)
