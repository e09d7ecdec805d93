"""A wide ring, which lists no edges, beside a listed copy."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.linalg

import topologies as tp

CHANGES = [
    lambda graph: graph,
    lambda graph: graph.normalised(),
    lambda graph: graph.scaled(-0.1),
    lambda graph: graph.scaled(0.1).normalised(),
    lambda graph: graph.scaled(3).simple(),
    lambda graph: graph.to_directed(),
    lambda graph: pickle.loads(pickle.dumps(graph.scaled(2))),
    tp.complement,
]


@pytest.mark.parametrize(("n", "k"), [(150, 32), (100, 35), (80, 40), (81, 40), (82, 40), (70, 500)])
def test_it_is_the_same_as_a_listed_copy(n, k):
    apart = np.minimum(np.arange(n), n - np.arange(n))
    listed = tp.as_topology(scipy.linalg.circulant((apart > 0) & (apart <= k)).astype(float))
    for change in CHANGES:
        ours, theirs = change(tp.ring(n, k)), change(listed)
        assert ours == theirs and repr(ours) == repr(theirs)
        assert ours.degree.equals(theirs.degree) and ours.strength.equals(theirs.strength)
        assert ours.total_weight == pytest.approx(theirs.total_weight)
        assert ours.to_frame().equals(theirs.to_frame())
        np.testing.assert_allclose(tp.eigenvalues(ours), tp.eigenvalues(theirs), atol=1e-10)
    pd.testing.assert_frame_equal(tp.describe({"a": tp.ring(n, k)}), tp.describe({"a": listed}))


def test_billions_of_edges_are_described_but_not_listed():
    n, k = 100_000, 25_000
    graph = tp.ring(n, k)
    row = tp.describe({"wide": graph}).iloc[0]
    assert row["clustering"] == pytest.approx(3 * (k - 1) / (2 * (2 * k - 1)))
    assert row["lambda2"] == pytest.approx(4 * (np.sin(np.pi * np.arange(k + 1) / n) ** 2).sum())
    assert graph == tp.ring(n, k) != tp.ring(n, k + 1)
    assert tp.ring(n, n) == tp.complete(n)
    with pytest.raises(tp.TopologyError, match="Lower the ring's n or k"):
        graph.edge_arrays()
