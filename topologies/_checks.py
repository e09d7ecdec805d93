"""Argument checks and size limits."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from ._errors import TopologyError

MAX_NODES = 50_000_000
MAX_EDGES = 50_000_000  # Building this many takes a few gigabytes.

Seed = int | np.random.Generator | None


def whole_number(name: str, value: Any, minimum: int = 1) -> int:
    """Return `value` as an int. A float such as 1e6 passes."""
    is_whole = isinstance(value, (int, Integral)) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not is_whole or value < minimum:
        raise TopologyError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def node_count(value: Any, minimum: int = 1, name: str = "n") -> int:
    """Return a number of nodes that is within the limit."""
    count = whole_number(name, value, minimum)
    if count > MAX_NODES:
        raise TopologyError(f"{name} is {count:,}, over the limit of {MAX_NODES:,} nodes. Use fewer nodes.")
    return count


def check_edge_count(count: float, fix: str, limit: int = MAX_EDGES) -> None:
    """Refuse to list `count` edges, before any memory is taken."""
    if count > limit:
        raise TopologyError(f"This would list {int(count):,} edges or so, over the limit of {limit:,}. {fix}")


def probability(name: str, value: Any) -> float:
    """Return `value` as a float in [0, 1]."""
    if not isinstance(value, (float, Real)) or not 0 <= float(value) <= 1:
        raise TopologyError(f"{name} must be a probability between 0 and 1, not {value!r}.")
    return float(value)


def flag(name: str, value: Any) -> bool:
    """Return `value` as a bool, so that a string such as "no" cannot pass for True."""
    if not isinstance(value, bool | np.bool_):
        raise TopologyError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def generator(seed: Seed) -> np.random.Generator:
    """Return a generator that is independent of the global ones."""
    if isinstance(seed, np.random.Generator):
        return seed
    if not (seed is None or (isinstance(seed, int | np.integer) and seed >= 0)):
        raise TopologyError(f"seed must be an int of 0 or more, a np.random.Generator or None, not {seed!r}.")
    return np.random.default_rng(seed)
