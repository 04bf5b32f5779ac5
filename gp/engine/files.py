"""Writing a file so that a crash or a full disk leaves the old one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: FilePath, *, exclusive: bool = False) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once all of it is on the disk.

    A caller that is the only writer says `exclusive`. Its draft then has a fixed name, so the
    drafts of killed processes do not pile up.
    """
    target = Path(path).expanduser().resolve()  # write through a link, not over it
    tag = "" if exclusive else f".{secrets.token_hex(4)}"
    draft = target.with_name(f".{target.name}{tag}.draft")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            if target.is_file():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        kept = "; the earlier file is unchanged" if target.is_file() else ""
        reason = f"could not write {os.fspath(path)}: {error.strerror or error}{kept}"
        raise OSError(error.errno, reason) from error
    finally:
        if draft.exists():
            draft.unlink()
