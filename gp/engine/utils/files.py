"""Writing a file so that a crash or a full disk leaves the old one."""

import errno
import os
import secrets
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]

_WINDOWS_IN_USE = (5, 32)  # its errors for replacing a file that is open
_WAITS_FOR_READERS = (0.01, 0.05, 0.2, 0.5, 1, 2, 4, 8)  # seconds


def check_writable(path: FilePath) -> None:
    """Refuse a path that is no ordinary file, or that is not ours to write.

    A rename would silently replace a read-only file, a pipe or a device.
    """
    file = Path(path).expanduser()
    folder = Path(os.path.realpath(file)).parent

    def refusal(code: int, reason: str) -> OSError:
        return OSError(code, f"{os.fspath(path)} {reason}")

    if file.is_dir():
        raise refusal(errno.EISDIR, "is a folder; give a file's name")
    if file.exists() and not file.is_file():
        raise refusal(errno.EINVAL, "is not an ordinary file")
    if not folder.is_dir():
        raise refusal(errno.ENOENT, f"is in a folder that does not exist: {folder}")
    if not os.access(folder, os.W_OK) or _is_read_only(file):
        raise refusal(errno.EACCES, "cannot be written: permission denied")


@contextmanager
def atomic_write(path: FilePath, *, exclusive: bool = False) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once all of it is on the disk.

    A caller that is the only writer says `exclusive`. Its temporary file then has a fixed name, so
    those of killed processes do not pile up.
    """
    check_writable(path)
    target = Path(path).expanduser().resolve()  # write through a link, not over it
    tag = "" if exclusive else f".{secrets.token_hex(4)}"
    temporary = target.with_name(f".{target.name}{tag}.draft")
    try:
        temporary.unlink(missing_ok=True)
        with temporary.open("xb") as file:
            if target.is_file():
                _copy_permissions(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(target, temporary)
    except OSError as error:
        kept = "; the earlier file is unchanged" if target.is_file() else ""
        reason = f"could not write {os.fspath(path)}: {error.strerror or error}{kept}"
        raise OSError(error.errno, reason) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def _is_read_only(file: Path) -> bool:
    """Root may write to any file, but one without a write permission is meant to be kept."""
    try:
        return not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK))
    except FileNotFoundError:
        return False


def _copy_permissions(original: Path, copy: Path) -> None:
    status = original.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):  # a group must be one of ours, and only root may give a file away
            os.chown(copy, -1, status.st_gid)
            os.chown(copy, status.st_uid, -1)
    copy.chmod(stat.S_IMODE(status.st_mode))


def _replace(target: Path, temporary: Path) -> None:
    for seconds in _WAITS_FOR_READERS:
        try:
            temporary.replace(target)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _WINDOWS_IN_USE:
                raise
        time.sleep(seconds)
    temporary.replace(target)
