"""Noise, delays, links with state, stiffness and events, on rings of nodes.

The first two compile once. Their result takes the values of a scan, and returns a final state for each.
"""

import numpy as np
import symengine
from numba import njit
from scipy import sparse
from scipy.integrate import solve_ivp

from . import compile_c, import_jax, jax_loop, sines, then


def _neighbours(n, reach):
    return (np.arange(n)[:, None] + np.r_[-reach:0, 1 : reach + 1]) % n


def bistable_jitcsde(n, sigma):
    """Diffusing nodes with x' = x - x^3 and additive noise, by jitcsde's adaptive method of order 1.5."""
    from jitcsde import jitcsde, y

    drift = [y(i) - y(i) ** 3 + y(a) + y(b) - 2 * y(i) for i, (a, b) in enumerate(_neighbours(n, 1).tolist())]
    sde = jitcsde(drift, [sigma] * n, additive=True, verbose=False)
    compile_c(sde, simplify=False)

    def run(seed, start, t_end, tolerance, pinned):
        sde.set_seed(seed)
        sde.set_initial_value(start, 0.0)
        sde.set_integration_parameters(atol=tolerance, rtol=0.0)
        if pinned:  # the same path at any tolerance
            sde.pin_noise(pinned, t_end / pinned)
        return sde.integrate(t_end).copy()

    return lambda seeds, start, t_end, tolerance, pinned=0: np.array(
        [run(seed, start, t_end, tolerance, pinned) for seed in seeds]
    )


def delayed_jitcdde(omega, reach, delay):
    """Kuramoto oscillators with one delay. The past is looked up once, and evaluated once for each node."""
    from jitcdde import anchors, jitcdde, past_y, t, y

    strength, found = symengine.symbols("strength found")
    pasts = [symengine.Symbol(f"past{i}") for i in range(len(omega))]
    helpers = [(found, anchors(t - delay)), *((x, past_y(t - delay, i, found)) for i, x in enumerate(pasts))]
    slopes = [
        omega[i] + strength * sum(symengine.sin(pasts[j] - y(i)) for j in near)
        for i, near in enumerate(_neighbours(len(omega), reach).tolist())
    ]
    dde = jitcdde(slopes, helpers=helpers, control_pars=[strength], delays=[delay], verbose=False)
    compile_c(dde, simplify=False)

    def run(value, start, t_end, tolerance):
        dde.purge_past()
        dde.constant_past(start, 0.0)
        dde.set_parameters(value)
        dde.set_integration_parameters(atol=tolerance, rtol=0.0, first_step=0.01, max_step=delay)
        dde.adjust_diff(1e-8)
        return dde.integrate(t_end).copy()

    return lambda values, *job: np.array([run(value, *job) for value in values])


@njit(fastmath=True)
def delayed_hopf_numba(weights, lags, start, mu, omega, dt, steps):
    """Stuart-Landau nodes that diffuse in x and y, by Euler's method. Rows are targets; lags are steps."""
    n, past = len(weights), lags.max() + 1
    x, y = np.empty((n, past + steps)), np.empty((n, past + steps))
    for i in range(n):
        x[i, :past], y[i, :past] = start[i]
    for k in range(past - 1, past + steps - 1):
        for i in range(n):
            into_x = into_y = 0.0
            for j in range(n):
                into_x += weights[i, j] * (x[j, k - lags[i, j]] - x[i, k])
                into_y += weights[i, j] * (y[j, k - lags[i, j]] - y[i, k])
            growth = mu - x[i, k] ** 2 - y[i, k] ** 2
            x[i, k + 1] = x[i, k] + dt * (growth * x[i, k] - omega * y[i, k] + into_x)
            y[i, k + 1] = y[i, k] + dt * (growth * y[i, k] + omega * x[i, k] + into_y)
    return np.stack((x[:, -1], y[:, -1]), axis=1)


def hebbian_jax(omega, reach, weight, rates, start, dt, steps):
    """Kuramoto oscillators with adaptive weights: RK4, with one sine and cosine a node and no scatter."""
    jax, jnp = import_jax()
    near = _neighbours(len(omega), reach).T

    def slope(state):  # the phases and then the weights, each node x run
        own, k = jnp.moveaxis(sines(state[0]), -1, 0), state[1:]
        (sin, cos), (sins, coss) = own, jax.lax.optimization_barrier(own[:, near])
        turning = omega[:, None] + (k * (sins * cos - coss * sin)).sum(axis=0)
        learning = np.asarray(rates) * (coss * cos + sins * sin - k)
        return jax.lax.optimization_barrier(jnp.concatenate([turning[None], learning]))

    state = np.full((1 + len(near), len(omega), len(rates)), weight)
    state[0] = start[:, None]
    return then(jax_loop(slope, state, dt, steps), lambda state: state[0].T)


def van_der_pol_scipy(graph, mu, start, t_end, method):
    """Oscillators that diffuse in x, with the exact Jacobian: dense if the graph is small."""
    laplacian, one = graph.laplacian().tocsr(), sparse.eye_array(len(graph))

    def slope(_, state):
        x, y = state.reshape(2, -1)
        return np.concatenate([y - laplacian @ x, mu * (1 - x * x) * y - x])

    def jacobian(_, state):
        x, y = state.reshape(2, -1)
        lower = [sparse.diags_array(-2 * mu * x * y - 1), sparse.diags_array(mu * (1 - x * x))]
        matrix = sparse.block_array([[-laplacian, one], lower], format="csc")
        return matrix.toarray() if len(graph) < 50 else matrix

    options = {"method": method, "jac": jacobian, "rtol": 1e-6, "atol": 1e-9, "t_eval": [t_end]}
    return lambda: solve_ivp(slope, (0, t_end), start.T.ravel(), **options).y.reshape(2, -1).T


def spring_crossings_scipy(t_end):
    options = {"events": lambda _, s: s[0], "rtol": 1e-6, "atol": 1e-9, "t_eval": [t_end]}
    return lambda: solve_ivp(lambda _, s: (s[1], -s[0]), (0, t_end), [1, 0], **options).t_events[0]
