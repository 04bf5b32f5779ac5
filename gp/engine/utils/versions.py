"""The installed versions that saved files and reports record."""

import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, version

_PACKAGES = ("gp-evolve", "deap", "numpy", "numba")


@cache
def installed_versions() -> Mapping[str, str]:
    """By package, with Python's own last."""
    return {name: _version(name) for name in _PACKAGES} | {"Python": platform.python_version()}


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # as in a clone that was not installed
        return "unknown"
