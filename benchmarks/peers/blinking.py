"""The blinking winner-take-all network, by Heun's method at the step tau. Each job gives a row a trial."""

import os
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
from numba import njit

from . import import_jax


def _wta_parts(shape):
    n = shape[0] * shape[1]
    fixed = nx.to_numpy_array(nx.grid_2d_graph(*shape)) + np.eye(n)
    return fixed, np.argwhere(np.triu(fixed == 0)), (n + 4) / (n + 2), -(n * n - 6) / (n + 2)


def in_jax(values, p, tau, intervals, trials):
    jax, jnp = import_jax()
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

    keys = jax.random.split(jax.random.key(0), trials)
    compiled = jax.jit(jax.vmap(trial)).lower(keys).compile()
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


def in_numba(values, p, tau, intervals, trials):
    """A plain compiled loop that skips to the edges that are on."""
    fixed, pairs, delta, kappa = _wta_parts(values.shape)
    args = values.ravel(), np.argwhere(fixed), pairs, delta, kappa, p, tau, intervals
    _blinking_trial(*args[:-1], 1, 0)  # compiles

    def job():
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return np.array(list(pool.map(lambda seed: _blinking_trial(*args, seed), range(trials))))

    return job
