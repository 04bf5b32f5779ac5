"""The manual's snippets and the examples run as printed."""

import ast
import json
import re
import runpy
import sys
from pathlib import Path

import pytest
from IPython.core.formatters import DisplayFormatter

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
NOTEBOOK = ROOT / "examples" / "tour.ipynb"


def snippets(page):
    return list(re.finditer(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=lambda p: p.name)
def test_a_pages_snippets_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for snippet in snippets(page):
        lines_above = "\n" * snippet.string.count("\n", 0, snippet.start(1))
        exec(compile(lines_above + snippet[1], str(page), "exec"), namespace)
    assert "gp" in namespace


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.name)
def test_an_example_runs_and_prints(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out.strip()


@pytest.mark.parametrize(
    ("index", "patterns"),
    [("examples/README.md", ["*.py", "*.ipynb"]), ("docs/index.md", ["*.md"])],
)
def test_an_index_lists_its_whole_folder(index, patterns):
    index = ROOT / index
    listed = re.findall(r"\]\(([\w-]+\.\w+)\)", index.read_text("utf-8"))
    files = {file.name for pattern in patterns for file in index.parent.glob(pattern)}
    assert sorted(listed) == sorted(files - {index.name})


def test_the_notebook_is_stored_without_outputs_and_shows_its_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace, shown = {"__name__": "__main__"}, []
    for cell in json.loads(NOTEBOOK.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            assert (cell["outputs"], cell["execution_count"]) == ([], None)
            code = ast.parse("".join(cell["source"]))
            last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else None
            exec(compile(code, NOTEBOOK.name, "exec"), namespace)
            if last:
                forms, _ = DisplayFormatter().format(eval(ast.unparse(last), namespace))
                shown.append(" ".join(sorted(forms.keys() - {"text/plain"})))
    html, svg = "text/html", "image/svg+xml"
    assert shown == [html, "text/latex", html, html, html, svg, svg, ""]
    assert namespace["result"].fitness == 0
    assert namespace["program"](8, 6) == 18
    assert namespace["model"].score(namespace["X"], namespace["period"]) > 0.999
