import errno
import os
import stat
import time
from pathlib import Path

import pytest

import gp
from gp.engine.utils.files import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="it needs pipes, links and owners")


def run(**settings):
    return gp.evolve(gp.Problem(gp.Bits(4), sum, "max"), generations=1, seed=1, **settings)


WRITERS = {
    "saved.json": lambda path: gp.save(run(), path),
    "tree.dot": lambda path: gp.draw("x + 1", path),
    "page.html": lambda path: gp.report(run(), path),
    "run.ckpt": lambda path: run(checkpoint=path, resume=True),
}


def read_only(path):
    path.write_text("kept")
    path.chmod(0o444)


OBSTACLES = {
    "a read-only file": (read_only, "permission denied"),
    "a pipe": (lambda path: os.mkfifo(path), "not an ordinary file"),
}


@posix
@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("make, reason", OBSTACLES.values(), ids=OBSTACLES)
def test_a_path_that_is_no_writable_file_is_refused(tmp_path, monkeypatch, name, make, reason):
    monkeypatch.setattr("gp.reports.page.page_for", lambda *_: "a page")
    monkeypatch.setattr(Path, "replace", lambda *_: pytest.fail("it would be replaced"))
    make(path := tmp_path / name)
    with pytest.raises(OSError, match=reason):
        WRITERS[name](path)
    assert list(tmp_path.iterdir()) == [path]


@posix
def test_a_link_stays_and_its_file_keeps_its_mode_and_owner(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    if os.getuid() == 0:
        os.chown(file, 1234, 2345)
    link.symlink_to(file)
    before = file.stat()
    with atomic_write(link) as opened:
        opened.write(b"new")
    after = file.stat()
    assert (link.is_symlink(), file.read_bytes()) == (True, b"new")
    assert stat.S_IMODE(after.st_mode) == 0o600
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)


@posix
def test_a_loop_of_links_is_an_os_error(tmp_path):
    (link := tmp_path / "link").symlink_to(link)
    with pytest.raises(OSError, match="symbolic links"), atomic_write(link):
        pass


def test_on_windows_a_checkpoint_waits_for_its_reader(tmp_path, monkeypatch):
    replace, waits = Path.replace, []

    def replace_unless_open(draft, target):
        if len(waits) < 3:
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = 5
            raise error
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    monkeypatch.setattr(time, "sleep", waits.append)
    run(checkpoint=tmp_path / "run.ckpt")
    assert (gp.read_checkpoint(tmp_path / "run.ckpt").generations, len(waits)) == (1, 3)
