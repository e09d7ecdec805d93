"""`rhs` against a plain loop over edges."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import graphdyn as gd
import topologies as tp


def node(x, y, *, gain=1.0, drive=0.0, t):
    return np.tanh(drive) - gain * x + t, x * y


def splits(source, target, *, k=1.0, t):
    wave = np.sin(source.x - 2 * target.y + t)
    return {"drive": k * wave * source.gain, "y": k * (source.y - target.y) / target.gain}


def entangled(source, target, *, k=1.0, t):
    return {"drive": np.tanh(k * (source.x - target.y)) * source.gain, "y": t * source.y / target.gain}


def by_loop(labels, gains, graph, coupling, strength, t, state):
    ends = {
        label: SimpleNamespace(x=x, y=y, gain=gains[label])
        for label, (x, y) in zip(labels, state, strict=True)
    }
    inputs = {label: {"drive": 0.0, "y": 0.0} for label in labels}
    weights = graph.adjacency().toarray()
    for row, column in np.argwhere(weights):
        source, target = graph.nodes[row], graph.nodes[column]
        for name, value in coupling(ends[source], ends[target], k=strength[row, column], t=t).items():
            inputs[target][name] += weights[row, column] * value
    return [
        np.add(node(**vars(ends[label]), drive=inputs[label]["drive"], t=t), [0, inputs[label]["y"]])
        for label in labels
    ]


def random_matrix(n, rng, density=0.4):
    return (rng.random((n, n)) < density) * rng.uniform(0.5, 2, (n, n))


def symmetric(matrix):
    return np.triu(matrix) + np.triu(matrix, 1).T


def few_arcs(n, rng):
    return tp.as_topology((random_matrix(n, rng, 0.05) > 0) & ~np.eye(n, dtype=bool), directed=True)


GRAPHS = {
    "listed": lambda n, rng: tp.erdos_renyi(n, 0.3, seed=int(rng.integers(99))),
    "empty": lambda n, rng: tp.empty(n),
    "complete": lambda n, rng: tp.complete(n),
    "complement": lambda n, rng: tp.complement(tp.path(n)),
    "directed complement": lambda n, rng: tp.complement(few_arcs(n, rng)),
    "normalised": lambda n, rng: tp.star(n).normalised(),
    "normalised complement": lambda n, rng: tp.complement(tp.star(n)).normalised(),
    "weighted with loops": lambda n, rng: tp.as_topology(symmetric(random_matrix(n, rng))),
    "unweighted with loops": lambda n, rng: tp.as_topology(symmetric(random_matrix(n, rng)) > 0),
    "directed with loops": lambda n, rng: tp.as_topology(random_matrix(n, rng), directed=True),
}


@pytest.mark.parametrize("coupling", [splits, entangled])
@pytest.mark.parametrize("kind", GRAPHS)
@settings(max_examples=8)
@given(
    size=st.sampled_from([27, 16, 2, 9]),
    outsiders=st.integers(0, 3),
    shuffled=st.booleans(),
    per_edge=st.booleans(),
    seed=st.integers(0, 2**16),
)
def test_rhs_equals_a_loop_over_edges(coupling, kind, size, outsiders, shuffled, per_edge, seed):
    rng = np.random.default_rng(seed)
    graph, count = GRAPHS[kind](size, rng), size + outsiders
    labels = rng.permutation(count) if shuffled else np.arange(count)
    gains, state = dict(enumerate(rng.uniform(1, 2, count))), rng.normal(size=(count, 2))
    strength = rng.normal(size=(size, size)) if per_edge else np.full((size, size), 0.7)
    layer = gd.Fixed(graph, gd.coupling(coupling)(k=pd.DataFrame(strength) if per_edge else 0.7))
    network = gd.Network(gd.model(node)(gain=gains), layer, nodes=labels)
    expected = by_loop(labels, gains, graph, coupling, strength, 0.3, state)
    np.testing.assert_allclose(network.rhs(0.3, state), expected, rtol=1e-11, atol=1e-12)


def test_the_two_couplings_above_take_different_paths():
    for coupling, has_edge_kernel in [(splits, False), (entangled, True)]:
        network = gd.Network(gd.model(node)(gain=[1, 2]), gd.Fixed(tp.path(2), gd.coupling(coupling)))
        assert bool(network._problem.plan.layers[0].formulas) == has_edge_kernel


STILL = gd.model(lambda x: 0)
FACTORED = {
    "a sum of parameters": lambda a, b, p, q: (1 - p) * (a - b),
    "halved": lambda a, b, p, q: (p + q) * (a - b) / 2,
    "two factors": lambda a, b, p, q: p * (a - b) - q * b * b,
    "a constant input": lambda a, b, p, q: (p - q) * (a + 1 / b),
}


@pytest.mark.parametrize("form", FACTORED)
def test_a_constant_factor_counts_once(form):
    formula, x, graph = FACTORED[form], np.array([1.0, 2, -3, 5]), tp.star(4)
    coupling = gd.coupling(lambda source, target, *, p=0.25, q=3.0: {"x": formula(source.x, target.x, p, q)})
    expected = (graph.adjacency().toarray() * formula(x[:, None], x, 0.25, 3.0)).sum(axis=0)
    np.testing.assert_allclose(gd.Network(STILL, gd.Fixed(graph, coupling)).rhs(0, x), expected, rtol=1e-14)


def test_an_infinite_factor_leaves_nothing_behind_for_the_next_run():
    leak = gd.coupling(lambda source, target, *, resistance: {"x": (source.x - target.x) / resistance})

    def build(resistance):
        return gd.Network(STILL, gd.Fixed(tp.complete(40), leak(resistance=resistance)), nodes=range(42))

    with pytest.warns(UserWarning, match="1 diverged"):
        gd.sweep(build, {"resistance": range(24)}, t_end=0.01, dt=0.001, samples=1, workers=1, seed=0)


LETTERS = nx.path_graph("cab")
MATRIX = np.array([[0, 2, 9], [3, 0, 5], [9, 7, 0]])
PAIRS = {("c", "a"): 2, ("a", "c"): 3, ("a", "b"): 5, ("b", "a"): 7}
EDGE_DATA = {
    "array": MATRIX,
    "lists": MATRIX.tolist(),
    "sparse array": scipy.sparse.coo_array(MATRIX),
    "sparse matrix": scipy.sparse.csr_matrix(MATRIX),
    "table in another order": pd.DataFrame(MATRIX, list("cab"), list("cab")).loc[list("abc"), list("bac")],
    "mapping": PAIRS,
    "series": pd.Series(PAIRS),
}
NODE_DATA = {
    "array": np.array([1, 2, 3]),
    "tuple": (1, 2, 3),
    "range": range(1, 4),
    "mapping": {"a": 2, "b": 3, "c": 1},
    "series": pd.Series({"b": 3, "a": 2, "c": 1}),
}


def linear_inputs(strength):
    layer = gd.Fixed(LETTERS, gd.couplings.linear("x", strength=strength))
    return gd.Network(STILL, layer).rhs(0, [1, 10, 100]).tolist()


@pytest.mark.parametrize("form", EDGE_DATA)
def test_per_edge_data_has_the_source_first(form):
    assert linear_inputs(EDGE_DATA[form]) == [30, 702, 50]


def test_a_pair_given_one_way_serves_both_ways_of_an_undirected_edge():
    assert linear_inputs({("a", "c"): 2, ("a", "b"): 5}) == [20, 502, 50]


@pytest.mark.parametrize("form", NODE_DATA)
def test_per_node_data_follows_the_labels(form):
    network = gd.Network(gd.models.kuramoto(omega=NODE_DATA[form]), nodes=LETTERS)
    assert network.rhs(0, [0, 0, 0]).tolist() == [1, 2, 3]


def test_labels_may_be_tuples():
    layer = gd.Fixed(nx.grid_2d_graph(1, 2), gd.couplings.linear("x", strength={((0, 1), (0, 0)): 2}))
    assert gd.Network(STILL, layer).rhs(0, [1, 10]).tolist() == [20, 2]


def test_the_nodes_are_those_of_the_first_layer_that_holds_the_others():
    linear = gd.couplings.linear("x")
    network = gd.Network(STILL, gd.Fixed(nx.path_graph("bc"), linear), gd.Fixed(LETTERS, linear))
    assert network.nodes.tolist() == ["c", "a", "b"]
    assert network.rhs(0, [1, 10, 100]).tolist() == [110, 101, 11]


def test_a_node_with_no_input_gets_none_where_the_coupling_is_singular():
    ratio = gd.coupling(lambda source, target: {"x": source.x / target.x})
    layer = gd.Fixed(np.array([[0, 1, 0], [0, 0, 1], [0, 0, 0]]), ratio)
    assert gd.Network(STILL, layer).rhs(0, [0, 2, 4]).tolist() == [0, 0, 0.5]


def test_a_series_of_states_goes_by_label():
    assert gd.Network(gd.models.lorenz).rhs(0, pd.Series({"z": 3, "y": 2, "x": 1})).tolist() == [10, 23, -6]
