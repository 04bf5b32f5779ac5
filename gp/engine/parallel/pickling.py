"""Pickling for workers: cloudpickle's, except that DEAP's `creator` classes keep their identity.

DEAP builds such a class anew at each unpickling, in place of the old one. An individual that came
back from a worker would be of another class, and those of the old class could not be pickled.
The global generators keep theirs too: a copy inside `partial(random.randint, 0, 1)` would
escape the run's seed.
"""

import io
import pickle
import random
import threading
import uuid
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import cloudpickle
import numpy as np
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
        for library in ("random", "numpy"):
            if value is _global_generator(library):
                return _global_generator, (library,)
        if not isinstance(value, creator.MetaCreator):
            return super().reducer_override(value)
        with _lock:
            token = _tokens.setdefault(value, uuid.uuid4().hex)
            _classes[token] = value
        return _created_class, (token, *value.reduce_args)


def _global_generator(library: str) -> Any:
    return vars(random)["_inst"] if library == "random" else vars(np.random.mtrand)["_rand"]


def _created_class(token: str, name: str, base: type, attributes: dict[str, Any]) -> type:
    with _lock:
        if (kind := _classes.get(token)) is None:
            kind = _classes[token] = creator.meta_create(name, base, attributes)
            _tokens[kind] = token
        return kind
