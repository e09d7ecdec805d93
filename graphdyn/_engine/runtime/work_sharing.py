"""Sharing one call's loop between threads, for a single large run.

A call that can be shared takes the bounds of its loop as its first two arguments, and its iterations
are independent, so the result does not depend on who does which. Threads take pieces as they come
free, so one that the system has put aside holds up nothing but its own piece.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..simd.lanes import Calls, Numbers, inlined
from .programs import invoke, pointer, run

# The board that the threads share. Each cell has a cache line to itself.
LEFT, UNFINISHED, PIECES, LENGTH, OPEN = range(0, 40, 8)
BOARD_SIZE = 40
_IS_X86 = binding.get_process_triple().startswith("x86")


@intrinsic
def _exchange(_: Any, board: Any, cell: Any, expected: Any, new: Any) -> Any:
    """Set a cell if it holds what is expected, atomically, and return whether it did."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        outcome = builder.cmpxchg(builder.gep(args[0], [args[1]]), args[2], args[3], "seq_cst", "seq_cst")
        return builder.extract_value(outcome, 1)

    return types.boolean(board, types.intp, types.int64, types.int64), generate


@intrinsic
def _read(_: Any, board: Any, cell: Any) -> Any:
    """Read a cell that other threads write, easing off the core since this is done in a loop."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _IS_X86:
            pause = ir.FunctionType(ir.VoidType(), [])
            builder.call(cgutils.get_or_insert_function(builder.module, pause, "llvm.x86.sse2.pause"), [])
        return builder.load_atomic(builder.gep(args[0], [args[1]]), "acquire", 8)

    return types.int64(board, types.intp), generate


@inlined
def _take_one(board: Numbers, cell: int) -> int:
    """Lower a count that is above zero and return it, or return -1."""
    count = _read(board, cell)
    while count > 0 and not _exchange(board, cell, count, count - 1):
        count = _read(board, cell)
    return count - 1


@inlined
def _work(board: Numbers) -> int:
    done, piece = 0, _take_one(board, LEFT)
    while piece >= 0:
        run(pointer(board[PIECES] + 8 * piece * board[LENGTH], "int64"))
        _take_one(board, UNFINISHED)
        done, piece = done + 1, _take_one(board, LEFT)
    return done


def share(board: Numbers, pieces: int, count: int, length: int) -> None:
    """Run `count` programs of one length, which start at `pieces`, with whatever help there is."""
    board[PIECES], board[LENGTH], board[UNFINISHED] = pieces, length, count
    _exchange(board, LEFT, 0, count)
    _work(board)
    while _read(board, UNFINISHED) > 0:
        pass


def assist(board: Numbers, wanted: Numbers) -> None:
    """Take pieces until the board closes, or about as many as are `wanted` have been done."""
    done = 0
    while done < wanted[0] and _read(board, OPEN) > 0:
        done += _work(board)


@inlined
def _call_between(program: Calls, at: int, table: Numbers, row: int, first: int, last: int) -> None:
    if first < last:
        program[at + 2], program[at + 3] = first * table[row + 1], min(last * table[row + 1], table[row + 2])
        invoke(program, at)


def run_tiles(program: Calls, begin: int, end: int, table: Numbers, tile: int, deepest: int) -> None:
    """Make a program's calls tile by tile, each lagging behind the front and stopping short of both ends.

    `table` holds each call's lag in grains, how many of its iterations make a grain, and how many it has.
    """
    for front in range(begin, end + deepest, tile):
        at = row = 0
        while program[at] != 0:
            lag = table[row]
            first, last = max(front - lag, begin + lag), min(front + tile - lag, end - lag)
            _call_between(program, at, table, row, first, last)
            at, row = at + program[at + 1], row + 3


def run_wedge(program: Calls, before: int, after: int, table: Numbers, tile: int, deepest: int) -> None:
    """Make the calls, in tiles, where `run_tiles` stopped short: `before` a grain, and from another on."""
    for front in range(0, 2 * deepest, tile):
        at = row = 0
        while program[at] != 0:
            lag = table[row]
            first, last = front - lag, min(front + tile - lag, lag)
            _call_between(program, at, table, row, before + first, before + min(last, 0))
            _call_between(program, at, table, row, after + max(first, 0), after + last)
            at, row = at + program[at + 1], row + 3
