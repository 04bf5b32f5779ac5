"""A run's settings as text, and which of them several runs share."""

from collections.abc import Mapping, Sequence
from typing import Any

from gp.engine import checks
from gp.reports.formatting import clipped
from gp.reports.runs.run import Run

_IRRELEVANT = ("progress", "n_jobs", "checkpoint", "resume")
_ON_BY_DEFAULT = ("generations", "crossover", "mutate")
_SEEDS = ("seed", "random_state")


def settings_as_text(settings: Mapping[str, Any]) -> dict[str, str]:
    return relevant_settings({name: _as_text(value) for name, value in settings.items()})


def relevant_settings(settings: Mapping[str, str]) -> dict[str, str]:
    """The settings that affect the result. `None` is kept where it turns a default off."""
    return {
        name: text
        for name, text in settings.items()
        if name not in _IRRELEVANT and (text != "None" or name in _ON_BY_DEFAULT)
    }


def shared_settings(runs: Sequence[Run]) -> dict[str, str]:
    return {
        name: value
        for run in runs[:1]
        for name, value in run.settings.items()
        if all(other.settings.get(name) == value for other in runs)
    }


def own_settings(runs: Sequence[Run], shared: Mapping[str, str]) -> dict[str, str]:
    """What these runs have in common, apart from `shared` and the seed."""
    common = shared_settings(runs)
    return {name: common[name] for name in common if name not in (*shared, *_SEEDS)}


def _as_text(value: Any) -> str:
    """A value as it would be typed. A function is shown by its name."""
    if isinstance(value, dict) and all(map(callable, value.values())):
        value = list(value)
    if isinstance(value, list | tuple):
        return clipped(f"[{', '.join(map(_as_text, value[:500]))}]", 4000)
    return checks.name_of(value) if hasattr(value, "__name__") else clipped(repr(value), 4000)
