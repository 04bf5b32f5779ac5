"""Groups of fields that kernels take through one pointer.

In a tuple, every array is passed as seven words, through every call. That doubles compile time.
"""

from operator import itemgetter
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin

import numpy as np

from gp.engine.genome import Floats
from gp.trees.nodes import Integers

_ELEMENTS = {int: np.int64, float: np.float64, Integers: np.int64, Floats: np.float64}


class Record:
    """Describes a NumPy record. A field is a number, a `Record` or `Annotated[array, *shape]`.

    Python reads a field as an attribute, and sets it only in `new`.
    """

    layout: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        fields = [(name, _layout(hint)) for name, hint in cls.__annotations__.items()]
        # Like `np.record`, whose attributes are ten times as slow to read from Python.
        attributes = {name: property(itemgetter(name)) for name, _ in fields}
        scalar = type(cls.__name__, (np.void,), attributes)
        cls.layout = np.dtype((scalar, np.dtype(fields, align=True)))

    @classmethod
    def new(cls, **values: Any) -> Self:
        """Zero in every field that is not given."""
        record = np.zeros(1, cls.layout)[0]
        for name, value in values.items():
            record[name] = value
        return record


def _layout(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        array, *shape = get_args(hint)
        return _layout(array), tuple(shape)
    if hint in _ELEMENTS:
        return _ELEMENTS[hint]
    while arguments := get_args(hint):  # an array of records
        hint = arguments[-1]
    return hint.layout
