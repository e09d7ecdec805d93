"""Random starts, drawn from the seed alone."""

import numpy as np

from .._system.system import System
from .kernels.randomness import draw

_START_STREAM = 0


def draw_starts(system: System, seeds: np.ndarray) -> np.ndarray:
    """Return a start for each seed, as seed x variable x node, uniform in the model's box."""
    low, high = np.array(system.model.start).T[:, :, None]
    keys = draw(draw(seeds, _START_STREAM)[:, None], np.arange(len(low)))
    uniform = (draw(keys[:, :, None], np.arange(len(system.nodes))) >> 11) * 2.0**-53
    return low + (high - low) * uniform
