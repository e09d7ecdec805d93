import math

import networkx as nx
import numpy as np
import pytest

import graphdyn as gd
import topologies as tp

compare = gd.stability.compare


@gd.coupling
def everywhere(source, target, *, delay=1.0):
    return {name: (source[name] - target[name]) / delay for name in "xyz"}


def test_the_circuit_meets_its_threshold_and_the_outer_cycle_does_not_count():
    result = compare({"ring": tp.ring(8)}, seed=1)
    (row,) = result.summary.itertuples()
    assert row.predicted == pytest.approx(4025 * (2 - math.sqrt(2)), rel=0.03)
    assert 0.9 < row.ratio < 1.02 and row.agrees
    assert (result.starts, result.unit, result.wait) == ("box", "Ω", pytest.approx(0.05, rel=0.05))

    table = result.table
    in_step, inner = table["rms"] < 0.01, table["amplitude"] < 5.5
    assert (table["outcome"].eq("synchronised") == (in_step & inner)).all()
    assert (table["outcome"].eq("other attractor") == (in_step & ~inner)).all() and row.other_attractor > 20
    share = (in_step & inner).groupby(table["resistance"]).agg(["mean", "size"])
    assert (share["size"] == 16).all() and share["mean"].lt(0.5).idxmax() == row.measured
    assert len(result.plot().figure.axes) == 1


def test_a_users_model_at_another_scale_on_a_weighted_directed_graph():
    @gd.model(start={"x": (-1e-5, 1e-5), "y": (-1e-5, 1e-5), "z": (1e-5, 4e-5)})
    def tiny_fast_lorenz(x, y, z):
        return 1e7 * (y - x), 1e6 * (x * (28 - 1e6 * z) - y), 1e6 * (1e6 * x * y - 8 / 3 * z)

    # Coupled in every variable, a mode decays once its eigenvalue / delay exceeds the Lyapunov exponent.
    graphs = {"chain": np.array([[0, 4, 0], [0, 0, 8], [0, 0, 0]])}  # its eigenvalues are the weights
    summary = compare(graphs, tiny_fast_lorenz, everywhere, trials=4, seed=1).summary
    exact = 4 / 0.9056e6
    np.testing.assert_allclose(summary["predicted"], exact, rtol=0.03)
    np.testing.assert_allclose(summary["measured"], exact, rtol=0.1)


def test_a_bounded_window_has_both_ends_measured_and_escapes_are_counted():
    result = compare({"ring": tp.ring(4)}, gd.models.rossler(c=9), trials=3, seed=1)
    (row,) = result.summary.itertuples()
    np.testing.assert_allclose(row.predicted_range, [(0.188 / 2, 4.61 / 4)], rtol=0.05)
    np.testing.assert_allclose(row.measured_range, row.predicted_range, rtol=0.1)
    lost = result.table[result.table["outcome"] == "diverged"]
    assert len(lost) == row.diverged > 0 and lost["rms"].isna().all()


def test_two_intervals_match_the_routh_hurwitz_criterion():
    @gd.model
    def damped(x, y, z):
        return y, z, -0.5 * x - y - z

    @gd.coupling
    def spring(source, target, *, strength=1.0):
        return {"z": strength * (8 * (source.x - target.x) + source.y - target.y + source.z - target.z)}

    # A mode decays if (1 + K)^2 > 0.5 + 8 K, and on a pair K is twice the strength.
    low, high = (3 - 8.5**0.5) / 2, (3 + 8.5**0.5) / 2
    (row,) = compare({"pair": tp.path(2)}, damped, spring, trials=1, seed=1).summary.itertuples()
    np.testing.assert_allclose(row.predicted_range, [(0, low), (high, math.inf)], rtol=0.02)
    np.testing.assert_allclose(row.measured_range, [(math.nan, low), (high, math.nan)], rtol=0.1)
    assert row.agrees


def test_a_node_that_escapes_is_refused():
    with pytest.raises(gd.InputError, match="no attractor"):
        compare({"pair": tp.path(2)}, gd.model(lambda x: 1), seed=1)


@pytest.mark.parametrize("seed", range(4))
def test_a_node_that_speeds_up_as_it_escapes_is_refused_before_it_crawls(seed):
    with pytest.raises(gd.InputError, match="no attractor"):
        compare({"ring": tp.ring(4)}, gd.models.rossler(a=0.6), seed=seed)


def test_a_prediction_alone_reports_its_stage_and_has_nothing_to_plot(capsys):
    result = compare({"pair": tp.path(2)}, gd.models.kuramoto(), trials=0, seed=1, progress=True)
    assert "master stability function" in capsys.readouterr().err
    with pytest.raises(gd.InputError, match="trials=0"):
        result.plot()


def test_oscillators_that_merely_stay_close_are_not_synchronised():
    halves = nx.disjoint_union(nx.complete_graph(8), nx.complete_graph(8))
    result = compare({"halves": halves, "path": tp.path(3)}, gd.models.kuramoto(omega=3), trials=3, seed=1)
    apart, together = result.summary.itertuples()
    assert apart.predicted_range == apart.measured_range == [] and apart.undecided > 0
    assert together.predicted == 0 and math.isnan(together.measured) and together.agrees
    assert result.table.query("topology == 'path'")["outcome"].eq("synchronised").all()


def test_a_slow_decay_gets_a_longer_wait_and_is_never_called_apart():
    table = compare({"pair": tp.path(2)}, gd.models.kuramoto(), trials=2, wait=10, seed=1).table
    weakest = table[table["strength"] == table["strength"].min()]
    assert weakest["wait"].eq(50).all() and table["wait"].iloc[-1] == 10
    assert set(table["outcome"]) <= {"synchronised", "undecided"}


@gd.coupling
def squared(source, target, *, gain=1.0):
    return {"x": gain**2 * (source.x - target.x)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"graphs": tp.ring(4)}, "must map at least one name"),
        ({"graphs": {"dot": tp.empty(1)}}, "dot needs at least two nodes"),
        ({"model": "lorenz"}, "must be a node model"),
        ({"model": gd.models.lorenz(rho=[27, 28])}, "identical nodes"),
        ({"coupling": "v1"}, "not a variable of lorenz"),
        ({"coupling": 3}, "must be a coupling"),
        ({"coupling": gd.couplings.linear("x")}, "does not vanish"),
        ({"coupling": squared}, "not proportional to gain"),
        ({"parameter": "gain"}, "not a parameter of diffusive"),
        ({"trials": -1}, "at least 0"),
        ({"starts": "far"}, "not a kind of start"),
        ({"wait": 0}, "wait must be positive"),
    ],
)
def test_bad_input_is_refused_before_the_work(arguments, message):
    with pytest.raises(gd.InputError, match=message):
        compare(
            **{"graphs": {"pair": tp.path(2)}, "model": gd.models.lorenz(), **arguments}, progress=pytest.fail
        )
