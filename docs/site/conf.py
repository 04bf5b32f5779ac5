"""The manual as a site. `docs/index.md` has the command that builds it.

Its source is the whole repository, so that a link means the same there and on the site.
"""

import re
import sys
from pathlib import Path

from sphinx.application import Sphinx

sys.path.insert(0, str(Path(__file__).parent))
from reference import reference

project = html_title = "gp"
extensions = ["myst_parser"]
root_doc = "docs/index"
include_patterns = ["docs/*.md", "examples/README.md", "CHANGELOG.md"]
exclude_patterns = [".*", "site"]
templates_path = ["."]

myst_heading_anchors = 3
myst_enable_extensions = ["fieldlist"]
highlight_language = "text"
smartquotes_action = "D"  # dashes only: quotes in docstrings are Python's
python_maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_css_files = ["manual.css"]
html_static_path = ["manual.css"]
html_additional_pages = {"index": "redirect.html"}
html_copy_source = html_show_copyright = html_show_sphinx = False
html_show_search_summary = False  # it fetches pages, which fails for a site opened as files


def navigation(index: str) -> str:
    """A group in the sidebar for each table of pages in the index."""
    groups = []
    for section in index.split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        pages = re.findall(r"^\| \[(.+?)\]\((.+?)\.md\)", section, re.MULTILINE)
        if entries := "\n".join(f"{title} <{page}>" for title, page in pages):
            groups.append(f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n")
    return "".join(groups)


def complete(app: Sphinx, page: str, source: list[str]) -> None:
    """Add what is generated, so that the pages themselves stay plain Markdown."""
    if page == root_doc:
        source[0] += navigation(source[0])
    elif page == "docs/api":
        source[0] += "\n" + reference()
        app.env.note_reread()


def setup(app: Sphinx) -> None:
    app.connect("source-read", complete)
