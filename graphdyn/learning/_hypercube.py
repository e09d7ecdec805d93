"""The synthetic data on which Fiasché and Taisch (2015) test feature selection."""

from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from ._support import generator, not_negative

_CORNER = np.array([0.5, 0.4])
_SHARE_INSIDE = 276 / 600
_COLUMNS = [*(f"noise{i}" for i in range(1, 5)), "f1_copy1", "f2_copy1", "f1_copy2", "f2_copy2", "f1", "f2"]


def make_hypercube(
    n_samples: int = 600, *, noise: float = 0.3, random_state: Any = None
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the uniform hypercube problem: ten features, of which the last two decide the class.

    Class 1 is the corner f1 < 0.5, f2 < 0.4 of the unit square, and class 2 the rest. They hold 46%
    and 54% of the samples, in random order. Four columns are uniform noise, and four are noisy
    copies of f1 and f2.

    Parameters
    ----------
    n_samples : int, default 600
    noise : float, default 0.3
        The standard deviation of the Gaussian noise on the copies.
    random_state : int or generator, optional

    Returns
    -------
    X : DataFrame
    y : Series

    Examples
    --------
    >>> from graphdyn.learning import make_hypercube
    >>> X, y = make_hypercube(random_state=0)
    >>> X.shape, y.value_counts().to_dict()
    ((600, 10), {2: 324, 1: 276})
    """
    n, noise = _checks.count("n_samples", n_samples), not_negative("noise", noise)
    rng = generator(random_state)
    is_inside = rng.permutation(n) < round(_SHARE_INSIDE * n)
    relevant = rng.random((n, 2))
    while (is_misplaced := (relevant < _CORNER).all(axis=1) != is_inside).any():
        relevant[is_misplaced] = rng.random((is_misplaced.sum(), 2))
    copies = np.tile(relevant, 2) + rng.normal(0, noise, (n, 4))
    X = pd.DataFrame(np.hstack([rng.random((n, 4)), copies, relevant]), columns=_COLUMNS)
    return X, pd.Series(np.where(is_inside, 1, 2), name="class")
