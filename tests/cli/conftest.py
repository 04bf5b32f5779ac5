import json
from pathlib import Path
from typing import NamedTuple

import pytest

from gp.cli import main
from gp.cli.selection import Roles, select
from gp.tables.dialect import Dialect
from gp.tables.files import open_table


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    """Runs a command line, which is split at spaces; further arguments are passed whole."""

    def run(line, *whole):
        status = main([*line.split(), *whole])
        return Finished(status, *capsys.readouterr())

    return run


@pytest.fixture
def refusal(command):
    """The one line with which a command is refused."""

    def run(line, *whole):
        status, _, err = command(line, *whole)
        [message] = [each for each in err.splitlines() if not each.startswith("Compiling")]
        assert (status, message[:7]) == (2, "error: ")
        return message

    return run


@pytest.fixture
def selected():
    """What `fit` would be given for a file, or for this text as a file."""

    def read(source, target="y", dialect=None, **roles):
        if isinstance(source, str):
            Path("table.csv").write_bytes(source.encode())
            source = Path("table.csv")
        roles = Roles([target], **roles)
        table = open_table(source, roles.names, dialect or Dialect(), roles.categorical)
        return select(table, roles)

    return read
