"""Binding kernels to buffers, and lists of such calls into programs."""

import ctypes
import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple, get_args

import numpy as np

from ..simd.lanes import Calls, Numbers, Vectors
from .cache import compiled
from .programs import run_program

GRAIN = 256  # nodes; a large run is cut into tiles of whole grains
_VECTOR_KINDS = {"float64": "float", "uint64": "word", "int32": "index"}
_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_void_p)  # a call through this releases the interpreter lock

Kernel = Callable[..., None] | str  # a function, or generated source that defines `kernel`


def _is_record(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, tuple)


@cache
def _parameters(kernel: Kernel | type) -> dict[str, Any]:
    """Return the annotations of a kernel's parameters or a record's fields. Generated kernels have none."""
    if isinstance(kernel, str):
        return dict.fromkeys(re.findall(r"^def kernel\((.*)\):$", kernel, re.MULTILINE)[0].split(", "), Any)
    return {name: annotation for name, annotation in kernel.__annotations__.items() if name != "return"}


@cache
def _fits(kind: Any, annotation: Any) -> bool:
    """Return whether an argument of a kind may stand for a parameter."""
    given = (
        kind if kind in (int, Calls) else type(None) if kind is None else (Numbers, Vectors)[len(kind) > 1]
    )
    return annotation in (Any, given) or given in get_args(annotation)


def _bind(owner: Kernel | type, arguments: Mapping[str, Any], words: list[int]) -> tuple[Any, ...]:
    """Check arguments by name and type, add them to `words` in order, and return their kinds."""
    parameters, kinds = _parameters(owner), []
    if parameters.keys() != arguments.keys():
        raise TypeError(f"A kernel and its call differ in {sorted(parameters.keys() ^ arguments.keys())}.")
    for name, annotation in parameters.items():
        value = arguments[name]
        kind: Any
        if _is_record(annotation) and isinstance(value, annotation):
            kinds.append((annotation, *_bind(annotation, value._asdict(), words)))
            continue
        if isinstance(value, np.ndarray) and value.flags.c_contiguous:
            kind, word = (value.dtype, *value.shape[1:]), value.ctypes.data
        elif isinstance(value, Program):
            kind, word = Calls, value.words.ctypes.data
        else:
            kind, word = (None, 0) if value is None else (int, operator.index(value))
        if not _fits(kind, annotation):
            raise TypeError(f"A kernel's {name} must be {annotation}, not {kind}.")
        kinds.append(kind)
        words.append(word)
    return tuple(kinds)


def _unpacking(kind: Any, positions: Iterator[int]) -> str:
    """Return the code that makes an argument from its words."""
    if isinstance(kind, tuple) and _is_record(kind[0]):
        return f"{kind[0].__name__}({', '.join(_unpacking(each, positions) for each in kind[1:])})"
    word = f"arguments[{next(positions)}]"
    if kind in (None, int):
        return word if kind else "None"
    dtype, *width = (np.dtype(np.int64),) if kind is Calls else kind
    element = f"{_VECTOR_KINDS[dtype.name]}:{width[0]}" if width else dtype.name
    return f'pointer({word}, "{element}")'


@cache
def _address(kernel: Kernel, kinds: tuple[Any, ...]) -> int:
    records, positions = filter(_is_record, _parameters(kernel).values()), itertools.count()
    lines = [
        "from graphdyn._engine.simd.lanes import inlined",
        "from graphdyn._engine.runtime.programs import pointer",
        *(f"from {record.__module__} import {record.__name__}" for record in records),
        kernel if isinstance(kernel, str) else f"from {kernel.__module__} import {kernel.__name__} as kernel",
        "body = inlined(getattr(kernel, 'py_func', kernel))",
        "def entry(arguments):",
        f"    body({', '.join(_unpacking(kind, positions) for kind in kinds)})",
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
    """A kernel with its arguments, which are checked by name and type. It is compiled for them on first use.

    An argument is an integer, None, a flat array (`Numbers`), a two-dimensional one from `vectors`
    (`Vectors`), a `Program` (`Calls`) or a record of such. A `loop` becomes the kernel's `first` and `last`,
    which must lead its parameters, and threads can divide it.
    """

    def __init__(self, kernel: Kernel, loop: range | OverNodes | None = None, /, **arguments: Any) -> None:
        self.loop, words = loop, list[int]()
        if loop is not None:
            arguments |= {"first": 0, "last": len(loop) if isinstance(loop, range) else loop.iterations}
        address = _address(kernel, _bind(kernel, arguments, words))
        self.words = [address, len(words) + 2, *words]
        self.keeps: list[Any] = [arguments]  # the memory that `words` points into

    def callable(self) -> Callable[[], None]:
        """Return a Python function that makes this call."""
        function, words = _ENTRY(self.words[0]), np.array(self.words[2:], np.int64)
        address = words.ctypes.data
        return lambda _keep=(self, words): function(address)  # type: ignore[misc]


class Program:
    """Calls to be made in order, in the form that `programs.run` reads."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self._calls = list(calls)
        words = itertools.chain.from_iterable(call.words for call in self._calls)
        self.words: np.ndarray = np.array([*words, 0], np.int64)

    def callable(self) -> Callable[[], None]:
        """Return a Python function that runs this program."""
        return Call(run_program, program=self).callable()

    def copies(self, count: int) -> np.ndarray:
        """Return a copy of the words in each row. They are valid for as long as the program is kept."""
        return self.words[None].repeat(count, axis=0)
