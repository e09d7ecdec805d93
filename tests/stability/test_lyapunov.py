"""Lyapunov spectra against eigenvalues, matrix exponentials and published values."""

import numpy as np
import pytest
from scipy.linalg import expm

import graphdyn as gd
import topologies as tp
from graphdyn.stability import lyapunov

LORENZ, ROSSLER = [0.9056, 0, -14.5723], [0.0714, 0, -5.3943]  # Sprott's


@gd.model
def linear(x, *, a=0.0):
    return a * x


@gd.model
def forced(x, v, *, speed=1.0, t):
    """Duffing's oscillator, whose divergence is -0.3 speed."""
    return speed * v, speed * (-0.3 * v + x - x**3 + 0.5 * np.cos(1.2 * speed * t))


def diffusion(graph, a):
    return gd.Network(linear(a=a), gd.Fixed(graph, gd.couplings.diffusive("x")))


def eigenvalues(graph, a):
    return a - np.sort(np.linalg.eigvals(tp.as_topology(graph).laplacian().toarray()).real)


@pytest.mark.parametrize("t_end", [1, 10, 3000])
@pytest.mark.parametrize("a", [-0.5, 0.5])
def test_a_linear_network_has_its_eigenvalues_even_if_the_run_is_short_or_would_overflow(a, t_end):
    found = lyapunov(diffusion(tp.path(4), a), t_end=t_end, seed=1)
    assert found.exponents == pytest.approx(eigenvalues(tp.path(4), a), abs=1e-4)
    assert found.t_end == t_end


def test_complex_eigenvalues_give_their_real_parts():
    ring = np.roll(np.eye(5), 1, axis=1)
    found = lyapunov(diffusion(ring, 0.0), k=3, t_end=500, seed=1)
    assert found.exponents == pytest.approx(eigenvalues(ring, 0)[:3], abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_error_covers_a_run_that_has_not_settled(seed):
    found = lyapunov(diffusion(tp.ring(200), 0.0), k=1, t_end=30, transient=3, seed=seed)
    assert 0 < -found.exponents[0] < 2.5 * found.errors[0]  # the exact value is 0


def test_a_blinking_network_grows_as_its_product_of_matrix_exponentials():
    layer = gd.Blinking(tp.complete(3), gd.couplings.diffusive("x"), p=0.4, tau=0.5)
    network, frame, logs = gd.Network(linear(a=0.1), layer), np.eye(3), np.zeros(3)
    edges = gd.simulate(network, t_end=200, samples=1, seed=3).active_edges(0).to_numpy()
    for interval in range(400):
        on = np.zeros((3, 3))
        on[tuple(edges[edges[:, 0] == interval, 1:].T)] = 1
        on += on.T
        frame, growth = np.linalg.qr(expm(0.5 * (0.1 * np.eye(3) + on - np.diag(on.sum(0)))) @ frame)
        logs += np.log(abs(np.diag(growth))) * (interval >= 100)
    found = lyapunov(network, t_end=200, transient=50, seed=3)
    assert found.exponents == pytest.approx(np.sort(logs)[::-1] / 150, abs=1e-4)


@pytest.mark.parametrize(("model", "published"), [(gd.models.lorenz, LORENZ), (gd.models.rossler, ROSSLER)])
def test_the_defaults_give_the_published_spectra(model, published):
    assert lyapunov(model(), seed=1).exponents == pytest.approx(published, abs=0.004)


def test_the_errors_cover_the_scatter_between_seeds():
    found = [lyapunov(gd.models.lorenz(), t_end=300, seed=seed) for seed in range(30)]
    scores = [(each.exponents[0] - LORENZ[0]) / each.errors[0] for each in found]
    assert 0.25 < np.sqrt(np.mean(np.square(scores))) < 1.3  # short runs overstate their error
    assert [each.exponents.sum() for each in found] == pytest.approx([-41 / 3] * 30, abs=1e-3)


@pytest.mark.parametrize("speed", [1e-6, 1e6])
def test_a_forced_oscillator_at_any_time_scale(speed):
    exponents = lyapunov(forced(speed=speed), t_end=5000 / speed, seed=1).exponents / speed
    assert exponents.sum() == pytest.approx(-0.3, abs=1e-4)
    assert exponents[0] == pytest.approx(0.105, abs=0.025)


def test_a_drawn_seed_replays():
    first = lyapunov(gd.models.lorenz(), t_end=50)
    again, other = (lyapunov(gd.models.lorenz(), t_end=50, seed=first.seed + k) for k in (0, 1))
    assert first.exponents.tolist() == again.exponents.tolist() != other.exponents.tolist()


def test_a_run_gives_its_last_state_as_the_start():
    run = gd.simulate(gd.models.lorenz(), t_end=100, seed=1)
    from_run, from_state = (lyapunov(gd.models.lorenz(), t_end=50, x0=x, seed=1) for x in (run, run.final))
    assert from_run.exponents.tolist() == from_state.exponents.tolist()


def test_a_jump_is_refused_also_where_only_an_input_crosses_it():
    @gd.model
    def relay(x, *, u=0.0):
        return np.where(u > 0, 1, -1) - x

    network = gd.Network(relay, gd.Fixed(tp.path(2), gd.couplings.linear("x", to="u")))
    with pytest.raises(gd.GraphdynError, match=r"has a jump.*np\.tanh"):
        lyapunov(network, x0=[0.9, -0.1], seed=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 4}, "k can be at most 3"),
        ({"k": 0}, "k must be a whole number"),
        ({"t_end": -1}, "t_end must be positive"),
        ({"t_end": 5, "transient": 5}, "transient must be at least 0 and below t_end"),
        ({"transient": "long"}, "transient must be a finite number"),
        ({"x0": [1, 2]}, "x0 has shape"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        lyapunov(gd.models.lorenz(), **options)
