from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import graphdyn as gd

VALUES = np.loadtxt(Path(__file__).parents[2] / "studies" / "data" / "devoe-4x4.csv", delimiter=",")


# Computed by independent programs from the equations of Devoe (2012), with their standard errors.
@pytest.mark.parametrize(
    ("tau", "centred", "expected", "error"),
    [
        (0.01, False, 0.848, 0.003),
        (0.01, True, 0.582, 0.003),
        (0.002, False, 0.621, 0.005),
        (0.002, True, 0.329, 0.005),
        (0.001, False, 0.513, 0.004),
        (0.001, True, 0.193, 0.003),
    ],
)
def test_reference_rates(tau, centred, expected, error):
    row = gd.wta.misclassification(VALUES, tau, 600, centred=centred, seed=1, method="heun", dt=1e-3).iloc[0]
    assert abs(row["rate"] - expected) < 3.5 * np.hypot(error, np.sqrt(expected * (1 - expected) / 600))


def test_error_control_gives_the_reference_rate_too():
    rate = gd.wta.misclassification(VALUES, 0.002, 300, centred=True, seed=1)["rate"].item()
    assert abs(rate - 0.329) < 3.5 * np.sqrt(0.329 * 0.671 / 300)


def test_table_and_wilson_intervals():
    table = gd.wta.misclassification(VALUES, [0.05, None, 0.01], 40, seed=1)
    assert list(table) == ["tau", "p", "centred", "trials", "errors", "undecided", "rate", "low", "high"]
    assert table["errors"][1] == table["undecided"][1] == 0
    for row in table.itertuples():
        assert row.rate == row.errors / 40
        assert (row.low, row.high) == pytest.approx(
            stats.binomtest(row.errors, 40).proportion_ci(method="wilson")
        )
    assert gd.wta.misclassification(VALUES, 0.01, 40, seed=1)["errors"].item() == table["errors"][2]


def test_without_shortcuts_every_trial_is_undecided():
    assert gd.wta.misclassification(VALUES, 0.01, 50, p=0)["undecided"].item() == 50


def test_slowest_switching_lies_between_the_reference_rates():
    best = gd.wta.slowest_switching(VALUES, 0.5, 200, centred=True, seed=1, method="heun", dt=1e-3)
    assert 0.001 < best.tau < 0.01 and best.high <= 0.5
    assert best.traffic == pytest.approx(2 * (120 - 24) * 0.1 / best.tau)
    assert (best.table.loc[best.table["tau"] > best.tau, "high"] > 0.5).all()


def test_slowest_switching_refuses_what_it_cannot_show():
    with pytest.raises(gd.InputError, match="trials"):
        gd.wta.slowest_switching(VALUES, 0.001, 100)
    with pytest.raises(gd.GraphdynError, match="Even at tau"):
        gd.wta.slowest_switching(VALUES, 0.1, 64, fastest=0.1, seed=1, method="heun", dt=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gd.wta.misclassification(VALUES, 0.01, samples=5), "samples is not an option"),
        (lambda: gd.wta.slowest_switching(VALUES, 0, 100), "rate must be positive"),
        (lambda: gd.wta.slowest_switching(VALUES, 0.5, tau=1), "use misclassification"),
        (lambda: gd.wta.traffic(VALUES), "must be a gd.Network"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(gd.InputError, match=message):
        call()


def test_two_close_cells_keep_their_order():
    rates = gd.wta.misclassification([1 - 1e-12, 1], None, trials=5, t_end=100)
    assert rates[["errors", "undecided"]].to_numpy().tolist() == [[0, 0]]
