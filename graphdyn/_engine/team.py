"""The threads that help with a single large run."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numba
import numpy as np

from .calls import Call
from .kernels import team

LEAST_NUMBERS = 2**15  # in the state; below this, a pass is over before another core has its data
_MOST_THREADS = 8  # memory bandwidth runs out
_PIECES_PER_THREAD = 8


def available_cores() -> int:
    """Return how many cores this process may use, or what NUMBA_NUM_THREADS says."""
    return int(numba.config.NUMBA_NUM_THREADS)


class Team:
    """Splits calls into pieces, and lends threads to them for the length of a slice."""

    def __init__(self, threads: int) -> None:
        self._threads, self._board = min(threads, _MOST_THREADS), np.zeros(team.BOARD_SIZE, np.int64)
        self._assist = Call(team.assist, self._board).callable() if threads > 1 else None

    def shared(self, calls: Iterable[Call]) -> list[Call]:
        """Return the calls, with those that can be shared replaced by calls that share them."""
        return [self._share(call) if self._assist and call.is_divisible else call for call in calls]

    def _share(self, call: Call) -> Call:
        bounds = np.unique(
            np.linspace(call.words[2], call.words[3], self._threads * _PIECES_PER_THREAD + 1).astype(int)
        )
        programs = np.tile([*call.words, 0], (len(bounds) - 1, 1))
        programs[:, 2], programs[:, 3] = bounds[:-1], bounds[1:]
        addresses = programs.ctypes.data + programs.strides[0] * np.arange(len(programs))[::-1]
        sharing = Call(team.share, self._board, addresses.ctypes.data, len(addresses))
        sharing.keeps += [call, programs, addresses]
        return sharing

    @contextmanager
    def assisting(self) -> Iterator[None]:
        """Keep the helpers at the board. They spin while they wait, so this must not span Python code."""
        helpers = [threading.Thread(target=self._assist, daemon=True) for _ in range(self._threads - 1)]
        try:
            self._board[team.OPEN] = 1
            for helper in helpers:
                helper.start()
            yield
        finally:
            self._board[team.OPEN] = 0
            for helper in filter(threading.Thread.is_alive, helpers):
                helper.join()
