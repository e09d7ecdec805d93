"""Runs made on the user's behalf, without the warnings that the user could not act on."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from .._sweeping.sweep import sweep


@contextmanager
def no_advice_on_methods() -> Iterator[None]:
    """Drop the advice to take a stiff method, which tangent equations cannot."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "These equations are stiff")
        yield


def quiet_sweep(*arguments: Any, **options: Any) -> pd.DataFrame:
    """Return the table of `sweep`, without its warning about runs that diverged or failed."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Of [\d,]+ runs")
        return sweep(*arguments, **options)
