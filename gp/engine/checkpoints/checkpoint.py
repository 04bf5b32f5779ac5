"""The checkpoint file: arrays and JSON in a NumPy archive, which one search holds at a time."""

import json
import os
import time
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.utils.files import FilePath, atomic_write, check_writable
from gp.engine.utils.signals import before_termination
from gp.engine.utils.versions import installed_versions

VERSION = 1

_HEADER = "gp-checkpoint"
_WORK_PER_SAVE = 200  # times as long as the last save took; the next has more history to write
_MAX_INTERVAL = 30.0  # seconds; an old run saves less often than it could, to spare the disk

Arrays = dict[str, NDArray[Any]]


class Snapshot(NamedTuple):
    """All that a search needs to resume."""

    facts: dict[str, Any]
    """Whatever JSON can hold."""
    arrays: Arrays


def read_snapshot(path: FilePath) -> tuple[dict[str, str], Snapshot]:
    """The identity of the search that wrote a checkpoint, and what it saved."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(arrays.pop(_HEADER).tobytes())
            if header["version"] == VERSION:
                return header["identity"], Snapshot(header["facts"], arrays)
        except Exception as error:  # damage shows as any of a dozen errors, by where it falls
            raise ValueError(
                f"{os.fspath(path)} is cut off, damaged or not a checkpoint ({error}). "
                "It was left as it is"
            ) from error
    raise ValueError(
        f"{os.fspath(path)} is a checkpoint of version {header['version']}, "
        f"but this release reads version {VERSION}"
    )


def digest(*arrays: NDArray[Any]) -> str:
    """The shapes and the checksum of arrays of numbers, as text for an `identity`."""
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(np.ascontiguousarray(array).tobytes(), checksum)
    return f"{' and '.join(str(array.shape) for array in arrays)} with checksum {checksum:08x}"


class Checkpoint(AbstractContextManager["Checkpoint"]):
    """A checkpoint file, locked from creation until `close` or the end of a `with` block.

    The search calls `offer` at each point that it could resume from. The latest offer is written
    often enough to take about 1% of the time at most, on SIGTERM, and on closing, which covers
    Ctrl-C and errors.

    Args:
        path: The file.
        identity: What a search must share with the one that wrote the file, as text by name.
            An entry of `None` accepts the file's.
        resume: Whether to go on from an existing file. Otherwise one is refused.

    Attributes:
        found: What the file held, or `None` if there was none.
        identity: The one given, completed from the file. Fill in what is still `None`.
    """

    def __init__(self, path: FilePath, identity: Mapping[str, str | None], resume: bool) -> None:
        self.path = Path(path).expanduser().resolve()
        self.identity = dict(identity)
        self.found: Snapshot | None = None
        self._unsaved: Callable[[], Snapshot] | None = None
        self._opened = self._due = time.monotonic()
        self._writing = False
        self._owner = os.getpid()  # a forked child inherits this object, but not the run
        with ExitStack() as held:
            self._lock(held)
            if self.path.exists():
                self.found = self._read(resume)
            held.enter_context(before_termination(self.save))
            self._held = held.pop_all()

    def __exit__(self, *_: object) -> None:
        self.close()

    def offer(self, snapshot: Callable[[], Snapshot]) -> None:
        """`snapshot` may be called at any later moment, so what it reads must not change."""
        self._unsaved = snapshot
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        """Write the latest offer now, unless it is written already."""
        if self._unsaved is None or os.getpid() != self._owner:
            return
        started = time.monotonic()
        facts, arrays = self._unsaved()
        facts = facts | {"versions": installed_versions()}
        header = json.dumps({"version": VERSION, "identity": self.identity, "facts": facts})
        arrays = {_HEADER: np.frombuffer(header.encode(), np.uint8), **arrays}
        # SIGTERM may start a save during another, whose temporary file it must leave alone.
        nested, self._writing = self._writing, True
        try:
            with (
                atomic_write(self.path, exclusive=not nested) as file,
                zipfile.ZipFile(file, "w") as archive,
            ):
                for name, array in arrays.items():
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, array, allow_pickle=False)
        finally:
            self._writing = nested
        now = time.monotonic()
        interval = min((now - self._opened) / _WORK_PER_SAVE, _MAX_INTERVAL)
        self._unsaved, self._due = None, now + max(interval, (now - started) * _WORK_PER_SAVE)

    def close(self) -> None:
        """Save, and let other searches have the file."""
        if os.getpid() != self._owner:
            return
        with self._held:
            try:
                self.save()
            finally:
                self._unsaved = None

    def refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"the checkpoint {self.path} is from another run: {reason}. "
            "Undo the change to go on, or give another path to start afresh"
        )

    def _lock(self, held: ExitStack) -> None:
        """The system lifts the lock when its process dies, so a killed run leaves none."""
        from filelock import FileLock, Timeout

        if self.path.is_dir() or not self.path.parent.is_dir():
            raise ValueError(f"checkpoint must be a file in a folder that exists, not {self.path}")
        check_writable(self.path)
        lock = FileLock(self.path.with_name(f".{self.path.name}.lock"), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise ValueError(
                f"the checkpoint {self.path} is in use by another run; give each run its own"
            ) from None
        held.callback(lock.release)

    def _read(self, resume: bool) -> Snapshot:
        if not resume:
            raise ValueError(
                f"the checkpoint {self.path} exists. Pass resume=True to go on from it, "
                "or delete it to start afresh"
            )
        stored, snapshot = read_snapshot(self.path)
        for name, value in self.identity.items():
            if value is not None and value != stored.get(name, "None"):
                raise self.refusal(f"{name} was {stored.get(name, 'not set')}, but is now {value}")
        self.identity = dict(stored)
        return snapshot
