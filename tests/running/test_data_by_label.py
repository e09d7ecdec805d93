"""Data by label covers every node, and the key `...` stands for all the others."""

import numpy as np
import pandas as pd
import pytest

import graphdyn as gd
import topologies as tp


@gd.model
def growing(x, y, *, rate=0.0):
    return rate, 0.0


PATH = tp.Topology(list("abc"), [0, 1], [1, 2])
IDLE = gd.Fixed(PATH, gd.couplings.diffusive("x", strength=0))
NET = gd.Network(growing, IDLE)


@pytest.mark.parametrize(
    "x0", [{"x": {"a": 1e-3}}, {"x": pd.Series({"a": 1.0}), "y": 0}, pd.DataFrame({"x": {"a": 1.0}})]
)
def test_a_start_that_misses_nodes_is_refused(x0):
    for start in gd.simulate, gd.stream, gd.sweep:
        with pytest.raises(gd.InputError, match=r"x0\['x'\] has no value for the nodes 'b', 'c'.*\.\.\.: 0"):
            start(NET, t_end=1, x0=x0)


@pytest.mark.parametrize(
    "nodes", [list("abc"), [7, 2, 5], [(0, 0), (0, 1), (1, 0)], list(pd.date_range("2020", periods=3))]
)
def test_the_others_of_a_start_and_a_parameter(nodes, tmp_path):
    net = gd.Network(growing(rate={nodes[1]: 2, ...: -1}), nodes=nodes)
    given = {...: 5, nodes[0]: 1}
    for x0 in {"x": given}, {"x": pd.Series(given)}, pd.Series(given).to_frame("x"):
        run = gd.simulate(net, t_end=1, x0=x0, seed=1)
        assert run.final["x"].tolist() == pytest.approx([0, 7, 4])
        assert run.x0["y"].equals(gd.simulate(net, t_end=1, seed=1).x0["y"])
    run.save(tmp_path / "run.npz")
    loaded = gd.load(tmp_path / "run.npz")
    assert gd.simulate(loaded.network, t_end=2, x0=loaded).final["x"].tolist() == pytest.approx([-1, 9, 3])


def test_the_others_in_a_stored_sweep(tmp_path):
    def scan(rates):
        def final(run):
            run.save(tmp_path / "row.npz")
            return run.final["x"]

        over = {"rate": rates, "x0": [{"x": {"a": 1, ...: 0}}]}
        options = {"t_end": 1, "seed": 1, "measure": final, "store": tmp_path / "store"}
        return gd.sweep(lambda rate: gd.Network(growing(rate=rate), IDLE), over, **options)

    rates = [{"b": 2, ...: 1}, {"b": 2, ...: 3}]
    scan(rates[:1])
    np.testing.assert_allclose(scan(rates)[["a", "b", "c"]], [[2, 2, 1], [4, 2, 3]])
    assert gd.load(tmp_path / "row.npz").point["rate"] == rates[1]
    with pytest.raises(gd.InputError, match="differs"):
        scan([{"b": 2, ...: 9}])


def test_the_others_of_noise_and_history():
    run = gd.simulate(NET, t_end=1, dt=0.1, x0={"x": 0}, noise={"x": {"b": 1, ...: 0}}, seed=1)
    assert (run.final["x"] != 0).tolist() == [False, True, False]
    late = gd.Network(growing, gd.Fixed(PATH, IDLE.coupling, delay={("a", "b"): 1, ...: 2}))
    run = gd.simulate(late, t_end=1, x0={"x": {"a": 3}}, history={"x": {"c": 2, ...: 1}, "y": 0})
    assert run.x0["x"].tolist() == [3, 1, 2]


def test_the_others_among_mixed_models():
    models = {"b": gd.models.kuramoto(), ...: growing(rate={"a": 2, ...: 3})}
    run = gd.simulate(gd.Network(models, nodes=list("abc")), t_end=1, x0={"x": {"a": 0, "c": 1}})
    np.testing.assert_allclose(run.final["x"], [2, np.nan, 4])
    with pytest.raises(gd.InputError, match="nodes 'c':"):
        gd.simulate(run.network, t_end=1, x0={"x": {"a": 0}})


def test_the_others_of_a_drive_pins_and_edges():
    driven = gd.Network(growing, gd.drive({"c": 2, "a": 0, ...: 0.5}, {"x": 4}), IDLE)
    assert driven.rhs(0, np.zeros((3, 2)))[:, 0].tolist() == [0, 2, 8]
    assert tp.pinned(PATH, {"c": 2, ...: 1}) == tp.pinned(PATH, {"a": 1, "b": 1, "c": 2})
    joined = gd.Network(growing, gd.Fixed(PATH, IDLE.coupling(strength={("b", "a"): 5, ...: 1})))
    assert joined.rhs(0, [[0, 0], [1, 0], [0, 0]])[:, 0].tolist() == [5, -6, 1]


def test_the_others_in_analysis():
    run = gd.simulate(NET, t_end=1, x0={"x": [3, 1, 1]})
    assert gd.metrics.deviation(run, {"x": {"a": 3, ...: 1}}).max() == 0
    assert gd.wta.find({"b": 2, ...: 1}, graph=PATH).winner == "b"


MISTAKES = {
    "rate names 'd'": lambda: gd.Network(growing(rate={"d": 1, ...: 0}), IDLE),
    "drive names 'd'": lambda: gd.Network(growing, IDLE, gd.drive({"d": 1, ...: 0}, {"x": 1})),
    "models names 'd'": lambda: gd.Network({"d": growing, ...: growing}, IDLE),
    "must be edges": lambda: gd.Network(
        growing, gd.Fixed(PATH, IDLE.coupling, delay={("a", "c"): 1, ...: 2})
    ),
    "by variable first": lambda: gd.simulate(NET, t_end=1, x0={...: 0}),
    "give graph=": lambda: gd.wta.find({"b": 2, ...: 1}),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_the_others_hide_no_mistake(message):
    with pytest.raises(gd.InputError, match=message):
        MISTAKES[message]()
