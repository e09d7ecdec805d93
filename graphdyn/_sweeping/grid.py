"""The points of a sweep, their columns in its table, and each row's seed."""

import hashlib
import math
import numbers
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import topologies as tp

from .. import _checks
from .._engine.simd.randomness import draw
from .._errors import InputError

_BYTES_PER_ROW = 200


def _token(label: Any) -> str | None:
    """Return text that identifies a label in any process, or None if only its position does."""
    if isinstance(label, float):  # the commonest, and the abstract classes are slow to ask
        return repr(float(label) + 0.0)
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


def _occurrences(keys: np.ndarray) -> np.ndarray:
    """Return how often each key has come before."""
    return pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy()


def _checked_name(name: Any) -> Any:
    if isinstance(name, tuple) and len(name) == 2 and isinstance(name[1], str):
        return int(name[0]) if isinstance(name[0], np.integer) else name[0], name[1]
    if not isinstance(name, str):
        raise InputError(f"The names in over must be text, or (layer_position, name), not {name!r}.")
    return name


@dataclass(frozen=True)
class Axis:
    """One swept name."""

    given: Any
    labels: pd.Series
    values: list[Any]
    keys: np.ndarray  # a hash of the name with each label
    opaque: dict[int, str]  # by position, the token of each label that does not spell out its value

    @classmethod
    def of(cls, name: Any, given: Any) -> "Axis":
        """Check a sequence of values, or a mapping of label to value."""
        if (
            isinstance(given, str | bytes | set | frozenset | pd.DataFrame)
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
        firsts: dict[int, int] = {}
        tokens = [_token(label) or f"#{firsts.setdefault(id(label), k)}" for k, label in enumerate(labels)]
        keys = b"".join(hashlib.blake2b(f"{name}={x}".encode(), digest_size=8).digest() for x in tokens)
        opaque = {k: token for k, token in enumerate(tokens) if values is not labels or token[0] == "#"}
        column = pd.Series(np.fromiter(labels, object, len(labels))).infer_objects()
        return cls(
            given if values is not labels else labels, column, values, np.frombuffer(keys, "<u8"), opaque
        )

    @cached_property
    def objects(self) -> np.ndarray:
        """The values, as they were given."""
        return np.fromiter(self.values, object, len(self.values))

    @cached_property
    def floats(self) -> np.ndarray:
        """The values as floats; all NaN unless each is a real number."""
        with suppress(OverflowError):
            if all(issubclass(kind, numbers.Real) for kind in set(map(type, self.values))):
                return self.objects.astype(float)
        return np.full(len(self.values), np.nan)


class Grid:
    """The rows of a sweep: each point in turn, with the last name varying fastest, then each trial."""

    def __init__(self, over: Mapping[Any, Any] | pd.DataFrame | None, trials: int, carry: Any) -> None:
        if not isinstance(over, Mapping | pd.DataFrame | None):
            raise InputError(
                f"over must map each name to its values, or be a DataFrame of points, not {over!r}."
            )
        given = {_checked_name(name): values for name, values in ({} if over is None else over).items()}
        self.axes = {name: Axis.of(name, values) for name, values in given.items()}
        self.names, self.trials, self.carry = list(self.axes), _checks.count("trials", trials), carry
        shape = [len(axis.values) for axis in self.axes.values()]
        listed = isinstance(over, pd.DataFrame) and bool(shape)
        self.points = shape[0] if listed else math.prod(shape)
        self.rows = self.points * self.trials
        _checks.fits_in_memory(
            self.rows * _BYTES_PER_ROW, f"A table of {self.rows:,} rows", "Sweep fewer points or trials."
        )
        indices = (
            [np.arange(self.points)] * len(shape) if listed else np.indices(shape).reshape(-1, self.points)
        )
        self.indices = dict(zip(self.names, indices, strict=True))
        # A chain is the points that differ only in the carried name; without one, each point is its own.
        self.chains, self.steps = np.arange(self.points), np.zeros(self.points, int)
        if carry is not None:
            if not (isinstance(carry, tuple) and carry in self.names):
                _checks.known(carry, self.names, "a name in over (the value of carry)")
            if "step" in self.names:
                raise InputError("With carry, over cannot use the name 'step', which is a column. Rename it.")
            if listed:
                self.chains = pd.factorize(self._point_keys())[0]
            else:  # by position, so that a repeated value of another name starts a chain of its own
                stride = math.prod(shape[self.names.index(carry) + 1 :])
                self.chains = pd.factorize(self.chains - stride * self.indices[carry])[0]
            self.steps = _occurrences(self.chains)

    def _point_keys(self) -> np.ndarray:
        """Hash each point by its labels, so that its seed outlives changes to the rest of the grid.

        The carried name is left out: its place in a chain counts instead.
        """
        keys = [axis.keys[self.indices[name]] for name, axis in self.axes.items() if name != self.carry]
        return sum(keys, np.zeros(self.points, np.uint64))

    def row_keys(self) -> np.ndarray:
        """Hash each row by its labels, its step and its trial. Rows at a repeated point differ too."""
        points = draw(self._point_keys(), self.steps)
        return draw(draw(points, _occurrences(points))[:, None], np.arange(self.trials)).ravel()

    def stages(self) -> Iterator[np.ndarray]:
        """Yield the numbers of the rows at each step along the carried name; without one, all at once."""
        if self.carry is None:
            yield np.arange(self.rows)
            return
        for points in np.split(self.steps.argsort(kind="stable"), np.bincount(self.steps).cumsum()[:-1]):
            yield (points[:, None] * self.trials + np.arange(self.trials)).ravel()

    def where(self, row: int) -> str:
        """Return a row's labels and trial, for a message."""
        point, trial = divmod(row, self.trials)
        labels = {
            name: axis.labels.iloc[[self.indices[name][point]]].tolist()[0]
            for name, axis in self.axes.items()
        }
        return ", ".join([*(f"{name}={reprlib.repr(x)}" for name, x in labels.items()), f"trial {trial}"])

    def point(self, number: int) -> dict[Any, Any]:
        """Return the swept values at one point."""
        return {name: axis.values[self.indices[name].item(number)] for name, axis in self.axes.items()}

    def seeds(self, seed: int, paired: bool) -> np.ndarray:
        """Return each row's seed. Those of a chain's later runs are drawn from that of its first."""
        streams = draw(seed, np.zeros(self.points, np.uint64) if paired else self._point_keys())
        words, later = draw(streams[:, None], np.arange(self.trials)), self.steps > 0
        words[later] = draw(words[later], self.steps[later, None])
        return (words >> 64 - _checks.SEED_BITS).astype(np.int64).ravel()

    def one_for_each_label(self, rows: np.ndarray) -> list[int]:
        """Choose among some rows so that each label which they have is in one."""
        firsts = (np.unique(x[rows // self.trials], return_index=True)[1] for x in self.indices.values())
        return sorted({*rows[:1].tolist(), *(row for each in firsts for row in rows[each].tolist())})

    def moved_to(self, labels: Mapping[str, Any]) -> "Grid | None":
        """Return one trial of a grid with these labels, for each name whose values are numbers or text."""
        over, is_plain = dict[str, Any](), dict[str | None, bool]({None: True})
        for name, axis in self.axes.items():
            is_plain[name] = not axis.opaque and isinstance(axis.values[0], numbers.Real | str)
            over[name] = [labels.get(str(name))] if is_plain[name] else axis.given
        return Grid(over, 1, self.carry) if is_plain[self.carry] else None

    def columns(self) -> dict[Any, Any]:
        """Return the table's columns that say which row is which."""
        points = np.arange(self.points).repeat(self.trials)
        table = {name: axis.labels.array[self.indices[name][points]] for name, axis in self.axes.items()}
        steps = {} if self.carry is None else {"step": self.steps[points]}
        return table | steps | {"trial": np.tile(np.arange(self.trials), self.points)}
