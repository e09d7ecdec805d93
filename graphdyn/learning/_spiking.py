"""The spiking network without scikit-learn's checks: population coding, and the evolving neurons."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks
from .._errors import InputError
from . import _spike_kernels
from ._support import not_negative

_WORK_PER_CALL = 2**27  # multiply-adds: a compiled call cannot be interrupted, so it must be short
_FIELDS_PER_SORT = 2**20
_NEGLIGIBLE = 1e-100  # products of smaller gains would be subnormal numbers, which are slow
_MOD_FOR_ONE_FEATURE = 0.8


@dataclass(frozen=True)
class Encoder:
    """Evenly spaced Gaussian receptive fields over the range of each feature that has one."""

    low: np.ndarray
    high: np.ndarray
    n_fields: int

    @classmethod
    def covering(cls, X: np.ndarray, n_fields: Any, feature_range: Any) -> "Encoder":
        """Return the fields for this range, or by default for the range of X."""
        if (n_fields := _checks.count("n_fields", n_fields)) < 3:
            raise InputError(f"n_fields must be at least 3, since two lie outside the range, not {n_fields}.")
        if feature_range is None:
            return cls(X.min(axis=0), X.max(axis=0), n_fields)
        try:
            low, high = (np.broadcast_to(_checks.finite_array("", end), X.shape[1]) for end in feature_range)
        except (TypeError, ValueError):
            raise InputError(
                f"feature_range must be (low, high), each a finite number or one for each of the "
                f"{X.shape[1]} features, not {feature_range!r}."
            ) from None
        if (low > high).any():
            raise InputError(f"feature_range must be (low, high) in that order, not {feature_range!r}.")
        return cls(low.copy(), high.copy(), n_fields)

    @property
    def varies(self) -> np.ndarray:
        """Which features have fields. A constant one would only take early ranks from the others."""
        return self.high / 2 > self.low / 2

    def reaches(self, X: np.ndarray) -> bool:
        """Return whether all of X lies within one spacing of the range. Further out, values look alike."""
        spacing = (self.high / 2 - self.low / 2) / (self.n_fields - 2)
        return bool((np.maximum(self.low / 2 - X / 2, X / 2 - self.high / 2) <= spacing).all())

    def spike_order(self, X: np.ndarray) -> np.ndarray:
        """Return each sample's fields from first spike to last."""
        varies = self.varies
        low, high = self.low[varies] / 2, self.high[varies] / 2  # halved, so that no difference overflows
        centres = np.arange(self.n_fields) - 0.5
        order = np.empty((len(X), len(low) * self.n_fields), np.int32)
        step = max(1, _FIELDS_PER_SORT // max(1, order.shape[1]))
        for start in range(0, len(X), step):
            with np.errstate(over="ignore"):
                place = (X[start : start + step, varies] / 2 - low) / (high - low) * (self.n_fields - 2)
            # Distance gives the order of the spike times, which themselves round to a tie far from a centre.
            distance = np.abs(place[:, :, None] - centres).reshape(len(place), -1)
            order[start : start + step] = distance.argsort(axis=1, kind="stable")
        return order


class Neurons:
    """The output neurons. All have one threshold, since every sample uses each rank once."""

    def __init__(self, n_features: int, n_fields: int, n_classes: int, mod: Any, c: Any, sim: Any) -> None:
        if isinstance(mod, str) and mod == "auto":
            mod = _MOD_FOR_ONE_FEATURE ** (1 / max(1, n_features))
        self.mod, self.sim = _fraction("mod", mod), not_negative("sim", sim)
        self.gains = self.mod ** np.arange(n_features * n_fields)
        self.gains[self.gains < _NEGLIGIBLE] = 0
        # Added in spike order, so that a training sample reaches the threshold exactly at c = 1.
        self.threshold = _fraction("c", c) * float(np.cumsum(self.gains**2)[-1:].sum())
        self.weights = np.empty((len(self.gains), 0))
        self.classes = np.empty(0, np.int64)
        self.counts = np.empty(0, np.int64)
        self.class_sizes = np.zeros(n_classes, np.int64)

    def learn(self, order: np.ndarray, labels: np.ndarray) -> None:
        """Take in these samples, one after another. An interruption leaves the neurons as they were."""
        n, room = len(self.classes), len(self.classes) + len(order)
        weights = np.empty((len(self.gains), room))
        classes, counts = np.empty((2, room), np.int64)
        weights[:, :n], classes[:n], counts[:n] = self.weights, self.classes, self.counts
        for rows in self._batches(len(order), room):
            n = _spike_kernels.learn(
                order[rows], labels[rows], self.gains, self.sim, weights, classes, counts, n
            )
        self.weights, self.classes, self.counts = weights[:, :n].copy(), classes[:n].copy(), counts[:n].copy()
        self.class_sizes = self.class_sizes + np.bincount(labels, minlength=len(self.class_sizes))

    def respond(self, order: np.ndarray) -> np.ndarray:
        """Return the index of each sample's class."""
        network = self.gains, self.threshold, self.weights, self.classes, self.class_sizes
        batches = self._batches(len(order), len(self.classes))
        return np.concatenate([_spike_kernels.respond(order[rows], *network) for rows in batches])

    def _batches(self, n_samples: int, n_neurons: int) -> list[slice]:
        step = math.ceil(_WORK_PER_CALL / (n_neurons * (len(self.gains) + 1)))
        return [slice(start, start + step) for start in range(0, n_samples, step)]


def _fraction(name: str, value: Any) -> float:
    if not 0 < (checked := _checks.number(name, value)) <= 1:
        raise InputError(f"{name} must be above 0 and at most 1, not {checked:g}.")
    return checked
