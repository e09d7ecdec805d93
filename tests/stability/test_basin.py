"""Basin stability of cells that rest at +2 from any x > 0, and at -2 from any x < 0."""

import pytest

import graphdyn as gd
from graphdyn.stability import basin_stability

CELLS = gd.Network(gd.models.cnn_cell(), nodes=["a", "b"])


def all_up(run):
    return (run.final["x"] > 0).all()


def basin(**options):
    usual = {"around": {"x": 2}, "box": (-4, 4), "returned": all_up, "trials": 400, "t_end": 20, "seed": 1}
    return basin_stability(CELLS, **usual | options)


@pytest.mark.parametrize(
    ("options", "exact"),
    [({}, 0.75**2), ({"nodes": ["b"]}, 0.75), ({"nodes": "a", "box": {"x": (-8, 0)}, "t_end": None}, 0.25)],
)
def test_the_interval_holds_the_exact_share(options, exact):
    found = basin(**options)
    assert found.low < exact < found.high < found.low + 0.1
    assert found.fraction == found.table["returned"].mean()


def test_the_seed_fixes_the_trials():
    first, again, other = (basin(trials=40, seed=seed).table["returned"].tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.filterwarnings("error")
def test_a_run_that_diverges_did_not_return():
    @gd.model
    def fold(x):
        return x**2 - 1

    found = basin_stability(fold, around=[-1], box=(0, 4), returned=lambda run: True, trials=200, seed=1)
    assert found.low < 0.5 < found.high


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"around": {"x": {"a": 2}}}, "around must give every variable"),
        ({"box": {"y": (0, 1)}}, "'y' is not a variable"),
        ({"box": (1, 0)}, "must be a pair"),
        ({"box": {}}, "Nothing is perturbed"),
        ({"nodes": []}, "Nothing is perturbed"),
        ({"nodes": ["c"]}, "nodes"),
        ({"returned": True}, "returned must be a function"),
        ({"returned": lambda run: None}, "returned must give True or False"),
        ({"returned": gd.metrics.amplitude}, "returned must give True or False"),
        ({"x0": [0, 0]}, "x0 is not an option"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        basin(trials=4, **options)
