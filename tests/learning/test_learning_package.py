import importlib
import pickle
import subprocess
import sys

import numba.core.caching
import numpy as np
import pytest
from sklearn.utils import estimator_checks

import graphdyn as gd
from graphdyn.learning import ESNNClassifier, MemristorPerceptron, QPSOSearch, _support, make_hypercube

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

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


def test_package_is_imported_only_when_it_is_named():
    script = (
        "import sys; from graphdyn import *; import graphdyn as gd; assert 'sklearn' not in sys.modules; "
        "gd.learning.ESNNClassifier"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_kernels_run_with_nowhere_to_cache(monkeypatch):
    def read_only(_):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", read_only)
    assert _support.kernel(lambda x: x + 1)(1) == 2
