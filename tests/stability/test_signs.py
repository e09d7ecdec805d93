"""The master stability function's intervals: narrow ones, faint ones and unknown ones."""

from math import inf

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

import graphdyn as gd
from graphdyn.couplings import diffusive
from graphdyn.stability import msf
from graphdyn.stability._master.scan import Scanner


@gd.model(start={"u": (2.9, 3.1), "v": (1.3, 1.5)})
def brusselator(u, v, *, a=3.0, b=4.0):
    return a - (b + 1) * u + u**2 * v, b * u - u**2 * v


@gd.coupling
def turing(source, target):
    return {"u": source.u - target.u, "v": 8 * (source.v - target.v)}


@gd.coupling
def spring(source, target):
    return {"v": source.x - target.x}


def scanned(exponent, error=lambda K, effort: 1e-6):
    def exponents(K, effort):
        return exponent(K), np.broadcast_to(error(K, effort), K.shape)

    return Scanner(exponents, 3e-5).scan(1e-3, 1e2, lengthens=True, scouts=False)


@pytest.mark.parametrize("excess", [2e-3, 1e-7])
def test_a_turing_window_however_narrow(excess):
    b = (1 + excess) * (1 + 3 / 8**0.5) ** 2
    low, high = sorted(np.roots([8, 9 - 8 * (b - 1), 9]))  # where the determinant vanishes
    found = msf(brusselator(b=b), turing, seed=1).stable
    np.testing.assert_allclose(found, [(0, low), (high, inf)], rtol=1e-6)


def test_a_change_of_sign_at_a_very_strong_coupling():
    @gd.coupling
    def mostly_x(source, target):
        return {"x": source.x - target.x, "y": 1e-7 * (target.y - source.y)}

    np.testing.assert_allclose(msf(gd.model(lambda x, y: (-x, -y)), mostly_x).stable, [(0, 1e7)], rtol=1e-6)


def test_a_narrow_resonance_on_a_flat_curve():
    def mathieu(x, v, *, t, K=0.0):
        return v, -0.04 * v - (0.5 + K + 0.085 * np.cos(2 * t)) * x

    def growth(K):
        def after_a_period(start):
            return solve_ivp(lambda t, y: mathieu(*y, t=t, K=K), (0, np.pi), start, rtol=1e-9, atol=1e-12).y[
                :, -1
            ]

        return np.abs(np.linalg.eigvals([*map(after_a_period, np.eye(2))])).max() - 1

    found = msf(gd.model(mathieu), spring, t_end=2000, seed=1).stable
    np.testing.assert_allclose(
        found, [(0, brentq(growth, 0.4, 0.5)), (brentq(growth, 0.5, 0.6), inf)], rtol=0.01
    )


@pytest.mark.parametrize("seed", [1, 3])
def test_weak_chaos_is_not_stable_without_coupling(seed):
    result = msf(gd.models.hindmarsh_rose(), diffusive("y"), seed=seed)
    assert (result.stable, result.undecided) == ([(pytest.approx(0.094, abs=0.004), inf)], [])


def test_a_neutral_mode_is_not_stable():
    result = msf(gd.model(lambda x, v: (v, -x)), spring, seed=1)
    assert result.stable == result.undecided == []


@pytest.mark.parametrize("side", [1, -1])
def test_a_peak_or_dip_between_two_samples(side):
    found = scanned(lambda K: side * (1e-4 - np.log((K + 1e-9) / 1.1) ** 2))
    assert found.zeros["K"].tolist() == pytest.approx(1.1 * np.exp([-0.01, 0.01]), rel=1e-3)


def test_the_scan_follows_a_curve_that_is_heading_for_zero():
    assert scanned(lambda K: K / 3000 - 1).stable == [(0, pytest.approx(3000))]
    beyond_reach = scanned(lambda K: K / 1e6 - 1)
    assert (beyond_reach.stable, beyond_reach.undecided) == ([(0, 1e4)], [(1e4, inf)])
    assert scanned(lambda K: -1 / (1 + K), lambda K, effort: 0.01).stable == [(0, inf)]


def test_a_sign_that_stays_unknown_is_said_to_be():
    found = scanned(lambda K: np.where((K > 1) & (K < 3), 0.0, -1), lambda K, effort: 0.1 / effort**0.5)
    ((low, high),) = found.undecided
    assert 0.8 < low <= 1 and 3 <= high < 3.7
    assert found.stable == [(0, low), (high, inf)]
