import ast
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import gp
import primitives
from docs.site import reference

FOLDERS = [
    f"gp.{each.name}"
    for each in pkgutil.iter_modules(gp.__path__)
    if each.ispkg and each.name not in ("cli", "problems")
]


def listed(folder):
    return getattr(import_module(folder), "__all__", [])


def imported_by(code):
    script = f"import sys; {code}; print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    return set(printed.stdout.split())


def test_every_name_that_a_folder_lists_is_a_name_of_gp():
    names = {"problems"}
    for folder in FOLDERS:
        for name in listed(folder):
            assert getattr(gp, name) is getattr(import_module(folder), name), name
            names.add(name)
    assert {"evolve", "Bits", "SymbolicRegressor", "draw", "save"} < names
    assert sorted(names) == dir(gp) == gp.__all__
    starred = {}
    exec("from gp import *", starred)
    assert names == starred.keys() - {"__builtins__"}
    assert gp.problems is import_module("gp.problems")


def test_type_checkers_are_shown_every_folder():
    nodes = ast.walk(ast.parse(Path(gp.__file__).read_bytes()))
    starred = {n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.names[0].name == "*"}
    assert starred == set(filter(listed, FOLDERS))


def test_the_api_reference_has_every_public_name_once_with_its_docstring():
    public = [
        f"{package.__name__}.{name}"
        for package in (gp, gp.problems, primitives)
        for name in package.__all__
        if name != "problems"
    ]
    entry = r"^`{5}\{py:\w+\} ([\w.]+).*\n(?::.*\n)*\n%\n\n(.*)"
    entries = re.findall(entry, reference.reference(), re.M)
    assert sorted(name for name, _ in entries) == sorted(public)
    assert [name for name, first_line in entries if not first_line] == []


@pytest.mark.parametrize("name", ["Bitz", "__wrapped__", "a.b", ""])
def test_an_unknown_name_is_an_attribute_error(name):
    assert not hasattr(gp, name)


def test_help_and_listing_import_nothing_heavy():
    modules = imported_by("import gp.cli; dir(gp); gp.cli.main(['fit', '--help'])")
    assert not modules & {"numpy", "numba", "deap", "pandas", "pyarrow", "sklearn"}


def test_a_genetic_algorithm_imports_no_library_for_tables_or_charts():
    modules = imported_by("import gp; gp.evolve, gp.Bits, gp.Trees, gp.problems.onemax")
    assert not modules & {"pandas", "pyarrow", "sklearn", "sympy", "matplotlib"}
