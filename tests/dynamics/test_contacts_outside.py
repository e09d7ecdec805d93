"""A run must meet at least one contact of each Scheduled layer."""

import re

import numpy as np
import pandas as pd
import pytest

import graphdyn as gd

DECAY = gd.model(lambda x: -x)


def contacts_at(*starts):
    return pd.DataFrame({"source": 0, "target": 1, "start": starts, "end": np.add(starts, 1)})


def joined(contacts):
    return gd.Network(DECAY, gd.Scheduled(contacts, gd.couplings.diffusive("x")))


@pytest.mark.parametrize("starts", [(1_700_000_020, 1_700_000_021), (-5, -1), (2,), (-1, 9)])
def test_the_advised_shift_brings_contacts_into_the_run(starts):
    contacts = contacts_at(*starts)
    for start in gd.sweep, gd.stream, gd.simulate:
        with pytest.raises(gd.InputError, match="from_zero=True") as refusal:
            start(joined(contacts), t_end=2)
    exec(re.search(r"with (contacts.*?= \d+),", str(refusal.value))[1])
    gap = np.ptp(gd.simulate(joined(contacts), t_end=1, x0=[1, 0]).final["x"])
    assert gap == pytest.approx(np.exp(-3), rel=1e-4)


def test_a_run_may_go_on_past_its_own_contacts():
    run = gd.simulate(joined(contacts_at(0)), t_end=2, x0=[1, 0])
    gap = np.ptp(gd.simulate(joined(contacts_at(0)), t_end=3, x0=run).final["x"])
    assert gap == pytest.approx(np.exp(-5), rel=1e-4)
    with pytest.raises(gd.InputError, match=r"\+= 1\.5"):
        gd.simulate(joined(contacts_at(0.5)), t_end=3, x0=run)


def test_stability_takes_contacts_that_begin_late():
    spectrum = gd.stability.lyapunov(joined(contacts_at(900, 999)), t_end=1000, seed=1)
    assert spectrum.exponents[0] == pytest.approx(-1, abs=0.01)
