"""The interpreter's loops, which run a body in a frame of their own.

They are called like the runtime's operations, and find their frame before the machine.
"""

from functools import cache
from typing import Any

from gp.trees.generic.interpreter import FRAME, WORD, column_of, reserve
from primitives.compiler.addresses import LOOP_SIGNATURE, pointer
from primitives.compiler.disk_cache import cached_cfunc
from primitives.compiler.jit import inner, int64
from primitives.compiler.records import record_at
from primitives.generic.runtime.comprehensions import MAX_TURNS
from primitives.generic.runtime.memory import (
    CELL,
    LENGTH_BITS,
    MACHINE,
    Machine,
    failed,
    item,
    length,
)
from primitives.generic.runtime.sequences import equal
from primitives.generic.types import FLOAT

SINGLE, ENUMERATED, ZIPPED = range(3)
"""What a comprehension loops over. Its step has that in the place of a result's type."""

_FRAME_CELLS = FRAME.itemsize // CELL


@inner
def _new_frame(outer: int, body: int, count: int, variables: int) -> int:
    """Its address, or 0 if the steps ran out. Its lanes and variables are still to be written."""
    parent = record_at(outer, FRAME)
    m = record_at(parent.machine, MACHINE)
    address = reserve(m, _FRAME_CELLS + (1 + variables) * count)
    if m.steps < 0:
        return 0
    frame = record_at(address, FRAME)
    frame.machine, frame.evaluate, frame.parent = parent.machine, parent.evaluate, outer
    frame.body, frame.count, frame.stride = body, count, CELL * count
    frame.lanes = address + CELL * _FRAME_CELLS
    frame.variables = frame.lanes + CELL * count
    return address


def _each(operands: Any, count: int) -> None:
    """The body's results on the items of one sequence or two, with any failures among them."""
    m, out = record_at(operands[-1], MACHINE), pointer(operands[0], 0.0)
    xs, ys, total = pointer(operands[2], 0.0), pointer(operands[3], 0.0), 0
    for case in range(count):
        failure = abs(xs[case]) + abs(ys[case])
        out[case] = failure if failed(failure) else min(length(xs[case]), length(ys[case]))
        total += 0 if failed(failure) else int64(out[case])
    form, variables = m.gives, 1 + (m.gives != SINGLE)
    address = _new_frame(operands[-2], operands[1], total, variables)
    if not address:
        return
    frame, lane = record_at(address, FRAME), 0
    lanes, bound = pointer(frame.lanes, WORD), pointer(frame.variables, 0.0)
    for case in range(count):
        x, y, size = xs[case], ys[case], 0 if failed(out[case]) else int64(out[case])
        for index in range(size):
            lanes[lane + index], bound[(variables - 1) * total + lane + index] = (
                case,
                item(m, y, index),
            )
        for index in range(0 if form == SINGLE else size):
            bound[lane + index] = item(m, x, index) if form == ZIPPED else index
        lane += size
    start = (column_of(frame, address, operands[1]) - m.cells) // CELL
    for case in range(count):
        if not failed(out[case]):
            out[case], start = (start << LENGTH_BITS) + out[case], start + int64(out[case])


@inner
def _advance(address: int, body: int, out: Any) -> None:
    """Give each of a frame's cases the body's result as its next value."""
    frame = record_at(address, FRAME)
    frame.body = body
    results, lanes = pointer(column_of(frame, address, body), 0.0), pointer(frame.lanes, WORD)
    for lane in range(frame.count if record_at(frame.machine, MACHINE).steps >= 0 else 0):
        out[lanes[lane]] = results[lane]


def _fold(operands: Any, count: int) -> None:
    m, out = record_at(operands[-1], MACHINE), pointer(operands[0], 0.0)
    xs, start, kind = pointer(operands[2], 0.0), pointer(operands[3], 0.0), m.takes
    address = _new_frame(operands[-2], operands[1], count, int64(2))
    if not address:
        return
    frame, turn = record_at(address, FRAME), int64(0)
    lanes, bound = pointer(frame.lanes, WORD), pointer(frame.variables, 0.0)
    for case in range(count):
        out[case], lanes[case] = xs[case] if failed(xs[case]) else start[case], case
    while m.steps >= 0:
        m.takes, active = kind, 0
        for lane in range(frame.count):
            case = lanes[lane]
            if not failed(out[case]) and turn < length(xs[case]):
                lanes[active], bound[active] = case, out[case]
                bound[count + active] = item(m, xs[case], turn)
                active += 1
        if not active:
            break
        frame.count, turn = active, turn + 1
        _advance(address, operands[1], out)


@inner
def _same(m: Machine, kind: int, a: float, b: float) -> bool:
    """Sequences are compared by their items, as their handles depend on what was memoised."""
    m.takes = kind
    return a == b if kind <= FLOAT else equal(m, a, b)


def _while(operands: Any, count: int) -> None:
    m, out = record_at(operands[-1], MACHINE), pointer(operands[0], 0.0)
    address, kind = _new_frame(operands[-2], operands[1], count, int64(1)), m.gives
    if not address:
        return
    frame = record_at(address, FRAME)
    lanes, bound = pointer(frame.lanes, WORD), pointer(frame.variables, 0.0)
    for case in range(count):
        out[case], lanes[case] = pointer(operands[3], 0.0)[case], case
    for turn in range(MAX_TURNS):
        active = 0
        for lane in range(frame.count):
            value = out[lanes[lane]]
            is_final = failed(value) or (turn > 0 and _same(m, kind, value, bound[lane]))
            if not is_final:
                lanes[active], bound[active] = lanes[lane], value
                active += 1
        if not active:
            break
        frame.count, frame.body, active = active, operands[1], 0
        tests = pointer(column_of(frame, address, operands[1]), 0.0)
        if m.steps < 0:
            break
        for lane in range(frame.count):
            if failed(tests[lane]):
                out[lanes[lane]] = tests[lane]
            elif tests[lane]:
                lanes[active], bound[active] = lanes[lane], bound[lane]
                active += 1
        frame.count = active
        _advance(address, operands[2], out)


@cache
def compiled_loop(name: str) -> Any:
    return cached_cfunc({"each": _each, "fold": _fold, "while": _while}[name], LOOP_SIGNATURE)
