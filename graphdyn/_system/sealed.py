"""Telling when a function must give the same equations as before, so that a sweep need not trace it again."""

import dis
import itertools
from collections.abc import Hashable
from functools import lru_cache, partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from .._expressions.numpy_rules import UFUNCS

_PURE_IN_NUMPY = {*UFUNCS, "abs", "clip", "where", "pi", "e"}
_PLAIN = {float, int, str, np.float64}
_NAME_ALONE = {"__name__"}
_REACHING_OUT = ("IMPORT", "STORE_GLOBAL", "DELETE_GLOBAL", "STORE_DEREF", "MAKE_FUNCTION")


@lru_cache(maxsize=256)
def _globals_used(code: CodeType) -> tuple[set[str], list[str]] | None:
    """Return the globals that must be NumPy, and the others. None if the code could reach any further."""
    as_numpy, others = set(), []
    for step, following in itertools.pairwise(dis.get_instructions(code)):
        if step.opname.startswith(_REACHING_OUT):
            return None
        if step.opname == "LOAD_GLOBAL":
            if following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval in _PURE_IN_NUMPY:
                as_numpy.add(step.argval)
            else:
                others.append(step.argval)
    return as_numpy, others


def all_it_reads(function: Any) -> Hashable | None:
    """Return a function's code with every outside value that it reads, if those are plain numbers or text.

    For any other, such as one that calls a helper or reads an array, return None.
    """
    values: tuple[Any, ...] = ()
    if type(function) is partial and not function.keywords and function.__dict__.keys() <= _NAME_ALONE:
        function, values = function.func, function.args
    # An attribute such as __wrapped__ can hide defaults from the signature.
    if (
        type(function) is not FunctionType
        or function.__dict__
        or not (used := _globals_used(function.__code__))
    ):
        return None
    outside, (as_numpy, others) = function.__globals__.get, used
    for name in as_numpy:
        if outside(name) is not np:
            return None
    if others or function.__closure__:
        try:
            values += *map(outside, others), *[cell.cell_contents for cell in function.__closure__ or ()]
        except ValueError:  # a name of the enclosing function that has no value yet
            return None
    return (function.__code__, repr(values)) if _PLAIN.issuperset(map(type, values)) else None
