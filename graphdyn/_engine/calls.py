"""Binding kernels to buffers, and lists of such calls into programs."""

import ctypes
import itertools
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .cache import compiled
from .kernels import programs
from .kernels.lanes import WIDTH

GRAIN = 256  # nodes; a large run is cut into tiles of whole grains

_ALIGNMENT = 8 * WIDTH
_PAGE = 4096
_shifts = itertools.cycle(range(0, 13 * _PAGE, 13 * _ALIGNMENT))
_VECTOR_KINDS = {"float64": "float", "uint64": "word", "int32": "index"}
_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_void_p)  # a call through this releases the interpreter lock

Kernel = Callable[..., None] | str  # a function in `kernels`, or generated source that defines `kernel`


def round_up(count: int, multiple: int) -> int:
    """Return the least multiple that is not below the count."""
    return -(-count // multiple) * multiple


def vectors(count: int, dtype: Any = np.float64, width: int = WIDTH, *, zeroed: bool = True) -> np.ndarray:
    """Return aligned memory for vectors, with a spare one at the end for unused arcs to point at.

    Unless it is `zeroed`, all of it holds leftovers.
    """
    size = count * width * np.dtype(dtype).itemsize
    # Long buffers would all start alike within a page, and then compete for the same sets of the cache.
    is_long = size >= _PAGE // 2
    raw = (np.zeros if zeroed else np.empty)(size + 2 * _ALIGNMENT + is_long * _PAGE, np.uint8)
    start = (next(_shifts) - raw.ctypes.data) % (_PAGE if is_long else _ALIGNMENT)
    return raw[start : start + size].view(dtype).reshape(count, width)


def staggered(count: int) -> int:
    """Return how far apart to put rows of this many vectors, so that they fall in different cache sets."""
    return count | 1 if count >= 16 else count


def repeated(numbers: Iterable[float]) -> np.ndarray:
    """Return a vector for each number, which holds it in every lane."""
    column = np.fromiter(numbers, float)[:, None]
    out = vectors(len(column))
    out[:] = column
    return out


def _unpacking(kind: Any, position: int) -> str:
    if kind is None:
        return "None"
    if kind is int:
        return f"arguments[{position}]"
    dtype, *width = kind
    element = f"{_VECTOR_KINDS[dtype.name]}:{width[0]}" if width else dtype.name
    return f'pointer(arguments[{position}], "{element}")'


@cache
def _address(kernel: Kernel, kinds: tuple[Any, ...]) -> int:
    body = (
        kernel if isinstance(kernel, str) else f"from {kernel.__module__} import {kernel.__name__} as kernel"
    )
    lines = [
        "from graphdyn._engine.kernels.lanes import inlined",
        "from graphdyn._engine.kernels.programs import pointer",
        body,
        "body = inlined(getattr(kernel, 'py_func', kernel))",
        "def entry(arguments):",
        f"    body({', '.join(_unpacking(kind, k) for k, kind in enumerate(kinds))})",
    ]
    return compiled("\n".join(lines) + "\n").address


class OverNodes(NamedTuple):
    """A loop that goes through the nodes in order, and so can be cut at any grain."""

    iterations: int
    per_grain: int
    reach: int = 0  # how many grains away it reads, round the ends too
    ends_stage: bool = False  # whether the next loop that reads so far needs what this one writes
    block: int = 1  # it is quickest on a multiple of so many iterations


class Call:
    """A kernel with its arguments, compiled for their types on first use.

    An argument is an integer, None, a flat array (a pointer to numbers) or a two-dimensional
    array from `vectors` (a pointer to vectors, one a row). The first may be a `range` or `OverNodes`,
    which becomes the two bounds of a loop that threads can divide.
    """

    def __init__(self, kernel: Kernel, *arguments: Any) -> None:
        kinds: list[Any] = []
        words = []
        self.loop = loop = arguments[0] if isinstance(arguments[0], (range, OverNodes)) else None
        if loop is not None:
            arguments = 0, len(loop) if isinstance(loop, range) else loop.iterations, *arguments[1:]
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                assert argument.flags.c_contiguous
                kinds.append((argument.dtype, *argument.shape[1:]))
                words.append(argument.ctypes.data)
            elif isinstance(argument, Program):
                kinds.append((argument.words.dtype,))
                words.append(argument.words.ctypes.data)
            else:
                kinds.append(None if argument is None else int)
                words.append(argument or 0)
        self.words = [_address(kernel, tuple(kinds)), len(words) + 2, *words]
        self.keeps: list[Any] = [arguments]  # the memory that `words` points into

    def callable(self) -> Callable[[], None]:
        """Return a Python function that makes this call."""
        function, words = _ENTRY(self.words[0]), np.array(self.words[2:], np.int64)
        address = words.ctypes.data
        return lambda _keep=(self, words): function(address)  # type: ignore[misc]


class Program:
    """Calls to be made in order, in the form that `kernels.programs.run` reads."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self._calls = list(calls)
        words = itertools.chain.from_iterable(call.words for call in self._calls)
        self.words: np.ndarray = np.array([*words, 0], np.int64)

    def callable(self) -> Callable[[], None]:
        """Return a Python function that runs this program."""
        return Call(programs.run, self).callable()

    def copies(self, count: int) -> np.ndarray:
        """Return a copy of the words in each row. They are valid for as long as the program is kept."""
        return self.words[None].repeat(count, axis=0)
