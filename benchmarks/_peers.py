"""What a competent user would write with JAX, jitcode or Numba.

Each function sets a job up and returns a callable that does it; the first call may compile.
"""

import contextlib
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
from numba import njit

CHUA = {"alpha": 10.0, "beta": 14.87, "m0": -1.27, "m1": -0.68}


def _jax():
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax, jax.numpy


def compile_c(equations, **options):
    """Compile a jitcode problem away from the project, whose pyproject.toml its build would read."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        equations.compile_C(**options)


def _wta_parts(shape):
    n = shape[0] * shape[1]
    fixed = nx.to_numpy_array(nx.grid_2d_graph(*shape)) + np.eye(n)
    return fixed, np.argwhere(np.triu(fixed == 0)), (n + 4) / (n + 2), -(n * n - 6) / (n + 2)


def blinking_jax(values, p, tau, intervals, trials):
    """The thesis's network, Heun at step tau; returns the final states, a row per trial."""
    jax, jnp = _jax()
    fixed, pairs, delta, kappa = _wta_parts(values.shape)
    ids = np.zeros(fixed.shape, int)
    ids[tuple(pairs.T)] = np.arange(1, len(pairs) + 1)
    ids = ids + ids.T

    def step(x, key):
        on = jax.random.uniform(key, (len(pairs),), dtype=jnp.float32) < p
        weights = fixed + jnp.concatenate([jnp.zeros(1), on / p])[ids]

        def slope(x):
            y = jnp.clip(x, -1, 1)
            return -x + (1 + delta) * y - weights @ y + kappa

        first = slope(x)
        return x + tau / 2 * (first + slope(x + tau * first)), None

    def trial(key):
        return jax.lax.scan(step, jnp.asarray(values.ravel()), jax.random.split(key, intervals))[0]

    compiled, keys = jax.jit(jax.vmap(trial)), jax.random.split(jax.random.key(0), trials)
    return lambda: np.asarray(compiled(keys))


@njit(nogil=True, fastmath=True)
def _blinking_trial(start, fixed, pairs, delta, kappa, p, tau, intervals, seed):
    np.random.seed(seed)
    x, now, y = start.copy(), start.copy(), start.copy()
    slopes, on, scale = np.empty((2, x.size)), np.empty(len(pairs), np.int64), 1 / np.log1p(-p)
    for _ in range(intervals):
        count, edge = 0, int(np.log(1 - np.random.random()) * scale)
        while edge < len(pairs):
            on[count] = edge
            count += 1
            edge += 1 + int(np.log(1 - np.random.random()) * scale)
        for stage in range(2):
            for i in range(x.size):
                now[i] = x[i] + tau * slopes[0, i] if stage else x[i]
                y[i] = min(1.0, max(-1.0, now[i]))
                slopes[stage, i] = -now[i] + (1 + delta) * y[i] + kappa
            for k in range(len(fixed)):
                slopes[stage, fixed[k, 0]] -= y[fixed[k, 1]]
            for k in range(count):
                i, j = pairs[on[k], 0], pairs[on[k], 1]
                slopes[stage, i] -= y[j] / p
                slopes[stage, j] -= y[i] / p
        for i in range(x.size):
            x[i] += tau / 2 * (slopes[0, i] + slopes[1, i])
    return x


def blinking_numba(values, p, tau, intervals, trials):
    """The same job as a plain compiled loop that skips to the edges that are on."""
    fixed, pairs, delta, kappa = _wta_parts(values.shape)
    args = values.ravel(), np.argwhere(fixed), pairs, delta, kappa, p, tau, intervals

    def job():
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return np.array(list(pool.map(lambda seed: _blinking_trial(*args, seed), range(trials))))

    return job


def _chua(x, y, z, inflow, absolute):
    diode = CHUA["m1"] * x + (CHUA["m0"] - CHUA["m1"]) / 2 * (absolute(x + 1) - absolute(x - 1))
    return CHUA["alpha"] * (y - x - diode), x - y + z + inflow, -CHUA["beta"] * y


def chua_scan_jax(graph, strengths, start, dt, steps):
    """Chua nodes coupled y to y, RK4; `start` and each result are node x variable."""
    jax, jnp = _jax()
    laplacian = jnp.asarray(nx.laplacian_matrix(graph).toarray(), float)

    def run(strength):
        def slope(s):
            return jnp.stack(_chua(*s, -strength * (laplacian @ s[1]), jnp.abs))

        def step(s, _):
            k1 = slope(s)
            k2 = slope(s + dt / 2 * k1)
            k3 = slope(s + dt / 2 * k2)
            return s + dt / 6 * (k1 + 2 * k2 + 2 * k3 + slope(s + dt * k3)), None

        return jax.lax.scan(step, jnp.asarray(start.T), None, length=steps)[0].T

    compiled = jax.jit(jax.vmap(run))
    return lambda: np.asarray(compiled(strengths))


def chua_scan_jitcode(graph, strengths, start, t_end, rtol=1e-6, atol=1e-9):
    """The same scan under error control, compiled once."""
    import symengine
    from jitcode import jitcode, y

    strength, equations = symengine.Symbol("strength"), []
    for i in graph:
        inflow = strength * sum(y(3 * j + 1) - y(3 * i + 1) for j in graph[i])
        equations += _chua(y(3 * i), y(3 * i + 1), y(3 * i + 2), inflow, symengine.Abs)
    ode = jitcode(equations, control_pars=[strength], verbose=False)
    compile_c(ode)
    ode.set_integrator("dopri5", rtol=rtol, atol=atol, nsteps=10**8)

    def run(value):
        ode.set_initial_value(start.ravel(), 0)
        ode.set_parameters(value)
        return ode.integrate(t_end).reshape(start.shape)

    return lambda: np.array([run(value) for value in strengths])


def lorenz_spectrum_jitcode(t_end, rtol=1e-6, atol=1e-9):
    from jitcode import jitcode_lyap, y

    lorenz = [10 * (y(1) - y(0)), y(0) * (28 - y(2)) - y(1), y(0) * y(1) - 8 / 3 * y(2)]
    ode = jitcode_lyap(lorenz, n_lyap=3, verbose=False)
    compile_c(ode)
    ode.set_integrator("dopri5", rtol=rtol, atol=atol)

    def job():
        ode.set_initial_value(np.array([-5.0, -7.0, 20.0]), 0)
        return np.mean([ode.integrate(t)[1] for t in range(1, t_end + 1)], axis=0)

    return job
