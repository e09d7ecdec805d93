"""Finding a graph's stencil, checked by building the graph back from it."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import topologies as tp
from graphdyn._engine.arcs.layout import lay_out
from graphdyn._engine.arcs.taps import place


def found_in(matrix):
    arcs = matrix.tocoo()
    return lay_out(matrix.shape[0], arcs.col, arcs.row, arcs.data, with_stencils=True).lattice


def arcs_of(lattice, nodes, slides):
    """Return each arc's target, source and gain, in the order in which a target adds them."""
    irregular, starts, shifts, gains, takers = lattice.terms
    (taps, _), stride, origins = placing = place(lattice.shifts, slides)
    lines = [(origins[plane] + 8 * row * stride, column) for plane, row, column in taps]
    stencil = [line + column for line, column in lines]
    whole_vectors = [
        line + 8 * rounded(column / 8) for line, column in lines for rounded in (np.floor, np.ceil)
    ]
    assert np.abs(whole_vectors).max() <= 8 * placing.margin
    arcs = []
    for node in range(nodes):
        vector, lane = divmod(node, 8)
        own = [
            (shifts[k], gains[k]) for k in range(starts[vector], starts[vector + 1]) if takers[k] >> lane & 1
        ]
        terms = own if irregular[vector] >> lane & 1 else zip(stencil, lattice.gains, strict=True)
        arcs += [(node, node + shift, gain) for shift, gain in terms]
    return arcs


@given(
    st.integers(4000, 4100),
    st.lists(st.integers(-15, 15) | st.integers(-400, 400), min_size=1, max_size=8, unique=True),
    st.booleans(),
    st.integers(0, 20),
    st.booleans(),
)
def test_a_stencil_and_its_exceptions_are_the_graph_in_order(nodes, shifts, wraps, strays, slides):
    rng = np.random.default_rng(nodes)
    targets = np.arange(nodes).repeat(len(shifts))
    sources, gains = targets + np.tile(shifts, nodes), np.tile(rng.choice([1, -2.5], len(shifts)), nodes)
    kept = wraps | (sources % nodes == sources)
    matrix = scipy.sparse.csr_array((gains[kept], (targets[kept], sources[kept] % nodes)), (nodes, nodes))
    matrix += scipy.sparse.csr_array(
        (rng.random(strays), rng.integers(nodes, size=(2, strays))), matrix.shape
    )
    matrix.sort_indices()
    arcs = matrix.tocoo()
    assert arcs_of(found_in(matrix), nodes, slides) == [*zip(arcs.row, arcs.col, arcs.data, strict=True)]


def test_a_cube_has_the_stencil_of_its_inside():
    cube = scipy.sparse.kronsum(tp.lattice(16, 96).adjacency(), tp.path(16).adjacency())
    assert found_in(cube).shifts.tolist() == [-16 * 96, -96, -1, 1, 96, 16 * 96]


@pytest.mark.parametrize(
    "graph",
    [tp.watts_strogatz(4000, 6, 0.1, seed=1), tp.star(4000), tp.empty(4000), tp.lattice(500, 9)],
    ids=["small world", "star", "no edges", "all edge"],
)
def test_a_graph_that_is_mostly_exceptions_has_none(graph):
    assert found_in(graph.adjacency()) is None
