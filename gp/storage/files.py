"""`save` and `load`, with the envelope of every saved file: its kind, version and checksum."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from gp.engine import Result, checks
from gp.engine.utils.files import FilePath, atomic_write
from gp.storage import results
from gp.storage.functions import Functions, MissingFunctionError, by_name
from gp.storage.migrations import VERSION, migrated
from gp.storage.records import Record
from gp.storage.tagged_json import MAX_NESTING, Decoder, encode
from gp.trees import Program

if TYPE_CHECKING:
    from gp.estimators import SymbolicODE
    from gp.estimators.base import SymbolicEstimator
    from gp.storage.model_records import ModelRecord

MAX_BYTES = 256 * 2**20

_FORMAT = "gp-evolve"
_KINDS = ("regressor", "classifier", "transformer", "dynamics", "result", "program")


class ProgramRecord(Record):
    program: Program


def save(thing: "Result | SymbolicEstimator | SymbolicODE | Program", path: FilePath) -> None:
    """Write a result, a fitted estimator or a program as JSON. A failure spares an earlier file.

    Args:
        thing: What `evolve` returned, a fitted estimator or a program. Functions of your own are
            stored by name only.
        path: The file.
    """
    record: Record
    if isinstance(thing, Result):
        kind, record = "result", results.to_record(thing)
    elif isinstance(thing, Program):
        kind, record = "program", ProgramRecord(thing)
    elif hasattr(type(thing), "simulate"):
        from gp.storage import dynamics

        kind, record = "dynamics", dynamics.to_record(cast("SymbolicODE", thing))
    else:
        from gp.storage import models  # a result is saved without scikit-learn

        kind, record = models.to_record(thing)
    content, sets = encode(record)
    if kind == "program" and not sets:
        raise ValueError(f"{thing!s:.200} cannot be read back alone; save the whole program")
    body = {"kind": kind, "content": content, "sets": sets}
    document = {"format": _FORMAT, "version": VERSION, "checksum": checksum(body), **body}
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    data = f"{text}\n".encode(errors="backslashreplace")
    if len(data) > MAX_BYTES:
        raise ValueError(f"a saved file may have {MAX_BYTES:,} bytes, not {len(data):,}")
    with atomic_write(path) as file:
        file.write(data)


def load(path: FilePath, functions: Functions = ()) -> Any:
    """The estimator, `Result` or `Program` that `save` wrote. Nothing in the file is run.

    Args:
        path: The file.
        functions: Your own functions that its formulas use, as a list or as `{name: function}`.
            A result or a program opens without them, but then no program can be called.
    """
    with _opened(path, functions) as (kind, content):
        if kind == "result":
            return results.from_record(results.ResultRecord.validated(content))
        if kind == "program":
            return ProgramRecord.validated(content).program
        if kind == "dynamics":
            from gp.storage import dynamics

            return dynamics.from_record(dynamics.DynamicsRecord.validated(content))
        from gp.storage import model_records, models

        return models.from_record(kind, model_records.read_model(kind, content))


def holds_dynamics(path: FilePath) -> bool:
    return bool(_read(os.fspath(path))[1]["kind"] == "dynamics")


def load_predictor(path: FilePath) -> "ModelRecord":
    """The record of a saved regressor or classifier, without importing scikit-learn."""
    from gp.storage.model_records import read_model

    with _opened(path) as (kind, content):
        if kind in ("regressor", "classifier"):
            return read_model(kind, content)
    raise ValueError(f"{os.fspath(path)} holds nothing that predicts; save a model with fit --save")


@contextmanager
def _opened(path: FilePath, functions: Functions = ()) -> Iterator[tuple[str, Any]]:
    """A file's kind and decoded content. An error in the block is reported as damage."""
    own, name = by_name(functions), os.fspath(path)
    version, body = _read(name)
    try:
        kind = checks.choice("kind", body["kind"], _KINDS)
        decoder = Decoder(body["sets"], own, lenient=kind in ("result", "program"))
        yield kind, migrated(kind, decoder.decode(body["content"]), version)
    except (MissingFunctionError, Warning):  # which a filter may have made an error
        raise
    except Exception as error:  # a wrong value shows as any of a dozen errors, by where it is
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"{name} is damaged: {cause:.300}") from error


def checksum(body: dict[str, Any]) -> str:
    """The CRC-32 of the values, so that line ends and indentation do not count."""
    return f"{zlib.crc32(json.dumps(body, sort_keys=True).encode()):08x}"


def _read(name: str) -> tuple[int, dict[str, Any]]:
    with Path(name).expanduser().open("rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise ValueError(f"{name} is too large: a saved file has at most {MAX_BYTES:,} bytes")
        data = file.read(MAX_BYTES)
    if data.startswith(b"PK"):  # an archive
        raise ValueError(
            f"{name} is not a file that gp.save wrote. If it is a checkpoint, open it with "
            "gp.read_checkpoint or gp.report, or go on from it with resume=True"
        )
    try:
        document = json.loads(data)
        if isinstance(document, dict):
            body = {key: document.get(key) for key in ("kind", "content", "sets")}
            intact = document.get("checksum") == checksum(body)
    except RecursionError:
        raise ValueError(f"{name} is nested deeper than the limit of {MAX_NESTING}") from None
    except ValueError as error:
        raise ValueError(f"{name} is cut off, damaged or not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError(f"{name} is not a file that gp.save wrote")
    if type(version := document.get("version")) is int and version > VERSION:
        raise ValueError(
            f"{name} has format version {version}, which is newer than this release reads "
            f"({VERSION}); upgrade gp-evolve"
        )
    if type(version) is not int or version < 1 or not intact:
        raise ValueError(f"{name} is damaged: it has changed since it was saved")
    return version, body
