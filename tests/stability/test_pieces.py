"""A long average is taken in pieces only where they can stand for the whole run."""

import numpy as np
import pytest

import graphdyn as gd
from graphdyn.stability import _growth, lyapunov


@pytest.fixture
def spans(monkeypatch):
    """The counted length of each run behind the last result."""
    rates, noted = _growth.rates, []

    def noting(*runs):
        noted[:] = [np.ptp(run.t) for run in runs]
        return rates(*runs)

    monkeypatch.setattr(_growth, "rates", noting)
    return noted


@gd.model
def creeping(x, y, z, s, *, rate=1.0, pull=0.0):
    """Lorenz's system, whose clock runs 1 + s times as fast."""
    return *((1 + s) * f for f in (10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z)), rate * s * (pull - s)


@pytest.mark.parametrize("k", [1, 3])
def test_chaos_is_split_and_the_cores_change_nothing(k, spans, monkeypatch):
    found = []
    for cores in (1, 3):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", cores)
        found.append(lyapunov(gd.models.lorenz(), k, t_end=5000, seed=1).exponents.tolist())
    assert spans == pytest.approx([4500 / 16] * 16)
    assert found[0] == found[1] == pytest.approx([0.9056, 0, -14.5723][:k], abs=0.01)


@pytest.mark.parametrize("rho", [10, 160], ids=["rest", "cycle"])
def test_regular_motion_is_not_split(rho, spans):
    lyapunov(gd.models.lorenz(rho=rho), t_end=5000, seed=1)
    assert spans == pytest.approx([4500])


def test_chaos_that_dies_out_is_not_taken_for_an_attractor():
    rho, beta = 23.5, 8 / 3
    at_rest = np.roots([1, 11 + beta, beta * (10 + rho), 20 * beta * (rho - 1)]).real.max()
    for seed in range(4):
        found = lyapunov(gd.models.lorenz(rho=rho), 1, seed=seed)
        assert found.exponents[0] == pytest.approx(at_rest, abs=2 * found.errors[0] + 1e-3)


def test_a_change_that_comes_late_is_seen():
    model = creeping(rate=0.01, pull=1)  # s reaches 1 at about t = 2,300
    found = lyapunov(model, 1, x0=[1, 1, 20, 1e-10], t_end=5000, seed=1)
    assert found.exponents[0] == pytest.approx(2 * 0.9056, abs=0.05)


def test_a_drift_beside_a_steady_growth_is_followed_to_the_end(spans):
    model = gd.model(lambda x, y, s: ((1 + s) * x, -y, 1e-5))
    found = lyapunov(model, x0=[0, 1, 0], t_end=1e5, transient=0, seed=1)
    assert spans == pytest.approx([1e5])
    assert found.exponents[0] == pytest.approx(1.875, abs=0.01)  # a rate that drifts: the last quarter's


def test_a_late_escape_is_an_error_at_its_own_time():
    with pytest.raises(gd.IntegrationError, match=r"t = 1570\d\."):  # pi / 2 / sqrt(1e-8)
        lyapunov(gd.model(lambda x, y, z: (1e-8 + x * x, -y, -2 * z)), x0=[0, 1, 1], t_end=1e5, seed=1)
