"""The evolving spiking classifier as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import _checks
from .._errors import InputError
from ._spiking import Encoder, Neurons
from ._support import generator


class ESNNClassifier(ClassifierMixin, BaseEstimator):
    """An evolving spiking neural network, which learns in one pass from the order of spikes.

    Each feature excites Gaussian receptive fields, and the nearest field fires first. A training
    sample becomes a neuron with the weights ``mod ** rank``, or merges into a similar neuron of its
    class. A new sample takes the class of the neuron that it makes fire first.

    Parameters
    ----------
    mod : float or "auto", default "auto"
        The factor, in (0, 1], by which each spike counts less than the one before. "auto" is
        ``0.8 ** (1 / n)`` for n varying features, so that every feature is heard however many there are.
    c : float, default 0.9
        The firing threshold, as a share in (0, 1] of the potential that a neuron's own sample gives it.
    sim : float, default 0.1
        The Euclidean distance between weights up to which a sample merges into a neuron.
    n_fields : int, default 10
        Receptive fields for each feature; at least 3.
    feature_range : (low, high), optional
        The range that the fields cover; each end is a number, or one for each feature. The default is
        the range of the training data, which the model then keeps for `partial_fit`.
    shuffle : bool, default False
        Whether to learn the samples of each call in random order. Order matters only to merging.
    random_state : int or generator, optional
        The seed for `shuffle`.

    Attributes
    ----------
    classes_ : ndarray
    weights_ : ndarray, neuron × feature × field
        Zero for a constant feature, which is ignored.
    neuron_classes_, neuron_counts_ : ndarray
        Each neuron's class, and the number of samples merged in it.
    mod_, threshold_ : float
        The factor in use, and the firing threshold that all neurons share.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from graphdyn.learning import ESNNClassifier
    >>> model = ESNNClassifier().fit([[0.0], [0.01], [0.9], [1.0]], ["low", "low", "high", "high"])
    >>> model.predict([[0.1], [0.8]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        *,
        mod: float | str = "auto",
        c: float = 0.9,
        sim: float = 0.1,
        n_fields: int = 10,
        feature_range: Any = None,
        shuffle: bool = False,
        random_state: Any = None,
    ) -> None:
        self.mod = mod
        self.c = c
        self.sim = sim
        self.n_fields = n_fields
        self.feature_range = feature_range
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn these samples, and forget any earlier ones."""
        X, y = self._checked(X, y, reset=True)
        self._start(X, np.unique(y))
        return self._learn(X, y)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn further samples. The first call fixes the parameters.

        Without `feature_range`, a sample beyond the fields widens them, and all are learned again.

        Parameters
        ----------
        X : array or DataFrame, sample × feature
        y : array
        classes : array, optional
            Every class that will occur. The first call needs it.
        """
        is_first = not self.__sklearn_is_fitted__()
        if is_first and classes is None:
            raise InputError("classes must be passed on the first call to partial_fit.")
        X, y = self._checked(X, y, reset=is_first)
        if is_first:
            self._start(X, unique_labels(classes))
        elif classes is not None and not np.array_equal(unique_labels(classes), self.classes_):
            raise InputError(f"classes={classes!r} is not the same as on the first call: {self.classes_!r}.")
        return self._learn(X, y)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each sample."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self.classes_[self._neurons.respond(self._encoder.spike_order(X))]

    @property
    def weights_(self) -> np.ndarray:
        """The weights, as neuron × feature × field."""
        n_neurons, encoder = len(self.neuron_counts_), self._encoder
        weights = np.zeros((n_neurons, self.n_features_in_, encoder.n_fields))
        weights[:, encoder.varies] = self._neurons.weights.T.reshape(n_neurons, -1, encoder.n_fields)
        return weights

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_neurons") and len(self._neurons.classes) > 0

    def _checked(self, X: Any, y: Any, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        X, y = validate_data(self, X, y, dtype=np.float64, reset=reset)
        check_classification_targets(y)
        return X, y

    def _start(self, X: np.ndarray, classes: np.ndarray) -> None:
        encoder = Encoder.covering(X, self.n_fields, self.feature_range)
        neurons = _blank_neurons(encoder, classes, self.mod, self.c, self.sim)
        self._rng, self._settings = generator(self.random_state), (self.mod, self.c, self.sim)
        self._encoder, self._neurons, self.classes_ = encoder, neurons, classes
        self._seen = (X[:0], np.empty(0, np.int64)) if self.feature_range is None else None

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Self:
        if (is_unknown := ~np.isin(y, self.classes_)).any():
            raise InputError(f"y holds {_checks.listed(np.unique(y[is_unknown]))}, which classes does not.")
        rows = self._rng.permutation(len(X)) if _checks.flag("shuffle", self.shuffle) else slice(None)
        X, labels = X[rows], np.searchsorted(self.classes_, y).astype(np.int64)[rows]
        encoder, neurons, seen = self._encoder, self._neurons, self._seen
        if seen is not None:
            seen = np.vstack([seen[0], X]), np.append(seen[1], labels)
            if not encoder.reaches(X):
                (X, labels), encoder = seen, Encoder.covering(seen[0], encoder.n_fields, None)
                neurons = _blank_neurons(encoder, self.classes_, *self._settings)
        neurons.learn(encoder.spike_order(X), labels)
        self._encoder, self._neurons, self._seen = encoder, neurons, seen
        self.mod_, self.threshold_ = neurons.mod, neurons.threshold
        self.neuron_classes_ = self.classes_[self._neurons.classes]
        self.neuron_counts_ = self._neurons.counts
        return self


def _blank_neurons(encoder: Encoder, classes: np.ndarray, mod: Any, c: Any, sim: Any) -> Neurons:
    return Neurons(int(encoder.varies.sum()), encoder.n_fields, len(classes), mod, c, sim)
