"""Checks on arguments, with messages that name the argument and the fix."""

import difflib
import itertools
import math
import numbers
import reprlib
import secrets
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from ._errors import InputError
from ._limits import free_memory

SEED_BITS = 53  # what a float64, and so any pandas column, holds exactly


def _is_finite(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except OverflowError:  # a whole number too large for a float
        return False


def number(name: str, value: Any) -> float:
    """Return a finite real number as a float."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, (float, int, numbers.Real)) or not _is_finite(value):
        raise InputError(f"{name} must be a finite number, not {reprlib.repr(value)}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """Return a finite number above zero."""
    checked = number(name, value)
    if checked <= 0:
        raise InputError(f"{name} must be positive, not {checked:g}.")
    return checked


def probability(name: str, value: Any) -> float:
    """Return a number in [0, 1]."""
    checked = number(name, value)
    if not 0 <= checked <= 1:
        raise InputError(f"{name} is a probability: give a number from 0 to 1, not {checked:g}.")
    return checked


def count(name: str, value: Any) -> int:
    """Return a whole number of at least 1."""
    checked = number(name, value)
    if checked < 1 or not checked.is_integer():
        raise InputError(f"{name} must be a whole number of at least 1, not {checked:g}.")
    return int(checked)


def flag(name: str, value: Any) -> bool:
    """Return a boolean. Text such as "no" would otherwise count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def finite_array(name: str, value: Any) -> np.ndarray:
    """Return a read-only float64 copy of an array of finite real numbers."""
    try:
        given = np.asarray(value)
        if given.dtype.kind not in "biufO" or np.ma.is_masked(value):
            raise TypeError
        if given.dtype.kind == "O" and any(x is None or isinstance(x, str) for x in given.flat):
            raise TypeError  # NumPy would read None as NaN, and parse text
        array = given.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{name} must be real numbers, in rows of equal length, not {reprlib.repr(value)}."
        ) from None
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0]
        where = f" at index {index.tolist()}" if array.ndim else ""
        raise InputError(f"{name} is {array[tuple(index)]}{where}: give finite numbers, not NaN or infinity.")
    array.flags.writeable = False
    return array


def interval(name: str, value: Any) -> tuple[float, float]:
    """Return a pair (low, high)."""
    pair = finite_array(name, value)
    if pair.shape != (2,) or pair[0] > pair[1]:
        raise InputError(f"{name} must be a pair (low, high), not {value!r}.")
    return float(pair[0]), float(pair[1])


def seed(value: Any) -> int:
    """Return the seed as an integer, drawing one if it is None or a generator."""
    if value is None:
        return secrets.randbits(SEED_BITS)
    if isinstance(value, np.random.Generator):
        return int(value.integers(2**SEED_BITS))
    if isinstance(value, float) and value.is_integer():  # a row of a numeric table turns it into one
        value = int(value)
    if not isinstance(value, int | np.integer) or not 0 <= int(value) < 2**64:
        raise InputError(f"seed must be None or a whole number from 0 to 2**64 - 1, not {value!r}.")
    return int(value)


def known(name: Any, choices: Collection[str], what: str) -> None:
    """Refuse a name that is not among the choices; `what` reads like "a variable of lorenz"."""
    if isinstance(name, str) and name in choices:
        return
    close = difflib.get_close_matches(str(name), list(choices), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    options = f"Choose from {listed(choices, most=20)}." if choices else "It has none."
    raise InputError(f"{name!r} is not {what}. {options}{hint}")


def listed(items: Iterable[Any], most: int = 5) -> str:
    """Return the first few items as text for a message."""
    shown = [x.item() if isinstance(x, np.generic) else x for x in itertools.islice(items, most + 1)]
    return ", ".join(map(repr, shown[:most])) + (", ..." if len(shown) > most else "")


def spare_memory() -> int:
    """Return the bytes that one job may take: most of what is free now."""
    return int(0.8 * free_memory())


def fits_in_memory(size: float, what: str, fix: str) -> None:
    """Refuse a job of `size` bytes that the machine cannot hold."""
    if size > 2**26 and size > (spare := spare_memory()):  # asking the system costs more than a small job
        raise InputError(f"{what} needs {size / 1e9:,.1f} GB, and {spare / 1e9:,.1f} GB is free. {fix}")
