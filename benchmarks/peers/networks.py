"""Kuramoto, Chua and neuron networks on fixed, undirected graphs. Results are shaped as graphdyn's are."""

import numpy as np
from scipy import sparse
from scipy.integrate import solve_ivp

from . import compile_c, import_jax, jax_loop, numpy_loop, sines, then

ALPHA, BETA, M0, M1 = 10.0, 14.87, -1.27, -0.68


def kuramoto(adjacency, omega, strength=1.0):
    """Return the slope, by the angle formula. Two products are faster than one with two columns."""

    def slope(theta):
        sin, cos = np.sin(theta), np.cos(theta)
        return omega + strength * (cos * (adjacency @ sin) - sin * (adjacency @ cos))

    return slope


def chua(x, y, z, inflow, clipped):
    return ALPHA * (y - (1 + M1) * x - (M0 - M1) * clipped), x - y + z + inflow, -BETA * y


def _chua_stacked(xp, state, inflow):
    return xp.stack(chua(*state, inflow, xp.clip(state[0], -1, 1)))


def _jax_products(matrix, forms):
    """Return, for each form, a function that multiplies by the matrix, and the arrays that it needs."""
    jax, _ = import_jax()

    def segments(x, entries):
        rows, columns, values = entries
        terms = (x[columns].T * values).T
        return jax.ops.segment_sum(terms, rows, matrix.shape[0], indices_are_sorted=True)

    entries = matrix.tocoo()
    products = {
        "segment_sum": (segments, (entries.row, entries.col, entries.data)),
        "BCSR": (lambda x, stored: stored @ x, jax.experimental.sparse.BCSR.from_scipy_sparse(matrix)),
    }
    return {form: products[form] for form in forms}


def _kuramoto_jax(products, omega, start, dt, steps):
    jax, _ = import_jax()

    def job(product, data):
        def slope(theta, omega, data):
            own = sines(theta)
            sums = product(own, data)
            return jax.lax.optimization_barrier(omega + own[:, 1] * sums[:, 0] - own[:, 0] * sums[:, 1])

        return jax_loop(slope, start, dt, steps, omega, data)

    return {f"JAX, {form}": job(*product) for form, product in products.items()}


def kuramoto_rk4(graph, omega, start, dt, steps):
    """BCOO and segment_sum are no faster than BCSR here."""
    adjacency = graph.adjacency().tocsr()
    jobs = _kuramoto_jax(_jax_products(adjacency, ["BCSR"]), omega, start[:, 0], dt, steps)
    jobs["SciPy"] = numpy_loop(kuramoto(adjacency, omega), start[:, 0], dt, steps)
    return {name: then(job, lambda theta: theta[:, None]) for name, job in jobs.items()}


def chua_rk4(graph, start, dt, steps):
    """BCOO and BCSR are no faster than segment_sum here."""
    _, jnp = import_jax()
    matrix, start = -graph.laplacian().tocsr(), start.T.copy()
    ((product, data),) = _jax_products(matrix, ["segment_sum"]).values()
    in_jax = jax_loop(lambda s, data: _chua_stacked(jnp, s, product(s[1], data)), start, dt, steps, data)
    in_scipy = numpy_loop(lambda s: _chua_stacked(np, s, matrix @ s[1]), start, dt, steps)
    return {"JAX, segment_sum": then(in_jax, np.transpose), "SciPy": then(in_scipy, np.transpose)}


def kuramoto_mean_field(omega, strength, start, dt, steps):
    def slope(theta):
        sin, cos = np.sin(theta), np.cos(theta)
        return omega + strength * sin.sum() * cos - strength * cos.sum() * sin

    return then(numpy_loop(slope, start, dt, steps), lambda theta: theta[:, None])


def kuramoto_scipy(graph, omega, strength, start, t_end, method, tolerance):
    slope = kuramoto(graph.adjacency().tocsr(), omega, strength)
    options = {"method": method, "rtol": tolerance, "atol": tolerance, "t_eval": [t_end]}
    return lambda: solve_ivp(lambda _, theta: slope(theta), (0, t_end), start, **options).y


def kuramoto_jitcode(graph, omega, strength, start, t_end, tolerance):
    import symengine
    from jitcode import jitcode, y

    graph = graph.to_networkx()
    equations = [omega[i] + strength * sum(symengine.sin(y(j) - y(i)) for j in graph[i]) for i in graph]
    ode = jitcode(equations, verbose=False)
    compile_c(ode)
    ode.set_integrator("dopri5", rtol=tolerance, atol=tolerance, nsteps=10**8)

    def job():
        ode.set_initial_value(start, 0)
        return ode.integrate(t_end)[:, None]

    return job


def kuramoto_on_each(graphs, omega, start, dt, steps):
    """A run on each graph, as one matrix of blocks. BCSR and a stack of dense matrices are slower."""
    blocks = sparse.block_diag([graph.adjacency() for graph in graphs], format="csr")
    omega, starts = np.tile(omega, len(graphs)), np.tile(start, len(graphs))
    jobs = _kuramoto_jax(_jax_products(blocks, ["segment_sum"]), omega, starts, dt, steps)
    return {name: then(job, lambda theta: theta.reshape(len(graphs), -1, 1)) for name, job in jobs.items()}


def _scan_jax(slope, strengths, start, dt, steps):
    """The state is variable x node x run, which is faster than `vmap` over the runs."""
    starts = np.repeat(start.T[..., None], len(strengths), axis=2)
    return then(jax_loop(slope, starts, dt, steps), np.transpose)


def neuron_scan(graph, strengths, start, dt, steps):
    """The coupling is odd, so it is evaluated once for both directions of an edge."""
    _, jnp = import_jax()
    a, b = sparse.triu(graph.adjacency()).nonzero()
    incidence = sparse.csr_array(
        (np.repeat([1.0, -1.0], len(a)), (np.r_[a, b], np.tile(np.arange(len(a)), 2)))
    )
    ((product, data),) = _jax_products(incidence, ["BCSR"]).values()
    forms = {
        "scatter": lambda flows: jnp.zeros((len(start), len(strengths))).at[a].add(flows).at[b].add(-flows),
        "BCSR": lambda flows: product(flows, data),
    }

    def job(gather):
        def slope(state):
            v, w = state
            inflow = strengths * gather(jnp.tanh(v[b] - v[a]))
            recovery = 0.2 * (1 / (1 + jnp.exp(-4 * v)) - jnp.sin(w))
            return jnp.stack([jnp.tanh(2 * v) - v - w + 0.3 + inflow, recovery])

        return _scan_jax(slope, strengths, start, dt, steps)

    return {f"JAX, {form}": job(gather) for form, gather in forms.items()}


def chua_scan_jax(graph, strengths, start, dt, steps):
    """With no graph, the coupling is written for a ring alone, as two shifts."""
    _, jnp = import_jax()
    matrix = None if graph is None else -graph.laplacian().toarray()

    def slope(state):
        y = state[1]
        pull = jnp.roll(y, 1, 0) + jnp.roll(y, -1, 0) - 2 * y if graph is None else matrix @ y
        return _chua_stacked(jnp, state, strengths * pull)

    return _scan_jax(slope, strengths, start, dt, steps)


def chua_scan_jitcode(graph, strengths, start):
    """Compile once, and return a function of the end time. The tolerances are graphdyn's defaults."""
    import symengine
    from jitcode import jitcode, y

    graph, strength, equations = graph.to_networkx(), symengine.Symbol("strength"), []
    for i in graph:
        inflow = strength * sum(y(3 * j + 1) - y(3 * i + 1) for j in graph[i])
        clipped = (symengine.Abs(y(3 * i) + 1) - symengine.Abs(y(3 * i) - 1)) / 2
        equations += chua(y(3 * i), y(3 * i + 1), y(3 * i + 2), inflow, clipped)
    ode = jitcode(equations, control_pars=[strength], verbose=False)
    compile_c(ode)
    ode.set_integrator("dopri5", rtol=1e-6, atol=1e-9, nsteps=10**8)

    def run(value, t_end):
        ode.set_initial_value(start.ravel(), 0)
        ode.set_parameters(value)
        return ode.integrate(t_end).reshape(start.shape)

    return lambda t_end: np.array([run(value, t_end) for value in strengths])


def lorenz_spectrum_jitcode(t_end):
    from jitcode import jitcode_lyap, y

    lorenz = [10 * (y(1) - y(0)), y(0) * (28 - y(2)) - y(1), y(0) * y(1) - 8 / 3 * y(2)]
    ode = jitcode_lyap(lorenz, n_lyap=3, verbose=False)
    compile_c(ode)
    ode.set_integrator("dopri5", rtol=1e-6, atol=1e-9)

    def job():
        ode.set_initial_value(np.array([-5.0, -7.0, 20.0]), 0)
        return np.mean([ode.integrate(t)[1] for t in range(1, t_end + 1)], axis=0)

    return job
