"""`synthesis`: the problem of writing a function that fits examples."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from gp.engine import Problem, checks
from gp.problems.domains import BoundView
from gp.problems.program_synthesis.constants import constants_in
from gp.problems.program_synthesis.examples import read_examples
from gp.trees import GenericSet, Trees
from primitives.generic.types import TYPES, plain


def synthesis(
    examples: Iterable[tuple[tuple[Any, ...], Any]],
    constants: Sequence[Any] = (),
    tolerance: float = 1e-4,
    *,
    names: Sequence[str] | None = None,
    functions: Sequence[Callable[..., Any]] | Mapping[str, Callable[..., Any]] = (),
    exclude: Sequence[str] = (),
    types: Sequence[Any] = (),
    max_size: int = 48,
) -> Problem:
    """Find a small Python function that gives each example's output for its inputs.

    The fitness is 0 for a program that is right on all of them. `best.python()` is its source.

    Args:
        examples: Pairs of a tuple of inputs and the output. Several outputs are a tuple. Values are
            `bool`, `int`, `float`, `str`, or lists of ints, floats or strings.
        constants: Values that the program may need, besides those that the examples suggest.
        tolerance: How far a float may be from the example's.
        names: The names of the function's arguments.
        functions: Your own annotated functions, which join the built-ins.
        exclude: The names of built-ins to leave out.
        types: Types that the examples lack but the program may use, such as `str` for digits.
        max_size: The most nodes of a program.
    """
    # These load the compiled runtime, which other problems have no use for.
    from gp.problems.program_synthesis.fitness import ExampleErrors
    from gp.problems.program_synthesis.operators import settings_for
    from gp.problems.program_synthesis.view import code_view

    tolerance = checks.real_number("tolerance", tolerance, 0)
    read = read_examples(examples, tolerance)
    lists = {"constants": constants, "functions": functions, "exclude": exclude}
    for argument, value in (*lists.items(), ("names", names or ())):
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise TypeError(f"{argument} must be a list, not {value!r}")
    names = read.default_names() if names is None else list(names)
    if len(names) != len(read.inputs) or len(set(names)) < len(names):
        raise ValueError(f"names must be {len(read.inputs)} different names, not {names!r}")
    if any(map(callable, constants := list(map(plain, constants)))):
        raise TypeError(f"constants must be plain values, not {reprlib.repr(constants)}")
    left_out = [checks.choice("each of exclude", name, GenericSet.BUILT_INS) for name in exclude]
    built_in = [name for name in GenericSet.BUILT_INS if name not in left_out]
    if isinstance(functions, Mapping):
        every: Any = dict(zip(built_in, built_in, strict=True)) | dict(functions)
    else:
        every = [*built_in, *functions]
    outputs = tuple(TYPES[code] for code in read.outputs)
    pset = GenericSet(
        {name: TYPES[code] for name, code in zip(names, read.inputs, strict=True)},
        every,
        list({repr(each): each for each in constants + constants_in(read)}.values()),
        outputs if len(outputs) > 1 else outputs[0],
        types,
    )
    genome = Trees(pset, max_size)
    fitness = ExampleErrors(genome, read, tolerance)
    return Problem(
        genome,
        fitness,
        "min",
        0,
        name="A program from examples",
        view=BoundView(partial(code_view, fitness), genome, fitness.domain),
        defaults=settings_for(fitness),
    )
