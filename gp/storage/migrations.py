"""Bringing a saved file's content up to the present format, one version at a time."""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]


def _from_version_1(kind: str, content: Content) -> None:
    """Version 1 has no time columns, units or noise flag, and its loss implies `outliers`."""
    if kind == "result":
        content["noise_found"] = False
    if kind in ("result", "program"):
        return
    columns, parameters = content["columns"], content["parameters"]
    for column in columns:
        column["time"], column["unit"] = None, ""
    positions = [f"x{index}" for index in range(len(columns))]
    content["labelled"] = content["named"] or [each["name"] for each in columns] != positions
    content.setdefault("outliers", [])
    for search in content["searches"]:
        search["dropped"] = bool(search.setdefault("outliers", []))
    if kind == "regressor":
        dropping = parameters["loss"] in ("auto", "absolute_error", "huber")
        parameters["outliers"] = "drop" if dropping else "keep"
        parameters["errors"] = "classical"


_STEPS: list[Callable[[str, Content], None]] = [_from_version_1]

VERSION = len(_STEPS) + 1


def migrated(kind: str, content: Content, version: int) -> Content:
    for step in _STEPS[version - 1 :]:
        step(kind, content)
    return content
