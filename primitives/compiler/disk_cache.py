"""Keeps compiled code on disk. A cache that is damaged, stale or unwritable only costs time.

Numba's own cache trusts its files and raises if it cannot write them. It has no public way to
change that, so this file uses its internals. `tests/primitives/test_disk_cache.py` tries each.
"""

import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, BinaryIO

import llvmlite
import numba
import numpy as np
from numba.core import caching, config, event, sigutils
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target

from primitives.compiler.cache_keys import files_checksum, stamp
from primitives.compiler.linking import KernelCompiler

COMPILING_CFUNC = "gp:compile_cfunc"
"""An event like `numba:compile`, which Numba sends for other functions only."""

_CHECKSUM_BYTES = 4

_folders: dict[Path, str | None] = {}


def cached_njit(function: Any, **options: Any) -> Any:
    """`numba.njit(cache=True, **options)`, with this cache."""
    compiled = numba.njit(pipeline_class=KernelCompiler, **options)(function)
    compiled._cache = DiskCache(function, options)
    return compiled


def cached_cfunc(function: Any, signature: Any) -> Any:
    """`numba.cfunc(signature, cache=True)`, with this cache."""
    typed = sigutils.normalize_signature(signature)
    compiled: Any = _Callback(function, typed, locals={}, options={}, pipeline_class=KernelCompiler)
    compiled._cache = DiskCache(function, {})
    compiled.compile()
    return compiled


class _Callback(CFunc):
    def _compile_uncached(self) -> Any:
        with event.trigger_event(COMPILING_CFUNC, data={"dispatcher": self}):
            return super()._compile_uncached()  # type: ignore[misc]


def cache_of(compiled: Any) -> "DiskCache | None":
    """`None` for a function that was compiled in some other way."""
    found = getattr(compiled, "_cache", None)
    return found if isinstance(found, DiskCache) else None


def is_worth_compiling_aside(compiled: Any) -> bool:
    """Whether this process lacks a kernel, and another could hand it over on disk."""
    disk = cache_of(compiled)
    return bool(disk and not compiled.signatures and disk.is_writable and not disk.is_filled())


class DiskCache(caching.NullCache):
    """One function's compiled forms. The disk is not touched until one is needed."""

    in_use = False
    """Whether this process has asked any for code."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function, self._options = function, options

    @property
    def is_writable(self) -> bool:
        return _writable_folder(self._function) is not None

    def is_filled(self) -> bool:
        """Whether it holds code that this process could load."""
        return any(machine == _machine() for machine, *_ in self._files.intact_entries())

    def load_overload(self, signature: Any, context: Any) -> Any:
        DiskCache.in_use = True
        context.refresh()
        saved = self._files.load(_key(signature))
        return saved and CompileResult._rebuild(context, *saved)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        holds_addresses = compiled.library.has_dynamic_globals or compiled.lifted
        if self.is_writable and not holds_addresses:
            with suppress(OSError):
                self._files.save(_key(signature), compiled._reduce())

    @cached_property
    def _files(self) -> "_CheckedFiles":
        function, source = self._function, Path(self._function.__code__.co_filename)
        # A read-only installation may have been filled by whoever made it.
        folder = _writable_folder(function) or str(source.with_name("__pycache__"))
        name = f"{source.stem}.{function.__qualname__.replace('<locals>.', '')}"
        # These say how it is compiled, and the functions that it calls.
        compiler = [f"primitives.compiler.{each}" for each in ("jit", "linking", "lowering")]
        state = name, self._options, stamp(function), *map(files_checksum, compiler)
        return _CheckedFiles(folder, f"{name}.{sys.implementation.cache_tag}", state)


def _writable_folder(function: Any) -> str | None:
    """Numba's choice, which is the same for all the modules of a folder."""
    place = Path(function.__code__.co_filename).parent
    if place not in _folders:
        _folders[place] = None
        with suppress(RuntimeError, OSError):
            _folders[place] = caching.FunctionCache(function).cache_path
    return _folders[place]


def _key(signature: Any) -> tuple[Any, ...]:
    arguments, _ = sigutils.normalize_signature(signature)
    return _machine(), signature, _field_names(arguments)


@cache
def _machine() -> tuple[Any, ...]:
    """The CPU, and the versions and settings that change what is compiled for it."""
    cpu = cpu_target.target_context.codegen().magic_tuple()
    return cpu, llvmlite.__version__, np.__version__, config.BOUNDSCHECK, int(config.OPT)


def _field_names(kinds: Any) -> tuple[Any, ...]:
    """Numba tells named tuples apart by class, and would miss that two fields had been swapped."""
    tuples = (kind for kind in kinds if isinstance(kind, numba.types.BaseTuple))
    return tuple((getattr(kind, "fields", ()), _field_names(kind)) for kind in tuples)


class _CheckedFiles(caching.IndexDataCacheFile):
    """Numba's index and data files, each with a checksum: damaged code would abort in LLVM."""

    def intact_entries(self) -> list[Any]:
        index = self._load_index()
        return [key for key, name in index.items() if _is_intact(self._data_path(name))]

    def save(self, key: Any, data: Any) -> None:
        Path(self._cache_path).mkdir(parents=True, exist_ok=True)  # it may have been deleted
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: Any) -> Any:
        # After a failed write, or two at once, the index names a file that holds other code.
        saved = super().load(key)
        return saved[2] if saved and saved[:2] == (self._source_stamp, key) else None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):  # a stale one may name a class that is gone
            if _is_intact(self._index_path):
                return super()._load_index()
        return {}

    def _load_data(self, name: str) -> Any:
        with suppress(Exception):
            if _is_intact(self._data_path(name)):
                return super()._load_data(name)
        return None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[BinaryIO]:
        yield (contents := io.BytesIO())
        with super()._open_for_write(path) as file:  # pickle stops reading before the checksum
            file.write(contents.getvalue() + _checksum(contents.getvalue()))


def _is_intact(path: str) -> bool:
    try:
        contents = Path(path).read_bytes()
    except OSError:
        return False
    return contents[-_CHECKSUM_BYTES:] == _checksum(contents[:-_CHECKSUM_BYTES])


def _checksum(contents: bytes) -> bytes:
    return zlib.crc32(contents).to_bytes(_CHECKSUM_BYTES)
