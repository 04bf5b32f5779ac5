"""Typed records, which describe a saved file's content and which msgspec validates."""

from functools import cache
from typing import Annotated, Any, Self, get_origin

import msgspec
from deap.tools import Logbook

from gp.engine.loop.history import logbook

Index = Annotated[int, msgspec.Meta(ge=0)]


class Record(msgspec.Struct):
    """A JSON object with known keys. A field of type `tuple[X, ...]` is a plain JSON array.

    A new field needs a default, which the files that lack it then get.
    """

    @classmethod
    def validated(cls, content: Any) -> Self:
        """The record for decoded JSON. A `msgspec.ValidationError` names a field that is wrong."""
        return msgspec.convert(content, cls, dec_hook=_custom_type)

    def as_dict(self) -> dict[str, Any]:
        entries = dict(
            zip(self.__struct_encode_fields__, msgspec.structs.astuple(self), strict=True)
        )
        for key in _array_keys(type(self)):
            entries[key] = [e.as_dict() if isinstance(e, Record) else e for e in entries[key]]
        return entries


@cache
def _array_keys(kind: type[Record]) -> list[str]:
    fields = msgspec.structs.fields(kind)
    return [field.encode_name for field in fields if get_origin(field.type) is tuple]


def _custom_type(kind: type, value: Any) -> Any:
    """A history is saved as its rows. Programs and arrays are tagged, so they arrive decoded."""
    if kind is not Logbook:
        return value
    if type(value) is not list or not set(map(type, value)) <= {dict}:
        raise TypeError("Expected an array of objects")  # msgspec.convert would copy each row
    return logbook(value)
