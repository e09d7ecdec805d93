"""Random starts, drawn from the seed alone."""

import numpy as np

from .._system.system import System
from .simd.randomness import draw

_START_STREAM = 0


def _boxes(system: System) -> np.ndarray:
    """Return the low and high ends, as 2 x variable x node; among mixed models, each node has its own."""
    model = system.model
    if not model.kinds:
        return np.array(model.start).T[:, :, None]
    own = [dict(zip(variables, start, strict=True)) for variables, start, _ in model.kinds]
    return np.array([[box.get(name, (0, 0)) for name in model.variables] for box in own])[system.kinds].T


def draw_starts(system: System, seeds: np.ndarray, variables: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Return a start for each seed, as seed x variable x node, uniform in the model's box."""
    low, high = _boxes(system)[:, variables]
    keys = draw(draw(seeds, _START_STREAM)[:, None], np.arange(len(system.model.variables))[variables])
    uniform = (draw(keys[:, :, None], np.arange(len(system.nodes))) >> 11) * 2.0**-53
    return low + (high - low) * uniform
