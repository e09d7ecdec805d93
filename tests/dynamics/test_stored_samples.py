"""Runs that an earlier graphdyn saved still open, and go on as a fresh run does."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import graphdyn as gd
import topologies as tp

SAMPLES = Path(__file__).parents[1] / "sweeping" / "samples"
decay, diffusion = gd.model(lambda x: -x), gd.couplings.diffusive("x")


@gd.coupling(start={"k": 0.5})
def adaptive(source, target, k):
    return {"x": k * (source.x - target.x), "k": source.x * target.x - k}


def noisy():
    noise = [gd.Noise({"x": lambda x: 0.5 * x}, "ito"), gd.Noise({"x": [1, 2, 3]}, common=True)]
    return gd.Network(decay, gd.Fixed(tp.ring(3), diffusion)), {"noise": noise}


def delayed():
    layer = gd.Fixed(tp.path(3), adaptive, delay={(0, 1): 0.25, (1, 2): 1.5})
    return gd.Network(decay, layer), {"history": lambda t: np.cos(t + np.arange(3))}


def mixed():
    contacts = pd.DataFrame({"source": [*"ab"], "target": [*"bc"], "start": [0.25, 0.5], "end": [1.25, 1.75]})
    models = {"a": decay, "b": gd.model(lambda x, v: (v, -16 * x)), "c": decay}
    return gd.Network(models, gd.Scheduled(contacts, diffusion)), {"events": {"zero": gd.Event(lambda x: x)}}


def simulated(case, t_end):
    """Each sample was saved from this, with t_end = 1."""
    network, options = case()
    return gd.simulate(network, t_end, dt=0.125, samples=4 * t_end + 1, seed=7, **options)


@pytest.mark.parametrize("case", [noisy, delayed, mixed])
def test_a_sample_of_format_1_opens_and_continues(case):
    loaded, half, whole = (
        gd.load(SAMPLES / f"run-1-{case.__name__}.npz"),
        simulated(case, 1),
        simulated(case, 2),
    )
    assert_frame_equal(loaded.to_frame(), half.to_frame(), rtol=1e-10)
    assert_frame_equal(loaded.events, half.events, rtol=1e-10)
    rest = gd.simulate(loaded.network, 2, dt=0.125, samples=5, x0=loaded)
    np.testing.assert_allclose(rest.states, whole.states[4:], atol=1e-10)
    if case is delayed:
        assert_frame_equal(rest["k"], whole["k"].iloc[4:], rtol=1e-10)
