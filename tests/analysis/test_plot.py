import io
from types import SimpleNamespace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image

import graphdyn as gd
import topologies as tp
from graphdyn import plot
from graphdyn.plot import _networks

PANELS = ["time_series", "space_time", "distance_matrix", "phase_portrait", "sync_diagram", "network"]
GRIDS = ["phase_portraits", "sync_diagrams"]
LABELS = ["_a", r"$\nonsense$", "b"]
TABLE = pd.DataFrame(
    {
        "topology": np.repeat(LABELS[:2], 6),
        "strength": np.tile(np.repeat([1.0, 10.0], 3), 2),
        "rms": [1.0, 1.2, 1.7, 0, 0.02, 0.04, 1, 1, np.nan, 0, 0, 0],
        "outer": np.arange(12) == 3,
    }
)


@pytest.fixture(autouse=True)
def _leaves_settings_alone():
    before = dict(mpl.rcParams)
    yield
    plt.close("all")
    assert dict(mpl.rcParams) == before


def circuits(graph, t_end=0.002, **options):
    layer = gd.Fixed(graph, gd.couplings.resistor("v1", resistance=1e4))
    return gd.simulate(gd.Network(gd.models.chua_circuit(), layer), t_end=t_end, seed=1, **options)


def blinking(directed=False):
    ring, sine = tp.ring(6), gd.couplings.sine()
    shortcuts = tp.complement(ring).to_directed() if directed else tp.complement(ring)
    layers = gd.Fixed(ring, sine), gd.Blinking(shortcuts, sine, p=0.4, tau=0.1)
    return gd.simulate(gd.Network(gd.models.kuramoto(omega=9), *layers), t_end=1, samples=11, seed=1)


def texts(drawn):
    drawn.figure.savefig(io.BytesIO(), format="raw", dpi=30)
    return [text.get_text() for text in drawn.figure.findobj(Text)]


def by_id(ax, gid):
    (artist,) = ax.findobj(lambda artist: artist.get_gid() == gid)
    return artist


@pytest.mark.parametrize("name", PANELS + GRIDS)
def test_labels_and_units_are_shown_as_written(name):
    drawn = getattr(plot, name)(circuits(tp.Topology(LABELS, [0, 1], [1, 2], directed=True)))
    shown = "\n".join(texts(drawn))
    assert LABELS[0] in shown and LABELS[1] in shown
    assert "(%)" in shown if name == "distance_matrix" else "(V)" in shown


@pytest.mark.parametrize("name", PANELS)
def test_one_node_and_one_sample_on_the_given_axes(name):
    ax = plt.subplots()[1]
    assert getattr(plot, name)(circuits(tp.empty(1), samples=1), ax=ax) is ax
    assert len(plt.get_fignums()) == 1 and texts(ax)


@pytest.mark.parametrize("name", ["time_series", "space_time", "distance_matrix", "phase_portrait"])
def test_a_large_run_says_what_is_left_out(name):
    ax = getattr(plot, name)(circuits(tp.ring(2000), t_end=1e-5, samples=5))
    assert "of 2,000 nodes" in ax.get_title("right")


def test_a_long_series_keeps_every_spike():
    run = circuits(tp.empty(1), samples=100_003)
    run.states[[77, 54_321], 0, 0] = 50, -60
    times, values = plot.time_series(run).lines[0].get_data()
    assert len(times) < 3000 and (times[0], times[-1]) == (0, run.t[-1])
    assert (times[values.argmax()], values.max(), values.min()) == (run.t[77], 50, -60)


def test_angles_are_wrapped_and_lines_do_not_cross_the_wrap():
    run = gd.simulate(gd.models.kuramoto(omega=20), t_end=1, x0=[0])
    values = plot.time_series(run).lines[0].get_ydata()
    drawn = np.isfinite(values)
    np.testing.assert_allclose(values[drawn], np.angle(np.exp(20j * run.t))[drawn], atol=1e-9)
    assert np.nanmax(abs(np.diff(values))) < 0.03


def test_pictures_hold_the_data():
    run = circuits(tp.ring(4))
    np.testing.assert_array_equal(
        plot.space_time(run, "v2", nodes=[2, 0]).images[0].get_array(), run["v2"][[2, 0]].T
    )
    np.testing.assert_allclose(
        plot.distance_matrix(run).images[0].get_array(), 100 * gd.metrics.rms_distance_matrix(run)
    )
    np.testing.assert_array_equal(
        plot.sync_diagram(run, nodes=[3, 1]).lines[1].get_xydata(), run["v1"][[3, 1]]
    )
    panels = plot.sync_diagrams(run, reference=2).axes
    np.testing.assert_array_equal(panels[1].lines[0].get_xydata(), run["v1"][[2, 1]])
    assert len({(ax.get_xlim(), ax.get_ylim()) for ax in panels}) == 1


@pytest.mark.parametrize("model", [gd.models.kuramoto(omega=3), gd.models.lorenz()], ids=["angle", "number"])
def test_pictures_of_a_long_run_hold_its_means(model):
    run = gd.simulate(gd.Network(model, nodes=range(5)), t_end=20, samples=9001, seed=1)
    values = run[run.network.variables[0]].reset_index(drop=True)
    groups = (np.exp(1j * values) if model.angles else values).groupby(values.index // 8).sum()
    means = np.angle(groups) if model.angles else groups / np.bincount(values.index // 8)[:, None]
    np.testing.assert_allclose(plot.space_time(run).images[0].get_array(), means.T, atol=1e-9)
    per_cent = 100 * gd.metrics.rms_distance_matrix(run)
    np.testing.assert_allclose(plot.distance_matrix(run).images[0].get_array(), per_cent, atol=1e-4)


def test_a_crowd_keeps_the_dot_on_top_of_each_pile(monkeypatch):
    monkeypatch.setattr(_networks, "_CROWD", 4)
    run = circuits(tp.empty(30), samples=1)
    ax = plot.network(run, positions=[(node % 3, node % 3) for node in range(30)])
    np.testing.assert_array_equal(by_id(ax, "nodes").get_array(), run.final["v1"][[0, 27, 28, 29]])
    assert "26 nodes lie under others" in ax.get_title("right")


def test_coarse_samples_are_not_joined():
    styles = [plot.phase_portrait(circuits(tp.empty(1), t)).lines[0].get_linestyle() for t in (0.01, 0.3)]
    assert styles == ["-", "None"]


def test_rounding_is_not_coloured_as_a_pattern():
    cells = gd.Network(gd.models.cnn_cell(), nodes=range(5))
    image = plot.space_time(gd.simulate(cells, x0=np.arange(1, 6), transient=30, t_end=40)).images[0]
    assert np.ptp(image.norm(image.get_array())) < 0.01


def test_nodes_that_lack_a_variable_are_left_out():
    run = circuits(tp.ring(3))
    run.states[:, 1, 0] = np.nan
    assert len(plot.time_series(run).lines) == len(by_id(plot.network(run), "nodes").get_array()) == 2
    assert [ax.get_title() for ax in plot.phase_portraits(run, "v2", "v1").axes] == ["0", "2"]


def test_distance_against_coupling():
    thresholds = {LABELS[0]: [(3, np.inf)], LABELS[1]: 5}
    ax = plot.distance_vs_coupling(TABLE, "strength", thresholds=thresholds, other_attractor="outer")
    medians = [line for line in ax.lines if line.get_linestyle() == "-"]
    np.testing.assert_allclose([line.get_ydata() for line in medians], [[120, 3], [100, 0.001]])
    dashed = [(line.get_xdata()[0], line.get_color()) for line in ax.lines if line.get_linestyle() == "--"]
    assert dashed == [(3, medians[0].get_color()), (5, medians[1].get_color())]
    assert [line.get_xydata().tolist() for line in ax.lines if line.get_marker() == "x"] == [[[10, 0.001]]]
    assert {*LABELS[:2], "another attractor", "no result"} <= set(texts(ax))


def test_the_stability_function_shades_every_range():
    k = np.r_[0, np.geomspace(0.01, 100, 30)]
    curve = pd.DataFrame({"K": k, "exponent": np.cos(k), "error": 0.01})
    ax = plot.stability_function(SimpleNamespace(curve=curve, stable=[(1.5, 9), (52, np.inf)]))
    assert {"stable: 1.5 to 9", "stable: above 52"} <= set(texts(ax))
    assert ax.get_xscale() == "symlog" and ax.get_xlim() == pytest.approx((0, 100))


@pytest.mark.parametrize(("t", "interval"), [(0, 0), (0.3, 3), (0.7, 7), (1, 9)])
def test_a_network_shows_the_edges_and_state_of_its_time(t, interval):
    run = blinking(directed=True)
    ax = plot.network(run, t=t, positions={node: (node, node**2) for node in range(6)})
    ends = by_id(ax, "blinking").get_xdata().reshape(-1, 10)[:, [0, 8]]
    active = run.active_edges(1).query(f"interval == {interval}")
    np.testing.assert_allclose(ends, active[["source", "target"]], atol=1e-12)
    np.testing.assert_allclose(
        by_id(ax, "nodes").get_array(), np.angle(np.exp(1j * run.states[round(10 * t), :, 0]))
    )


def test_a_lattice_is_laid_out_like_a_page():
    points = by_id(plot.network(circuits(tp.lattice(3, 5), samples=1)), "nodes").get_offsets()
    x, y = points.T.reshape(2, 3, 5)
    assert (np.diff(x, axis=1) > 0).all() and (np.diff(y, axis=0) < 0).all()


def test_an_animation_saves_as_a_gif(tmp_path):
    plot.animate(blinking(), frames=4, fps=5).save(tmp_path / "run.gif", writer="pillow", dpi=30)
    with Image.open(tmp_path / "run.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (4, 200)


BAD_CALLS = {
    "ax must be one": lambda run: plot.time_series(run, ax=plt.figure()),
    "run must be a Run": lambda run: plot.network(run.network),
    "needs two": plot.phase_portrait,
    "a pair of labels": lambda run: plot.sync_diagram(run, nodes=[0, 1, 2]),
    "reference must be": lambda run: plot.sync_diagrams(run, reference=9),
    "t must be within": lambda run: plot.network(run, t=2),
    "positions lacks": lambda run: plot.network(run, positions={0: (0, 0)}),
    "positions has shape": lambda run: plot.network(run, positions=np.zeros(6)),
    "frames must be": lambda run: plot.animate(run, frames=0),
    "result must be": plot.stability_function,
    "table must be": lambda run: plot.distance_vs_coupling(run, "strength"),
    "given as x": lambda run: plot.distance_vs_coupling(TABLE, "K"),
    "column of numbers": lambda run: plot.distance_vs_coupling(TABLE, "topology"),
    "thresholds names": lambda run: plot.distance_vs_coupling(TABLE, "strength", thresholds={"ring": 1}),
    "one boolean": lambda run: plot.distance_vs_coupling(TABLE, "strength", other_attractor="rms"),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_input(message):
    with pytest.raises(gd.InputError, match=message):
        BAD_CALLS[message](blinking())
