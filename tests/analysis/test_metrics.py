import itertools
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import graphdyn as gd
import topologies as tp
from graphdyn import metrics
from graphdyn.metrics._arithmetic import chords


@gd.model
def still(x):
    return 0 * x


@gd.model(angles=("x",))
def dial(x):
    return 0 * x


def recorded(values, model=still, *layers, nodes=None, t_end=1.0):
    """A run whose samples are `values`, as time x node or time x node x variable."""
    values = np.atleast_3d(np.asarray(values, float))
    network = gd.Network(model, *layers, nodes=nodes or (None if layers else range(values.shape[1])))
    start = pd.DataFrame(np.nan_to_num(values[0]), network.nodes, network.variables)
    run = gd.simulate(network, t_end=t_end, samples=len(values), x0=start)
    run.states[:] = values
    return run


def all_pairs(points):
    return np.sqrt((abs(points[:, :, None] - points[:, None, :]) ** 2).mean(axis=0))


def off_diagonal_rms(matrix):
    return np.sqrt(np.mean(matrix[np.triu_indices(len(matrix), 1)] ** 2))


def wave(turns, nodes=16, cycles=12.3, samples=600):
    return 2 * np.pi * (np.linspace(0, cycles, samples)[:, None] + turns * np.arange(nodes) / nodes)


def diffusing(graph, **options):
    return gd.simulate(gd.Network(still, gd.Fixed(graph, gd.couplings.diffusive("x"))), **options)


tables = arrays(float, st.tuples(st.integers(1, 6), st.integers(2, 6)), elements=st.integers(-50, 50))
NOISE = np.random.default_rng(0).normal(size=(200, 7))


@given(tables, st.booleans())
def test_distances_match_the_definition(values, angle):
    run, points = (recorded(values, dial), np.exp(1j * values)) if angle else (recorded(values), values)
    expected = all_pairs(points)
    assert metrics.rms_distance(run, relative=False) == pytest.approx(off_diagonal_rms(expected))
    np.testing.assert_allclose(metrics.rms_distance_matrix(run, relative=False), expected, atol=1e-12)
    if np.ptp(values):
        assert metrics.rms_distance(run) == pytest.approx(off_diagonal_rms(expected) / points.std())
        np.testing.assert_allclose(metrics.rms_distance_matrix(run), expected / points.std(), atol=1e-12)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-6, 0), (1e100, 0), (1e-3, 5)])
def test_neither_offset_nor_unit_passes_for_synchrony(scale, offset):
    run = recorded(NOISE * scale + offset)
    assert metrics.rms_distance(run) == pytest.approx(off_diagonal_rms(all_pairs(NOISE)) / NOISE.std())
    assert len(metrics.clusters(run)) == 7
    assert metrics.time_to_sync(run) == math.inf


@pytest.mark.parametrize("model", [still, dial])
def test_tiny_distances_keep_their_digits(model):
    values = 3 * NOISE[:, :1] + 1e-12 * NOISE
    run, expected = recorded(values, model), all_pairs(values)
    np.testing.assert_allclose(metrics.rms_distance(run, relative=False), off_diagonal_rms(expected), 1e-9)
    np.testing.assert_allclose(metrics.rms_distance_matrix(run, relative=False), expected, 1e-9)
    assert 0 < metrics.rms_distance(run) < 1e-11


@pytest.mark.parametrize("shape", [(900, 100), (3, 40_000)])
def test_a_run_of_many_blocks(shape):
    values = np.random.default_rng(1).normal(size=shape)
    run, dials = recorded(values), recorded(values, dial)
    for measured, points in (run, values), (dials, np.exp(1j * values)):
        expected = np.sqrt(2 * points.var(axis=1, ddof=1).mean())
        assert metrics.rms_distance(measured, relative=False) == pytest.approx(expected)
        some = metrics.rms_distance_matrix(measured, relative=False, nodes=range(100))
        np.testing.assert_allclose(some, all_pairs(points[:, :100]), atol=1e-12)
    assert metrics.amplitude(run) == abs(values).max()
    np.testing.assert_allclose(metrics.deviation(run, 0), np.sqrt((values**2).mean(axis=1)))
    np.testing.assert_allclose(metrics.order_parameter(dials), abs(np.exp(1j * values).mean(axis=1)))


def test_chords_agree_with_numpy_to_rounding():
    angles = np.r_[np.linspace(-np.pi, np.pi, 10_001), np.geomspace(1e-100, 1, 100)]
    versine, sine = chords(angles)
    np.testing.assert_allclose(versine, 2 * np.sin(angles / 2) ** 2, rtol=2e-15)
    assert (abs(sine - np.sin(angles)) <= 2e-15 * abs(angles)).all()


@pytest.mark.parametrize("options", [{}, {"rtol": 1e-3}, {"rtol": 1e-10}, {"dt": 0.1}])
@pytest.mark.parametrize("level", [0, 3, 1e4])
def test_consensus_is_synchrony(level, options):
    start = level + np.arange(8) - 3.5
    run = diffusing(tp.ring(8), x0=start, transient=100, t_end=200, **options)
    if level * options.get("rtol", 0) < 1:  # otherwise the tolerance exceeds the starts' own spread
        assert metrics.rms_distance(run) == 0
        assert metrics.clusters(run) == [set(range(8))]
        assert metrics.time_to_sync(run) == 100


@pytest.mark.parametrize("frame", [0, 1e-4, 1])
def test_locked_phases_are_as_close_in_any_frame(frame):
    node = gd.models.kuramoto(omega=frame + np.array([-0.002, 0.002]))
    pair = gd.Network(node, gd.Fixed(tp.path(2), gd.couplings.sine()))
    run = gd.simulate(pair, x0=[0, 0], transient=50, t_end=100, rtol=1e-9)
    assert metrics.rms_distance(run) == pytest.approx(np.arcsin(0.002), rel=0.01)
    assert (metrics.clusters(run), metrics.time_to_sync(run)) == ([{0, 1}], 50)


@pytest.mark.parametrize(
    ("levels", "are_close"), [([1, 1.003], True), ([1, 3], False), ([1e-6, 3e-6], False)]
)
def test_nodes_at_rest_are_close_or_not(levels, are_close):
    node = gd.model(lambda x, *, level=0: level - x)(level=levels)
    pair = gd.Network(node, gd.Fixed(tp.path(2), gd.couplings.diffusive("x")))
    for options in {"transient": 50}, {"samples": 1}:
        assert (metrics.rms_distance(gd.simulate(pair, t_end=60, seed=1, **options)) < 0.01) == are_close


def test_whole_turns_do_not_count():
    turns = 2 * np.pi * np.arange(7)
    run = recorded(NOISE[:, :1] + turns, dial)
    assert metrics.rms_distance(run) < 1e-13
    assert metrics.clusters(run) == [set(range(7))]
    assert metrics.time_to_sync(run) == 0
    assert metrics.deviation(run, recorded(NOISE[:, :1] - turns, dial)).max() < 1e-13
    assert metrics.amplitude(recorded([[0.5, 2 * np.pi - 1]], dial)) == pytest.approx(1)
    assert metrics.rms_distance(recorded([1 + turns], dial)) == 0


def test_one_node_and_one_sample():
    run = gd.simulate(gd.models.kuramoto(), t_end=1, samples=1)
    assert metrics.rms_distance(run) == metrics.winding_number(run) == 0
    assert metrics.rms_distance_matrix(run).to_numpy().tolist() == [[0]]
    assert metrics.clusters(run) == [{0}]
    assert metrics.order_parameter(run).tolist() == pytest.approx([1])


def test_nodes_that_lack_the_variable_are_left_out():
    values = np.cos(wave(1, nodes=5))
    gapped = recorded(np.insert(values, 0, np.nan, axis=1), nodes=list("zabcde"))
    whole = recorded(values, nodes=list("abcde"))
    for name in set(metrics.__all__) - {"deviation"}:
        for result in getattr(metrics, name)(gapped), getattr(metrics, name)(gapped, nodes=list("abcde")):
            assert np.array_equal(result, getattr(metrics, name)(whole)), name
    assert metrics.deviation(gapped, whole).max() == 0


@pytest.mark.parametrize("t_end", [1e-6, 1e6])
def test_the_phase_of_a_cosine(t_end):
    angles = wave(0.4, samples=2000)
    run = recorded(100 + np.linspace(1, 9, 16) * np.cos(angles), t_end=t_end)
    np.testing.assert_allclose(metrics.phase(run), angles, atol=2e-3)
    np.testing.assert_allclose(metrics.order_parameter(run), abs(np.exp(1j * angles).mean(axis=1)), atol=1e-3)


def test_spikes_in_a_splay_state_have_no_order():
    run = recorded(np.exp(8 * np.cos(wave(1, samples=3000))))
    assert metrics.order_parameter(run).max() < 1e-3


def test_the_phase_in_a_plane():
    angles = wave(-2)
    run = recorded(np.dstack([np.cos(angles), np.sin(angles)]), gd.models.stuart_landau())
    np.testing.assert_allclose(np.diff(metrics.phase(run, ("x", "y")), axis=0), np.diff(angles, axis=0))
    assert metrics.order_parameter(run, ("x", "y"), [0, 8]).min() == pytest.approx(1)
    assert metrics.winding_number(run, ("x", "y")) == -2


@given(st.integers(-3, 3), st.permutations(range(9)), st.booleans())
def test_winding_follows_the_ring_whatever_its_labels(turns, ring, angle):
    ring = np.array(ring)
    angles = np.empty((600, 9))
    angles[:, ring] = wave(turns, nodes=9)
    layer = gd.Fixed(tp.Topology(9, ring, np.roll(ring, -1)), gd.couplings.diffusive("x"))
    run = recorded(angles, dial, layer) if angle else recorded(np.cos(angles), still, layer)
    onward, back = (np.roll(ring, step)[ring == 0] for step in (-1, 1))
    assert metrics.winding_number(run) == (turns if onward < back else -turns)
    assert metrics.winding_number(run, nodes=ring) == turns


@pytest.mark.parametrize("graph", [tp.ring(16, 2), tp.complete(16), tp.watts_strogatz(16, 4, 0.2, seed=1)])
def test_winding_on_rings_with_more_links(graph):
    assert metrics.winding_number(recorded(wave(2), dial, gd.Fixed(graph, gd.couplings.sine("x")))) == 2


@given(st.lists(st.integers(0, 6), min_size=1, max_size=30))
def test_clusters_recover_planted_groups(groups):
    run = recorded(NOISE[:, groups] + 1e-4 * np.arange(len(groups)))
    expected = [{k for k, group in enumerate(groups) if group == g} for g in dict.fromkeys(groups)]
    assert metrics.clusters(run) == expected


@pytest.mark.parametrize("tolerance", [1e-3, 0.03, 0.3, 3])
def test_clusters_of_crowds_and_stragglers_follow_the_rule(tolerance):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(12, 3))[:, rng.integers(3, size=400)]
    values += rng.normal(size=values.shape) * rng.choice([0, 0.02, 0.2, 1], 400)
    distances, free, expected = all_pairs(values[6:]), list(range(400)), []
    while free:
        expected.append({node for node in free if distances[free[0], node] <= tolerance})
        free = [node for node in free if node not in expected[-1]]
    assert metrics.clusters(recorded(values), tolerance=tolerance, relative=False) == expected


def test_clusters_do_not_chain():
    found = metrics.clusters(recorded([np.arange(9)]), tolerance=2.5, relative=False)
    assert found == [{0, 1, 2}, {3, 4, 5}, {6, 7, 8}]


@pytest.mark.parametrize("t_end", [5, 50])
def test_time_to_sync_of_a_diffusing_pair(t_end):
    run = diffusing(tp.path(2), x0=[5, 0], t_end=t_end, samples=100 * t_end + 1)
    assert metrics.time_to_sync(run) == pytest.approx(math.log(100) / 2, abs=0.01)
    assert metrics.time_to_sync(run, tolerance=0.1, relative=False) == pytest.approx(
        math.log(50) / 2, abs=0.01
    )


def test_a_passing_meeting_is_not_synchrony():
    for gap, expected in (np.r_[1, 0, 0, 1, np.zeros(97)], 0.04), (np.linspace(1, 0, 101), math.inf):
        assert metrics.time_to_sync(recorded(np.c_[0 * gap, gap])) == expected


def test_deviation_from_every_form_of_state():
    values = NOISE[:, :6].reshape(-1, 3, 2)
    run, state = recorded(values, gd.models.stuart_landau(), nodes=list("abc")), values[-1]
    expected = np.sqrt(((values - state) ** 2).mean(axis=(1, 2)))
    reordered = recorded([state[::-1]] * 200, gd.models.stuart_landau(), nodes=list("cba"))
    for other in state, run.final.iloc[::-1, ::-1], run.final.to_dict(), reordered:
        np.testing.assert_allclose(metrics.deviation(run, other), expected)
    lone = recorded([state[:1]] * 200, gd.models.stuart_landau())
    for other in state[0], run.final.loc["a"], lone:
        np.testing.assert_allclose(
            metrics.deviation(run, other, "y", nodes=["b"]), abs(values[:, 1, 1] - state[0, 1])
        )


STAR = gd.Fixed(tp.star(7), gd.couplings.sine("x"))
BAD_CALLS = {
    "run must be a Run": lambda run: metrics.amplitude(run["x"]),
    "'v' is not a variable": lambda run: metrics.rms_distance(run, "v"),
    "nodes names 9": lambda run: metrics.rms_distance(run, nodes=[0, 9]),
    "nodes must be a list": lambda run: metrics.order_parameter(run, nodes=[]),
    "not a mask": lambda run: metrics.amplitude(run, nodes=np.arange(7) < 2),
    "tolerance must be positive": lambda run: metrics.clusters(run, tolerance=0),
    "other times": lambda run: metrics.deviation(run, recorded(NOISE, t_end=2)),
    "other has shape": lambda run: metrics.deviation(run, [1, 2]),
    "other has no 'x' for the nodes 6": lambda run: metrics.deviation(run, recorded(NOISE[:, :6])),
    "angles=": lambda run: metrics.order_parameter(recorded(wave(1))),
    "does not complete a cycle": lambda run: metrics.phase(recorded(1 + 1e-9 * np.cos(wave(1)))),
    "more samples": metrics.order_parameter,
    "List the ring": lambda run: metrics.winding_number(recorded(NOISE, dial, STAR)),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_input(message):
    with pytest.raises(gd.InputError, match=message):
        BAD_CALLS[message](recorded(NOISE))


def test_a_sweep_measures_alike_on_any_number_of_threads():
    net = gd.Network(gd.models.kuramoto(), gd.Fixed(tp.ring(9), gd.couplings.sine()))
    measure = {"rms": metrics.rms_distance, "time": metrics.time_to_sync, "turns": metrics.winding_number}
    one, two = (gd.sweep(net, trials=9, t_end=30, seed=1, measure=measure, workers=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    for row, name in itertools.product(one.itertuples(), measure):
        assert measure[name](gd.simulate(net, t_end=30, seed=row.seed)) == getattr(row, name)


def test_metrics_do_not_import_matplotlib():
    code = "import sys, graphdyn.metrics; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
