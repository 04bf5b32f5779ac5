import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import gp

NAMES = ["</script><b>", "pipe 3\" 'x'", "a\\N\\", "$x^2$ &amp;", "µ流量 {{7*7}}", "_lambda"]

LABELS_CUT_OFF = """[...document.querySelectorAll("svg[aria-label^=Chart] text")].filter(text => {
    const [label, chart] = [text, text.ownerSVGElement].map(each => each.getBoundingClientRect());
    return label.left < chart.left - 2 || label.right > chart.right + 2
        || label.top < chart.top - 2 || label.bottom > chart.bottom + 2;
}).map(text => text.textContent)"""


@pytest.fixture(scope="session")
def names():
    return NAMES


@pytest.fixture(scope="session")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 3, (120, len(NAMES))), columns=NAMES)
    a, b, *rest = X.to_numpy().T
    return X, 2.5 * a * b + sum(rest) + rng.normal(0, 0.01, len(X))


@pytest.fixture(scope="session")
def model(table):
    X, y = table
    return gp.SymbolicRegressor(["+", "*"], generations=12, random_state=0).fit(X[:90], y[:90])


@pytest.fixture
def page(tmp_path):
    def text_of(thing, **options):
        gp.report(thing, tmp_path / "page.html", **options)
        source = (tmp_path / "page.html").read_text("utf-8")
        body = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", source)
        return " ".join(html.unescape(body).split())

    return text_of


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if (path := next(found, None)) is None:
        pytest.skip("pages were not opened: there is no Chromium or Chrome on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def tab(browser):
    viewport = {"width": 380, "height": 800}
    permissions = ["clipboard-read", "clipboard-write"]
    return browser.new_context(viewport=viewport, permissions=permissions, offline=True).new_page()


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a report at a phone's width. It must log nothing, fetch nothing and fit the screen."""
    faults = []
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(error),
        "request": lambda r: r.url.endswith("/report.html") or faults.append(r.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_report(thing, **options):
        tab.set_viewport_size({"width": 380, "height": 800})
        gp.report(thing, tmp_path / "report.html", **options)
        tab.goto((tmp_path / "report.html").as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= 380
        assert tab.evaluate(LABELS_CUT_OFF) == []
        return tab

    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
