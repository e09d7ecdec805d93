"""Steps that keep a tiny system in registers give the bits of ordinary ones."""

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp
from graphdyn._engine import pool
from graphdyn._engine.solvers import runge_kutta

ARCS = tp.Topology(3, [0, 1, 2, 0], [1, 2, 2, 2], [0.3, 1.7, 0.9, 0.4], directed=True)
SYSTEMS = {
    "lone": lambda a: gd.Network(gd.models.rossler(a=a)),
    "forced": lambda a: gd.Network(
        gd.model(lambda x, v, *, t, a: (v, np.cos(t) * (t > 5 * a) - a * v - x**3))(a=a)
    ),
    "directed": lambda a: gd.Network(
        gd.models.lorenz(rho=[a, 20, 28]), gd.Fixed(ARCS, gd.couplings.diffusive("x", strength=a))
    ),
    "two layers": lambda a: gd.Network(
        gd.models.kuramoto(omega=a),
        gd.Fixed(
            ARCS,
            gd.coupling(lambda source, target: {"theta": np.clip(source.theta, -1, 1) * target.theta / -5}),
        ),
        gd.Fixed(tp.path(2), gd.couplings.linear("theta", strength=-a)),
    ),
}


@pytest.mark.parametrize(
    ("name", "method"),
    [("forced", "rk4"), ("lone", "rk4"), ("lone", "euler"), ("directed", "rk4"), ("two layers", "heun")],
)
def test_no_bit_changes(name, method, monkeypatch):
    def states():
        over = {"a": np.linspace(0.1, 0.3, 9)}
        table = gd.sweep(SYSTEMS[name], over, t_end=3, dt=0.001, samples=3, method=method, seed=1, workers=1)
        return np.array([run.states for run in table["run"]])

    bound, bind = [], runge_kutta.steps_in_registers
    monkeypatch.setattr(pool, "take", lambda key: None)
    monkeypatch.setattr(runge_kutta, "steps_in_registers", lambda *args: bound.append(args) or bind(*args))
    quick = states()
    monkeypatch.setattr(runge_kutta, "fits_in_registers", lambda rhs: False)
    assert bound and np.array_equal(quick, states())


def test_a_blow_up_among_many_steps_is_dated():
    with pytest.raises(gd.IntegrationError, match=r"t = 1\.00"):
        gd.simulate(gd.model(lambda x: x**2), 5, x0=[1], dt=0.001, samples=1)
