"""Users' series and panels, checked and made into arrays of floats of one shape."""

import reprlib
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from gp.engine.genome import Floats
from gp.engine.utils.frames import masked_as_nan
from gp.trees.arrays.dates import check_dates
from gp.trees.vocabulary import Vocabulary


def in_order(name: str, given: Any, vocabulary: Vocabulary) -> list[Any]:
    """A value for each input, from a dict or a data frame by name, or from a list."""
    names = vocabulary.inputs
    if isinstance(given, list | tuple) and len(given) == len(names):
        return list(given)
    if not isinstance(given, Mapping) and not hasattr(given, "columns"):
        raise TypeError(
            f"{name} must be a dict, a data frame or a list with a value for each of the inputs "
            f"{names}, not {reprlib.repr(given)}"
        )
    if missing := [each for each in names if each not in getattr(given, "columns", given)]:
        raise ValueError(f"{name} must have each of the inputs {names}, but lacks {missing}")
    return [given[each] for each in names]


def as_inputs(values: Sequence[Any], vocabulary: Vocabulary) -> list[Any]:
    """The values of a program's inputs, with its arrays as `aligned` gives them."""
    pairs = list(zip(vocabulary.symbols, values, strict=False))
    arrays = aligned({s.label: value for s, value in pairs if s.gives is np.ndarray})
    for symbol, value in pairs:
        if symbol.gives in (float, int, bool) and not isinstance(value, Real | np.bool_):
            raise TypeError(
                f"the input {symbol.label!r} is one {symbol.gives.__name__}, not "
                f"{reprlib.repr(value)}: to pass an array, give it the type np.ndarray"
            )
    return [arrays.get(symbol.label, value) for symbol, value in pairs]


def aligned(named: Mapping[str, Any]) -> dict[str, Floats]:
    """Contiguous arrays of one shape. Among panels, a single series stands for every column."""
    _check_labels({name: value for name, value in named.items() if hasattr(value, "axes")})
    arrays = {name: _as_floats(name, value) for name, value in named.items()}
    shape = max((each.shape for each in arrays.values()), key=lambda s: (len(s), s[1:]))
    for name, array in arrays.items():
        if array.shape in (shape[:1], (shape[0], 1)) and array.shape != shape:
            arrays[name] = np.broadcast_to(array.T, shape[::-1]).T
        elif array.shape != shape:
            shapes = ", ".join(f"{key!r} has {np.shape(value)}" for key, value in named.items())
            raise ValueError(f"arrays must have one shape, with a row for each day, but {shapes}")
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def labelled_like(values: Sequence[Any], result: Any) -> Any:
    """The result as a pandas object, if one of the values is one of its shape."""
    for value in values:
        if hasattr(value, "axes") and value.shape == np.shape(result):
            return type(value)(result, *value.axes)
    return result


def _as_floats(name: str, value: Any) -> Floats:
    is_pandas = hasattr(value, "axes")
    array: Any = value if is_pandas else masked_as_nan(value)
    dtypes = list(array.dtypes) if is_pandas and array.ndim == 2 else [array.dtype]
    if others := [dtype for dtype in dtypes if dtype.kind not in "biuf"]:
        raise TypeError(f"{name!r} must hold real numbers, not {others[0]}")
    if not array.ndim or not array.size:
        raise ValueError(f"{name!r} must have a row for each day, not the shape {array.shape}")
    return array.to_numpy(float, na_value=np.nan) if is_pandas else np.asarray(array, np.float64)


def _check_labels(frames: Mapping[str, Any]) -> None:
    """Values are matched by position, so pandas' labels must agree, and time must run forwards."""
    first: dict[int, tuple[str, Any]] = {}
    for name, frame in frames.items():
        check_dates(name, frame)
        for axis, labels in enumerate(frame.axes):
            if axis and len(labels) == 1:
                continue
            other, wanted = first.setdefault(axis, (name, labels))
            if not labels.equals(wanted):
                raise ValueError(
                    f"{name!r} and {other!r} must have the same {('index', 'columns')[axis]}, "
                    "in the same order: use .reindex_like"
                )
