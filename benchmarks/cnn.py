"""Time image templates beside NumPy and JAX loops that take the same steps."""

import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from _timing import Report, best_times
from scipy import ndimage

import graphdyn as gd

SIDE = 1024
# template: method, dt, steps. The first has four links a cell and the second eight.
CASES = {"hole_filling": ("euler", 1.0, 200), "halftone": ("rk4", 0.25, 25)}

Job = Callable[[], np.ndarray]


def picture(name: str, side: int) -> np.ndarray:
    grey = np.random.default_rng(0).uniform(-1, 1, (side, side))
    return grey if name == "halftone" else np.where(grey > 0.4, 1.0, -1.0)


def ours(name: str, side: int = SIDE) -> Job:
    image, (method, dt, steps) = picture(name, side), CASES[name]
    net, x0 = gd.cnn.network(name, image), gd.cnn.start(name, image)
    options = {"t_end": steps * dt, "samples": 1, "x0": x0, "method": method, "dt": dt}
    return lambda: gd.simulate(net, **options).states.reshape(image.shape)


def step(slope: Callable[[Any], Any], x: Any, method: str, dt: float) -> Any:
    k1 = slope(x)
    if method == "euler":
        return x + dt * k1
    k2 = slope(x + dt / 2 * k1)
    k3 = slope(x + dt / 2 * k2)
    return x + dt / 6 * (k1 + 2 * (k2 + k3) + slope(x + dt * k3))


def prepared(name: str) -> tuple[gd.cnn.Template, np.ndarray, np.ndarray]:
    """Return the template, the start, and B*u + z."""
    template, image = gd.cnn.templates[name], picture(name, SIDE)
    bias = ndimage.correlate(image, template.control, mode="constant", cval=template.boundary) + template.bias
    return template, gd.cnn.start(name, image).reshape(image.shape), bias


def numpy_loop(name: str) -> Job:
    (template, x0, bias), (method, dt, steps) = prepared(name), CASES[name]
    feedback = partial(ndimage.correlate, weights=template.feedback, mode="constant", cval=template.boundary)

    def job() -> np.ndarray:
        x = x0
        for _ in range(steps):
            x = step(lambda x: feedback(np.clip(x, -1, 1)) + bias - x, x, method, dt)
        return x

    return job


def jax_loop(name: str, form: str) -> Job:
    """Compile the whole loop, in double precision, with the weights as constants."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    (template, x0, bias), (method, dt, steps) = prepared(name), CASES[name]

    def slope(bias: Any, x: Any) -> Any:
        y, weights = jnp.pad(jnp.clip(x, -1, 1), 1, constant_values=template.boundary), template.feedback
        if form == "convolution":
            return jax.scipy.signal.correlate(y, weights, mode="valid") + bias - x
        return sum(
            (w * y[i : i + SIDE, j : j + SIDE] for (i, j), w in np.ndenumerate(weights) if w), bias - x
        )

    @jax.jit
    def loop(x: Any, bias: Any) -> Any:
        return jax.lax.fori_loop(0, steps, lambda _, x: step(partial(slope, bias), x, method, dt), x)

    arrays = jnp.asarray(x0), jnp.asarray(bias)
    return lambda: np.asarray(loop(*arrays))


def peak_gigabytes() -> float:
    """Settle a template with eight links a cell, and return the most memory that the process has held."""
    image = picture("recall", SIDE)
    gd.cnn.apply("recall", image, initial=np.minimum(image, image.T))
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def main() -> int:
    report = Report()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        report.at_most(
            f"recall on {SIDE}x{SIDE}, peak memory", fresh.submit(peak_gigabytes).result(), 1, "GB"
        )
    for name, (method, _, steps) in CASES.items():
        jobs = ours(name), numpy_loop(name), jax_loop(name, "slices"), jax_loop(name, "convolution")
        end = jobs[0]()
        for job in jobs[1:]:
            np.testing.assert_allclose(job(), end, atol=1e-9)
        large, numpy, *jax, small = best_times(*jobs, ours(name, SIDE // 2), repeats=2)
        case = f"{name}, {SIDE}x{SIDE}, {steps} {method} steps"
        report.at_least(f"{case}, beside NumPy", large, numpy, 3)
        report.at_least(f"{case}, beside JAX", large, min(jax), 2)
        report.at_most(f"  time a pixel, over that on {SIDE // 2}x{SIDE // 2}", large / small / 4, 1.5, "x")
    values = np.random.default_rng(0).uniform(-1, 1, (512, 512))
    report.at_most("gd.wta.find on 512x512", *best_times(lambda: gd.wta.find(values), repeats=1), 20, "s")
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
