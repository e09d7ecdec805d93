import networkx as nx
import numpy as np
import pytest

import graphdyn as gd


def test_all_to_all_is_right_on_1000_random_inputs():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        values = rng.uniform(-1, 1, rng.integers(1, 7, size=rng.integers(1, 3))) * rng.choice([1e-3, 1, 1e3])
        assert gd.wta.find(values).winner == np.unravel_index(values.argmax(), values.shape)


@pytest.mark.parametrize("n", [2, 16, 400])
@pytest.mark.parametrize("top", [-0.9, 0, 0.5, 1])
def test_gap_of_1e_12(n, top):
    for first, second in [(0, n - 1), (n - 1, 0)]:
        values = np.random.default_rng(n).uniform(-1, top - 0.01, n)
        values[[first, second]] = top, top - 1e-12
        found = gd.wta.find(values)
        assert found.winner == (first,)
        assert np.flatnonzero(found.run.final["x"] > -1).tolist() == [first]


@pytest.mark.parametrize(
    ("values", "start"),
    [([0.2, -1, 0.5], [0.2, -1, 0.5]), ([10, 30, 15], [-1, 1, -0.5]), ([-1.7e308, 0, 1.7e308], [-1, 0, 1])],
)
def test_only_values_beyond_1_are_mapped(values, start):
    assert gd.wta.find(values).run.states[0, :, 0] == pytest.approx(start)


@pytest.mark.parametrize(
    ("values", "cells", "cause"),
    [
        ([[1, 7], [7, 2]], [(0, 1), (1, 0)], "tie"),
        ({"a": 3, "b": 1, "c": 3}, ["a", "c"], "tie"),
        ([1e-20, 2e-20, -0.5], [(0,), (1,)], "rounding"),
        ([-1e300, 1, 2], [(1,), (2,)], "rounding"),
    ],
)
def test_ties_name_their_cells(values, cells, cause):
    with pytest.raises(gd.wta.TieError, match=cause) as raised:
        gd.wta.find(values)
    assert raised.value.cells == cells


def test_values_meet_their_nodes_by_label():
    found = gd.wta.find(
        {"c": 0.1, "a": 0.9, "b": -0.5}, 1e-3, centred=True, graph=nx.path_graph("bca"), seed=1
    )
    assert (found.winner, found.correct) == ("a", True)


def test_the_winner_is_read_from_the_state():
    values = np.linspace(0.5, 0.6, 9).reshape(3, 3)
    runs = [gd.wta.find(values, tau=0.01, seed=seed) for seed in range(8)]
    assert not all(found.correct for found in runs)
    for found in runs:
        assert found.winner == divmod(found.run.final["x"].idxmax(), 3)
        assert found.correct == (found.winner == (2, 2))


def test_local_links_alone_never_settle():
    assert gd.wta.find(np.arange(16).reshape(4, 4), p=0).winner is None


@pytest.mark.parametrize("values", [[], 3, [1, np.nan], [[1, 2], [3]], np.zeros((2, 2, 2)), ["a", "b"]])
def test_bad_values(values):
    with pytest.raises(gd.InputError, match="values"):
        gd.wta.find(values)
