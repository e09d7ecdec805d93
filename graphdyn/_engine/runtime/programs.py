"""The main loop, which runs programs: lists of kernel calls that are data, so it is compiled only once.

A program is an array of integers. Each call is a kernel's address, the call's length and its
arguments; a zero ends the list.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..simd.lanes import Calls, Lanes, Numbers, Vectors, any_lane, inlined
from . import control as c


@intrinsic(prefer_literal=True)
def pointer(_: Any, address: Any, element: Any) -> Any:
    """Turn an address into a pointer to elements named like "float64" or, for vectors, "word:8"."""
    kind, _, width = element.literal_value.partition(":")
    result = types.CPointer(Lanes(kind, int(width)) if width else getattr(types, kind))
    return result(address, element), lambda context, builder, _, args: builder.inttoptr(
        args[0], context.get_value_type(result)
    )


@intrinsic
def address(_: Any, values: Any, index: Any) -> Any:
    """Return where `values[index]` is."""
    return types.int64(values, types.intp), lambda context, builder, _, args: builder.ptrtoint(
        builder.gep(args[0], [args[1]]), ir.IntType(64)
    )


@intrinsic
def invoke(_: Any, program: Any, at: Any) -> Any:
    """Make the call that starts at a position in a program."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        call = builder.gep(args[0], [args[1]])
        kernel = builder.inttoptr(
            builder.load(call), ir.FunctionType(ir.VoidType(), [call.type]).as_pointer()
        )
        builder.call(kernel, [builder.gep(call, [ir.IntType(64)(2)])])
        return context.get_dummy_value()

    return types.none(program, types.intp), generate


@inlined
def run(program: Calls) -> None:
    """Make each call of a program."""
    at = 0
    while program[at] != 0:
        invoke(program, at)
        at += program[at + 1]


def run_program(program: Calls) -> None:
    """Do as `run`, as a kernel of its own."""
    run(program)


def advance(
    control: Vectors, remaining: Numbers, refill: Calls, load: Calls, switch: Calls, step: Calls
) -> None:
    """Step until all runs have ended, one pauses or no steps remain of this slice."""
    while remaining[0] > 0:
        remaining[0] -= 1
        if any_lane(control[c.STATUS] > c.RUNNING):
            run(refill)
            if any_lane(control[c.STATUS] == c.RUNNING):
                run(load)
        running = control[c.STATUS] == c.RUNNING
        if not any_lane(running) or any_lane(running & (control[c.RECORDED] >= control[c.LIMIT])):
            return
        if any_lane(running & (control[c.T] >= control[c.BARRIER])):
            control[c.BARRIER] = control[c.T_END]
            run(switch)
        run(step)
