"""Source in a language that cannot call back to Python, so that every function is written out."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from gp.trees.symbols import Symbol
from gp.trees.text.decompositions import lowered
from gp.trees.text.notation import Expression, Writer, template
from gp.trees.text.source import Source
from primitives.tracing import UFUNCS, Step, Trace

if TYPE_CHECKING:
    from gp.estimators.inputs import Column
    from gp.trees.program import Program

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_SIGNS |= {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
_SIGNS |= {"equal": "==", "not_equal": "!="}


class Model(NamedTuple):
    """Programs of a table's columns: a prediction, features, or the log-odds of classes."""

    programs: Sequence["Program"]
    columns: Sequence["Column"]
    sources: Sequence[tuple[int, int | None]]
    """For each input, its column and, for an indicator, which label it stands for."""
    is_transform: bool = False
    classes: Sequence[Any] = ()
    base_rates: Sequence[float] = ()
    """What stands in for log-odds that are not defined."""


class TracedSource(Source):
    """Its `templates` are keyed by the operations of traces, and not by built-ins."""

    operators: ClassVar[Mapping[str, str]] = {sign: f" {sign} " for sign in _SIGNS.values()}

    def __init__(self, model: Model) -> None:
        super().__init__(model.programs[0].vocabulary)
        self.model = model

    @abstractmethod
    def source(self) -> str:
        """The whole text."""

    def results(self) -> list[str]:
        return [self.expressions(program)[0] for program in self.model.programs]

    def read_columns(self) -> tuple[list[str], Expression | None]:
        """Name each column, and assign the indicators. Also the test that every label is known."""
        model, names, known = self.model, dict[int, str](), None
        used = {op for program in model.programs for op in program.row["op"].tolist()}
        for op, (index, label) in enumerate(model.sources):
            column = model.columns[index]
            if label is None:
                names[index] = self.inputs[op]
                continue
            if label == 0:
                names[index] = self.new_name(column.name)
                tests = [
                    self.operation("equal", self.name(names[index]), self.literal(code))
                    for code in codes_of(column.labels)
                ]
                is_known = self._all_or_any("logical_or", tests)
                known = self._all_or_any("logical_and", [*filter(None, [known]), is_known])
            if op in used:
                indicator, _ = self.operation("float", tests[label])
                self.assignments.append(self.assignment.format(self.inputs[op], indicator))
        return list(names.values()), known

    def _all_or_any(self, operation: str, tests: Sequence[Expression]) -> Expression:
        result, *others = tests
        for test in others:
            result = self.operation(operation, result, test)
            result = self.shortened(result, self.assignments, self.new_name)
        return result

    def literal(self, value: float) -> Expression:
        """A number that is written as it is."""
        return self.number(repr(value))

    def constant(self, symbol: Symbol, value: float) -> Expression:
        return self.literal(value)

    def function(self, symbol: Symbol) -> Writer:
        return self.call(symbol)

    def call(self, symbol: Symbol) -> Writer:
        try:
            trace = lowered(symbol, {"negative", *_SIGNS, *self.templates})
        except ValueError as error:
            raise ValueError(
                f"the function {symbol.label!r} cannot be exported to {self.language}: {error}"
            ) from None
        uses = Counter(index for step in trace.steps for index in step.operands)
        return partial(self._replayed, trace, uses)

    def operation(self, name: str, *operands: Expression) -> Expression:
        if name in self.templates:
            return template(self.templates[name])(*operands)
        return (self.negation if name == "negative" else self.binary(_SIGNS[name]))(*operands)

    def reused(self, expression: Expression) -> Expression:
        """What stands for an expression that is needed more than once."""
        text = expression[0]
        if " " not in text and "(" not in text:
            return expression
        name = self.new_name(f"part{len(self.assignments)}")
        self.assignments.append(self.assignment.format(name, text))
        return self.name(name)

    def _replayed(self, trace: Trace, uses: Counter[int], *operands: Expression) -> Expression:
        places = iter(range(len(trace.steps)))

        def kept(result: Expression) -> Expression:
            if uses[next(places)] > 1:
                return self.reused(result)
            return self.shortened(result, self.assignments, self.new_name)

        def write(step: Step, operands: list[Expression]) -> Expression:
            if step.operation == "number":
                return kept(self.literal(step.number))
            return kept(self.operation(step.operation, *operands))

        return trace.replay(list(map(kept, operands)), write)


def calls(operations: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """Templates that call the function of each name, for the operation in the same place."""
    return {
        operation: f"{name}({', '.join(['{}'] * getattr(UFUNCS.get(operation), 'nin', 1))})"
        for operation, name in zip(operations, names, strict=True)
    }


def codes_of(labels: Sequence[Any]) -> list[float]:
    """The numbers that stand for labels: themselves if all are numbers, or else their positions."""
    with suppress(TypeError, ValueError):
        numbers = list(map(float, labels))
        if len(set(filter(math.isfinite, numbers))) == len(labels):
            return numbers
    return list(map(float, range(len(labels))))


def legend(labels: Sequence[Any]) -> str:
    """For a comment, and so in ASCII on one line."""
    return ", ".join(f"{c:.15g} is {x!a}" for c, x in zip(codes_of(labels), labels, strict=True))


def described(column: "Column") -> str:
    """Likewise."""
    detail = legend(column.labels) or ascii(str(column.time or column.unit)).strip("'")
    return f"{column.name!a}" + f" ({detail})" * bool(detail)
