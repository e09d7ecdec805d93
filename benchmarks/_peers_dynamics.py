"""What a competent user would write with jitcsde, jitcdde or JAX, on rings of nodes.

Each function compiles once. Its result takes the values of a scan, and returns a final state for each.
"""

import numpy as np
import symengine
from _peers import _jax, compile_c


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


def hebbian_jax(omega, reach, weight, dt, steps):
    """Kuramoto oscillators with adaptive weights, RK4, with one sine and cosine a node and no scatter."""
    jax, jnp = _jax()
    near = _neighbours(len(omega), reach).T

    def run(rate, start):
        def slope(state):
            sin, cos, k = jnp.sin(state[0]), jnp.cos(state[0]), state[1]
            pull, alike = sin[near] * cos - cos[near] * sin, cos[near] * cos + sin[near] * sin
            return omega + (k * pull).sum(axis=0), rate * (alike - k)

        def ahead(state, h, slopes):
            return jax.tree.map(lambda x, v: x + h * v, state, slopes)

        def step(state, _):
            k1 = slope(state)
            k2 = slope(ahead(state, dt / 2, k1))
            k3 = slope(ahead(state, dt / 2, k2))
            k4 = slope(ahead(state, dt, k3))
            total = jax.tree.map(lambda a, b, c, d: a + 2 * (b + c) + d, k1, k2, k3, k4)
            return ahead(state, dt / 6, total), None

        return jax.lax.scan(step, (start, jnp.full(near.shape, weight)), None, length=steps)[0][0]

    compiled = jax.jit(jax.vmap(run, (0, None)))
    return lambda rates, start: np.asarray(compiled(np.asarray(rates), start))
