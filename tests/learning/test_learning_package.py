import importlib
import pickle
import runpy
import sys
from pathlib import Path

import matplotlib as mpl
import numba.core.caching
import numpy as np
import pandas as pd
import pytest
from sklearn.utils import estimator_checks

import graphdyn as gd
from graphdyn.learning import ESNNClassifier, MemristorPerceptron, QPSOSearch, _support, make_hypercube

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

STUDIES = Path(__file__).parents[2] / "studies"
ESTIMATORS = [
    ESNNClassifier(),
    QPSOSearch(n_particles=6, n_iter=2, cv=2, random_state=0),
    MemristorPerceptron(max_iter=3),
    MemristorPerceptron(max_iter=1, signed=True, device=gd.models.memristor),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=["spiking", "search", "perceptron", "devices"])
def test_scikit_learn_accepts_the_estimator(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_no_global_generator_is_touched():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    X, y = make_hypercube(30)
    for estimator in (ESNNClassifier(shuffle=True), QPSOSearch(n_iter=1), MemristorPerceptron(max_iter=1)):
        estimator.fit(X, y)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_missing_scikit_learn_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.utils.validation", None)
    monkeypatch.delitem(sys.modules, "graphdyn.learning")
    with pytest.raises(ImportError, match=r"graphdyn\[learning\]"):
        importlib.import_module("graphdyn.learning")


def test_kernels_run_with_nowhere_to_cache(monkeypatch):
    def read_only(_):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", read_only)
    assert _support.kernel(lambda x: x + 1)(1) == 2


@pytest.mark.parametrize("name", sorted(path.stem for path in STUDIES.glob("learning_*.py")))
def test_quick_study_has_the_columns_of_the_committed_one(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(STUDIES)
    monkeypatch.setattr(sys, "argv", [name, "--quick", "--out", str(tmp_path)])
    with mpl.rc_context():
        runpy.run_path(str(STUDIES / f"{name}.py"), run_name="__main__")
    quick, full = (pd.read_csv(folder / f"{name}.csv") for folder in (tmp_path, STUDIES / "results"))
    assert list(quick) == list(full) and len(quick)
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
