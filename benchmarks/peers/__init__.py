"""What an expert would write without graphdyn.

Each function sets a job up and returns a callable that does it, with its code compiled.
"""

import contextlib
import tempfile


def import_jax():
    import jax
    import jax.experimental.sparse

    jax.config.update("jax_enable_x64", True)
    return jax, jax.numpy


def compile_c(equations, **options):
    """Compile a jitcode problem away from the project, whose pyproject.toml its build would read."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        equations.compile_C(**options)


def then(job, finish):
    return lambda: finish(job())


def sines(theta):
    """Return the sine and cosine on a last axis. Without the barrier, XLA computes them for each use."""
    jax, jnp = import_jax()
    return jax.lax.optimization_barrier(jnp.stack([jnp.sin(theta), jnp.cos(theta)], axis=-1))


def euler(slope, x, dt):
    return x + dt * slope(x)


def rk4(slope, x, dt):
    k1 = slope(x)
    k2 = slope(x + dt / 2 * k1)
    k3 = slope(x + dt / 2 * k2)
    return x + dt / 6 * (k1 + 2 * (k2 + k3) + slope(x + dt * k3))


def numpy_loop(slope, start, dt, steps, method=rk4):
    def job():
        x = start
        for _ in range(steps):
            x = method(slope, x, dt)
        return x

    return job


def jax_loop(slope, start, dt, steps, *data, method=rk4):
    """Compile the whole loop now. `slope(x, *data)` gets large arrays as arguments, not as constants."""
    jax, _ = import_jax()

    def loop(x, *data):
        return jax.lax.fori_loop(0, steps, lambda _, x: method(lambda x: slope(x, *data), x, dt), x)

    arguments = jax.device_put((start, *data))
    compiled = jax.jit(loop).lower(*arguments).compile()
    return lambda: jax.device_get(compiled(*arguments))
