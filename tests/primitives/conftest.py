import importlib
import sys
import textwrap

import pytest
from numba.core import config

from primitives.compiler import cache_keys, disk_cache


@pytest.fixture
def fresh_import(tmp_path, monkeypatch):
    """Writes modules, and imports `tiny` as a new process would. Its cache is in `tmp_path`."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)

    def forget():
        for file in tmp_path.glob("*.py"):
            sys.modules.pop(file.stem, None)
        cache_keys.files_checksum.cache_clear()
        disk_cache._folders.pop(tmp_path, None)

    def load(**sources):
        for name, source in sources.items():
            header = "from primitives.compiler.jit import inner, kernel, summing\n"
            (tmp_path / f"{name}.py").write_text(header + textwrap.dedent(source))
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("tiny")

    yield load
    forget()
