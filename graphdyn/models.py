"""Built-in node models. Call one with keywords to set its parameters: ``gd.models.lorenz(rho=35)``.

Random starts lie in the basin of each model's usual attractor.
"""

from typing import Any

import numpy as np

from ._system.parts import model

__all__ = [
    "chua",
    "chua_circuit",
    "cnn_cell",
    "fitzhugh_nagumo",
    "hindmarsh_rose",
    "kuramoto",
    "lorenz",
    "memristor",
    "rossler",
    "stuart_landau",
]

Value = Any  # a number, or its stand-in while the model is traced


@model
def cnn_cell(x: Value, *, feedback: Value = 2.0, bias: Value = 0.0) -> Value:
    """The cell of a cellular neural network (Chua and Yang, 1988).

    ::

        x' = -x + feedback clip(x, -1, 1) + bias

    Examples
    --------
    >>> gd.simulate(gd.models.cnn_cell(), t_end=30, x0=[0.1]).final.round(3)
         x
    0  2.0
    """
    return -x + feedback * np.clip(x, -1, 1) + bias


@model(angles=("theta",), units={"theta": "rad"})
def kuramoto(theta: Value, *, omega: Value = 0.0) -> Value:
    """A phase oscillator, ``theta' = omega``. Couple it with `couplings.sine`.

    Examples
    --------
    >>> gd.Network(gd.models.kuramoto(omega=[1, 2]), nodes=["a", "b"]).rhs(0, [0, 0])
    array([1., 2.])
    """
    return omega


@model(start={"x": (-15, 15), "y": (-20, 20), "z": (10, 40)})
def lorenz(
    x: Value, y: Value, z: Value, *, sigma: Value = 10.0, rho: Value = 28.0, beta: Value = 8 / 3
) -> Value:
    """The Lorenz system.

    ::

        x' = sigma (y - x)
        y' = x (rho - z) - y
        z' = x y - beta z

    Examples
    --------
    >>> gd.Network(gd.models.lorenz(beta=2)).rhs(0, [1, 2, 3])
    array([10., 23., -4.])
    """
    return sigma * (y - x), x * (rho - z) - y, x * y - beta * z


@model(start={"x": (-5, 5), "y": (-5, 5), "z": (0, 0.1)})
def rossler(x: Value, y: Value, z: Value, *, a: Value = 0.2, b: Value = 0.2, c: Value = 5.7) -> Value:
    """The Rössler system.

    ::

        x' = -y - z
        y' = x + a y
        z' = b + z (x - c)

    Examples
    --------
    >>> gd.Network(gd.models.rossler(c=9)).rhs(0, [1, 0, 1])
    array([-1. ,  1. , -7.8])
    """
    return -y - z, x + a * y, b + z * (x - c)


@model(start={"x": (-0.5, 0.5), "y": (-0.1, 0.1), "z": (-0.5, 0.5)})
def chua(
    x: Value,
    y: Value,
    z: Value,
    *,
    alpha: Value = 10.0,
    beta: Value = 14.87,
    m0: Value = -1.27,
    m1: Value = -0.68,
) -> Value:
    """Chua's circuit without dimensions, with a three-segment diode. The defaults give the double scroll.

    ::

        x' = alpha (y - x - m1 x - (m0 - m1) clip(x, -1, 1))
        y' = x - y + z
        z' = -beta y

    Examples
    --------
    >>> gd.Network(gd.models.chua()).rhs(0, [1, 0, 0]).round(2)
    array([ 2.7,  1. , -0. ])
    """
    return alpha * (y - (1 + m1) * x - (m0 - m1) * np.clip(x, -1, 1)), x - y + z, -beta * y


@model(
    start={"v1": (-0.5, 0.5), "v2": (-0.1, 0.1), "iL": (-0.5e-3, 0.5e-3)},
    units={"v1": "V", "v2": "V", "iL": "A", "t": "s"},
)
def chua_circuit(
    v1: Value,
    v2: Value,
    iL: Value,
    *,
    R: Value = 1770.0,
    C1: Value = 10e-9,
    C2: Value = 100e-9,
    L: Value = 18e-3,
    r0: Value = 12.5,
    Ga: Value = -0.757576e-3,
    Gb: Value = -0.409091e-3,
    Gc: Value = 4.591e-3,
    E1: Value = 1.0,
    E2: Value = 6.97,
) -> Value:
    """Chua's circuit in SI units, with Kennedy's component values and five-segment diode.

    ::

        C1 v1' = (v2 - v1) / R - g(v1)
        C2 v2' = (v1 - v2) / R + iL
        L iL' = -v2 - r0 iL

    The diode current g is odd and piecewise linear, with slope Ga up to E1 volts, Gb up to E2 and Gc
    beyond. Besides the double scroll (``|v1| < 3.9`` V) there is an outer cycle that reaches 7.3 V.
    Couple it with `couplings.resistor`.

    Examples
    --------
    >>> run = gd.simulate(gd.models.chua_circuit(), t_end=0.05, seed=1)
    >>> bool(3 < np.abs(run["v1"].to_numpy()).max() < 4)
    True
    """
    diode = Gc * v1 + (Gb - Gc) * np.clip(v1, -E2, E2) + (Ga - Gb) * np.clip(v1, -E1, E1)
    through_r = (v2 - v1) / R
    return (through_r - diode) / C1, (iL - through_r) / C2, -(v2 + r0 * iL) / L


@model(start={"v": (-2, 2), "w": (-0.5, 1.5)})
def fitzhugh_nagumo(
    v: Value, w: Value, *, a: Value = 0.7, b: Value = 0.8, eps: Value = 0.08, current: Value = 0.5
) -> Value:
    """The FitzHugh-Nagumo neuron. The defaults fire periodically.

    ::

        v' = v - v^3 / 3 - w + current
        w' = eps (v + a - b w)

    Examples
    --------
    >>> gd.Network(gd.models.fitzhugh_nagumo()).rhs(0, [0, 0])
    array([0.5  , 0.056])
    """
    return v - v**3 / 3 - w + current, eps * (v + a - b * w)


@model(start={"x": (-1.5, 1.5), "y": (-10, 0), "z": (2.9, 3.4)})
def hindmarsh_rose(
    x: Value,
    y: Value,
    z: Value,
    *,
    a: Value = 1.0,
    b: Value = 3.0,
    c: Value = 1.0,
    d: Value = 5.0,
    r: Value = 0.006,
    s: Value = 4.0,
    x_rest: Value = -1.6,
    current: Value = 3.2,
) -> Value:
    """The Hindmarsh-Rose neuron. The defaults burst chaotically.

    ::

        x' = y - a x^3 + b x^2 - z + current
        y' = c - d x^2 - y
        z' = r (s (x - x_rest) - z)

    Examples
    --------
    >>> gd.Network(gd.models.hindmarsh_rose()).rhs(0, [0, 0, 0])
    array([3.2   , 1.    , 0.0384])
    """
    return y - a * x**3 + b * x**2 - z + current, c - d * x**2 - y, r * (s * (x - x_rest) - z)


@model
def stuart_landau(x: Value, y: Value, *, mu: Value = 1.0, omega: Value = 1.0, shear: Value = 0.0) -> Value:
    """The Stuart-Landau oscillator in z = x + i y, whose cycle has radius sqrt(mu).

    ::

        z' = (mu + i omega) z - (1 + i shear) |z|^2 z

    Examples
    --------
    >>> gd.Network(gd.models.stuart_landau(omega=2)).rhs(0, [1, 0])
    array([0., 2.])
    """
    square = x**2 + y**2
    growth, turning = mu - square, omega - shear * square
    return growth * x - turning * y, growth * y + turning * x


@model(start={"x": (0, 1)}, units={"t": "s"})
def memristor(
    x: Value,
    *,
    v: Value = 0.0,
    r_on: Value = 100.0,
    r_off: Value = 16e3,
    k: Value = 1e4,
    a: Value = 0.0,
    b: Value = 1.0,
    v_set: Value = 1.0,
    v_reset: Value = 1.0,
    v_leave_off: Value = 1.0,
    v_leave_on: Value = 1.0,
) -> Value:
    """A threshold memristor under the voltage v, whose doped fraction x stays in [0, 1].

    ::

        x' = k f v / R
        R = r_off - (r_off - r_on) x

    The window f is of the generalised boundary-condition kind, with four thresholds in volts:

    - for 0 < x < 1, f is b if v > v_set or v < -v_reset, and otherwise a;
    - at x = 0, f is b if v > v_leave_off, and otherwise 0;
    - at x = 1, f is b if v < -v_leave_on, and otherwise 0.

    A coupling can feed v.

    Examples
    --------
    >>> gd.simulate(gd.models.memristor(v=3.3), t_end=1, x0=[0]).final.round(3)
         x
    0  1.0
    """
    inside = np.where((v > v_set) | (v < -v_reset), b, a)
    at_off, at_on = np.where(v > v_leave_off, b, 0), np.where(v < -v_leave_on, b, 0)
    window = np.where(x <= 0, at_off, np.where(x >= 1, at_on, inside))
    return k * window * v / (r_off - (r_off - r_on) * np.clip(x, 0, 1))
