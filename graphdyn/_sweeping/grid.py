"""The points of a sweep, their columns in its table, and each row's seed."""

import hashlib
import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import topologies as tp

from .. import _checks
from .._engine.kernels.randomness import draw
from .._errors import InputError

_BYTES_PER_ROW = 200


def _token(label: Any) -> str | None:
    """Return text that identifies a label in any process, or None if only its position does."""
    if isinstance(label, numbers.Integral) and abs(int(label)) > 2**53:
        return str(label)
    if isinstance(label, numbers.Real | np.bool_):
        return repr(float(label) + 0.0)
    if label is None or isinstance(label, str):
        return repr(label and str(label))
    if isinstance(label, tp.Topology):
        return label.fingerprint
    if isinstance(label, tuple | list | np.ndarray):
        tokens = [_token(item) for item in (label.tolist() if isinstance(label, np.ndarray) else label)]
        return None if None in tokens else f"[{', '.join(map(str, tokens))}]"
    return None


@dataclass(frozen=True)
class _Axis:
    labels: pd.Series
    values: list[Any]
    keys: np.ndarray  # a hash of the name with each label

    @classmethod
    def of(cls, name: Any, given: Any) -> "_Axis":
        if not isinstance(name, str):
            raise InputError(f"The names in over must be text, not {name!r}.")
        if (
            isinstance(given, str | set | pd.DataFrame)
            or not isinstance(given, Iterable)
            or getattr(given, "ndim", 1) == 0
        ):
            raise InputError(
                f"over[{name!r}] must be a sequence or a mapping of label to value, not {given!r}."
            )
        labels = list(given)
        if not labels:
            raise InputError(f"over[{name!r}] is empty: give it at least one value.")
        values = list(given.values()) if isinstance(given, Mapping) else labels
        tokens = (f"{name}={_token(label) or f'#{k}'}" for k, label in enumerate(labels))
        keys = b"".join(hashlib.blake2b(token.encode(), digest_size=8).digest() for token in tokens)
        column = pd.Series(np.fromiter(labels, object, len(labels))).infer_objects()
        return cls(column, values, np.frombuffer(keys, "<u8"))


class Grid:
    """The rows of a sweep: each point in turn, with the last name varying fastest, then each trial."""

    def __init__(self, over: Mapping[str, Any] | pd.DataFrame | None, trials: int, carry: str | None) -> None:
        if not isinstance(over, Mapping | pd.DataFrame | None):
            raise InputError(
                f"over must map each name to its values, or be a DataFrame of points, not {over!r}."
            )
        self._axes = {name: _Axis.of(name, values) for name, values in ({} if over is None else over).items()}
        self.names, self.trials, self.carry = list(self._axes), _checks.count("trials", trials), carry
        shape = [len(axis.values) for axis in self._axes.values()]
        listed = isinstance(over, pd.DataFrame) and bool(shape)
        self.points = shape[0] if listed else math.prod(shape)
        self.rows = self.points * self.trials
        _checks.fits_in_memory(
            self.rows * _BYTES_PER_ROW, f"A table of {self.rows:,} rows", "Sweep fewer points or trials."
        )
        indices = (
            [np.arange(self.points)] * len(shape) if listed else np.indices(shape).reshape(-1, self.points)
        )
        self._indices = dict(zip(self.names, indices, strict=True))
        # A chain is the points that differ only in the carried name; without one, each point is its own.
        self.chains, self.steps = np.arange(self.points), np.zeros(self.points, int)
        if carry is not None:
            _checks.known(carry, self.names, "a name in over (the value of carry)")
            self.chains = pd.factorize(self._point_keys())[0]
            self.steps = pd.Series(self.chains).groupby(self.chains).cumcount().to_numpy()

    def _point_keys(self) -> np.ndarray:
        """Hash each point by its labels, so that its seed outlives changes to the rest of the grid.

        The carried name is left out: a chain keeps one seed, and so whatever its `rng` builds.
        """
        keys = [axis.keys[self._indices[name]] for name, axis in self._axes.items() if name != self.carry]
        return sum(keys, np.zeros(self.points, np.uint64))

    def point(self, number: int) -> dict[str, Any]:
        """Return the swept values at one point."""
        return {name: axis.values[self._indices[name][number]] for name, axis in self._axes.items()}

    def seeds(self, seed: int, paired: bool) -> np.ndarray:
        """Return each row's seed."""
        streams = draw(seed, np.zeros(self.points, np.uint64) if paired else self._point_keys())
        return (
            (draw(streams[:, None], np.arange(self.trials)) >> 64 - _checks.SEED_BITS)
            .astype(np.int64)
            .ravel()
        )

    def columns(self) -> dict[str, Any]:
        """Return the table's columns that say which row is which."""
        points = np.arange(self.points).repeat(self.trials)
        table = {name: axis.labels.array[self._indices[name][points]] for name, axis in self._axes.items()}
        steps = {} if self.carry is None else {"step": self.steps[points]}
        return table | steps | {"trial": np.tile(np.arange(self.trials), self.points)}
