import dataclasses
import datetime
import json
import operator
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_index_equal

import graphdyn as gd
import topologies as tp
from graphdyn._expressions.numpy_rules import UFUNCS
from graphdyn._system.system import System

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture(scope="module")
def reloaded(tmp_path_factory):
    def reload(run):
        run.save(path)
        return gd.load(path)

    path = tmp_path_factory.mktemp("runs") / "run"
    return reload


@pytest.fixture(scope="module")
def still():
    """Make a Run of any network without compiling it, for tests of the file alone."""
    run = gd.simulate(gd.models.kuramoto(), t_end=1, samples=2)

    def of(network):
        shape = len(network.variables), len(network.nodes)
        arrays = {"_samples": np.zeros((2, *shape)), "_start": np.zeros(shape)}
        return gd.Run(**vars(run) | arrays | {"network": network})

    return of


def mixed_network():
    @gd.model(start={"v": (-2, 2)}, units={"v": "mV"})
    def neuron(v, w, *, a=0.7, current=0.5, t):
        return v - v**3 / 3 - w + current + np.sin(t), 0.08 * (v + a - 0.8 * w)

    @gd.coupling
    def synapse(source, target, *, strength=1.0):
        return {"current": strength * np.tanh(source.v - target.v) * target.a}

    path = tp.Topology([*"cab"], [0, 1], [1, 2], [0.5, 2], directed=True)
    return gd.Network(
        neuron(a={"a": 0.6, "b": 0.7, "c": 0.8}),
        gd.Fixed(path, synapse(strength={("c", "a"): 0.1, ("a", "b"): 0.2})),
        gd.Blinking(tp.complement(path).scaled(0.5), gd.couplings.diffusive("v"), p=0.5, tau=0.25),
    )


def test_a_loaded_run_is_the_same_and_continues_bit_for_bit(reloaded):
    run = gd.simulate(mixed_network(), t_end=1, dt=0.125, samples=5)
    loaded = reloaded(reloaded(run))
    assert repr(loaded) == repr(run) and loaded.options == run.options
    assert loaded.network.node.units == (("v", "mV"),) and loaded.network.layers[1].graph.missing is not None
    for view in (lambda x: x.to_frame(), lambda x: x.x0, lambda x: x.active_edges(1)):
        assert_frame_equal(view(loaded), view(run), check_exact=True)
    whole = gd.simulate(run.network, t_end=2, dt=0.125, seed=run.seed)
    assert gd.simulate(loaded.network, t_end=2, dt=0.125, x0=loaded).final.equals(whole.final)
    assert pickle.loads(pickle.dumps(loaded)).final.equals(run.final)


def test_a_loaded_model_takes_other_values(reloaded):
    model = reloaded(gd.simulate(gd.models.lorenz(), t_end=1)).network.node
    assert gd.Network(model(rho=5)).rhs(0, [1, 2, 3]).tolist() == [10, 0, -6]


def test_the_equations_are_those_that_were_run_whatever_has_changed_since(reloaded, still):
    rate = 2.0
    run = still(gd.Network(gd.model(lambda x: rate * x)))
    rate = 3.0
    assert reloaded(run).network.rhs(0, [1]).item() == 2


UNARY = [getattr(np, x) for x in UFUNCS if getattr(getattr(np, x, None), "nin", 0) == 1]
BINARY = [
    *[operator.add, operator.sub, operator.mul, operator.truediv] * 4,
    operator.pow,
    operator.mod,
    np.maximum,
]
NUMBERS = st.sampled_from([2, -3, 0.5, 4.0, 0.1, 64, 1e-30, 2**52 + 1, 1e20])
TREES = st.recursive(
    st.sampled_from("xya"),
    lambda trees: (
        st.tuples(st.sampled_from(UNARY), trees)
        | st.tuples(st.sampled_from(BINARY), trees, trees | NUMBERS)
        | st.tuples(st.sampled_from(BINARY), NUMBERS, trees)
    ),
)


@settings(max_examples=150)
@given(TREES)
def test_any_equations_come_back_exactly(reloaded, still, tree):
    def value(tree, names):
        return (
            tree[0](*(value(x, names) for x in tree[1:]))
            if isinstance(tree, tuple)
            else names.get(tree, tree)
        )

    def model(x, y, *, a=1.0):
        return value(tree, {"x": x, "y": y, "a": a}), x**64 * x**64 * 0.5 * 4 + y / (2**52 + 1) / (2**52 + 3)

    try:
        network = gd.Network(gd.model(model))
    except gd.TraceError:
        return
    for copy in (reloaded(still(network)).network, pickle.loads(pickle.dumps(network))):
        assert copy._system.equations == network._system.equations


def test_the_stored_form_leaves_out_no_field_of_a_system():
    # A new one must be added to Describer.system and to the maker of "Network", or be derived from these.
    stored, derived = {"model", "layers", "nodes"}, {"equations", "values", "members", "tangents", "watches"}
    assert {field.name for field in dataclasses.fields(System)} == stored | derived


@pytest.mark.parametrize(
    "labels",
    [
        [5, 2],
        ["é", "=1"],
        [0.5, np.inf],
        [1, "1"],
        [1, 2.5],
        [True, False],
        [2**70, 1],
        [(0, "a"), (1, (2.5, None))],
        [frozenset("ab"), b"\xff"],
        [datetime.date(2020, 1, 1), 1j],
        pd.date_range("2020", periods=2),
        pd.date_range("2020", periods=2, tz="Europe/Rome"),
    ],
)
def test_labels_come_back(reloaded, still, labels):
    graph = tp.Topology(labels, [0], [1])
    model = gd.models.kuramoto(omega=pd.Series([1, 2], graph.nodes))
    loaded = reloaded(still(gd.Network(model, gd.Fixed(graph, gd.couplings.sine())))).network
    assert_index_equal(loaded.nodes, graph.nodes)
    assert loaded.layers[0].graph == graph and loaded.node.parameters["omega"].equals(
        model.parameters["omega"]
    )


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, scipy.sparse.coo_array])
def test_per_edge_matrices_come_back(reloaded, still, convert):
    layer = gd.Fixed(tp.path(2), gd.couplings.sine(strength=convert([[0, 2], [3, 0]])))
    loaded = reloaded(still(gd.Network(gd.models.kuramoto(), layer))).network
    np.testing.assert_allclose(loaded.rhs(0, [0, 1]), [3 * np.sin(1), -2 * np.sin(1)])


def test_runs_of_sweeps_and_streams(reloaded, ring):
    over = {"graph": [tp.ring(3)], "kind": [len], "strength": np.array([2.0])}
    run = gd.sweep(lambda graph, kind, strength: ring(), over, t_end=1, stop=lambda run: run.t > 0.5)["run"][
        0
    ]
    loaded = reloaded(run)
    assert loaded.status == "stopped" and loaded.point == run.point | {"kind": repr(len)}
    part = list(gd.stream(ring(), t_end=1, samples=10, chunk=4))[1]
    assert reloaded(part).to_frame().equals(part.to_frame())


def test_a_failed_save_leaves_the_old_file(tmp_path, still, monkeypatch):
    path, run = tmp_path / "run.npz", still(gd.Network(gd.models.lorenz()))
    path.write_text("old")
    with pytest.raises(gd.InputError, match="cannot hold the object"):
        still(gd.Network(gd.models.lorenz(), nodes=[object()])).save(path)
    with pytest.raises(gd.GraphdynError, match="Cannot write"):
        run.save(tmp_path / "absent" / "run.npz")
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.close(-1))
    with pytest.raises(OSError, match="intact"):
        run.save(path)
    assert [*tmp_path.iterdir()] == [path] and path.read_text() == "old"


def test_files_that_are_not_runs(tmp_path):
    def refused(message):
        with pytest.raises(gd.InputError, match=message):
            gd.load(path)

    path, good = tmp_path / "run.npz", (SAMPLES / "run-1.npz").read_bytes()
    refused("Cannot read")
    for data in (b"", pickle.dumps([1]), good[:-100], good[:500] + b"?" + good[501:]):
        path.write_bytes(data)
        refused("damaged, or is not a graphdyn run")
    np.savez(path, header=np.array([None]))
    refused("damaged, or is not")
    with np.load(SAMPLES / "run-1.npz") as file:
        arrays = dict(file)
    for old, new, message in [
        ('"format_version": 1', '"format_version": 2', "version 2.*upgrade"),
        ('"Blinking"', '"Flickering"', "Flickering.*upgrade"),
        ('"tau"', '"phase": 1, "tau"', "phase.*upgrade"),
        ("tanh", "eval", "'eval', which this graphdyn does not know"),
    ]:
        header = json.dumps(json.loads(arrays["header"].tobytes())).replace(old, new)
        np.savez(path, **arrays | {"header": np.frombuffer(header.encode(), np.uint8)})
        refused(message)


def found(form, path):
    for key in path.split():
        form = form[int(key) if key.isdigit() else key]
    return form


@pytest.mark.parametrize(
    ("sample", "holder", "field", "spoil", "message"),
    [
        ("run-1", "network layers 1", "p", lambda p: 2, "p is a probability"),
        ("run-1", "network layers 1", "tau", lambda tau: 0, "tau must be positive"),
        ("run-1", "network layers 1 graph", "weights", lambda x: x * np.nan, "finite"),
        ("run-1", "network layers 0", "graph", lambda graph: "graph", "cannot be loaded|damaged"),
        ("run-1", "network node values items", "current", lambda x: np.inf, "finite"),
        ("run-1", "network node start", "items", lambda x: x[:1], "damaged"),
        ("run-1", "schedule", "samples", lambda n: n - 1, "number of its samples"),
        ("run-1", "", "seed", lambda seed: -1, "its seed"),
        ("run-1", "", "start", lambda x: x[:, :-1], "shape of its states"),
        ("run-1-delayed", "", "links", lambda x: x[:, :-1], "links' states"),
        ("run-1-delayed", "past items", 1, lambda x: x[:-1], "its past"),
        ("run-1-mixed", "", "events", lambda x: x + 9, "its events"),
        ("0.1.0-formulas", "network layers 0", "edges", lambda x: x[:-1], "edges"),
        ("0.1.0-formulas", "network layers 0", "edges", lambda x: x + 10**9, "edges"),
        ("0.1.0-formulas", "network layers 0", "weights", lambda x: x.astype("f4"), "weights"),
        ("0.1.0-formulas", "network layers 0", "starts", lambda x: x[::-1], "times of its contacts"),
        ("0.1.0-formulas", "network layers 1", "firsts", lambda x: 2 * x, "cycle"),
        ("0.1.0-formulas", "network layers 2", "rate_on", lambda rate: -1, "rate_on must be positive"),
    ],
)
def test_a_whole_file_with_a_wrong_value_is_refused(tmp_path, sample, holder, field, spoil, message):
    with np.load(SAMPLES / f"{sample}.npz") as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    form = found(header["run"], holder)
    if isinstance(form[field], dict) and form[field]["kind"] == "array":
        form, field = arrays, form[field]["data"]
    form[field] = spoil(form[field])
    np.savez(tmp_path / "run", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(gd.InputError, match=rf"run\.npz.*({message})"):
        gd.load(tmp_path / "run.npz")


def test_the_sample_of_format_1_opens_and_continues():
    loaded = gd.load(SAMPLES / "run-1.npz")
    fresh = gd.simulate(mixed_network(), t_end=2, dt=0.125, samples=9, seed=7)
    np.testing.assert_allclose(loaded.states, fresh.states[:5], atol=1e-12)
    assert_frame_equal(gd.simulate(loaded.network, t_end=2, dt=0.125, x0=loaded).final, fresh.final)
