"""What the learning studies share: random patterns for the perceptron."""

import warnings
from typing import Any

import numpy as np
from _study import SEED
from sklearn.exceptions import ConvergenceWarning

from graphdyn.learning import MemristorPerceptron

N_SYNAPSES = 1001


def memorise(alpha: float, instance: int, **settings: Any) -> float:
    """Return the share of alpha N random patterns that a perceptron has right after learning them."""
    rng = np.random.default_rng([SEED, instance])
    X = rng.integers(2, size=(round(alpha * N_SYNAPSES), N_SYNAPSES), dtype=bool)
    y = rng.integers(2, size=len(X))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # failures are the subject
        model = MemristorPerceptron(random_state=rng, **settings).fit(X, y)
    return 1.0 if model.converged_ else model.score(X, y)
