"""A column's labels for a fit, which must be few and spelt alike."""

import re
import unicodedata
from collections import defaultdict
from difflib import get_close_matches

import pandas as pd

from gp.tables.column import Column

MAX_NAMED_LABELS = 100
"""The most labels in a column that the user has called categorical."""

_RARE, _COMMON = 2, 5  # rows with a label
_CODE = re.compile(r"\d+|(?<![^\W\d_])[^\W\d_](?![^\W\d_])|^[-+]|[-+]$")
"""A number, a lone letter, or a sign at either end."""


def checked_labels(column: Column, is_named: bool, is_groups: bool = False) -> pd.Categorical:
    """`is_named` says that --categorical names the column. Groups may be many."""
    labels = column.labels()
    if (count := len(labels.categories)) > MAX_NAMED_LABELS and not is_groups:
        raise ValueError(
            f"column {column.name!r} has {count:,} labels, and may have {MAX_NAMED_LABELS}"
        )
    if not is_named:
        _check_spelling(column, labels)
    return labels


def _check_spelling(column: Column, labels: pd.Categorical) -> None:
    """Refuse "Steel" or a rare "stele" beside "steel". Neither is merged: it may be meant."""
    seen: dict[str, str] = {}
    common = defaultdict[tuple[str, ...], list[str]](list)  # by codes, which a slip leaves alone
    counts = labels.value_counts().sort_values(ascending=False, kind="stable")
    for label, count in counts.items():
        bare = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        usual = common[tuple(_CODE.findall(bare))]
        if bare in seen:
            problem = f"is {seen[bare]!r} in other rows"
        elif count <= _RARE and (meant := _misspelt(bare, usual[:MAX_NAMED_LABELS])):
            problem = f"is rare, and may be a slip for {seen[meant]!r}"
        else:
            seen[bare] = label
            usual += [bare] * (count >= _COMMON)
            continue
        raise column.error(
            int((labels == label).argmax()),
            f"{problem}; spell them alike, or keep them apart with --categorical {column.name!r}",
        )


def _misspelt(label: str, usual: list[str]) -> str | None:
    """The common label that this may be a typo of."""
    alike = [each for each in usual if abs(len(each) - len(label)) <= 1]
    return next(iter(get_close_matches(label, alike, 1, 0.75)), None)
