import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import expm

import graphdyn as gd
import topologies as tp

still, diffusion = gd.model(lambda x: 0.0), gd.couplings.diffusive("x")
TIGHT = {"rtol": 1e-10, "atol": 1e-12}


def diffused(contacts, x, t_end, directed=False):
    """Apply one matrix exponential for each stretch between switches."""
    times = np.unique(np.clip([0, t_end, *contacts.start, *contacts.end], 0, t_end))
    for begin, end in itertools.pairwise(times):
        matrix = np.zeros((len(x), len(x)))
        for row in contacts[(contacts.start <= begin) & (contacts.end > begin)].itertuples():
            matrix[row.source, row.target] += getattr(row, "weight", 1)
        matrix = matrix if directed else matrix + matrix.T
        x = expm((matrix.T - np.diag(matrix.sum(0))) * (end - begin)) @ x
    return x


def test_a_short_pulse_is_not_missed():
    pulse = pd.DataFrame({"source": [0], "target": [1], "start": [5], "end": [5.01], "weight": [100]})
    for options in ({}, {"dt": 0.3, "method": "dopri5"}, {"method": "radau"}):
        run = gd.simulate(gd.Network(still, gd.Scheduled(pulse, diffusion)), 10, x0=[1, 0], **options)
        np.testing.assert_allclose(
            run.final["x"], [0.56766764, 0.43233236], atol=2e-2 if "dt" in options else 1e-5
        )


contact = st.tuples(
    st.integers(0, 3), st.integers(0, 3), st.integers(-2, 8), st.integers(1, 5), st.floats(0.1, 2)
)


@given(st.lists(contact, min_size=1, max_size=12, unique_by=lambda row: row[-1]), st.booleans())
def test_scheduled_diffusion_is_a_product_of_exponentials(rows, directed):
    table = pd.DataFrame(rows, columns=["source", "target", "start", "end", "weight"])
    table = table.assign(start=table.start / 4, end=(table.start + table.end) / 4)
    assume(((table.start < 1.1) & (table.end > 0)).any())
    net = gd.Network(still, gd.Scheduled(table, diffusion, directed), nodes=range(4))
    half = gd.simulate(net, 1.1, x0=[1, 0, -2, 5], **TIGHT)
    expected = diffused(table, np.array([1, 0, -2, 5]), 3, directed)
    np.testing.assert_allclose(gd.simulate(net, 3, x0=half, **TIGHT).final["x"], expected, atol=1e-8)


def test_a_contact_listed_each_way_counts_once_and_overlaps_add():
    table = pd.DataFrame(
        {"source": list("abab"), "target": list("babc"), "start": [0, 0, 1, 0], "end": [2, 2, 2, 4]}
    )
    assert gd.Scheduled(table, diffusion).averaged().graph.to_frame().weight.tolist() == [0.75, 1.0]


def test_periodic_diffusion_is_a_product_of_exponentials():
    graphs = [tp.path(4).scaled(2), tp.empty(4), tp.Topology(4, [3], [0], directed=True), tp.star(3)]
    run = gd.simulate(gd.Network(still, gd.Periodic(graphs, diffusion, tau=0.3)), 2.7, seed=1, **TIGHT)
    x = run.x0["x"].to_numpy()
    for graph in (graphs * 3)[:9]:
        laplacian = np.zeros((4, 4))
        laplacian[: len(graph), : len(graph)] = graph.laplacian().toarray()
        x = expm(-0.3 * laplacian) @ x
    np.testing.assert_allclose(run.final["x"], x, atol=1e-8)
    assert run.active_edges(0).groupby("interval").size().to_dict() == {
        0: 6,
        2: 1,
        3: 4,
        4: 6,
        6: 1,
        7: 4,
        8: 6,
    }


def markov(speed=1.0, graph=None):
    return gd.Network(still, gd.Markov(graph or tp.ring(6), diffusion, rate_on=speed, rate_off=3 * speed))


def test_markov_diffusion_follows_its_active_edges():
    run = gd.simulate(markov(), 3, x0=gd.simulate(markov(), 1, seed=4), **TIGHT)
    contacts = run.active_edges(0)
    contacts[["start", "end"]] -= 1
    np.testing.assert_allclose(run.final["x"], diffused(contacts, run.x0["x"].to_numpy(), 2), atol=1e-8)


def test_markov_dwell_times_are_exponential_and_the_start_is_stationary():
    contacts = gd.simulate(markov(graph=tp.ring(400)), 30, seed=1, samples=1).active_edges(0)
    contacts["wait"] = contacts.groupby(["source", "target"]).start.shift(-1) - contacts.end
    early = contacts[contacts.start < 15]
    assert stats.kstest(early.end - early.start, "expon", (0, 1 / 3)).pvalue > 0.01
    assert stats.kstest(early.wait.dropna(), "expon").pvalue > 0.01
    assert stats.binomtest(int((contacts.start == 0).sum()), 400, 0.25).pvalue > 0.01


def periodic(speed=1.0):
    return gd.Network(still, gd.Periodic([tp.path(6), tp.star(6)], diffusion, tau=0.3 / speed))


@pytest.mark.parametrize("build", [markov, periodic])
def test_faster_switching_is_closer_to_the_average(build):
    mean = gd.simulate(build().averaged(), 2, seed=1).states
    slow, middling, fast = (
        np.abs(gd.simulate(build(s), 2, seed=1).states - mean).max() for s in (1, 30, 1000)
    )
    assert fast < middling / 3 < slow / 9


def scheduled():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"source": rng.integers(5, size=40), "target": rng.integers(5, size=40), "start": rng.random(40) * 3}
    )
    bent = gd.coupling(lambda a, b, *, gain: {"x": np.tanh(gain * (a.x - b.x))})
    return gd.Network(still, gd.Scheduled(table.assign(end=table.start + 0.4), bent(gain=rng.random((5, 5)))))


@pytest.mark.parametrize("build", [markov, periodic, scheduled])
@pytest.mark.parametrize("dt", [None, 0.07])
def test_timed_layers_replay(build, dt, replays, tmp_path):
    replays(build(), tmp_path, t_end=2, samples=20, dt=dt)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gd.Scheduled(pd.DataFrame({"source": [0], "target": [1]}), diffusion), "columns"),
        (
            lambda: gd.Scheduled(pd.DataFrame(dict(source=[0], target=[1], start=[2], end=[1])), diffusion),
            "Row 0",
        ),
        (lambda: gd.Markov(tp.ring(3), diffusion, rate_on=0, rate_off=1), "rate_on must be positive"),
        (lambda: gd.Periodic(tp.ring(3), diffusion, tau=1), "list of at least one graph"),
    ],
)
def test_bad_layers_are_refused(make, message):
    with pytest.raises(gd.InputError, match=message):
        make()
