"""The options that several commands share."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer


def option(text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, **more)


def file_option(text: str, *names: str) -> Any:
    """No shell expands the tilde in `--save=~/model.json`."""
    return option(text, "FILE", *names, callback=lambda path: path and path.expanduser())


def _seconds(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter(f"{value} is not a number of seconds above 0.")
    return value


Encoding = Annotated[
    str | None, option("The text file's encoding, if not UTF-8, UTF-16 or cp1252.", "NAME")
]
DateFormat = Annotated[
    str | None, option("Such as %d/%m/%Y or %M:%S, where the table leaves it open.", "FORMAT")
]
Decimal = Annotated[str | None, option("The decimal mark, where the table leaves it open.", ".|,")]
Header = Annotated[int | None, option("The row with the columns' names.", "ROW", min=1)]
Sheet = Annotated[
    str | None,
    option("The workbook's sheet, if not the first visible one with the columns.", "NAME"),
]

Generations = Annotated[int | None, option("Stop after this many generations.", "N", min=0)]
Time = Annotated[
    float | None,
    option("Stop after this many seconds, not counting compilation.", "SECONDS", callback=_seconds),
]
Jobs = Annotated[int | None, option("Cores to use; the result is the same.", "N")]
Checkpoint = Annotated[Path | None, file_option("Keep the search's state in this file.")]
Resume = Annotated[
    bool, option("Go on from --checkpoint, or start if there is none.", None, "--resume")
]

Report = Annotated[Path | None, file_option("Write an HTML page with charts and trees.")]
Json = Annotated[bool, option("Print the result as one JSON object.", None, "--json")]
