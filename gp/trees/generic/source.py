"""A tree as a plain Python function, made by inlining the source of its primitives."""

import ast
import builtins
import copy
import keyword
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, count
from typing import Any, cast

from gp.trees.generic.metering import METER, Meter, metered
from gp.trees.nodes import Nodes
from gp.trees.structure import children
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.source import unused_identifier
from gp.trees.vocabulary import Vocabulary
from primitives.generic.lowering import lower
from primitives.generic.syntax import Definition, definition_of, local_names
from primitives.generic.types import (
    FLOATS,
    INTS,
    NAMES,
    STR,
    STRS,
    TUPLE,
    Body,
    Variable,
    as_type,
    zero,
)

Scope = tuple[tuple[int, str], ...]
"""The type and the name of each bound variable, from the outermost."""

_NAME = "program"
_LOOP_NAMES = {STR: ("c", "d"), STRS: ("word", "other")}  # by the type of what is looped over


class _Writer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._taken = {*keyword.kwlist, *vars(builtins), "math", _NAME} - {"_"}
        self.inputs = [unused_identifier(label, self._taken) for label in vocabulary.inputs]
        self.own: dict[Any, str] = {}
        """The functions that cannot be inlined, with the keyword for each."""
        self.statements: list[ast.stmt] = []
        self.needs_math = False

    def expression(self, row: Nodes, scope: Scope = (), always: bool = True) -> ast.expr:
        """`always` is whether it is sure to be computed, so that its loops can go before it."""
        op, _, value = row.item(0)
        symbol = self._vocabulary.symbols[op]
        if not symbol.takes:
            return self._leaf(op, symbol, value, scope)
        signature = self._vocabulary.signature(symbol)
        if signature[-1] != TUPLE and lower(symbol.meaning, signature):
            return self._inlined(symbol, children(row), scope, always)
        arguments = [self.expression(each, scope, always) for each in children(row)]
        if signature[-1] == TUPLE:
            return ast.Tuple(arguments)
        if symbol.meaning not in self.own:
            self.own[symbol.meaning] = unused_identifier(symbol.label, self._taken)
        copies = [  # as the function may change a list that it is given
            ast.Call(ast.Name("list"), [each], []) if code in (INTS, FLOATS, STRS) else each
            for each, code in zip(arguments, signature, strict=False)
        ]
        return ast.Call(ast.Name(self.own[symbol.meaning]), copies, [])

    def _leaf(self, op: int, symbol: Symbol, number: float, scope: Scope) -> ast.expr:
        if symbol.kind is Kind.INPUT:
            return ast.Name(self.inputs[op])
        value = symbol.value_of(number) if symbol.kind is Kind.CONSTANT else symbol.meaning
        if isinstance(value, Variable):
            names = [name for code, name in reversed(scope) if code == value.type]
            if value.index < len(names):
                return ast.Name(names[value.index])
            value = zero(value.type)
        text = repr(value).replace("inf", "1e999") if type(value) is float else repr(value)
        return ast.parse(text, mode="eval").body

    def _inlined(self, symbol: Symbol, rows: list[Nodes], scope: Scope, always: bool) -> ast.expr:
        parameters, body = cast(Definition, definition_of(symbol.meaning))
        signature, nodes = self._vocabulary.signature(symbol), list(ast.walk(body))
        self.needs_math |= any(getattr(node, "id", "") == "math" for node in nodes)
        eager = always and not any(isinstance(node, ast.IfExp | ast.BoolOp) for node in nodes)
        arguments = dict(zip(parameters, zip(rows, signature, strict=False), strict=True))
        local = {name: self._local_name(name, signature[-2]) for name in local_names(body)}

        def substituted(node: Any) -> Any:
            name = getattr(node.func if isinstance(node, ast.Call) else node, "id", None)
            if name in arguments:
                row, kind = arguments[name]
                if not isinstance(kind, Body):
                    return self.expression(row, scope, eager)
                bound = zip(kind.binds, (local[each.id] for each in node.args), strict=True)
                return self.expression(row, (*scope, *bound), False)
            if isinstance(node, ast.arg):
                return ast.arg(local[node.arg])
            return ast.Name(local[name]) if name in local else _rebuilt(node, substituted)

        result = substituted(body)
        if not isinstance(result, ast.Module):
            return result
        if always:
            self.statements += result.body[:-1]
            return result.body[-1].value  # type: ignore[attr-defined]
        used = {node.id for node in ast.walk(result) if isinstance(node, ast.Name)}
        heading = f"({', '.join(name for _, name in scope if name in used)})"
        heading = unused_identifier("loop", self._taken) + heading
        self.statements += [definition := ast.parse(f"def {heading}: ...").body[0]]
        vars(definition)["body"] = result.body
        return ast.parse(heading, mode="eval").body

    def _local_name(self, name: str, looped_over: int) -> str:
        if name == "_":
            return name
        items = _LOOP_NAMES.get(looped_over, ("x", "y", "z"))
        stems = {"i": ("i", "j", "k"), "x": items, "y": items}.get(name, (name,))
        names: Iterator[str] = chain(stems, (f"{stems[0]}{number}" for number in count(2)))
        return unused_identifier(next(n for n in names if n not in self._taken), self._taken)


def _rebuilt(node: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of a node of a syntax tree, with each of its children changed."""
    if isinstance(node, list):
        return list(map(change, node))
    if isinstance(node, ast.AST):
        node = copy.copy(node)
        vars(node).update({name: change(part) for name, part in ast.iter_fields(node)})
    return node


def _tidied(node: Any) -> Any:
    """The same as a person would write it, without the lists that are only passed through."""
    match node := _rebuilt(node, _tidied):
        case ast.For(iter=ast.Call(ast.Name("list"), [inner])):
            node.iter = inner
        case ast.comprehension(iter=ast.Call(ast.Name("list"), [inner])):
            node.iter = inner
        case ast.ListComp(
            item, [ast.comprehension(ast.Name(name), ast.ListComp(ast.Name(kept), [inner]), [])]
        ) if getattr(inner.target, "id", None) == kept:
            return ast.ListComp(item, [_renamed(inner, kept, name)])
    return node


def _renamed(node: Any, old: str, new: str) -> Any:
    if isinstance(node, ast.Name) and node.id == old:
        node = copy.copy(node)
        node.id = new
        return node
    return _rebuilt(node, partial(_renamed, old=old, new=new))


def _with_bare_generators(node: Any) -> Any:
    """`unparse` would put a second pair of brackets around a call's only argument."""
    match node := _rebuilt(node, _with_bare_generators):
        case ast.Call(
            ast.Name("sum" | "all" | "any") | ast.Attribute(attr="join"),
            [ast.ListComp() | ast.GeneratorExp() as only],
        ):
            node.args = [ast.Name(ast.unparse(only)[1:-1])]
    return node


def _written(row: Nodes, vocabulary: Vocabulary) -> tuple[str, dict[str, Any]]:
    """The source, and the functions that it takes as keywords."""
    writer, pset = _Writer(vocabulary), vocabulary.pset
    result = writer.expression(row)
    typed: Sequence[Any] = list(zip(writer.inputs, pset.inputs.values(), strict=True))
    parameters = [f"{name}: {NAMES[code]}" for name, code in typed]
    parameters += ["*", *writer.own.values()] if writer.own else []
    gives = ", ".join(NAMES[code] for code in pset.outputs)
    gives = f"tuple[{gives}]" if len(pset.outputs) > 1 else gives
    function: Any = ast.parse(f"def {_NAME}({', '.join(parameters)}) -> {gives}: ...").body[0]
    function.body = _with_bare_generators(_tidied([*writer.statements, ast.Return(result)]))
    source = "import math\n\n\n" * writer.needs_math + ast.unparse(function) + "\n"
    return source, {name: own for own, name in writer.own.items()}


def python_source(row: Nodes, vocabulary: Vocabulary) -> str:
    return _written(row, vocabulary)[0]


def variable_names(row: Nodes, vocabulary: Vocabulary) -> dict[int, str]:
    """What `python_source` writes for each bound variable, by its position in the tree."""

    class Marker(_Writer):
        def expression(self, part: Nodes, scope: Scope = (), always: bool = True) -> ast.expr:
            written, (op, _, position) = super().expression(part, scope, always), part.item(0)
            if isinstance(vocabulary.symbols[op].meaning, Variable):
                vars(written)["position"] = int(position)
            return written

    numbered, writer = row.copy(), Marker(vocabulary)
    for position, op in enumerate(row["op"].tolist()):
        if isinstance(vocabulary.symbols[op].meaning, Variable):
            numbered["value"][position] = position  # a variable has no other use for it
    result = writer.expression(numbered)
    nodes = chain(*map(ast.walk, _tidied([*writer.statements, result])))
    return {vars(node)["position"]: ast.unparse(node) for node in nodes if "position" in vars(node)}


def python_function(row: Nodes, vocabulary: Vocabulary) -> Callable[..., Any]:
    """What `python_source` defines, with a limit on its steps. So the two cannot disagree."""
    source, own = _written(row, vocabulary)
    scope: dict[str, Any] = {}
    exec(compile(metered(source), f"<{_NAME}>", "exec"), scope)
    function, types = partial(scope[_NAME], **own), vocabulary.pset.inputs.values()
    names = scope[_NAME].__code__.co_varnames[: len(types)]
    codes = dict(zip(names, types, strict=True))

    def program(*inputs: Any, **named: Any) -> Any:
        # What is left over or unknown goes through, for Python to refuse.
        inputs = (*map(as_type, inputs, types, names), *inputs[len(types) :])
        named |= {name: as_type(named[name], codes[name], name) for name in named if name in codes}
        return function(*inputs, **named, **{METER: Meter((inputs, named))})

    return program
