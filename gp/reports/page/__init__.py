"""The HTML page and the notebook's card, from Jinja templates."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import accumulate, chain, islice
from typing import Any

import jinja2
from matplotlib.figure import Figure

from gp.engine.utils.versions import installed_versions
from gp.reports import constants, formatting, palette
from gp.reports.charts.fit import fit_charts, marker_positions
from gp.reports.charts.run import drawn_members, front_charts, progress_charts
from gp.reports.charts.style import as_svg, page_style
from gp.reports.drawing import inline_trees
from gp.reports.drawing.nodes import is_drawable, size_of
from gp.reports.page import views
from gp.reports.runs.run import Fit, Groups, Run, thinned
from gp.reports.runs.settings import own_settings, shared_settings
from gp.trees import Program
from gp.trees.text.latex import latex
from gp.trees.text.mathml import mathml
from gp.trees.text.numpy_source import NumPySource

_DIGITS = 5
_MAX_TYPESET = 200  # nodes; a longer formula reads no better typeset


def page_for(subject: Run | Groups, title: str | None) -> str:
    with page_style():
        if not isinstance(subject, Run):
            template, content = "comparison.html", _comparison_page(subject)
        elif subject.fits:
            template, content = "model.html", _model_page(subject)
        else:
            template, content = "run.html", _run_page(subject)
    content["title"] = title or content["title"]
    return _templates().get_template(template).render(content, versions=_versions(subject))


def _versions(subject: Run | Groups) -> list[str]:
    runs = [subject] if isinstance(subject, Run) else chain(*subject.values())
    return version_lines(run.versions for run in runs)


def version_lines(of_runs: Iterable[Mapping[str, str]]) -> list[str]:
    """A line for each set of packages that made a run, and one for this page's if they differ."""

    def listed(versions: Mapping[str, str]) -> str:
        return " · ".join(f"{name} {version}" for name, version in versions.items())

    made = dict.fromkeys(listed(each) for each in of_runs if each)
    lines, installed = [f"Run with {each}" for each in made], listed(installed_versions())
    return lines if installed in made else [*lines, f"This page was written with {installed}"]


def card_for(run: Run) -> str:
    """A notebook's summary of a run: the answer, one chart and the tree."""
    named = [("", each, _DIGITS) for each in run.features] or [
        (fit.label, fit.formula.program, _digits(fit.formula)) for fit in run.fits
    ]
    answers = [
        (
            label,
            mathml(each, digits)
            if _is_formula(each)
            else formatting.clipped(formatting.brief(each), 1000),
        )
        for label, each, digits in named or [("", run.best, _DIGITS)]
    ]
    with page_style():
        charts = _charts_of(run.fits[0]) if run.fits else front_charts(run) | progress_charts(run)
        pictures = [as_svg(chart, f"Chart: {name}") for name, chart in [*charts.items()][:1]]
    if len(answers) == 1 and is_drawable(run.best):
        pictures += inline_trees(run.best).values()
    return (
        _templates().get_template("card.html").render(run=run, answers=answers, pictures=pictures)
    )


def _run_page(run: Run) -> dict[str, Any]:
    view, tree = run.view(), run.parsed_best or run.best
    content = {
        "title": run.title,
        "run": run,
        "text": formatting.in_full(run.best),
        "genes": run.best if isinstance(run.best, Mapping) else None,
        "constraints": run.constraints(),
        "view": None if view is None else views.template_variables(view),
        "progress": _progress(run),
        "front": _pictures(front_charts(run)),
        "members": drawn_members(run),
        "copies": {"Copy": formatting.in_full(run.best)},
    }
    if is_drawable(tree):
        beside_source = view is not None and view.get("kind") == "code"
        content |= {"tree": inline_trees(tree, beside_source), "size": size_of(tree)}
    if _is_formula(run.best):
        content |= _formula(run.best)
    return content


def _is_formula(program: Any) -> bool:
    """Subroutines and shared results are not typeset: written out, they can be of any length."""
    if not isinstance(program, Program):
        return False
    vocabulary, structure = program.vocabulary, program.vocabulary.structure
    is_tree = not structure.subroutines and not structure.shared and structure.outputs == 1
    is_number = vocabulary.numeric and vocabulary.output is float and bool(vocabulary.inputs)
    return is_tree and is_number and len(program) <= _MAX_TYPESET


def _formula(program: Program, digits: int = _DIGITS) -> dict[str, Any]:
    digits = _with_whole_parts(program, digits)
    copies = {"Copy LaTeX": latex(program, digits), "Copy Python": _python(program)}
    return {"maths": mathml(program, digits), "copies": copies | {"Copy text": str(program)}}


def _digits(formula: Any) -> int:
    return _with_whole_parts(formula.program, max(_DIGITS, formula.digits or 17))


def _with_whole_parts(program: Program, digits: int) -> int:
    """Enough digits that no number under 1e9 is rounded before its decimal point."""
    sizes = abs(program.row["value"][program.row["op"] == program.vocabulary.constant])
    return max(digits, len(f"{sizes[sizes < 1e9].max(initial=0):.0f}"))


def _python(program: Program) -> str:
    """A function of just the inputs that it reads, since a table may have thousands."""
    writer = NumPySource(program.vocabulary)
    [result], ops = writer.expressions(program), set(program.row["op"].tolist())
    names = [name for op, name in enumerate(writer.inputs) if op in ops]
    setup = [f"{name} = np.asarray({name}, float)" for name in names]
    return writer.module("formula", names, setup, result)


def _model_page(run: Run) -> dict[str, Any]:
    first_rows = [0, *accumulate(len(fit.search.front) for fit in run.fits)]  # of `front_`
    fits = [
        _fit(fit, i) | _slices(run, i) | {"first_row": first_rows[i]}
        for i, fit in enumerate(run.fits)
    ]
    return {
        "title": run.title,
        "run": run,
        "fits": fits,
        "groups": run.groups,
        **_probabilities(run),
        "features": [mathml(each, _DIGITS) for each in run.features],
        "searches": [
            (search, fit.label, _progress(search, 1))
            for search, fit in zip(run.searches, run.fits, strict=False)
        ]
        or [(run, "", _progress(run))],
    }


def _slices(run: Run, index: int) -> dict[str, Any]:
    from gp.reports.charts.slices import front_curves, slice_charts  # these import pandas

    fit, slices = run.fits[index], run.slices(index)
    return {
        "slices": slices,
        "against": _pictures(slice_charts(fit, slices), f" {fit.label}"),
        "curves": _pictures(front_curves(fit, slices), f" {fit.label}"),
    }


def _probabilities(run: Run) -> dict[str, Any]:
    from gp.reports.charts.probabilities import probability_charts

    found = run.probabilities()
    return {"probabilities": found, "probability_charts": _pictures(probability_charts(found))}


def _fit(fit: Fit, index: int) -> dict[str, Any]:
    figures = _charts_of(fit)
    pictures = _pictures(figures, f" {fit.label}")
    members = [
        {
            "formula": each,
            "tree": inline_trees(each.program),
            **_formula(each.program, _digits(each)),
        }
        for each in fit.search.front
    ]
    places = {
        name: marker_positions(fit, name, figures[name]) for name in figures if name != "front"
    }
    return {"fit": fit, "index": index, "members": members, "charts": pictures, "positions": places}


def _charts_of(fit: Fit) -> dict[str, Figure]:
    """A front of one formula, such as a template's, is not worth a chart."""
    return {n: each for n, each in fit_charts(fit).items() if n != "front" or fit.search.front[1:]}


def _comparison_page(groups: Groups) -> dict[str, Any]:
    from gp.reports.charts.comparison import comparison_charts
    from gp.reports.runs.comparison import summaries  # with pandas, which one run does not need

    runs = [run for each in groups.values() for run in each]
    shared, titles = shared_settings(runs), {run.title for run in runs}
    count = formatting.counted(len(runs), "run")
    return {
        "title": f"{runs[0].title}: {count}" if len(titles) == 1 else count,
        "charts": {}
        if all(run.violation for run in runs)
        else _pictures(comparison_charts(groups)),
        "rows": summaries(groups),
        "measure": runs[0].objectives[0],
        "direction": runs[0].directions[0],
        "worst": runs[0].worst,
        "constrained": any("violation" in run.history[0] for run in runs),
        "interrupted": sum(run.interrupted for run in runs),
        "shared_settings": shared,
        "own_settings": {name: own_settings(each, shared) for name, each in groups.items()},
    }


def _progress(run: Run, most: int | None = None) -> dict[str, Any]:
    return _pictures(dict(islice(progress_charts(run).items(), most))) if run.history[1:] else {}


def _pictures(figures: Mapping[str, Figure], about: str = "") -> dict[str, Any]:
    return {name: as_svg(figure, f"Chart: {name}{about}") for name, figure in figures.items()}


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (
        formatting.number,
        formatting.counted,
        formatting.clipped,
        formatting.brief,
        formatting.gene,
        formatting.stop_reason,
        constants.constant_text,
        constants.unnamed_constants,
        constants.with_error,
    )
    templates.filters |= {each.__name__: each for each in (*filters, formatting.share, thinned)}
    templates.globals |= {"colours": palette.VARIABLES, "most_rows": views.MAX_ROWS}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates
