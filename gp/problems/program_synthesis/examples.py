"""Reading examples: their types, and the mistakes in them."""

import math
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from primitives.generic.primitive_set import is_storable
from primitives.generic.types import FLOAT, FLOATS, INT, INTS, NAMES, TUPLE, as_type, plain, type_of

_INPUT_NAMES = ("flag", "n", "x", "text", "numbers", "values", "words")  # by type
_WIDER = {frozenset({INT, FLOAT}): FLOAT, frozenset({INTS, FLOATS}): FLOATS}


class Examples(NamedTuple):
    rows: list[tuple[Any, ...]]
    """The distinct ones, each with its inputs and then its outputs."""
    inputs: list[int]
    """Their types."""
    outputs: list[int]

    def inputs_only(self) -> list[tuple[Any, ...]]:
        return [row[: len(self.inputs)] for row in self.rows]

    def default_names(self) -> list[str]:
        names, seen = [_INPUT_NAMES[code] for code in self.inputs], Counter[str]()
        return [f"{n}{seen.update([n]) or seen[n]}" if names.count(n) > 1 else n for n in names]


def read_examples(examples: Iterable[Any], tolerance: float) -> Examples:
    if isinstance(examples, str | Mapping) or not isinstance(examples, Iterable):
        raise TypeError(
            f"examples must be a list of (inputs, output), not {reprlib.repr(examples)}"
        )
    pairs = [_pair(position, example) for position, example in enumerate(examples)]
    if not pairs:
        raise ValueError("examples is empty: give at least one (inputs, output)")
    count, results = map(len, pairs[0])
    for position, (inputs, outputs) in enumerate(pairs):
        if (len(inputs), len(outputs)) != (count, results):
            raise ValueError(
                f"examples[{position}] has {len(inputs)} inputs and {len(outputs)} outputs, "
                f"but examples[0] has {count} and {results}"
            )
    places = [f"input {at}" for at in range(count)]
    places += [f"output {at}" for at in range(results)] if results > 1 else ["the output"]
    columns = zip(*(inputs + outputs for inputs, outputs in pairs), strict=True)
    codes, typed = zip(*map(_typed_column, places, columns), strict=True)
    rows, first_with = list(zip(*typed, strict=True)), dict[str, int]()
    for position, row in enumerate(rows):
        earlier = first_with.setdefault(repr(row[:count]), position)
        if not agree(row[count:], rows[earlier][count:], tolerance):
            shown = [
                reprlib.repr(r[count:] if results > 1 else r[-1]) for r in (rows[earlier], row)
            ]
            raise ValueError(
                f"examples[{earlier}] and examples[{position}] contradict each other: the inputs "
                f"{reprlib.repr(row[:count])} give {shown[0]} and {shown[1]}"
            )
    distinct = [rows[position] for position in first_with.values()]
    return Examples(distinct, list(codes[:count]), list(codes[count:]))


def agree(found: Any, wanted: Any, tolerance: float) -> bool:
    """Whether a result is right. Only floats have a tolerance."""
    if isinstance(wanted, list | tuple):
        pairs = zip(found, wanted, strict=False)
        return len(found) == len(wanted) and all(agree(a, b, tolerance) for a, b in pairs)
    if isinstance(wanted, float):
        return math.isclose(found, wanted, rel_tol=0, abs_tol=tolerance)
    return bool(found == wanted)


def _pair(position: int, example: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    is_pair = isinstance(example, tuple | list) and len(example) == 2
    if not (is_pair and isinstance(example[0], tuple) and example[0]):
        raise TypeError(
            f"examples[{position}] must be (tuple of inputs, output), such as (([1, 2],), 3), "
            f"not {reprlib.repr(example)}"
        )
    inputs, output = example
    if isinstance(output, tuple) and len(output) < 2:
        raise ValueError(f"examples[{position}] has the output {output}: a tuple is for 2 or more")
    return inputs, output if isinstance(output, tuple) else (output,)


def _typed_column(place: str, given: Sequence[Any]) -> tuple[int, list[Any]]:
    """The type of one input or output, and its values. Ints among floats count as floats."""
    values = list(map(plain, given))
    first = next((at for at, value in enumerate(values) if type(value) is not list or value), 0)
    code = type_of(values[first])
    for position, value in enumerate(values):
        where = f"examples[{position}] has {reprlib.repr(value)} as {place}"
        if (own := type_of(value)) is None:
            raise TypeError(f"{where}, which is none of {', '.join(NAMES[:TUPLE])}")
        if not is_storable(value):
            raise ValueError(f"{where}, but numbers must be finite, and integers within ±2**52")
        if code is not None and own != code and not (value == [] and code >= INTS):
            if (wider := _WIDER.get(frozenset({own, code}))) is None:
                raise TypeError(f"{where}, but examples[{first}] has a value of type {NAMES[code]}")
            code = wider
    assert code is not None
    return code, [as_type(value, code, place) for value in values]


def size_of(value: Any) -> int:
    """About how much work a value makes: its characters and items."""
    if isinstance(value, list | tuple):
        return sum(size_of(each) if isinstance(each, str | list) else 1 for each in value) + 1
    return len(value) + 1 if isinstance(value, str) else 1
