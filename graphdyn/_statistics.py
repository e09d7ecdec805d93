"""Confidence intervals."""

from statistics import NormalDist
from typing import Any

import numpy as np

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(hits: Any, trials: Any) -> tuple[Any, Any]:
    """Return the 95% score interval of a proportion (Wilson, 1927). It stays inside [0, 1]."""
    centre = (hits + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * np.sqrt(hits * (trials - hits) / trials + _Z**2 / 4) / (trials + _Z**2)
    return np.where(hits > 0, centre - reach, 0.0)[()], np.where(hits < trials, centre + reach, 1.0)[()]
