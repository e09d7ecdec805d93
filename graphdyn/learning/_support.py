"""What the estimators share: compiling and seeding."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from .. import _checks
from .._engine.runtime.cache import kept_on_disk
from .._errors import InputError


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk if there is anywhere to write."""
    return kept_on_disk(numba.njit(nogil=True)(function))


def generator(random_state: Any) -> np.random.Generator:
    """Return a generator of our own, so that None never touches NumPy's global one."""
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31 - 1))
    try:
        return np.random.default_rng(_checks.seed(random_state))
    except InputError:
        raise InputError(
            f"random_state must be None, a whole number from 0 up or a NumPy generator, not {random_state!r}."
        ) from None


def not_negative(name: str, value: Any) -> float:
    """Return a finite number of at least zero."""
    checked = _checks.number(name, value)
    if checked < 0:
        raise InputError(f"{name} must not be negative, but it is {checked:g}.")
    return checked
