"""The estimators, on one thread."""

from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

from graphdyn.learning import ESNNClassifier, MemristorPerceptron, QPSOSearch, make_hypercube

from ._harness import Job, Rows, case, compare
from .peers import learning as peers


@case
def search() -> Rows:
    """NumPy only scores the candidates that the swarm proposes, which are listed beforehand."""
    (X, y), candidates = make_hypercube(random_state=0), []
    splits = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))
    ranges = dict.fromkeys(["mod", "c", "sim"], stats.uniform())
    swarm = partial(QPSOSearch, param_distributions=ranges, cv=splits, progress=False, random_state=0)
    score = peers.spiking_accuracy(np.asarray(X), np.unique(y, return_inverse=True)[1], splits)

    def noted(*candidate: Any) -> float:
        candidates.append(candidate)
        return score(*candidate)

    theirs = peers.searched_by(noted, swarm(), X.shape[1]).history_
    assert swarm().fit(X, y).history_["mean_score"].equals(theirs["mean_score"])
    peer = {"NumPy": lambda: [score(*candidate) for candidate in candidates]}
    work = "`QPSOSearch`, 20 particles × 100 iterations, 600 samples"
    yield compare(work, partial(swarm().fit, X, y), peer, faster=5, within=10)
    paper = partial(swarm(method="paper").fit, X, y)
    yield compare("the same with the published settings", paper, {}, within=10, calls=1)


def _fit_and_predict(estimator: Any, X: Any, y: Any) -> Job:
    return lambda: estimator.fit(X, y).predict(X)


@case
def estimators() -> Rows:
    for n in (200, 5000):
        data = make_hypercube(n, random_state=0)
        ours, theirs = (_fit_and_predict(kind(), *data) for kind in (ESNNClassifier, KNeighborsClassifier))
        yield compare(
            f"`ESNNClassifier`, fit and predict, {n:,} samples", ours, {"nearest neighbours": theirs}
        )
    settings, rng = {"n_states": 200, "p_s": 0.3}, np.random.default_rng(1)
    model = MemristorPerceptron(signed=True, random_state=0, **settings)
    for n, target in [(501, None), (10_001, 10)]:
        data = [2 * rng.integers(2, size=size, dtype=np.int8) - 1 for size in ((n // 2, n), n // 2)]
        peer = {"NumPy": partial(peers.sbpi, *data, seed=0, **settings)}
        work = f"`MemristorPerceptron`, SBPI, N = {n:,}, alpha = 0.5"
        yield compare(work, lambda data=data: model.fit(*data).hidden_, peer, atol=0, faster=target)
