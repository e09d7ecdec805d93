"""The short programs that a researcher would write for some standard jobs."""

import numpy as np
from numba import njit, prange
from scipy.integrate import solve_ivp


def gray_scott(u: np.ndarray, v: np.ndarray, steps: int) -> np.ndarray:
    """Euler's steps of 1 on a torus."""

    def laplacian(a: np.ndarray) -> np.ndarray:
        return np.roll(a, 1, 0) + np.roll(a, -1, 0) + np.roll(a, 1, 1) + np.roll(a, -1, 1) - 4 * a

    for _ in range(steps):
        reaction = u * v * v
        u, v = (
            u + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u),
            v + 0.08 * laplacian(v) + reaction - 0.1 * v,
        )
    return np.column_stack([u.ravel(), v.ravel()])


def epidemic(matrix: np.ndarray, x: np.ndarray, t_end: float) -> np.ndarray:
    found = solve_ivp(lambda t, x: 0.2 * (1 - x) * (matrix @ x) - x, (0, t_end), x, rtol=1e-6, atol=1e-9)
    return found.y[:, -1:]


@njit(fastmath=True)
def _swing_slopes(state: np.ndarray, power: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    slopes = np.empty_like(state)
    slopes[0], slopes[1] = state[1], power - 0.1 * state[1]
    for edge in range(len(first)):
        flow = 8 * np.sin(state[0, first[edge]] - state[0, second[edge]])
        slopes[1, first[edge]] -= flow
        slopes[1, second[edge]] += flow
    return slopes


@njit(fastmath=True)
def swing(power: np.ndarray, first: np.ndarray, second: np.ndarray, dt: float, steps: int) -> np.ndarray:
    state = np.zeros((2, len(power)))
    for _ in range(steps):
        a = _swing_slopes(state, power, first, second)
        b = _swing_slopes(state + dt / 2 * a, power, first, second)
        c = _swing_slopes(state + dt / 2 * b, power, first, second)
        state = state + dt / 6 * (a + 2 * (b + c) + _swing_slopes(state + dt * c, power, first, second))
    return state.T


@njit(fastmath=True)
def duffing(forces: np.ndarray, dt: float, steps: int) -> np.ndarray:
    """The inner loop runs over the forces, so that it is vectorised and shares the cosines."""
    xs, vs = np.ones(len(forces)), np.zeros(len(forces))
    for k in range(steps):
        early, middle, late = np.cos(k * dt), np.cos((k + 0.5) * dt), np.cos((k + 1) * dt)
        for i, force in enumerate(forces):
            x, v = xs[i], vs[i]
            a1 = force * early - 0.3 * v - x**3
            v2 = v + dt / 2 * a1
            a2 = force * middle - 0.3 * v2 - (x + dt / 2 * v) ** 3
            v3 = v + dt / 2 * a2
            a3 = force * middle - 0.3 * v3 - (x + dt / 2 * v2) ** 3
            v4 = v + dt * a3
            a4 = force * late - 0.3 * v4 - (x + dt * v3) ** 3
            xs[i], vs[i] = x + dt / 6 * (v + 2 * (v2 + v3) + v4), v + dt / 6 * (a1 + 2 * (a2 + a3) + a4)
    return xs


@njit(fastmath=True)
def mackey_glass(gains: np.ndarray, lag: int, dt: float, steps: int) -> np.ndarray:
    """Euler's method, with a delay of whole steps."""
    finals = np.empty(len(gains))
    for i, gain in enumerate(gains):
        x = np.full(lag + steps + 1, 0.5)
        for k in range(lag, lag + steps):
            x[k + 1] = x[k] + dt * (gain * x[k - lag] / (1 + x[k - lag] ** 10) - 0.1 * x[k])
        finals[i] = x[-1]
    return finals


@njit(fastmath=True, inline="always")
def _rossler_step(x: float, y: float, z: float, a: float, c: float, h: float) -> tuple[float, float, float]:
    x1, y1, z1 = -y - z, x + a * y, 0.2 + z * (x - c)
    p, q, r = x + h / 2 * x1, y + h / 2 * y1, z + h / 2 * z1
    x2, y2, z2 = -q - r, p + a * q, 0.2 + r * (p - c)
    p, q, r = x + h / 2 * x2, y + h / 2 * y2, z + h / 2 * z2
    x3, y3, z3 = -q - r, p + a * q, 0.2 + r * (p - c)
    p, q, r = x + h * x3, y + h * y3, z + h * z3
    x4, y4, z4 = -q - r, p + a * q, 0.2 + r * (p - c)
    return (
        x + h / 6 * (x1 + 2 * (x2 + x3) + x4),
        y + h / 6 * (y1 + 2 * (y2 + y3) + y4),
        z + h / 6 * (z1 + 2 * (z2 + z3) + z4),
    )


@njit(fastmath=True, parallel=True)
def rossler(a_values: np.ndarray, c_values: np.ndarray, dt: float, steps: int) -> np.ndarray:
    """The final x from (1, 1, 0) on an a x c grid. The inner loop runs over points, to be vectorised."""
    finals = np.empty((len(a_values), len(c_values)))
    for row in prange(len(a_values)):
        a, c = a_values[row], c_values.copy()
        x, y, z = np.ones(len(c)), np.ones(len(c)), np.zeros(len(c))
        for _ in range(steps):
            for i in range(len(c)):
                x[i], y[i], z[i] = _rossler_step(x[i], y[i], z[i], a, c[i], dt)
        finals[row] = x
    return finals
