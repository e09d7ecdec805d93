"""Networks and their limits against the equation, written out and integrated by SciPy."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import signal
from scipy.integrate import solve_ivp

import graphdyn as gd
from graphdyn.cnn import Template, UnsettledError, apply, settle

BOUNDARIES = [-1, 0.3, "zero-flux", "periodic"]
GREY = np.random.default_rng(0).uniform(-1, 1, (5, 7))


def correlate(levels, weights, boundary):
    mode = {"zero-flux": "edge", "periodic": "wrap"}.get(boundary, "constant")
    fill = {"constant_values": boundary} if mode == "constant" else {}
    padded = np.pad(levels, [(n // 2,) * 2 for n in weights.shape], mode, **fill)
    return signal.correlate2d(padded, weights, "valid")


def equation(template, image):
    constant = correlate(image, template.control, template.boundary) + template.bias

    def slope(t, x):
        y = np.clip(x, -1, 1).reshape(image.shape)
        return (correlate(y, template.feedback, template.boundary) + constant).ravel() - x

    return slope


def integrated(template, image, t_end, method="RK45"):
    start = gd.cnn.start(template, image)
    solution = solve_ivp(equation(template, image), (0, t_end), start, method, rtol=1e-8, atol=1e-10)
    return np.clip(solution.y[:, -1], -1, 1).reshape(image.shape)


odd = st.sampled_from([1, 3, 5, 7])
weights = arrays(float, st.tuples(odd, odd), elements=st.integers(-3, 3))


@given(weights, weights, st.sampled_from(BOUNDARIES), st.integers(1, 5), st.integers(1, 7))
def test_right_hand_side_for_any_size(feedback, control, boundary, rows, columns):
    template = Template(feedback, control, 0.2, boundary=boundary)
    image = gd.cnn.as_image(GREY)[:rows, :columns]
    x = 2 * image.ravel()[::-1]
    assert gd.cnn.network(template, image).rhs(0, x) == pytest.approx(equation(template, image)(0, x))


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("centre", [-1, 2.5])
def test_asymmetric_template(boundary, centre):
    rng = np.random.default_rng(1)
    feedback = rng.uniform(-0.4, 0.4, (3, 3))
    feedback[1, 1] = centre
    template = Template(feedback, rng.uniform(-0.5, 0.5, (3, 5)), 0.1, initial="image", boundary=boundary)
    run = gd.simulate(gd.cnn.network(template, GREY), 1, x0=gd.cnn.start(template, GREY), rtol=1e-9)
    assert gd.cnn.outputs(run, GREY.shape)[-1] == pytest.approx(integrated(template, GREY, 1), abs=1e-5)
    settled = apply(template.replace(boundary=1), GREY, boundary=boundary)
    assert settled == pytest.approx(integrated(template, GREY, 60), abs=1e-6)


@pytest.mark.parametrize(
    ("feedback", "control", "initial"),
    [
        *[(centre, [[0.5, 1, 0]], "image") for centre in (-2, 0.5, 1, 2)],
        ([[40, -200, 70]], 100, "image"),  # stiff
        ([[40, -200, -70]], 100, "image"),
        ([[40, -200, 70]], 80, 1),  # stiff, and all one way
        ([[0.8, 1.5, 0.4]], 1, 1),
    ],
)
def test_limit_is_that_of_a_long_integration(feedback, control, initial):
    template = Template(feedback, control, initial=initial)
    assert apply(template, GREY) == pytest.approx(integrated(template, GREY, 1000, "LSODA"), abs=1e-6)


def test_outputs_that_only_tend_to_one_are_one():
    smoothing = Template([[0.25, 0, 0.25]], 0.5, boundary="zero-flux")
    assert (apply(smoothing, np.ones((2, 5))) == 1).all()
    assert apply("not", [[1e-12, 0, -1e-12]]).tolist() == [[-1, 0, 1]]


def test_a_slow_wave_is_not_rest():
    # A black cell beside a white one sinks at 0.002, and its other neighbour waits until it is nearly white.
    settled = settle(Template([[0, 1, 1]], 0, 0.998, initial=1), np.ones((1, 1)))
    assert settled.output == -1 and settled.time > 900
    settled = settle(Template([[0, 2, 1]], 0, -1e-9, initial=1), np.ones((1, 60)))
    assert (settled.output == -1).all() and settled.time > 1000


def test_an_unstable_balance_is_not_rest():
    rivals = Template([[-1, 1.01, -1]], initial="image", boundary=0)
    assert apply(rivals, [[0.0, 1e-11]]).tolist() == [[-1, 1]]
    assert sorted(apply(rivals, [[0.0, 0.0]]).flat) == [-1, 1]
    assert set(apply("halftone", np.zeros((6, 6))).flat) == {-1, 1}


def test_a_neutral_or_weakly_damped_grey_is_rest():
    assert apply(Template([[0.5, 0, 0.5]], initial="image"), GREY, boundary="periodic") == pytest.approx(
        np.broadcast_to(GREY.mean(axis=1, keepdims=True), GREY.shape)
    )
    ringing = Template([[1, 0.99, -1]], initial="image", boundary=0)
    assert apply(ringing, [[0.5, 0.1]]) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("template", "image"),
    [
        (Template([[3, 2, -3]], initial="image", boundary=0), [[0.1, 0.2]]),  # a limit cycle
        (Template([[3, 2, -3]], boundary=0), [[0.0, 0.0]]),  # started at its centre
        (Template([[2, 1, -2]], initial="image", boundary=0), [[0.01, 0.02]]),  # no damping at all
        (gd.cnn.templates["connected_components"].replace(boundary="periodic"), [[1, -1, -1, -1, -1]]),
    ],
)
def test_an_oscillation_is_reported(template, image):
    with pytest.raises(UnsettledError, match=r"never settles.*oscillate"):
        apply(template, image)


def test_a_creep_is_reported_and_t_max_replaces_the_watch(monkeypatch):
    monkeypatch.setattr("graphdyn.cnn._unrest._LONGEST_LULL", 100)
    creeping = Template([[0, 1, 1]], 0, 0.999, initial=1)
    with pytest.raises(UnsettledError, match=r"creep.*t_max="):
        apply(creeping, [[1]])
    with pytest.raises(UnsettledError, match="not settled by t = 50"):
        apply(creeping, [[1]], t_max=50)
    assert apply(creeping, [[1]], t_max=3000) == -1


def test_blinking_links_average_to_the_fixed_ones():
    fixed, blinking = (gd.cnn.network("halftone", GREY, tau=tau, p=0.3) for tau in (None, 1e-3))
    x = GREY.ravel()
    assert blinking.averaged().rhs(0, x) == pytest.approx(fixed.rhs(0, x))
    ends = [
        gd.simulate(net, 1, x0=x, seed=1).states[-1] for net in (fixed, pickle.loads(pickle.dumps(blinking)))
    ]
    assert 0 < np.abs(ends[0] - ends[1]).max() < 0.05
