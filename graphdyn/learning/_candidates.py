"""What a search tries: parameter values from quantiles, and their cross-validated scores."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from .. import _checks
from .._errors import InputError
from ._esnn import ESNNClassifier
from ._spike_kernels import keep_fields
from ._spiking import Encoder, Neurons

Splits = list[tuple[np.ndarray, np.ndarray]]
Fitness = Callable[[np.ndarray, dict[str, Any]], float]  # of a feature mask and parameters

_SPIKING_PARAMETERS = ("mod", "c", "sim")


class Space:
    """The values that each parameter may take: a SciPy distribution, or a list of choices."""

    def __init__(self, estimator: Any, distributions: Any, n_bits: int) -> None:
        if distributions is None:
            names = _SPIKING_PARAMETERS if isinstance(estimator, ESNNClassifier) else ()
            distributions = dict.fromkeys(names, stats.uniform(0, 1))
        if not isinstance(distributions, Mapping):
            raise InputError(f"param_distributions must map names to values, not {distributions!r}.")
        for name, values in distributions.items():
            _checks.known(name, estimator.get_params(), f"a parameter of {type(estimator).__name__}")
            if hasattr(values, "ppf"):
                continue
            if isinstance(values, str) or not isinstance(values, Sequence | np.ndarray) or not len(values):
                raise InputError(f"{name} needs a list of choices or a SciPy distribution, not {values!r}.")
            if len(values) > 2**n_bits:
                raise InputError(f"{name} has {len(values)} choices, too many for n_bits={n_bits}: raise it.")
        self.distributions = dict(distributions)
        self._tables: list[dict[float, float]] = [{} for _ in distributions]

    def decode(self, quantiles: np.ndarray) -> list[tuple[float, ...]]:
        """Return for each row the parameters' values, or for a list the index of the choice."""
        for values, table, column in zip(self.distributions.values(), self._tables, quantiles.T, strict=True):
            # Qubits give few distinct quantiles, and a call of `ppf` is slow.
            if new := list(set(column.tolist()) - table.keys()):
                codes = values.ppf(new) if hasattr(values, "ppf") else np.floor(np.array(new) * len(values))
                table.update(zip(new, codes.tolist(), strict=True))
        return [tuple(map(dict.__getitem__, self._tables, row)) for row in quantiles.tolist()]

    def params(self, codes: tuple[float, ...]) -> dict[str, Any]:
        """Return the keywords that one row of `decode` stands for."""
        params = {}
        for (name, values), code in zip(self.distributions.items(), codes, strict=True):
            if not hasattr(values, "ppf"):
                params[name] = values[int(code)]
            else:
                params[name] = int(code) if hasattr(values, "pmf") else code
        return params


def configured(estimator: Any, params: dict[str, Any]) -> Any:
    """Return an unfitted copy with these parameters, which may themselves be estimators."""
    return clone(estimator).set_params(**clone(params, safe=False))


class CrossValidation:
    """The fitness of any estimator."""

    def __init__(self, estimator: Any, X: np.ndarray, y: np.ndarray, splits: Splits, scorer: Any) -> None:
        self.estimator, self.X, self.y = estimator, X, y
        self.options = {"cv": splits, "scoring": scorer, "error_score": "raise"}

    def __call__(self, mask: np.ndarray, params: dict[str, Any]) -> float:
        estimator = configured(self.estimator, params)
        return float(cross_val_score(estimator, self.X[:, mask], self.y, **self.options).mean())


class SpikingAccuracy:
    """The same number for the spiking classifier, with each fold sorted only once.

    Dropping features leaves the other fields in the same order.
    """

    def __init__(self, estimator: ESNNClassifier, X: np.ndarray, y: np.ndarray, splits: Splits) -> None:
        classes, labels = np.unique(y, return_inverse=True)
        self.n_classes = len(classes)
        self.fixed = {name: getattr(estimator, name) for name in _SPIKING_PARAMETERS}
        self.folds = []
        for train, test in splits:
            encoder = Encoder.covering(X[train], estimator.n_fields, estimator.feature_range)
            orders = encoder.spike_order(X[train]), encoder.spike_order(X[test])
            self.folds.append((encoder.varies, orders, labels[train].astype(np.int64), labels[test]))
        self.n_fields = encoder.n_fields

    @staticmethod
    def applies(estimator: Any, space: Space, scoring: Any) -> bool:
        """Tell whether it would give exactly what `CrossValidation` does."""
        return (
            type(estimator) is ESNNClassifier
            and estimator.shuffle is False
            and scoring in (None, "accuracy")
            and space.distributions.keys() <= set(_SPIKING_PARAMETERS)
        )

    def __call__(self, mask: np.ndarray, params: dict[str, Any]) -> float:
        scores = []
        for varies, orders, train_labels, test_labels in self.folds:
            is_kept = mask[varies].repeat(self.n_fields)
            renumbered, n_kept = np.where(is_kept, is_kept.cumsum() - 1, -1), int(is_kept.sum())
            train, test = (keep_fields(order, renumbered, n_kept) for order in orders)
            neurons = Neurons(n_kept // self.n_fields, self.n_fields, self.n_classes, **self.fixed | params)
            neurons.learn(train, train_labels)
            scores.append(np.count_nonzero(neurons.respond(test) == test_labels) / len(test))
        return float(np.mean(scores))
