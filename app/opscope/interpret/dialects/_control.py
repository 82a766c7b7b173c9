"""Control flow: the func, scf, affine, cf and scope dialects."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from opscope.base import InputError, UnsupportedError
from opscope.chip import Breach
from opscope.interpret._lanes import Lanes, as_array, as_offset
from opscope.interpret._machine import MAX_LOOP_TRIPS, Machine
from opscope.interpret._memory import Fault
from opscope.interpret._registry import (
    BUILDERS,
    Step,
    builds,
    groups,
    ignore,
    mixed,
    results,
    runs,
    unsupported,
)
from opscope.interpret.dialects._scalar_loops import is_elementwise, run_at_once
from opscope.mlir.ir import Block, Operation

_ENDLESS_TRIPS = 2**31 - 1

ignore(
    "annotation.mark",
    "gpu.barrier",
    "symbol.bind_symbolic_shape",
)


@runs(
    "builtin.unrealized_conversion_cast",
    "torch_c.from_builtin_tensor",
    "torch_c.to_builtin_tensor",
    "torch_c.to_f64",
    "torch_c.to_i1",
    "torch_c.to_i64",
    "util.optimization_barrier",
)
def _forward(m: Machine, op: Operation, *operands: Any) -> Any:
    if len(operands) != len(op.results):
        raise unsupported(op, "between unequal numbers of values")
    return results(
        [
            m.round(value, result.type) if isinstance(value, np.ndarray) else value
            for value, result in zip(operands, op.results, strict=True)
        ]
    )


@runs("torch_c.from_f64", "torch_c.from_i1", "torch_c.from_i64")
def _to_python(m: Machine, op: Operation, value: Any) -> Any:
    return np.asarray(value).item()


@runs("symbol.symbolic_int")
def _symbolic_int(m: Machine, op: Operation, *operands: Any) -> Any:
    return None  # only ever bound to shapes, never computed with


@runs("cf.assert")
def _assert(m: Machine, op: Operation, condition: Any) -> None:
    if not np.all(condition):
        raise InputError(f"an assertion fails: {op.attributes['msg']}")


def loop_trips(m: Machine, op: Operation, start: Any, stop: Any, step: Any) -> range:
    start, stop, step = int(start), int(stop), int(step)
    if step <= 0:
        if start < stop:
            raise Fault(f"never ends: its step is {step}", Breach.ENDLESS)
        return range(0)
    count = (stop - start) // step
    if count >= _ENDLESS_TRIPS:
        raise Fault(
            f"as good as never ends: it makes {count:,} iterations", Breach.ENDLESS
        )
    if count > MAX_LOOP_TRIPS:
        raise UnsupportedError(
            f"{op.name} makes {count:,} iterations; the limit is {MAX_LOOP_TRIPS:,}"
        )
    trips = range(start, stop, step)
    if m.sub_blocks > 1 and "sub_block" in str(op.attributes.get("mapping")):
        return trips[m.sub_block :: m.sub_blocks]
    return trips


def _iterate(
    m: Machine, op: Operation, trips: Iterable[Any], carried: Sequence[Any]
) -> Any:
    body, outer = op.body, m.loops
    dtype = body.arguments[0].type.dtype
    for trip in trips:
        m.task.check()
        m.loops = (*outer, (op, trip))
        counter = trip.astype(dtype) if type(trip) is Lanes else dtype.type(trip)
        carried = m.run(body, (counter, *carried))
    m.loops = outer
    return results(carried)


@builds("scf.for")
def _for(op: Operation) -> Step:
    elementwise = is_elementwise(op)

    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        start, stop, stride = map(as_offset, operands[:3])
        if Lanes in map(type, operands[:2]) and int(stride) > 0:
            # Blocks in lockstep need only agree on the number of trips.
            count = int(np.maximum(-((start - stop) // stride), 0))
            steps = loop_trips(m, op, 0, count * stride, stride)
            return _iterate(m, op, (start + at for at in steps), operands[3:])
        trips = loop_trips(m, op, start, stop, stride)
        if elementwise and run_at_once(m, op, trips):
            return ()
        return _iterate(m, op, trips, operands[3:])

    return step


@runs("affine.for")
def _affine_for(m: Machine, op: Operation, *operands: Any) -> Any:
    lower, upper, carried = groups(op, operands)
    start = max(op.attributes["lowerBoundMap"].evaluate(lower))
    stop = min(op.attributes["upperBoundMap"].evaluate(upper))
    return _iterate(
        m, op, loop_trips(m, op, start, stop, op.attributes["step"]), carried
    )


def _points(
    m: Machine, op: Operation, bounds: Iterable[Sequence[Any]]
) -> Iterable[list[Any]]:
    outer = m.loops
    ranges = [loop_trips(m, op, *bound) for bound in zip(*bounds, strict=True)]
    for point in itertools.product(*ranges):
        m.task.check()
        m.loops = (*outer, *((op, trip) for trip in point))
        yield [np.int64(trip) for trip in point]
    m.loops = outer


@runs("scf.parallel")
def _parallel(m: Machine, op: Operation, *operands: Any) -> None:
    for point in _points(m, op, groups(op, operands)[:3]):
        m.run(op.body, point)


@runs("scf.forall")
def _forall(m: Machine, op: Operation, *operands: Any) -> Any:
    *dynamic, initial = groups(op, operands)
    names = ("staticLowerBound", "staticUpperBound", "staticStep")
    bounds = [mixed(op.attributes[n], d) for n, d in zip(names, dynamic, strict=True)]
    shared = dict(zip(op.body.arguments[len(bounds[0]) :], initial, strict=True))
    for point in _points(m, op, bounds):
        m.run(op.body, [*point, *initial])
        for insert in op.body.operations[-1].body.operations:
            values = [shared.get(v, m.values[v]) for v in insert.operands]
            step = BUILDERS["tensor.insert_slice"](insert)
            shared[insert.operands[1]] = step(m, insert, *values)
    return results(list(shared.values()))


@runs("scf.while")
def _while(m: Machine, op: Operation, *carried: Any) -> Any:
    before, after = (region.blocks[0] for region in op.regions)
    outer = m.loops
    for trip in range(m.open_loop_limit):
        m.task.check()
        m.loops = (*outer, (op, trip))
        again, *passed = m.run(before, carried)
        if not again:
            m.loops = outer
            return results(passed)
        carried = tuple(m.run(after, passed))
    raise m.endless()


def _run_branch(m: Machine, blocks: Sequence[Block]) -> Any:
    return results(m.run(blocks[0])) if blocks else ()


@runs("scf.if")
def _if(m: Machine, op: Operation, condition: Any) -> Any:
    if np.ndim(condition):  # in the body of a structured op, for all elements at once
        yes, no = (m.run(r.blocks[0]) if r.blocks else [] for r in op.regions)
        return results([np.where(condition, *p) for p in zip(yes, no, strict=True)])
    return _run_branch(m, op.regions[0 if condition else 1].blocks)


@runs("affine.if")
def _affine_if(m: Machine, op: Operation, *operands: Any) -> Any:
    inside = op.attributes["condition"].contains(operands)
    return _run_branch(m, op.regions[0 if inside else 1].blocks)


@runs("scf.index_switch")
def _switch(m: Machine, op: Operation, key: Any) -> Any:
    cases = op.attributes["cases"]
    chosen = 1 + cases.index(int(key)) if int(key) in cases else 0
    return _run_branch(m, op.regions[chosen].blocks)


@runs("scf.execute_region", "scope.scope")
def _scope(m: Machine, op: Operation) -> Any:
    if len(op.regions[0].blocks) > 1:
        raise unsupported(op, "with several blocks")
    return _run_branch(m, op.regions[0].blocks)


def apply_map(op: Operation, operands: Sequence[Any]) -> tuple[Any, ...]:
    numbers = [x if np.ndim(x) else as_offset(x) for x in operands]
    return tuple(op.attributes["map"].evaluate(numbers))


@runs("affine.apply", "affine.min", "affine.max")
def _apply(m: Machine, op: Operation, *operands: Any) -> Any:
    chosen, *others = apply_map(op, operands)
    for other in others:
        chosen = (np.minimum if op.name == "affine.min" else np.maximum)(chosen, other)
    return as_array(chosen).astype(np.int64, copy=False)
