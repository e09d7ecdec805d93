"""Sharing a single large run between threads, in pieces that suit the cache."""

import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numba
import numpy as np

from ..._limits import granted_cores
from . import crowding, tiling
from .calls import GRAIN, Call, Program
from .work_sharing import BOARD_SIZE, OPEN, assist, run_tiles, run_wedge, share

_MOST_THREADS = 8  # memory bandwidth runs out
_PIECES_PER_THREAD = 8
_LOOK_SECONDS = 0.004
_TILE = 32  # grains
_CACHE_BYTES = 2**22  # for the nodes between the first pass of a group and the last


def available_cores() -> int:
    """Return how many cores this process may use, or what NUMBA_NUM_THREADS says."""
    settings = vars(numba.config)  # filled in at import, out of a type checker's sight
    cores = settings["NUMBA_NUM_THREADS"]
    return int(min(cores, granted_cores()) if cores == settings["NUMBA_DEFAULT_NUM_THREADS"] else cores)


def _cut(count: int, pieces: int) -> tuple[np.ndarray, np.ndarray]:
    """Return where each piece begins and ends."""
    borders = np.arange(min(pieces, count) + 1) * count // min(pieces, count)
    return borders[:-1], borders[1:]


class Threads:
    """Splits calls into pieces, and lends threads to them for the length of a slice."""

    def __init__(self, threads: int, nodes: int, node_bytes: int) -> None:
        self._threads, self._board = min(threads, _MOST_THREADS), np.zeros(BOARD_SIZE, np.int64)
        if threads > 1:
            Call(assist, board=self._board, wanted=self._board)  # compiles it, which a helper has no time for
        self._made: dict[tuple[tiling.Pass, ...], list[Call]] = {}
        self._grains = -(-nodes // GRAIN)
        # A stretch loses the lag at both ends, and a third one keeps its two wedges apart.
        self._most_lag = min(self._grains // (3 * self._threads), _CACHE_BYTES // (GRAIN * node_bytes))

    def shared(self, calls: Iterable[Call]) -> list[Call]:
        """Return calls that do the same, in tiles and on all the threads where that can be done."""
        shared = []
        for group in tiling.grouped(calls, self._most_lag):
            if isinstance(group, list):
                if (key := tuple(group)) not in self._made:  # a time block repeats its steps
                    self._made[key] = self._tiled(group)
                shared += self._made[key]
            elif isinstance(group.loop, range) and self._threads > 1:
                pieces = _cut(len(group.loop), self._threads * _PIECES_PER_THREAD)
                shared.append(self._sharing(group, *pieces))
            else:
                shared.append(group)
        return shared

    def _tiled(self, group: list[tiling.Pass]) -> list[Call]:
        lag, threads = group[-1].lag, self._threads
        each = min(self._grains // (threads * (8 * lag + 1)), _PIECES_PER_THREAD) if threads > 1 else 1
        begins, ends = _cut(self._grains, threads * max(each, 1))
        table = np.array([(behind, loop.per_grain, loop.iterations) for _, loop, behind in group]).ravel()
        program = Program(call for call, _, _ in group)
        copies = program.copies(len(ends))  # the kernels write bounds into them
        addresses = copies.ctypes.data + copies.strides[0] * np.arange(len(ends))
        block = max(loop.block / loop.per_grain for _, loop, _ in group)
        tile = math.ceil(math.ceil(_TILE / block) * block)
        tiles = Call(run_tiles, program=program, begin=0, end=0, table=table, tile=tile, deepest=lag)
        tiles.keeps.append(copies)
        stretches = self._sharing(tiles, addresses, begins, ends)
        if not lag:
            return [stretches]
        wedge = Call(run_wedge, program=program, before=0, after=0, table=table, tile=tile, deepest=lag)
        return [stretches, self._sharing(wedge, addresses, ends, ends % self._grains)]

    def _sharing(self, call: Call, *leading: np.ndarray) -> Call:
        """Return a call that makes this one for each piece, with its own first arguments."""
        pieces = Program([call]).copies(len(leading[0]))
        pieces[::-1, 2 : 2 + len(leading)] = np.transpose(leading)
        sharing = Call(
            share, board=self._board, pieces=pieces.ctypes.data, count=len(pieces), length=pieces.shape[1]
        )
        sharing.keeps += [call, pieces]
        return sharing

    def _help(self, seat: crowding.Seat) -> None:
        """Take pieces, and look up from them now and then to leave if the machine is busy."""
        wanted, watch = np.ones(1, np.int64), crowding.Stopwatch()
        take_pieces = Call(assist, board=self._board, wanted=wanted).callable()
        while self._board[OPEN]:
            take_pieces()
            elapsed, worked = watch.lap()
            if seat.is_crowded(elapsed, worked):
                return seat.step_back()
            wanted[0] = 2 * wanted[0] if elapsed < _LOOK_SECONDS else (wanted[0] + 1) // 2

    @contextmanager
    def assisting(self) -> Iterator[None]:
        """Keep the helpers at the board. They spin while they wait, so this must not span Python code."""
        seats, watch = crowding.helping(self._threads), crowding.Stopwatch()
        helpers = [threading.Thread(target=self._help, args=[seat], daemon=True) for seat in seats]
        try:
            self._board[OPEN] = 1
            for helper in helpers:
                helper.start()
            yield
        finally:
            self._board[OPEN] = 0
            for helper in filter(threading.Thread.is_alive, helpers):
                helper.join()
        if seats and crowding.seats[0].is_crowded(*watch.lap()):  # a helper's core would serve it better
            for seat in crowding.helping(self._threads)[-1:]:
                seat.step_back()
