import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import graphdyn as gd
from graphdyn.learning import MemristorPerceptron

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def patterns(n_patterns, n, seed=0):
    rng = np.random.default_rng([seed, 1])
    return rng.integers(2, size=(n_patterns, n)), rng.permutation(n_patterns) % 2


def restated(X, y, signed, p_s, n_states, sweeps, seed):
    rng, n = np.random.default_rng(seed), X.shape[1]
    h, limit = np.where(rng.random(n) < 0.5, 1, -1), (n_states or 10**9) - 1
    for _ in range(sweeps):
        errors = 0
        for row, draw in zip(rng.permutation(len(X)), rng.random(len(X)), strict=True):
            xi, sigma = 2 * X[row] - 1 if signed else X[row], 2 * y[row] - 1
            delta = sigma * (xi @ np.sign(h) if signed else xi @ (h > 0) - (16 * n // 100 + 0.5))
            if delta < 0:
                h, errors = h + 2 * sigma * xi, errors + 1
            elif signed and delta == 1 and draw < p_s:
                h = h + 2 * sigma * xi * (sigma * xi * h > 0)
            elif not signed and delta < 1 and sigma < 0 and draw < p_s:
                h = h - 2 * xi * (h < 0)
            h = h.clip(-limit, limit)
        if not errors:
            break
    return h


@pytest.mark.parametrize("signed", [False, True])
@given(
    seed=st.integers(0, 999),
    n=st.sampled_from([1, 21, 63, 65, 129, 301]),
    rule=st.sampled_from(["cp", "bpi", "sbpi"]),
    n_states=st.sampled_from([2, 4, 6, 16, 40, None]),
)
def test_agrees_with_a_plain_restatement(signed, seed, n, rule, n_states):
    X, y = patterns(50, n, seed)
    model = MemristorPerceptron(rule, signed=signed, n_states=n_states, max_iter=12, random_state=seed)
    p_s = {"cp": 0, "bpi": 1, "sbpi": 0.3 if signed else 0.4}[rule]
    assert np.array_equal(model.fit(X, y).hidden_, restated(X, y, signed, p_s, n_states, 12, seed))
    inputs = 2 * X - 1 if signed else X
    assert np.array_equal(model.decision_function(X), inputs @ model.coef_[0] + model.intercept_)
    assert model.converged_ == (model.score(X, y) == 1)


@pytest.mark.parametrize(
    ("signed", "n", "alpha"), [(True, 1001, 0.55), (True, 1024, 0.5), (False, 1001, 0.4)]
)
def test_sbpi_stores_what_cp_cannot(signed, n, alpha):
    X, y = patterns(int(alpha * n), n)
    model = MemristorPerceptron(signed=signed, n_states=80, random_state=0)
    assert model.fit(X, y).score(X, y) == 1 and model.errors_[-1] == 0
    with pytest.warns(ConvergenceWarning, match="wrong after 1000 sweeps"):
        assert not model.set_params(rule="cp").fit(X, y).converged_


def test_every_spelling_of_a_bit_is_the_same():
    X, y = patterns(20, 101)
    model = MemristorPerceptron(random_state=0)
    expected = model.fit(X, y).hidden_
    spellings = [(X == 1, 0), (2.0 * X - 1, None), (X.astype(np.uint8) + 9, 9.5), (X - 1, -0.5)]
    for spelled, level in spellings:
        assert np.array_equal(model.set_params(binarize=level).fit(spelled, y).hidden_, expected)


def test_threshold_is_not_lowered_by_rounding():
    assert MemristorPerceptron(threshold=0.29, max_iter=1).fit(*patterns(4, 100)).intercept_ == -29.5


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("rule", ["cp", "bpi", "sbpi"])
@pytest.mark.parametrize("n_states", [2, 6, 40])
def test_devices_learn_as_integers_do(signed, rule, n_states):
    X, y = patterns(40, 71)
    ideal = MemristorPerceptron(rule, signed=signed, n_states=n_states, max_iter=10, random_state=0).fit(X, y)
    real = clone(ideal).set_params(device=gd.models.memristor(r_on=500, a=0, b=2, v_reset=2)).fit(X, y)
    assert np.array_equal(real.hidden_, ideal.hidden_) and np.array_equal(real.errors_, ideal.errors_)
    share = (ideal.hidden_ + n_states - 1) / (2 * (n_states - 1))
    np.testing.assert_allclose(real.resistance_**2, 16e3**2 - share * (16e3**2 - 500**2), atol=1e-3)


def test_reads_above_the_threshold_make_devices_drift():
    X, y = patterns(20, 71)
    model = MemristorPerceptron(device=gd.models.memristor, max_iter=3, random_state=0)
    gentle, harsh = model.fit(X, y), clone(model).set_params(read_voltage=3.3).fit(X, y)
    assert gentle.write_time_ == pytest.approx(16100 / (2e4 * 3.3 * 39))
    drift = 2 * 15900 * 1e4 * 3.3e-6 * gentle.n_iter_ * X.sum(axis=0)
    np.testing.assert_allclose(gentle.resistance_**2 - harsh.resistance_**2, drift, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "sbp"}, "Did you mean 'sbpi'"),
        ({"rule": "cp", "p_s": 0.5}, "p_s belongs"),
        ({"p_s": 2}, "probability"),
        ({"n_states": 5}, "even"),
        ({"threshold": 16}, "share"),
        ({"signed": "no"}, "signed"),
        ({"binarize": None}, "only 0 and 1"),
        ({"device": gd.models.lorenz}, "must be gd.models.memristor"),
        ({"device": gd.models.memristor, "n_states": None}, "give n_states"),
        ({"device": gd.models.memristor(v_leave_on=4)}, "reach 4 V"),
        ({"device": gd.models.memristor(r_on=1e5)}, "r_on < r_off"),
        ({"device": gd.models.memristor(b=0)}, "must be positive"),
    ],
)
def test_bad_parameter_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        MemristorPerceptron(**options).fit(np.eye(2) / 2, [0, 1])
