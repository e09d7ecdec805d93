"""Sweeps in which a run that diverges is an answer, and no cause for a warning."""

import warnings
from typing import Any

import pandas as pd

from .._sweeping.sweep import sweep


def quiet_sweep(*arguments: Any, **options: Any) -> pd.DataFrame:
    """Return the table of `sweep`, without its warning about runs that diverged or failed."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Of [\d,]+ runs")
        return sweep(*arguments, **options)
