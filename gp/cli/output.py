"""The files that a command is asked to write, checked before it does any work."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gp
from gp.cli.terminal import say, show, show_json

INTERRUPTED = 130
"""The exit status that tells a shell's loop to stop too."""


@dataclass(frozen=True)
class Outputs:
    """The files that `fit` or `run` is asked to write, and whether it prints JSON."""

    report: Path | None
    save: Path | None
    checkpoint: Path | None
    as_json: bool

    def check(self, inputs: Mapping[str, Path | None], resume: bool) -> None:
        files = {"--report": self.report, "--save": self.save, "--checkpoint": self.checkpoint}
        check_outputs(files, inputs)
        check_ending("--report", self.report, (".html", ".htm"))
        if resume and self.checkpoint is None:
            raise ValueError("--resume needs the file to go on from, as in --checkpoint run.ckpt")
        if not resume and self.checkpoint is not None and self.checkpoint.exists():
            raise ValueError(
                f"{self.checkpoint} exists; add --resume to go on from it, or delete it"
            )

    def write(
        self,
        thing: Any,
        facts: Mapping[str, Any],
        lines: Sequence[str],
        report: Callable[[Path], None] | None = None,
    ) -> int:
        """Print the result and write its files. If one fails, the rest are still written."""
        with ExitStack() as steps:  # run from last to first
            if self.report is not None:
                steps.callback(_write, report or partial(gp.report, thing), self.report)
            if self.save is not None:
                steps.callback(_write, partial(gp.save, thing), self.save)
            if self.as_json:
                show_json(facts)
            else:
                show(*lines)
        return INTERRUPTED if facts["stopped_by"] == "interrupt" else 0


def check_outputs(outputs: Mapping[str, Path | None], inputs: Mapping[str, Path | None]) -> None:
    """Refuse, before any work is done, a file that cannot be written or that holds an input."""
    from gp.engine.utils.files import check_writable  # slow to import, and --help does not need it

    taken = {_identity(path): role for role, path in inputs.items() if path is not None}
    for option, path in outputs.items():
        if path is None:
            continue
        if (role := taken.setdefault(_identity(path), option)) != option:
            raise ValueError(f"{option} {path} would overwrite {role}; choose another name")
        try:
            check_writable(path)
        except OSError as error:
            raise ValueError(f"{option} {error.strerror}") from None


def check_ending(option: str, path: Path | None, endings: Sequence[str]) -> None:
    if path is not None and path.suffix.lower() not in endings:
        raise ValueError(f"{option} must end in {' or '.join(endings)}, not {str(path)!r}")


def _write(writer: Callable[[Path], None], path: Path) -> None:
    writer(path)
    say(f"Wrote {path}")


def _identity(path: Path) -> object:
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
