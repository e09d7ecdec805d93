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


def test_a_users_model_at_another_scale_on_weighted_and_directed_graphs():
    @gd.model(start={"x": (-1e-5, 1e-5), "y": (-1e-5, 1e-5), "z": (1e-5, 4e-5)})
    def tiny_fast_lorenz(x, y, z):
        return 1e7 * (y - x), 1e6 * (x * (28 - 1e6 * z) - y), 1e6 * (1e6 * x * y - 8 / 3 * z)

    # Coupled in every variable, a mode decays once Re(eigenvalue) / delay exceeds the Lyapunov exponent.
    graphs = {"heavy": np.array([[0, 4], [4, 0]]), "cycle": nx.cycle_graph(3, nx.DiGraph)}
    summary = compare(graphs, tiny_fast_lorenz, everywhere, trials=4, seed=1).summary
    exact = np.array([8, 1.5]) / 0.9056e6
    np.testing.assert_allclose(summary["predicted"], exact, rtol=0.03)
    np.testing.assert_allclose(summary["measured"], exact, rtol=0.1)


def test_a_bounded_window_has_both_ends_measured_and_escapes_are_counted():
    result = compare({"ring": tp.ring(4)}, gd.models.rossler(c=9), trials=3, seed=1)
    (row,) = result.summary.itertuples()
    np.testing.assert_allclose(row.predicted_range, [(0.188 / 2, 4.61 / 4)], rtol=0.05)
    np.testing.assert_allclose(row.measured_range, row.predicted_range, rtol=0.1)
    lost = result.table[result.table["outcome"] == "diverged"]
    assert len(lost) == row.diverged > 0 and lost["rms"].isna().all()


def test_several_intervals_are_all_predicted():
    result = compare({"pair": tp.path(2)}, gd.models.lorenz(beta=2), "z", trials=0, seed=1)
    (row,) = result.summary.itertuples()
    expected = np.array([(1.365, 9.17), (52, math.inf)]) / 2
    np.testing.assert_allclose(row.predicted_range, expected, rtol=0.15)
    assert result.table.empty and row.agrees is None and math.isnan(row.measured)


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
