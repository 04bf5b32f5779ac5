"""The commands' arguments and help. Each imports its work only when run, so help is instant."""

from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

import gp
from gp.cli import options
from gp.cli.options import file_option, option
from gp.cli.output import Outputs, check_ending, check_outputs
from gp.cli.terminal import say, show, show_json

app = typer.Typer(
    epilog="Try: python -m gp fit planets --target period --report kepler.html",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

_TABLE = "A CSV, TSV, gzip, Excel, ODS or Parquet file, or the built-in table: planets."
_NOT_FOR_DYNAMICS = {
    *("sigma", "sigma_x", "increasing", "decreasing", "min_output", "max_output"),
    *("task", "held_out", "loss", "tweedie_power", "outliers", "errors", "balanced"),
    *("checkpoint", "resume"),
}


class Task(StrEnum):
    REGRESSION = "regression"
    CLASSIFICATION = "classification"


class Outliers(StrEnum):
    KEEP = "keep"
    DROP = "drop"


class Errors(StrEnum):
    ROBUST = "robust"
    CLASSICAL = "classical"


class Language(StrEnum):
    C = "c"
    EXCEL = "excel"
    JAX = "jax"
    TORCH = "torch"
    PYTHON = "python"
    LATEX = "latex"


def _show_version(wanted: bool) -> None:
    if wanted:
        show(f"gp-evolve {version('gp-evolve')}")
        raise typer.Exit


@app.callback()
def _program(
    _: Annotated[
        bool, option("Print the version.", None, "--version", callback=_show_version)
    ] = False,
) -> None:
    """Genetic programming: find a formula for a table, or solve a classic problem."""


def _names(text: str) -> object:
    return option(f"{text} Repeat it, or put commas between names.", "NAMES")


@app.command(epilog="Example: python -m gp fit pipes.csv --target drop --time 30 --save pipes.json")
def fit(
    context: typer.Context,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help=_TABLE)],
    target: Annotated[
        list[str] | None, option("The column to explain. Repeat it for several.", "NAME")
    ] = None,
    dynamics: Annotated[
        str | None,
        option("The column of times: find differential equations for the others.", "NAME"),
    ] = None,
    driven_by: Annotated[
        list[str] | None, _names("With --dynamics: measured inputs, which get no equation.")
    ] = None,
    time_input: Annotated[
        bool, option("With --dynamics: the equations may read the time.", None, "--time-input")
    ] = False,
    use: Annotated[list[str] | None, _names("The only inputs.")] = None,
    drop: Annotated[list[str] | None, _names("Columns to leave out.")] = None,
    categorical: Annotated[
        list[str] | None, _names("Columns whose cells are labels, whatever they look like.")
    ] = None,
    sigma: Annotated[
        list[str] | None,
        option("The column of each target's error bars, which is then no input.", "NAME"),
    ] = None,
    sigma_x: Annotated[
        list[str] | None, option("An input, and the column of its error bars.", "NAME=NAME")
    ] = None,
    groups: Annotated[
        str | None, option("A column whose groups share one form, but not every constant.", "NAME")
    ] = None,
    template: Annotated[
        str | None,
        option('What is known, such as "a*exp(-k*t)" or "exp(-k*t)*f(p, q)".', "FORMULA"),
    ] = None,
    parameter: Annotated[
        list[str] | None,
        option("One of the template's, such as k=0.5 or k=0.5,low=0,per_group.", "NAME=START"),
    ] = None,
    increasing: Annotated[list[str] | None, _names("Inputs with which it never falls.")] = None,
    decreasing: Annotated[list[str] | None, _names("Inputs with which it never rises.")] = None,
    min_output: Annotated[float | None, option("The least that it may give.", "NUMBER")] = None,
    max_output: Annotated[float | None, option("The most that it may give.", "NUMBER")] = None,
    unit: Annotated[
        list[str] | None, option("Of an input or the target, such as speed=m/s.", "NAME=UNIT")
    ] = None,
    header_units: Annotated[
        bool, option('Take units from headers such as "speed (m/s)".', None, "--header-units")
    ] = False,
    dimensionless_constants: Annotated[
        bool, option("Allow only pure numbers as constants.", None, "--dimensionless-constants")
    ] = False,
    task: Annotated[
        Task | None, option("By default, a target of text or of two values is classified.")
    ] = None,
    held_out: Annotated[
        float | None,
        option(
            "The share of rows kept for testing. By default 0.25, but 0 under 40 rows, with a "
            "template or with groups.",
            "SHARE",
        ),
    ] = None,
    functions: Annotated[
        str | None, option('What formulas are made of, such as "+ - * / sqrt".', "NAMES")
    ] = None,
    loss: Annotated[
        str | None,
        option(
            "How errors count: auto, squared_error, relative_error, absolute_error, huber, "
            "poisson, gamma or tweedie.",
            "NAME",
        ),
    ] = None,
    tweedie_power: Annotated[
        float | None, option("Of the mean, that the variance grows as. By default 1.5.", "POWER")
    ] = None,
    outliers: Annotated[
        Outliers | None,
        option("Outliers are named, and by default kept in the fit."),
    ] = None,
    errors: Annotated[
        Errors | None, option("Standard errors allow for uneven noise, unless they are classical.")
    ] = None,
    balanced: Annotated[bool, option("Give every class the same total weight.")] = False,
    max_size: Annotated[int | None, option("The most nodes in a formula.", "N", min=1)] = None,
    generations: options.Generations = None,
    time: options.Time = None,
    seed: Annotated[int, option("The same seed gives the same formula.", "N", min=0)] = 0,
    jobs: options.Jobs = None,
    checkpoint: options.Checkpoint = None,
    resume: options.Resume = False,
    report: options.Report = None,
    save: Annotated[Path | None, file_option("Write the model, for predict.")] = None,
    as_json: options.Json = False,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    date_format: options.DateFormat = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> int:
    """Find a formula for one column of a table, or differential equations for a time series.

    Ctrl-C ends the search, and the best formula so far is printed and written.
    """
    _check_task(context)
    outputs = Outputs(report, save, checkpoint, as_json)
    outputs.check({"the table": table}, resume)

    from gp.formulas.search.first_run import compiling_aside

    if template is None:  # before the slow imports
        context.with_resource(compiling_aside(jobs))

    from gp.cli.fit import fit_table
    from gp.cli.knowledge import Knowledge, pairs
    from gp.cli.selection import Roles
    from gp.tables.dialect import Dialect

    dialect = Dialect(encoding, decimal, sheet, date_format, header)
    roles = Roles(
        target or [],
        use or [],
        drop or [],
        categorical or [],
        sigma or [],
        task,
        dict(pairs("--sigma-x", sigma_x or [])),
        groups,
    )
    knowledge = Knowledge(
        template,
        parameter or [],
        increasing or [],
        decreasing or [],
        min_output,
        max_output,
        unit or [],
        header_units,
        dimensionless_constants,
    )
    settings = _given(
        max_size=max_size,
        generations=generations,
        max_time=time,
        n_jobs=jobs,
        loss=loss,
        tweedie_power=tweedie_power,
        outliers=outliers and outliers.value,
        errors=errors and errors.value,
        class_weight="balanced" if balanced else None,
        functions=functions and functions.replace(",", " ").split(),
        checkpoint=checkpoint,
        resume=resume or None,
    )
    if dynamics is None:
        return fit_table(table, dialect, roles, knowledge, held_out, seed, settings, outputs)

    from gp.cli.dynamics import SeriesRoles, fit_dynamics

    series = SeriesRoles(dynamics, driven_by or [])
    settings |= {"random_state": seed, "time_input": time_input}
    return fit_dynamics(table, dialect, series, roles, knowledge, settings, outputs)


def _check_task(context: typer.Context) -> None:
    values = context.params.items()
    given = {name for name, e in values if e is not None and e is not False and e not in ((), [])}
    if not given & {"target", "dynamics"}:
        raise ValueError("Missing option '--target', or '--dynamics' for differential equations")
    is_dynamics = "dynamics" in given
    for name in sorted(given & (_NOT_FOR_DYNAMICS if is_dynamics else {"driven_by", "time_input"})):
        verb = "does not go with" if is_dynamics else "needs"
        raise ValueError(f"--{name.replace('_', '-')} {verb} --dynamics")


@app.command(epilog="Example: python -m gp predict pipes.json new.csv --keep pipe -o drops.csv")
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from fit --save.")],
    table: Annotated[Path, typer.Argument(metavar="TABLE", help=_TABLE)],
    keep: Annotated[list[str] | None, _names("Columns to copy beside the predictions.")] = None,
    probabilities: Annotated[
        bool, option("Add each class's probability.", None, "--probabilities")
    ] = False,
    interval: Annotated[
        float | None,
        option("Add the ends of an interval for a new observation, at 0.95 say.", "LEVEL"),
    ] = None,
    confidence: Annotated[
        float | None, option("Add the ends of the curve's confidence interval.", "LEVEL")
    ] = None,
    output: Annotated[
        Path | None,
        file_option("Write a .csv, .tsv or .xlsx file, not to the screen.", "--output", "-o"),
    ] = None,
    as_json: options.Json = False,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    date_format: options.DateFormat = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> None:
    """Apply a saved model to a table.

    Columns are found by name. The result is CSV with a row for each of the table's rows.
    """
    if table.suffix.lower() == ".json" != model.suffix.lower():
        raise ValueError(f"the model comes before the table: python -m gp predict {table} {model}")
    check_outputs({"--output": output}, {"the model": model, "the table": table})
    check_ending("--output", output, (".csv", ".tsv", ".txt", ".gz", ".xlsx"))

    from gp.cli.predict import predictions, write_predictions
    from gp.tables.dialect import Dialect

    dialect = Dialect(encoding, decimal, sheet, date_format, header)
    levels = _given(interval=interval, confidence=confidence)
    write_predictions(
        *predictions(model, table, dialect, keep or [], probabilities, levels), output, as_json
    )


@app.command(epilog="Example: python -m gp export pipes.json --to c -o pipes.c")
def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from fit --save.")],
    to: Annotated[Language, option("The language.")],
    output: Annotated[
        Path | None, file_option("Write a file, not to the screen.", "--output", "-o")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a saved model's formula as source code."""
    check_outputs({"--output": output}, {"the model": model})

    from gp.cli.export import export_model

    export_model(model, to.value, output, as_json)


@app.command(epilog="Example: python -m gp run queens --size 50 --report queens.html")
def run(
    problem: Annotated[
        str | None,
        typer.Argument(
            metavar="[PROBLEM]",
            help="Such as onemax, blocks or tsp. Leave it out to list them all.",
        ),
    ] = None,
    size: Annotated[int | None, option("Bits, queens, cities and so on.", "N")] = None,
    file: Annotated[Path | None, file_option("Read the instance from here.")] = None,
    population: Annotated[int | None, option("Individuals alive at once.", "N")] = None,
    generations: options.Generations = None,
    evaluations: Annotated[
        int | None, option("Stop after scoring this many individuals.", "N", min=1)
    ] = None,
    time: options.Time = None,
    patience: Annotated[
        int | None, option("Stop after this many generations with no gain.", "N", min=1)
    ] = None,
    seed: Annotated[
        int | None, option("Repeats a run. By default a new one, printed.", "N", min=0)
    ] = None,
    jobs: options.Jobs = None,
    checkpoint: options.Checkpoint = None,
    resume: options.Resume = False,
    report: options.Report = None,
    save: Annotated[Path | None, file_option("Write the result, for gp.load.")] = None,
    as_json: options.Json = False,
) -> int:
    """Solve one of the ready-made problems.

    Giving any budget lifts the default ones. Ctrl-C keeps the best so far.
    """
    outputs = Outputs(report, save, checkpoint, as_json)
    outputs.check({"the problem's file": file}, resume)

    from gp.cli.run import list_problems, run_problem

    if problem is None:
        return list_problems(as_json)
    budgets = {"generations": generations, "max_evaluations": evaluations, "max_time": time}
    settings = {"patience": patience, "population": population, "seed": seed, "n_jobs": jobs}
    files = {"checkpoint": checkpoint, "resume": resume or None}
    return run_problem(problem, size, file, _given(**budgets, **settings, **files), outputs)


@app.command(epilog='Example: python -m gp draw "sqrt(x**2 + y**2)" -o tree.svg')
def draw(
    formula: Annotated[
        str,
        typer.Argument(
            metavar="FORMULA", help='"x + sin(y)", "(+ x (sin y))" or a saved model\'s .json file.'
        ),
    ],
    output: Annotated[
        Path | None,
        file_option("Ends in .svg, .png, .pdf or .dot. Else DOT is printed.", "--output", "-o"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Draw a formula as a tree.

    A name that is called is a function, and any other is an input. Put a name with spaces between
    backticks, and -- before a formula that starts with a minus.
    """
    check_outputs({"--output": output}, {})
    graph = gp.draw(formula, output)
    if as_json:
        show_json({"dot": graph.source, "output": output})
    elif output is None:
        show(graph.source.expandtabs(2).rstrip())
    say("For a picture, add --output tree.svg" if output is None else f"Wrote {output}")


def _given(**settings: Any) -> dict[str, Any]:
    """What is not given is left to the library's defaults."""
    return {name: value for name, value in settings.items() if value is not None}
