"""Image templates. Each job takes fixed steps from a start, and gives the states as an image."""

from functools import partial

import numpy as np
from scipy import ndimage

from . import euler, import_jax, jax_loop, numpy_loop, rk4


def loops(template, image, start, method, dt, steps):
    """JAX adds shifted slices, with the weights as constants; its convolution is slower."""
    _, jnp = import_jax()
    correlate = partial(ndimage.correlate, mode="constant", cval=template.boundary)
    bias, (rows, columns) = correlate(image, template.control) + template.bias, image.shape
    task, method = (start.reshape(image.shape), dt, steps), {"euler": euler, "rk4": rk4}[method]

    def in_numpy(x):
        return correlate(np.clip(x, -1, 1), template.feedback) + bias - x

    def in_jax(x, bias):
        y = jnp.pad(jnp.clip(x, -1, 1), 1, constant_values=template.boundary)
        weights = np.ndenumerate(template.feedback)
        return sum((w * y[i : i + rows, j : j + columns] for (i, j), w in weights if w), bias - x)

    return {
        "NumPy": numpy_loop(in_numpy, *task, method=method),
        "JAX": jax_loop(in_jax, *task, bias, method=method),
    }
