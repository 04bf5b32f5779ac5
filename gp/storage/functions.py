"""Users' own functions, which a file knows by name only."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

from gp.engine import checks

Functions = Mapping[str, Any] | Iterable[Callable[..., Any]]


class MissingFunctionError(ValueError):
    """Its arguments are the function's name and, if one was given that does not fit, its arity."""

    def __str__(self) -> str:
        name, *arity = self.args
        takes = f", which takes {arity[0]} argument(s)" if arity else ""
        return (
            f"the saved file uses your own function {name!r}{takes}; hand it back with "
            f"gp.load(path, functions={{{name!r}: ...}})"
        )


class Placeholder:
    """Stands for a function in a file, and after loading if it was not handed back."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __repr__(self) -> str:
        return self.__name__

    def __call__(self, *_: Any) -> NoReturn:
        raise MissingFunctionError(self.__name__)

    @property
    def __signature__(self) -> NoReturn:
        raise MissingFunctionError(self.__name__)


def name_of(function: Any) -> str:
    """The name that a primitive set gives the function."""
    return checks.name_of(function).replace("<lambda>", "lambda")


def by_name(functions: Functions) -> dict[str, Any]:
    if isinstance(functions, str) or not isinstance(functions, Iterable):
        raise TypeError(f"functions must be a list or a dict, not {functions!r}")
    if isinstance(functions, Mapping):
        return {name: each for name, each in functions.items() if not isinstance(each, str)}
    # Built-ins' names are let through, so that an estimator's own list will do.
    return {name_of(each): each for each in functions if not isinstance(each, str)}
