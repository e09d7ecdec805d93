import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import is_regressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

from graphdyn.learning import ESNNClassifier, QPSOSearch, make_hypercube
from graphdyn.learning._swarms import METHODS, Swarm, gray_to_integer

X, y = make_hypercube(120, random_state=0)
SMALL = {"n_particles": 4, "n_iter": 3, "random_state": 0}


def test_hypercube_has_its_stated_classes_and_noise():
    X, y = make_hypercube(random_state=1)
    assert (y == 1).sum() == 276
    assert ((X["f1"] < 0.5) & (X["f2"] < 0.4)).equals(y == 1)
    assert np.std(X.to_numpy()[:, 4:8] - X[["f1", "f2", "f1", "f2"]].to_numpy()) == pytest.approx(
        0.3, abs=0.02
    )


def test_gray_code_is_decoded():
    g = np.arange(64)
    assert np.array_equal(gray_to_integer((g ^ g >> 1)[:, None] >> np.arange(6)[::-1] & 1), g)


@pytest.mark.parametrize(("method", "w", "c"), [("qpso", 0.7, 0.3), ("paper", 2, 0.05), ("pso", 0.7, 1.5)])
def test_swarm_follows_a_plain_restatement(method, w, c):
    swarm, rng = Swarm(METHODS[method], 5, 7, 0, 6, np.random.default_rng(3)), np.random.default_rng(3)
    x, v = rng.uniform(0, 1 if method == "pso" else np.pi / 2, (5, 7)), 0
    own, own_score, leader, record = x.copy(), np.full(5, -1), None, -1
    for _ in range(10):
        bits = x > 0.5 if method == "pso" else rng.random(x.shape) < np.sin(x) ** 2
        assert np.array_equal(swarm.propose()[0], bits)
        scores = bits.sum(axis=1)
        for k in np.flatnonzero(scores > own_score):
            own[k], own_score[k] = np.pi * (0.025 + 0.45 * bits[k]) if method == "qpso" else x[k], scores[k]
            if scores[k] > record:
                leader, record = own[k].copy(), scores[k]
        v = w * v + c * rng.random(x.shape) * (leader - x) + c * rng.random(x.shape) * (own - x)
        limits = {"qpso": (np.pi / 8, 0.025 * np.pi, 0.475 * np.pi), "pso": (0.25, 0, 1)}
        speed, low, high = limits.get(method, (np.inf, -np.inf, np.inf))
        v = v.clip(-speed, speed)
        x = (x + v).clip(low, high)
        swarm.move(scores)
        np.testing.assert_allclose(swarm.position, x, atol=1e-9)


def test_published_inertia_never_overflows():
    swarm = Swarm(METHODS["paper"], 3, 4, 0, 6, np.random.default_rng(0))
    for _ in range(1200):
        swarm.move(swarm.propose()[0].sum(axis=1))
    assert np.isfinite(swarm.position).all()


def test_default_search_finds_the_relevant_pair():
    search = QPSOSearch(n_iter=40, random_state=0).fit(*make_hypercube(300, random_state=0))
    assert {"f1", "f2"} <= set(search.get_feature_names_out()) and search.support_.sum() <= 4
    assert search.score(*make_hypercube(random_state=1)) > 0.93
    steps = 65 * np.array(list(search.best_params_.values()))
    np.testing.assert_allclose(steps, steps.round())


@pytest.mark.parametrize("method", METHODS)
def test_best_score_is_what_scikit_learn_measures(method):
    cv = StratifiedKFold(3, shuffle=True, random_state=0)
    search = QPSOSearch(method=method, cv=cv, **SMALL).fit(X, y)
    chosen, last = X.loc[:, search.support_], search.history_.iloc[-1]
    assert (
        search.best_score_ == cross_val_score(ESNNClassifier(**search.best_params_), chosen, y, cv=cv).mean()
    )
    assert search.history_["best_score"].is_monotonic_increasing and last["iteration"] == 3
    assert last["features"] == tuple(chosen) and last["param_mod"] == search.best_params_["mod"]
    assert np.array_equal(search.transform(X), chosen)


def test_shortcut_and_threads_change_nothing():
    data = X.assign(constant=1.0, rare=np.arange(len(X)) == 0)
    expected = QPSOSearch(**SMALL).fit(data, y).history_
    for options in ({"n_jobs": 3}, {"scoring": lambda model, X, y: model.score(X, y)}):
        pd.testing.assert_frame_equal(QPSOSearch(**SMALL, **options).fit(data, y).history_, expected)


def test_any_estimator_with_choices_and_distributions():
    space = {
        "kneighborsclassifier__n_neighbors": stats.randint(1, 9),
        "kneighborsclassifier__weights": ["uniform", "distance"],
        "standardscaler": [scaler := StandardScaler(), "passthrough"],
    }
    inner = make_pipeline(StandardScaler(), KNeighborsClassifier())
    search = QPSOSearch(inner, space, cv=GroupKFold(2), **SMALL).fit(X, y, groups=np.arange(len(X)) % 4)
    assert type(search.best_params_["kneighborsclassifier__n_neighbors"]) is int
    assert search.predict_proba(X).shape == (len(X), 2)
    assert not hasattr(scaler, "mean_") and not hasattr(QPSOSearch(), "predict_proba")


def test_an_empty_mask_cannot_win_under_a_negative_score():
    search = QPSOSearch(Ridge(), scoring="neg_mean_squared_error", n_iter=3, random_state=0)
    search.fit(X[["f1", "noise1"]], X["f1"])
    assert search.support_[0] and search.best_score_ < 0 and is_regressor(search)


def test_random_state_reaches_the_estimator():
    first, second = (QPSOSearch(ExtraTreeClassifier(), **SMALL).fit(X, y) for _ in range(2))
    pd.testing.assert_frame_equal(first.history_, second.history_)


def test_all_features_are_kept_on_request_and_the_bar_shows(capsys):
    search = QPSOSearch(select_features=False, progress=True, **SMALL)
    assert make_pipeline(StandardScaler(), search).fit(X, y)[-1].support_.all()
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "qspo"}, "Did you mean 'qpso'"),
        ({"n_particles": 0}, "n_particles"),
        ({"n_bits": 64}, "n_bits"),
        ({"inertia": -1}, "inertia"),
        ({"cv": []}, "no splits"),
        ({"scoring": ["accuracy", "f1"]}, "one name"),
        ({"scoring": lambda *_: np.nan}, "No candidate"),
        ({"param_distributions": {"mood": [1]}}, "Did you mean 'mod'"),
        ({"param_distributions": {"mod": 0.5}}, "list of choices"),
        ({"param_distributions": {"mod": [2]}}, "mod must be"),
        ({"param_distributions": {"n_fields": range(3, 99)}}, "too many"),
        ({"estimator": ESNNClassifier(feature_range=(0, np.ones(10)))}, "two numbers"),
    ],
)
def test_bad_parameter_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        QPSOSearch(**SMALL | options).fit(X, y)
