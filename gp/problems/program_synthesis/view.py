"""What a report shows of a program that was made from examples."""

import math
from typing import Any

from gp.problems.program_synthesis.examples import agree
from gp.problems.program_synthesis.fitness import ExampleErrors
from gp.trees import Program

_SHOWN, _CHARACTERS = 8, 34


def _clipped(text: str) -> str:
    return text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"


def code_view(fitness: ExampleErrors, program: Program) -> dict[str, Any]:
    """Kind "code": the `source`, how many examples are `right` of the `total`, and some `rows`.

    A row has the inputs, the output wanted and the one given, as text, and whether that is right.
    """
    examples, count, rows = fitness.examples.rows, len(fitness.examples.inputs), list[Any]()
    results = fitness.genome.compiled_on(fitness.examples.inputs_only())(program)
    for example, found in zip(examples, results, strict=True):
        wanted = example[count:] if len(example) > count + 1 else example[-1]
        fails = isinstance(found, float) and not math.isfinite(found)
        given = "no result" if fails else repr(found)
        texts = ", ".join(map(repr, example[:count])), repr(wanted), given
        is_right = not fails and agree(found, wanted, fitness.tolerance)
        rows.append([*map(_clipped, texts), is_right])
    rows.sort(key=lambda row: row[-1])
    counts = {"right": sum(row[-1] for row in rows), "total": len(rows)}
    return {"kind": "code", "source": program.python(), "rows": rows[:_SHOWN], **counts}
