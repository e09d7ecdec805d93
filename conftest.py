"""Settings shared by the tests and the doctests."""

import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import graphdyn as gd
import topologies as tp

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update(gd=gd, tp=tp, np=np, pd=pd)
