"""The constants that examples suggest."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from gp.problems.program_synthesis.examples import Examples
from primitives.generic.types import BOOL, FLOAT, FLOATS, INT, STR, STRS

_MOST_LABELS = 8
_MOST_CHARACTERS = 4


def constants_in(examples: Examples) -> list[Any]:
    """Small numbers, and the text in the outputs that cannot have come from the inputs."""
    count, codes = len(examples.inputs), {*examples.inputs, *examples.outputs}
    found: list[Any] = [1, 2, -1, 10, True]
    found += [1.0, 2.0] if codes & {FLOAT, FLOATS} else []
    found += [" "] if codes & {STR, STRS} else []
    given = list(map(_characters, examples.inputs_only()))
    for at, code in enumerate(examples.outputs, count):
        column = [row[at] for row in examples.rows]
        if code == STR:
            found += _affixes(column)
        if code in (STR, STRS):
            written = list(map(_characters, column))
            found += _signs_only_in(written, given, 0.05) + _signs_only_in(given, written, 0.2)
        elif code not in (BOOL, INT) or len(set(column)) <= _MOST_LABELS:
            found += _labels(list(leaves_of(column, int | float)))
    return found


def leaves_of(value: Any, kind: Any) -> Iterator[Any]:
    """The values of this type, in lists and tuples too."""
    if isinstance(value, list | tuple):
        for each in value:
            yield from leaves_of(each, kind)
    elif isinstance(value, kind) and not isinstance(value, bool):
        yield value


def _affixes(texts: list[str]) -> list[str]:
    """What all start and end with, and what is between those if it is one of a few labels."""
    written = list(filter(None, texts))
    if len(set(written)) < 2:
        return written[:1]
    start = _common_start(written)
    end = _common_start([text[len(start) :][::-1] for text in written])[::-1]
    return [start, end, *_labels([text[len(start) : len(text) - len(end)] for text in written])]


def _common_start(texts: list[str]) -> str:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return "".join(column[0] for column in columns)


def _labels(values: list[Any]) -> list[Any]:
    """All of them if they are few and repeat, and else any that repeats and makes up a fifth."""
    counts = Counter(values).most_common()
    are_few = len(counts) <= min(_MOST_LABELS, 0.7 * len(values))
    return [value for value, times in counts if are_few or times > max(1, len(values) // 5)]


def _characters(value: Any) -> set[str]:
    return set("".join(leaves_of(value, str)))


def _signs_only_in(these: list[set[str]], those: list[set[str]], share: float) -> list[str]:
    """Punctuation and blanks that are on one side only, in more than a share of the examples."""
    differences = (sorted(a - b) for a, b in zip(these, those, strict=True))
    counts = Counter(c for each in differences for c in each if not c.isalnum())
    return [c for c, times in counts.most_common(_MOST_CHARACTERS) if times > share * len(these)]
