"""The wrapper search over features and parameters, as a scikit-learn estimator."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import _checks
from .._errors import InputError
from .._sweeping.workers import progress_bar
from ._candidates import CrossValidation, Fitness, Space, SpikingAccuracy, Splits, configured
from ._esnn import ESNNClassifier
from ._support import generator, not_negative
from ._swarms import METHODS, Motion, Swarm

_MOST_BITS = 32


def _estimator_has(method: str) -> Callable[["QPSOSearch"], bool]:
    return lambda search: hasattr(getattr(search, "best_estimator_", search._base()), method)


class QPSOSearch(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Choose an estimator's features and parameters together, by a quantum-inspired particle swarm.

    A particle holds a qubit for each feature and a Gray-coded register for each parameter. Each
    iteration observes the qubits, scores the candidates by cross-validation, and turns the qubits
    towards the best. The best candidate is then fitted to all the data. The fitted search predicts
    as that estimator does, and transforms as a feature selector.

    Parameters
    ----------
    estimator : estimator, optional
        Any supervised scikit-learn estimator; by default ``ESNNClassifier()``.
    param_distributions : dict, optional
        As for ``RandomizedSearchCV``: a list of choices or a SciPy distribution for each name. The
        default is ``mod``, ``c`` and ``sim`` on (0, 1) for the spiking classifier, and none otherwise.
    method : {"qpso", "paper", "pso", "random"}, default "qpso"
        "paper" has the settings of Fiasché and Taisch (2015), under which the swarm does not settle.
        "pso" is a plain swarm without qubits, and "random" does not learn from its scores.
    select_features : bool, default True
        False keeps all features, and searches only the parameters.
    n_particles, n_iter : int, default 20 and 100
    n_bits : int, default 6
        Qubits for each parameter. The integer g stands for the quantile ``(g + 1) / (2**n_bits + 1)``.
    inertia, social, cognitive : float, optional
        Replace the method's weights on the last velocity, the swarm's best and a particle's own best.
    cv : int, splitter or iterable of splits, default 3
        A number gives shuffled folds, stratified for a classifier. All candidates meet the same folds.
    scoring : str or callable, optional
        By default the estimator's own ``score``.
    n_jobs : int, optional
        Candidates scored at once, as in scikit-learn. It never changes the result.
    progress : bool, optional
        Whether to show a bar; by default only on a terminal or in a notebook.
    random_state : int or generator, optional
        Seeds the swarm, the folds, and any ``random_state`` of the estimator that is None.

    Attributes
    ----------
    support_ : ndarray of bool
        The chosen features.
    best_params_ : dict
    best_estimator_ : estimator
        Fitted to the chosen columns.
    best_score_ : float
        The score that won. Having been selected, it is optimistic: cross-validate the search itself.
    history_ : DataFrame
        A row for each ``iteration``: the swarm's ``mean_score``, and the ``best_score``,
        ``n_features``, ``features`` and ``param_<name>`` of the best candidate so far.
    n_evaluations_ : int
        The distinct candidates scored.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from graphdyn.learning import QPSOSearch, make_hypercube
    >>> X, y = make_hypercube(200, random_state=0)
    >>> search = QPSOSearch(n_iter=30, random_state=0).fit(X, y)
    >>> {"f1", "f2"} <= set(search.get_feature_names_out())
    True
    >>> search.score(*make_hypercube(200, random_state=1)) > 0.9
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        param_distributions: dict[str, Any] | None = None,
        *,
        method: str = "qpso",
        select_features: bool = True,
        n_particles: int = 20,
        n_iter: int = 100,
        n_bits: int = 6,
        inertia: float | None = None,
        social: float | None = None,
        cognitive: float | None = None,
        cv: Any = 3,
        scoring: Any = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.param_distributions = param_distributions
        self.method = method
        self.select_features = select_features
        self.n_particles = n_particles
        self.n_iter = n_iter
        self.n_bits = n_bits
        self.inertia = inertia
        self.social = social
        self.cognitive = cognitive
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search, and fit the best candidate. `groups` goes to a splitter that needs it."""
        rng = generator(self.random_state)
        seed = int(rng.integers(2**31))
        estimator = _seeded(clone(self._base()), seed)
        X, y = validate_data(self, X, y, multi_output=get_tags(self).target_tags.multi_output)
        if is_classifier(estimator):
            check_classification_targets(y)
        if (n_bits := _checks.count("n_bits", self.n_bits)) > _MOST_BITS:
            raise InputError(f"n_bits must be at most {_MOST_BITS}, not {n_bits}.")
        space = Space(estimator, self.param_distributions, n_bits)
        n_masked = X.shape[1] if _checks.flag("select_features", self.select_features) else 0
        if n_masked and _has_range_by_feature(estimator):
            raise InputError("The features change during a search: give feature_range as two numbers.")
        n_particles = _checks.count("n_particles", self.n_particles)
        swarm = Swarm(self._motion(), n_particles, n_masked, len(space.distributions), n_bits, rng)

        if isinstance(self.scoring, list | tuple | set | dict):
            raise InputError(f"scoring must be one name or function, not {self.scoring!r}.")
        self.scorer_ = check_scoring(estimator, self.scoring)
        splits = self._splits(X, y, groups, seed)
        fitness: Fitness
        if SpikingAccuracy.applies(estimator, space, self.scoring):
            fitness = SpikingAccuracy(estimator, X.astype(np.float64), y, splits)
        else:
            fitness = CrossValidation(estimator, X, y, splits, self.scorer_)
        self._search(swarm, space, fitness)
        self.best_estimator_ = configured(estimator, self.best_params_).fit(X[:, self.support_], y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the best estimator's prediction, from all the columns that `fit` was given."""
        chosen = self._chosen(X)
        return self.best_estimator_.predict(chosen)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the best estimator's class probabilities."""
        chosen = self._chosen(X)
        return self.best_estimator_.predict_proba(chosen)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the best estimator's decision function."""
        chosen = self._chosen(X)
        return self.best_estimator_.decision_function(chosen)

    def score(self, X: Any, y: Any) -> float:
        """Return the best estimator's score, by the measure that the search used."""
        chosen = self._chosen(X)
        return float(self.scorer_(self.best_estimator_, chosen, y))

    @property
    def classes_(self) -> np.ndarray:
        """The classes of the best estimator."""
        return self.best_estimator_.classes_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), deepcopy(get_tags(self._base()))
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.target_tags = replace(inner.target_tags, required=True)
        return tags

    def _base(self) -> Any:
        return ESNNClassifier() if self.estimator is None else self.estimator

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _chosen(self, X: Any) -> np.ndarray:
        mask = self._get_support_mask()
        return validate_data(self, X, reset=False)[:, mask]

    def _motion(self) -> Motion:
        _checks.known(self.method, METHODS, "a method of QPSOSearch")
        given = {name: getattr(self, name) for name in ("inertia", "social", "cognitive")}
        weights: dict[str, Any] = {name: not_negative(name, w) for name, w in given.items() if w is not None}
        return replace(METHODS[self.method], **weights)

    def _splits(self, X: np.ndarray, y: np.ndarray, groups: Any, seed: int) -> Splits:
        splitter = check_cv(self.cv, y, classifier=is_classifier(self))
        if self.cv is None or isinstance(self.cv, int | np.integer):
            splitter = type(splitter)(splitter.n_splits, shuffle=True, random_state=seed)
        if not (splits := list(splitter.split(X, y, groups))):
            raise InputError("cv gave no splits. A generator can be used only once: pass a list.")
        return splits

    def _search(self, swarm: Swarm, space: Space, fitness: Fitness) -> None:
        n_iter = _checks.count("n_iter", self.n_iter)
        names = getattr(self, "feature_names_in_", np.arange(self.n_features_in_))
        known: dict[tuple[bytes, tuple[float, ...]], float] = {}  # a settled swarm repeats itself
        rows: list[dict[str, Any]] = []
        best: dict[str, Any] = {}
        prefer = "threads" if isinstance(fitness, SpikingAccuracy) else None  # its kernels release the GIL
        with Parallel(self.n_jobs, prefer=prefer) as parallel, progress_bar(n_iter, 0, self.progress) as bar:
            bar.unit = "iteration"
            for iteration in range(1, n_iter + 1):
                masks, quantiles = swarm.propose()
                if not swarm.n_features:
                    masks = np.ones((len(masks), len(names)), bool)
                keys = list(zip(map(np.ndarray.tobytes, masks), space.decode(quantiles), strict=True))
                new = {key: m for key, m in zip(keys, masks, strict=True) if key not in known and m.any()}
                jobs = (delayed(fitness)(mask, space.params(codes)) for (_, codes), mask in new.items())
                known.update(zip(new, parallel(jobs), strict=True))
                # An empty mask gets NaN, since 0 would win under a score such as a negated error.
                scores = np.array([known.get(key, np.nan) for key in keys])
                swarm.move(scores)
                if (score := swarm.own_score[swarm.leader]) > best.get("best_score", -np.inf):
                    support, params = masks[swarm.leader].copy(), space.params(keys[swarm.leader][1])
                    features = tuple(names[support].tolist())
                    best = {"best_score": score, "n_features": len(features), "features": features}
                    best |= {f"param_{name}": value for name, value in params.items()}
                    bar.set_postfix(best=f"{score:.4g}", features=len(features), refresh=False)
                scored = scores[np.isfinite(scores)]
                mean = scored.mean() if len(scored) else np.nan
                rows.append({"iteration": iteration, "mean_score": mean, **best})
                bar.update()
        if not best:
            raise InputError("No candidate had a feature and a score. Check scoring, or raise n_particles.")
        self.support_, self.best_params_, self.best_score_ = support, params, float(best["best_score"])
        self.history_, self.n_evaluations_ = pd.DataFrame(rows), len(known)


def _seeded(estimator: Any, seed: int) -> Any:
    unset = [name for name, value in estimator.get_params().items() if value is None]
    return estimator.set_params(**{name: seed for name in unset if name.split("__")[-1] == "random_state"})


def _has_range_by_feature(estimator: Any) -> bool:
    ends = estimator.feature_range if isinstance(estimator, ESNNClassifier) else None
    return np.iterable(ends) and any(np.size(end) > 1 for end in ends)
