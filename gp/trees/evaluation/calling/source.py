"""A program as generated Python source: slow to compile, and the quickest to call."""

from collections.abc import Callable
from typing import Any

from gp.trees.evaluation.calling.templates import Templates
from gp.trees.structure import Record, live_branches, records, referenced_in
from gp.trees.symbols import Kind

_MAX_NESTED_CALLS = 90  # each may open two brackets, and Python's parser takes 200


def compile_source(templates: Templates, packed: bytes) -> Callable[..., Any]:
    """The packed program as a function of its inputs, which it does not check."""
    main, definitions = live_branches(records(packed), templates.vocabulary.symbols)
    lines = []
    for definition, body in definitions:
        parameters = ", ".join(f"p{index}" for index in range(definition.meaning))
        lines += [f"def s{definition.index}({parameters}):", *_statements(templates, body)]
    lines += [f"def main({templates.inputs}):", *_statements(templates, main)]
    scope = dict(templates.scope)
    exec(compile("\n".join(lines), "<program>", "exec"), scope)
    return scope.pop("main")


def _statements(templates: Templates, nodes: list[Record]) -> list[str]:
    """One nested expression, after an assignment for each node that needs a variable."""
    texts, symbols = templates.texts, templates.vocabulary.symbols
    shared = templates.vocabulary.structure.shared
    assigned = referenced_in(nodes, symbols) if shared else set()
    if not templates.nestable or sum(span > 1 for _, span, _ in nodes) > _MAX_NESTED_CALLS:
        assigned |= {at for at, (op, _, _) in enumerate(nodes) if symbols[op].kind >= Kind.FUNCTION}
    lines: dict[int, str] = {}
    stack: list[str] = []
    for at, (op, span, value) in reversed(list(enumerate(nodes))):
        if arity := len(symbols[op].takes):  # its span is a suffix that no descendant has
            stack[-arity:] = [texts[op].format(*stack[: -arity - 1 : -1], n=span)]
        elif shared and symbols[op].kind is Kind.REFERENCE:
            stack.append(f"v{at + int(value)}")
        elif (holds := symbols[op].holds) is object:
            stack.append(f"f{op}[{int(value)}]")
        else:
            stack.append(texts[op] or f"({holds(value)!r})")
        if at in assigned:
            lines[at], stack[-1] = f" v{at} = {stack[-1]}", f"v{at}"
    # Side effects keep the interpreter's order: backwards if results are shared, else postorder.
    order = lines if shared else sorted(lines, key=lambda at: at + nodes[at][1])
    return [*(lines[at] for at in order), f" return {stack[0]}"]
