"""The cache of compiled code, and with it all that `disk_cache.py` assumes of Numba."""

import errno
import os
import shutil
import tempfile

import numba
import pytest

from primitives.compiler import disk_cache
from primitives.compiler.cache_keys import stamp
from primitives.compiler.disk_cache import cached_cfunc, is_worth_compiling_aside

DOUBLE = "@kernel\ndef run(x):\n    return 2 * x"


def was_loaded(module):
    return bool(module.run.stats.cache_hits)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]


DAMAGE = {
    "an empty index": ("nbi", lambda data: b""),
    "a cut-off index": ("nbi", lambda data: data[:40]),
    "cut-off data": ("nbc", lambda data: data[: len(data) // 2]),
    "machine code that still unpickles": ("nbc", lambda data: flipped(data, data.find(b"ELF"))),
}


@pytest.mark.parametrize("ending, damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_is_compiled_again_and_mended(fresh_import, tmp_path, ending, damage):
    fresh_import(tiny=DOUBLE).run(1)
    [file] = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    for loaded in False, True:
        module = fresh_import()
        assert is_worth_compiling_aside(module.run) != loaded
        assert (module.run(21), was_loaded(module)) == (42, loaded)


def test_a_file_that_holds_another_signature_is_not_trusted(fresh_import, tmp_path):
    module = fresh_import(tiny=DOUBLE)
    module.run(1), module.run(1.0)
    shutil.copy(*sorted(tmp_path.rglob("*.nbc")))  # as two processes that save at once may
    assert fresh_import().run(1.25) == 2.5


def fail(*_, **__):
    raise OSError(errno.EDQUOT, "Disk quota exceeded")


def test_a_full_disk_leaves_no_draft_and_revives_no_old_code(fresh_import, tmp_path, monkeypatch):
    fresh_import(tiny=DOUBLE).run(1)
    replace = os.replace
    with monkeypatch.context() as disk:  # the index still fits
        disk.setattr(os, "replace", lambda a, b: (replace if b.endswith("nbi") else fail)(a, b))
        assert fresh_import(tiny=DOUBLE.replace("2", "3")).run(1) == 3
    assert fresh_import().run(1) == 3
    assert sorted(file.suffix for file in tmp_path.glob("*/*")) == [".nbc", ".nbi"]


def test_with_no_writable_folder_the_cache_is_only_read(fresh_import, tmp_path, monkeypatch):
    fresh_import(tiny=DOUBLE).run(1)
    monkeypatch.setattr(tempfile, "TemporaryFile", fail)  # which is how Numba tries a folder
    module = fresh_import()
    assert (module.run(2), was_loaded(module), module.run(0.25)) == (4, True, 0.5)
    assert len(list(tmp_path.rglob("*.nbc"))) == 1
    assert not is_worth_compiling_aside(fresh_import(tiny=DOUBLE + " + 1").run)


def test_another_cpu_or_version_has_code_of_its_own(fresh_import, monkeypatch):
    fresh_import(tiny=DOUBLE).run(1)
    cpu, *rest = disk_cache._machine()
    assert numba.core.codegen.get_host_cpu_features() in cpu or numba.config.CPU_NAME
    with monkeypatch.context() as other:
        other.setattr(disk_cache, "_machine", lambda: ("another", *rest))
        assert is_worth_compiling_aside(fresh_import().run)
    with monkeypatch.context() as other:
        other.setattr(numba, "__version__", "99.0")
        assert is_worth_compiling_aside(fresh_import().run)
    assert not is_worth_compiling_aside(fresh_import().run)


def test_a_loop_for_c_is_cached_too(fresh_import):
    fresh_import(tiny="def run(x):\n    return 2 * x")
    for hits in 0, 1:
        compiled = cached_cfunc(fresh_import().run, "int64(int64)")
        assert (compiled.ctypes(4), compiled.cache_hits) == (8, hits)


READS = {
    "an imported constant": ("N = {}", "from other import N", "N"),
    "a module's constant": ("N = {}", "import other", "other.N"),
    "an array": ("import numpy\nN = numpy.array([{}])", "from other import N", "N[0]"),
    "an enumeration": (
        "import enum\nclass E(enum.IntEnum):\n    N = {}",
        "from other import E",
        "E.N.value",
    ),
    "a constant of a function that it calls": ("N = {}", "from between import get", "get()"),
}


@pytest.mark.parametrize("other, imports, value", READS.values(), ids=READS)
def test_an_edit_to_what_a_kernel_reads_compiles_it_again(fresh_import, other, imports, value):
    tiny = f"{imports}\n@kernel\ndef run():\n    return {value}"
    between = "from other import N\n@inner\ndef get():\n    return N"
    assert fresh_import(tiny=tiny, between=between, other=other.format(1)).run() == 1
    assert not is_worth_compiling_aside(fresh_import().run)
    assert fresh_import(other=other.format(2)).run() == 2


def test_swapping_the_fields_of_an_argument_compiles_again(fresh_import):
    def key(fields):
        other = f"import collections\nPair = collections.namedtuple('Pair', {fields!r})"
        pair = fresh_import(tiny="import other", other=other).other.Pair(1, 2)
        return disk_cache._key((numba.typeof((pair, 1.0)),))[-1]

    assert key("a b") == key("a b") != key("b a")


def test_an_edit_after_the_import_does_not_poison_the_cache(fresh_import, tmp_path):
    module, file = fresh_import(tiny=DOUBLE), tmp_path / "tiny.py"
    file.write_text(file.read_text().replace("2", "3"))
    assert (module.run(1), fresh_import().run(1)) == (2, 3)


def test_a_stamp_follows_an_intrinsic_and_a_kernel(fresh_import):
    tiny = """
    from numba.extending import intrinsic
    from other import M, N

    @intrinsic
    def first(_):
        return M

    @kernel
    def second():
        return N

    def run():
        return first() + second()
    """
    edits = "M, N = 1, 1", "M, N = 2, 1", "M, N = 1, 2", "M, N = 1, 1  # no other value"
    assert len({stamp(fresh_import(tiny=tiny, other=edit).run) for edit in edits}) == 3
