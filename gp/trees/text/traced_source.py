"""Source in a language that cannot call back to Python, so that every function is written out."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import zip_longest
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
    """Programs of a table's columns: predictions, features, or the log-odds of classes."""

    programs: Sequence["Program"]
    columns: Sequence["Column"]
    sources: Sequence[tuple[int, int | None]]
    """For each input, its column and, for an indicator, which label it stands for."""
    is_transform: bool = False
    classes: tuple[Any, ...] = ()
    base_rates: Sequence[float] = ()
    """What stands in for log-odds that are not defined."""
    by_group: Sequence[Mapping[int, Sequence[float]]] = ()
    """For each program, the inputs that are constants, with a value for each label of a column."""

    @property
    def is_single(self) -> bool:
        """Whether it gives one number for a row, and not a row of them."""
        return len(self.programs) == 1 and not (self.is_transform or self.classes)

    @property
    def function_name(self) -> str:
        return "transform" if self.is_transform else "class_scores" if self.classes else "predict"


class TracedSource(Source):
    """Its `templates` are keyed by the operations of traces, and not by built-ins."""

    operators: ClassVar[Mapping[str, str]] = {sign: f" {sign} " for sign in _SIGNS.values()}

    def __init__(self, model: Model) -> None:
        super().__init__(model.programs[0].vocabulary)
        self.model = model
        self._of_group: dict[Symbol, Expression] = {}

    @abstractmethod
    def source(self) -> str:
        """The whole text."""

    def results(self) -> list[str]:
        results = []
        for program, by_group in zip_longest(self.model.programs, self.model.by_group):
            for op, values in (by_group or {}).items():
                index, zero = self.model.sources[op][0], self.literal(0.0)
                symbol = self.vocabulary.symbols[op]
                terms = [
                    self.operation(
                        "where", self.is_label(index, at), self.constant(symbol, v), zero
                    )
                    for at, v in enumerate(values)
                ]
                self._of_group[symbol] = self.reused(self._reduced("add", terms))
            results += self.expressions(program)
        return results

    def leaf(self, symbol: Symbol) -> Writer:
        write = super().leaf(symbol)
        return lambda value: self._of_group.get(symbol) or write(value)

    @cached_property
    def column_names(self) -> list[str]:
        plain = {index: op for op, (index, _) in enumerate(self.model.sources)}
        return [
            self.new_name(column.name) if column.labels else self.inputs[plain[index]]
            for index, column in enumerate(self.model.columns)
        ]

    def is_label(self, index: int, label: int) -> Expression:
        """Whether the column at `index` holds this one of its labels."""
        code = codes_of(self.model.columns[index].labels)[label]
        return self.operation("equal", self.name(self.column_names[index]), self.literal(code))

    def read_labels(self) -> str:
        """Assign the indicators. Returns the test that every label is known, if there are any."""
        model = self.model
        used = {op for program in model.programs for op in program.row["op"].tolist()}
        for op, (index, label) in enumerate(model.sources):
            if label is not None and op in used:
                indicator, _ = self.operation("float", self.is_label(index, label))
                self.assignments.append(self.assignment.format(self.inputs[op], indicator))
        known = [
            self._reduced("logical_or", [self.is_label(index, at) for at in range(len(labels))])
            for index, labels in enumerate(column.labels for column in model.columns)
            if labels
        ]
        return self._reduced("logical_and", known)[0] if known else ""

    def _reduced(self, operation: str, operands: Sequence[Expression]) -> Expression:
        result, *others = operands
        for operand in others:
            result = self.operation(operation, result, operand)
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


@lru_cache(maxsize=16)
def codes_of(labels: tuple[Any, ...]) -> list[float]:
    """The numbers that stand for labels: themselves if all are numbers, or else their positions."""
    with suppress(TypeError, ValueError):
        numbers = [float({"False": 0, "True": 1}.get(each, each)) for each in labels]
        if len(set(filter(math.isfinite, numbers))) == len(labels):
            return numbers
    return list(map(float, range(len(labels))))


def legend(labels: tuple[Any, ...]) -> str:
    """For a comment, and so in ASCII on one line."""
    return ", ".join(f"{c:.15g} is {x!a}" for c, x in zip(codes_of(labels), labels, strict=True))


def described(column: "Column") -> str:
    """Likewise."""
    detail = legend(column.labels) or ascii(str(column.time or column.unit)).strip("'")
    return f"{column.name!a}" + f" ({detail})" * bool(detail)
