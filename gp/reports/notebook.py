"""How programs, results and estimators show themselves in a notebook."""

from typing import Any

from markupsafe import Markup

from gp.reports.sources import run_of

_FRAME = Markup(
    '<iframe srcdoc="{}" title="Report" sandbox="allow-scripts allow-modals" '
    'allow="clipboard-write" style="width:100%;height:38rem;border:0;resize:vertical"></iframe>'
)


def framed_report(thing: Any) -> str:
    """In a frame, which keeps the page's styles and the notebook's apart."""
    from gp.reports.page import page_for

    return str(_FRAME.format(page_for(run_of(thing), None)))
