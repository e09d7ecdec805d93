"""The perceptron with binary synapses, as a scikit-learn estimator."""

import math
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import _checks
from .._errors import InputError
from .._system.parts import Model
from ._device import MemristorSynapses
from ._support import generator
from ._synapse_kernels import sums
from ._synapses import IntegerSynapses, pack

_REINFORCEMENT = {"cp": (0.0, 0.0), "bpi": (1.0, 1.0), "sbpi": (0.4, 0.3)}  # for 0/1 and for ±1 synapses
_THRESHOLD = (0.16, 0.0)
_OUT_OF_REACH = 2**62


class MemristorPerceptron(ClassifierMixin, BaseEstimator):
    """A perceptron for two classes whose inputs and weights are single bits.

    Each weight is the sign of a hidden state. A wrong answer moves the hidden states of all active
    inputs one level towards the right one. An answer that is barely right may deepen those states
    that already help. This is the circuit of Secco et al. (2015), with the rules of Baldassi et al. (2007).

    Parameters
    ----------
    rule : {"sbpi", "bpi", "cp"}, default "sbpi"
        How often a barely right answer is reinforced: with probability `p_s`, always, or never.
    signed : bool, default False
        Whether inputs and weights are -1 and 1, instead of 0 and 1.
    n_states : int or None, default 40
        The even number K of hidden states of a synapse. None sets no limit.
    p_s : float, optional
        The probability for "sbpi"; by default 0.4, or 0.3 if `signed`.
    threshold : float, optional
        The output is on where the sum exceeds ``floor(threshold * n_features) + 0.5``. The default,
        0.16 or 0 if `signed`, suits inputs of which half are on. It is not learned.
    max_iter : int, default 1000
        The most sweeps through the data. Learning stops after a sweep without an error.
    binarize : float or None, default 0.0
        An input above this is on, so 0/1, ±1 and booleans all work. None refuses any other values.
    device : Model, optional
        `gd.models.memristor`, with any parameters, to hold each hidden state as a resistance.
        By default they are integers, which is much faster and gives the same weights as a device
        that reading does not disturb.
    write_voltage, read_voltage : float, default 3.3 and 0.5
        The pulses on a `device`. A write lasts for one level, and a read for a microsecond.
    random_state : int or generator, optional
        Seeds the first weights, the order in each sweep, and the draws of "sbpi".

    Attributes
    ----------
    classes_ : ndarray
        The output is on for the second.
    coef_, intercept_ : ndarray of shape (1, n_features) and (1,)
        The binary weights, and the negated threshold on their sum.
    hidden_ : ndarray
        The hidden states: odd integers within ±(n_states - 1).
    converged_ : bool
        Whether the final weights get every training sample right. If not, `fit` warns.
    n_iter_, errors_ : int and ndarray
        The number of sweeps, and the errors made during each.
    resistance_, write_time_ : ndarray and float, or None
        With a `device`: the final resistances in ohms, and the seconds that one write takes.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from graphdyn.learning import MemristorPerceptron
    >>> rng = np.random.default_rng(0)
    >>> X, y = rng.integers(2, size=(300, 1001)), rng.integers(2, size=300)
    >>> MemristorPerceptron(random_state=0).fit(X, y).score(X, y)
    1.0
    """

    def __init__(
        self,
        rule: str = "sbpi",
        *,
        signed: bool = False,
        n_states: int | None = 40,
        p_s: float | None = None,
        threshold: float | None = None,
        max_iter: int = 1000,
        binarize: float | None = 0.0,
        device: Model | None = None,
        write_voltage: float = 3.3,
        read_voltage: float = 0.5,
        random_state: Any = None,
    ) -> None:
        self.rule = rule
        self.signed = signed
        self.n_states = n_states
        self.p_s = p_s
        self.threshold = threshold
        self.max_iter = max_iter
        self.binarize = binarize
        self.device = device
        self.write_voltage = write_voltage
        self.read_voltage = read_voltage
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Sweep through the samples in random order until all are right, or `max_iter` times."""
        X, y = validate_data(self, X, y)
        classes, targets = _two_classes(y)
        is_signed, max_iter = _checks.flag("signed", self.signed), _checks.count("max_iter", self.max_iter)
        chance, threshold = self._chance(is_signed), self._threshold(is_signed, X.shape[1])
        patterns, rng = self._patterns(X), generator(self.random_state)
        synapses = self._synapses(rng.random(X.shape[1]) < 0.5, is_signed, most_steps=max_iter * len(X))
        errors: list[int] = []
        while len(errors) < max_iter and errors[-1:] != [0]:
            order, is_drawn = rng.permutation(len(X)), rng.random(len(X)) < chance
            errors.append(synapses.sweep(patterns, targets, order, is_drawn, threshold))

        self.classes_, self.n_iter_, self.errors_ = classes, len(errors), np.array(errors)
        self.hidden_, self._is_signed = synapses.hidden(), is_signed
        self.coef_ = np.where(self.hidden_ > 0, 1, -1 if is_signed else 0)[None]
        self.intercept_ = np.array([-threshold])
        self.resistance_: np.ndarray | None = None
        self.write_time_: float | None = None
        if isinstance(synapses, MemristorSynapses):
            self.resistance_, self.write_time_ = synapses.resistance(), synapses.write_seconds
        n_wrong = np.count_nonzero((self._excess(patterns) > 0) != targets)
        self.converged_ = bool(n_wrong == 0)
        if n_wrong:
            share_on = np.bitwise_count(patterns).sum() / X.size
            warnings.warn(
                f"{n_wrong} of {len(X)} training samples are wrong after {len(errors)} sweeps. Raise "
                f"max_iter, or give more features for each sample. {share_on:.0%} of the inputs are on: "
                "check that binarize and threshold suit the data.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each sample's weighted sum minus the threshold. It is never zero."""
        check_is_fitted(self, "coef_")
        return self._excess(self._patterns(validate_data(self, X, reset=False)))

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each sample."""
        is_on = self.decision_function(X) > 0
        return self.classes_[is_on.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # on a few real-valued features, one bit each is too little
        return tags

    def _excess(self, patterns: np.ndarray) -> np.ndarray:
        return sums(patterns, pack(self.coef_[0] > 0), self.n_features_in_, self._is_signed) + self.intercept_

    def _patterns(self, X: np.ndarray) -> np.ndarray:
        if self.binarize is None:
            if not np.isin(X, (-1, 0, 1)).all():
                raise InputError("With binarize=None, X must hold only 0 and 1, or -1 and 1.")
            return pack(X > 0)
        level = _checks.number("binarize", self.binarize)
        # Against a float, NumPy would convert a whole array of bytes.
        return pack(np.greater(X, math.floor(level) if X.dtype.kind in "iu" else level))

    def _chance(self, is_signed: bool) -> float:
        _checks.known(self.rule, _REINFORCEMENT, "a rule of MemristorPerceptron")
        if self.p_s is None:
            return _REINFORCEMENT[self.rule][is_signed]
        if self.rule != "sbpi":
            raise InputError(f"p_s belongs to rule='sbpi'. Leave it out for {self.rule!r}.")
        return _checks.probability("p_s", self.p_s)

    def _threshold(self, is_signed: bool, n_features: int) -> float:
        given = self.threshold
        share = _THRESHOLD[is_signed] if given is None else _checks.number("threshold", given)
        lowest = -1 if is_signed else 0
        if not lowest <= share < 1:
            raise InputError(
                f"threshold is a share of the features, from {lowest} to below 1, not {share:g}."
            )
        return math.floor(round(share * n_features, 9)) + 0.5  # 0.29 * 100 falls just short of 29

    def _synapses(
        self, is_on: np.ndarray, is_signed: bool, most_steps: int
    ) -> IntegerSynapses | MemristorSynapses:
        n_states = _OUT_OF_REACH if self.n_states is None else _checks.count("n_states", self.n_states)
        if n_states % 2:
            raise InputError(f"n_states must be even, half for each weight, not {n_states}.")
        if self.device is None:  # states that no run can reach need no bits
            return IntegerSynapses(is_on, min(n_states, 2 * most_steps + 2, _OUT_OF_REACH), is_signed)
        if self.n_states is None:
            raise InputError("A device has a finite range: give n_states.")
        return MemristorSynapses(
            is_on, n_states, is_signed, self.device, self.write_voltage, self.read_voltage
        )


def _two_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) > 2:
        raise InputError(
            f"Only binary classification is supported. y has {len(classes)} classes: use OneVsRestClassifier."
        )
    if len(classes) < 2:
        raise InputError("y has only 1 class, and a perceptron needs samples of two.")
    return classes, labels == 1
