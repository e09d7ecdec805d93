import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError

from graphdyn.learning import ESNNClassifier, _spiking, make_hypercube


def restated(X, y, queries, mod, c, sim, m):
    """Return the neurons' weights and the predictions, one sample and one spike at a time."""
    low, spacing = X.min(axis=0), np.ptp(X, axis=0) / (m - 2)
    centres = low[:, None] + spacing[:, None] * (2 * np.arange(1, m + 1) - 3) / 2

    def spikes(x):
        return np.argsort((np.abs(x[:, None] - centres) / spacing[:, None]).round(9).ravel(), kind="stable")

    members, classes = [], []
    for x, label in zip(X, y, strict=True):
        w = mod ** spikes(x).argsort()
        gaps = [np.linalg.norm(np.mean(group, axis=0) - w) for group in members]
        gaps = np.where(np.equal(classes, label), gaps, np.inf)
        if len(gaps) and gaps.min() <= sim:
            members[gaps.argmin()].append(w)
        else:
            members.append([w])
            classes.append(label)
    weights, predictions = np.array([np.mean(group, axis=0) for group in members]), []
    for x in queries:
        potentials = np.zeros(len(weights))
        for rank, field in enumerate(spikes(x)):
            potentials += weights[:, field] * mod**rank
            if potentials.max() >= c * np.sum(w**2):
                break
        tied = np.unique(np.compress(potentials == potentials.max(), classes))
        predictions.append(max(tied, key=lambda label: np.sum(y == label)))
    return weights, predictions


@given(
    seed=st.integers(0, 999),
    n_features=st.integers(1, 4),
    m=st.integers(3, 9),
    mod=st.sampled_from([0.53, 0.81, 0.97]),
    c=st.sampled_from([0.11, 0.47, 0.83, 0.99]),
    sim=st.sampled_from([0.013, 0.31, 0.93]),
)
def test_agrees_with_a_plain_restatement(seed, n_features, m, mod, c, sim):
    rng = np.random.default_rng(seed)
    X, y, queries = (
        rng.random((25, n_features)),
        rng.integers(3, size=25),
        rng.normal(0.5, 0.4, (20, n_features)),
    )
    model = ESNNClassifier(mod=mod, c=c, sim=sim, n_fields=m).fit(X, y)
    weights, predictions = restated(X, y, queries, mod, c, sim, m)
    np.testing.assert_allclose(model.weights_.reshape(len(weights), -1), weights)
    assert model.predict(queries).tolist() == predictions
    assert model.neuron_counts_.sum() == len(X)


@pytest.mark.parametrize("beta", [1, 2])
def test_ranks_are_those_of_gaussian_spike_times(beta):
    model = ESNNClassifier(mod=0.5, n_fields=4, feature_range=(0, 2)).fit([[0.8]], [0])
    times = 1 - np.exp(-((0.8 - np.array([-0.5, 0.5, 1.5, 2.5])) ** 2) * beta**2 / 2)
    assert model.weights_.ravel().tolist() == (0.5 ** times.argsort().argsort()).tolist()


@pytest.mark.parametrize(("load", "least"), [(load_iris, 0.9), (load_digits, 0.9)])
def test_defaults_suit_few_features_and_many(load, least):
    X, y = (part[:500] for part in load(return_X_y=True))
    assert ESNNClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > least


@given(cut=st.integers(1, 149))
def test_batches_equal_one_pass(cut):
    X, y = load_iris(return_X_y=True)
    whole = ESNNClassifier(sim=0.5).fit(X, y)
    parts = ESNNClassifier(sim=0.5, feature_range=(X.min(axis=0), X.max(axis=0)))
    parts.partial_fit(X[:cut], y[:cut], classes=[2, 1, 0]).partial_fit(X[cut:], y[cut:])
    assert np.array_equal(parts.weights_, whole.weights_)
    assert np.array_equal(parts.predict(X), whole.predict(X))


def test_short_compiled_calls_change_nothing(monkeypatch):
    X, y = load_iris(return_X_y=True)
    whole = ESNNClassifier(sim=0.5).fit(X, y)
    expected = whole.predict(X + 0.2)
    monkeypatch.setattr(_spiking, "_WORK_PER_CALL", 40_000)
    monkeypatch.setattr(_spiking, "_FIELDS_PER_SORT", 300)
    split = ESNNClassifier(sim=0.5).fit(X, y)
    assert np.array_equal(split.weights_, whole.weights_)
    assert np.array_equal(split.predict(X + 0.2), expected)


def test_constant_features_and_units_do_not_matter():
    X, y = make_hypercube(80, random_state=0)
    expected = ESNNClassifier().fit(X[:50], y[:50]).predict(X[50:])
    for changed in (X.assign(constant=7.0), X * 2.0**-900, X * 2.0**1022):
        with np.errstate(over="ignore", invalid="ignore"):  # scikit-learn sums X to look for NaN
            assert np.array_equal(ESNNClassifier().fit(changed[:50], y[:50]).predict(changed[50:]), expected)


def test_nothing_but_constants_gives_the_majority():
    model = ESNNClassifier().fit(np.ones((3, 2)), ["a", "b", "b"])
    assert model.predict([[1, 5]]).tolist() == ["b"]
    assert not model.weights_.any()


def test_shuffling_follows_the_seed():
    X, y = load_iris(return_X_y=True)
    a, b, c = (ESNNClassifier(shuffle=True, random_state=seed).fit(X, y).weights_ for seed in (1, 1, 2))
    assert np.array_equal(a, b) and not np.array_equal(a, c)


def test_partial_fit_reports_what_it_cannot_learn():
    model, first = ESNNClassifier(), pd.DataFrame({"age": [1.0], "size": [3.0]})
    with pytest.raises(ValueError, match="classes must be passed"):
        model.partial_fit(first, [0])
    with pytest.raises(ValueError, match="y holds 5"):
        model.partial_fit(first, [5], classes=[0, 1])
    with pytest.raises(NotFittedError):
        model.predict(first)
    model.partial_fit(first, [0], classes=[0, 1])
    with pytest.raises(ValueError, match="not the same"):
        model.partial_fit(first, [0], classes=[0, 1, 2])


@pytest.mark.parametrize("size", [1, 50])
def test_batches_beyond_the_fields_widen_them(size):
    X, y = load_iris(return_X_y=True)  # sorted by class, so the first batch spans little
    model = ESNNClassifier()
    for start in range(0, len(X), size):
        model.partial_fit(X[start : start + size], y[start : start + size], classes=[0, 1, 2])
    assert model.neuron_counts_.sum() == len(X)
    assert model.score(X + 0.03, y) >= ESNNClassifier().fit(X, y).score(X + 0.03, y) - 0.02 > 0.9


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("mod", value) for value in (0, 1.1, "high", np.nan)],
        *[("feature_range", value) for value in ((1, 0), 3, ([0, 0, 0], 1), (0, np.inf))],
        ("c", 0),
        ("sim", -1),
        ("n_fields", 2),
        ("shuffle", "no"),
        ("random_state", -1),
    ],
)
def test_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        ESNNClassifier(**{name: value}).fit(np.eye(2), [0, 1])
