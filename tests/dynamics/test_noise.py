import pickle

import numpy as np
import pytest
from scipy import stats

import graphdyn as gd
import topologies as tp


@gd.model
def linear(x, w, *, rate=0.0):
    return rate * x, 0.0


def many(rate=0.0, nodes=10_000):
    return gd.Network(linear(rate=rate), nodes=range(nodes))


@pytest.mark.parametrize("dt", [1.0, 0.3, 0.01])
def test_a_wiener_process_has_unit_variance_at_any_step(dt):
    end = gd.simulate(many(), 1, dt=dt, x0={"x": 5, "w": 0}, noise={"x": 1, "w": 1}, samples=1, seed=1).final
    assert stats.kstest(end["x"], stats.norm(5, 1).cdf).pvalue > 0.001
    assert abs(np.corrcoef(end["x"], end["w"])[0, 1]) < 0.04


@pytest.mark.parametrize("dt", [0.1, 0.01])
def test_ornstein_uhlenbeck_variance(dt):
    run = gd.simulate(many(-2), 8, transient=3, samples=6, dt=dt, noise={"x": 3}, seed=2)
    assert run["x"].to_numpy().var() == pytest.approx(3**2 / 4, rel=0.03)


@pytest.mark.parametrize(("method", "order"), [("euler", 0.5), ("heun", 1.0)])
@pytest.mark.parametrize("calculus", ["ito", "stratonovich"])
def test_strong_order_on_geometric_brownian_motion(method, order, calculus):
    noise, steps, errors = gd.Noise({"x": lambda x: 0.8 * x, "w": 1}, calculus), 2.0 ** -np.arange(5, 10), []
    for dt in steps:
        options = dict(x0={"x": 1, "w": 0}, samples=1, seed=3, noise=noise, method=method)
        end = gd.simulate(many(0.3, 2000), 1, dt=dt, **options).final
        errors.append(np.abs(end["x"] - np.exp(0.3 - 0.32 * (calculus == "ito") + 0.8 * end["w"])).mean())
    assert np.polyfit(np.log(steps), np.log(errors), 1)[0] == pytest.approx(order, abs=0.1)


def test_common_noise_is_one_process_and_strengths_go_by_node():
    net, noise = many(nodes=11), gd.Noise({"x": np.arange(11.0)}, common=True)
    end = gd.simulate(net, 1, dt=0.1, x0={"x": 0}, noise=noise, seed=1).final["x"]
    assert end[1] != 0
    np.testing.assert_allclose(end, np.arange(11) * end[1])


def test_a_continued_run_keeps_its_noise():
    options = dict(dt=0.01, noise={"x": 0.5}, seed=1)
    rest = gd.simulate(gd.models.lorenz(), 0.7, x0=gd.simulate(gd.models.lorenz(), 0.3, **options))
    assert rest.final.equals(gd.simulate(gd.models.lorenz(), 0.7, **options).final)


def test_pieces_shorter_than_a_step_draw_afresh():
    run = gd.simulate(many(), 0.25, dt=1, x0={"x": 0}, noise={"x": 1}, samples=1, seed=1)
    for t_end in (0.5, 0.75, 1):
        run = gd.simulate(many(), t_end, x0=run, samples=1)
    assert run.final["x"].var() == pytest.approx(1, rel=0.05)


def test_noise_on_a_blinking_network_replays(replays, tmp_path):
    net = gd.Network(linear(rate=-1), gd.Blinking(tp.ring(11), gd.couplings.diffusive("x"), p=0.3, tau=0.025))
    noise = [gd.Noise({"x": lambda x: np.sin(x)}, "ito"), gd.Noise({"w": 0.2}, common=True)]
    replays(net, tmp_path, t_end=1, dt=0.01, samples=20, noise=noise)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(noise={"x": 1}), "needs a fixed step"),
        (dict(noise={"x": 1}, dt=0.1, method="dopri5"), "method='heun'"),
        (dict(noise={"v": 1}, dt=0.1), "'v' is not a variable"),
        (dict(noise={"x": lambda x: x}, dt=0.1), "calculus='ito'"),
        (dict(noise=0.1, dt=0.1), "noise must be a mapping"),
    ],
)
def test_bad_noise_is_refused(options, message):
    with pytest.raises(gd.InputError, match=message):
        gd.simulate(linear, 1, **options)


def test_square_root_noise_has_the_moments_of_cox_ingersoll_and_ross():
    network = gd.Network(gd.model(lambda x: 0.1 - x), nodes=range(10_000))
    noise = gd.Noise({"x": lambda x: np.sqrt(np.maximum(x, 0))}, "ito")
    end = gd.simulate(network, 5, dt=0.01, x0={"x": 0.1}, noise=noise, samples=1, seed=1).final["x"]
    np.testing.assert_allclose([end.mean(), end.var()], [0.1, 0.05], rtol=0.15)


def test_a_pickled_run_keeps_its_noise():
    network, noise = gd.Network(gd.model(lambda x: -x)), gd.Noise({"x": lambda x: 0.5 * x}, "ito")
    half, whole = (gd.simulate(network, t, dt=0.125, noise=noise, seed=1) for t in (1, 2))
    assert gd.simulate(network, 2, x0=pickle.loads(pickle.dumps(half))).final.equals(whole.final)


def test_noise_takes_no_name_that_a_model_could_have():
    model = gd.model(lambda x, *, noise0=1.0, noise0_x=2.0: noise0 + noise0_x)
    assert gd.simulate(model, 1, dt=0.125, x0=[0], noise={"x": 0}).final["x"][0] == 3


def test_noise_cannot_read_what_a_node_lacks():
    models = {0: gd.model(lambda x, *, size=2.0: -x), 1: gd.model(lambda x: -x)}
    with pytest.raises(gd.InputError, match="lacks"):
        gd.simulate(gd.Network(models), 1, dt=0.1, noise={"x": lambda size: size})


def crowd(size=20_000):
    return gd.Network(gd.model(lambda x: 0.0), nodes=range(size))


@pytest.mark.parametrize(("dt", "samples"), [(0.01, 1001), (0.25, 30), (0.003, 101)])
@pytest.mark.parametrize("method", ["heun", "euler"])
def test_samples_within_steps_have_independent_increments_of_the_right_variance(dt, samples, method):
    options = {"x0": {"x": 0}, "dt": dt, "noise": {"x": 2}, "seed": 1, "method": method}
    run = gd.simulate(crowd(4000), 1, samples=samples, **options)
    increments = np.diff(run["x"], axis=0) / (2 * np.sqrt(run.t[1]))
    np.testing.assert_allclose(increments.var(axis=1), 1, atol=0.1)
    assert abs(np.mean(increments[1:] * increments[:-1])) < 0.01
    assert gd.simulate(crowd(4000), 1, samples=1, **options).final.equals(run.final)


def test_samples_within_steps_are_the_same_in_a_stream_and_in_a_sweep():
    options = {"t_end": 1, "dt": 0.13, "noise": gd.Noise({"x": lambda x: 1 + x}, "ito"), "samples": 40}
    for row in gd.sweep(crowd(3), {}, trials=5, seed=1, **options).itertuples():
        parts = [part.states for part in gd.stream(crowd(3), chunk=3, seed=row.seed, **options)]
        assert np.array_equal(np.concatenate(parts), row.run.states)


def test_ito_noise_whose_strength_jumps_has_no_drift():
    options = {"t_end": 1, "x0": {"x": 0}, "dt": 0.01, "samples": 1, "seed": 1}
    strength = {"x": lambda x: np.where(x > 0, 2, 1)}
    assert abs(gd.simulate(crowd(), noise=gd.Noise(strength, "ito"), **options).final["x"].mean()) < 0.03
    with pytest.raises(gd.InputError, match="jumps with the state"):
        gd.simulate(crowd(), noise=gd.Noise(strength, "stratonovich"), **options)
    bent = gd.Noise({"x": lambda x: np.where(x > 0, 1 + x, 1)}, "stratonovich")
    assert gd.simulate(crowd(), noise=bent, **options).options["method"] == "heun"


@pytest.mark.parametrize(
    "steep", [lambda x: 1.5 + 0.5 * np.tanh(100 * x), lambda x: np.interp(x, [0, 0.001], [1, 2])]
)
def test_ito_noise_whose_strength_rises_within_a_step_has_no_drift(steep):
    options = {"t_end": 1, "x0": {"x": 0}, "dt": 0.01, "samples": 1, "seed": 1}
    assert abs(gd.simulate(crowd(), noise=gd.Noise({"x": steep}, "ito"), **options).final["x"].mean()) < 0.03
    gentle = gd.Noise({"x": lambda x: 1.5 + 0.5 * np.tanh(x)}, "ito")
    assert gd.simulate(crowd(8), noise=gentle, **options).options["method"] == "heun"


def test_noise_that_takes_a_root_of_a_negative_number_is_told_the_remedy():
    rates = gd.Network(gd.model(lambda x: 1 - x), nodes=range(20_000))
    options = {"t_end": 5, "x0": {"x": 1}, "dt": 0.01, "samples": 1, "seed": 1}
    with pytest.raises(gd.IntegrationError, match=r"root or logarithm of a negative number.*np.maximum"):
        gd.simulate(rates, noise=gd.Noise({"x": lambda x: np.sqrt(x)}, "ito"), **options)
    final = gd.simulate(
        rates, noise=gd.Noise({"x": lambda x: np.sqrt(np.maximum(x, 0))}, "ito"), **options
    ).final
    assert (final["x"].mean(), final["x"].var()) == pytest.approx((1, 0.5), abs=0.03)
