"""Pickling for workers: cloudpickle's, except that DEAP's `creator` classes stay themselves.

DEAP builds such a class anew at each unpickling, in place of the old one. An individual that came
back from a worker would be of another class, and those of the old class could travel no more.
"""

import io
import pickle
import threading
import uuid
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import cloudpickle
from deap import creator

_tokens: WeakKeyDictionary[type, str] = WeakKeyDictionary()
_classes: WeakValueDictionary[str, type] = WeakValueDictionary()
_lock = threading.Lock()


def pickled(value: Any) -> bytes:
    file = io.BytesIO()
    try:
        _Pickler(file).dump(value)
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(
            f"with n_jobs, the problem is sent to other processes, but this one cannot be: {error}."
            " Open files and connections inside the fitness, or leave n_jobs out"
        ) from error
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, creator.MetaCreator):
            return super().reducer_override(value)
        with _lock:
            token = _tokens.setdefault(value, uuid.uuid4().hex)
            _classes[token] = value
        return _created_class, (token, *value.reduce_args)


def _created_class(token: str, name: str, base: type, attributes: dict[str, Any]) -> type:
    with _lock:
        if (kind := _classes.get(token)) is None:
            kind = _classes[token] = creator.meta_create(name, base, attributes)
            _tokens[kind] = token
        return kind
