"""Counter-based random words: draw n of a stream is a function of the stream's key and n alone.

So any interval of any run can be drawn without those before it, in any lane. The function is
SplitMix64 (Steele, Lea and Flood, 2014). Changing it changes the result of every seed.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@register_jitable(forceinline=True)
def mix(word: Any) -> Any:
    """Scramble words, in a NumPy array or a vector. Successive draws are `STRIDE` apart."""
    word = (word ^ (word >> 30)) * _FIRST
    word = (word ^ (word >> 27)) * _SECOND
    return word ^ (word >> 31)


def draw(keys: Any, n: Any) -> np.ndarray:
    """Return draw `n` of each key's stream; the two broadcast. A draw can be the key of a new stream."""
    keys, n = (np.array(each, np.uint64, ndmin=1, copy=None) for each in (keys, n))
    return mix(mix(keys) + (n + 1) * STRIDE)
