"""Ideal synapses, whose hidden states are odd integers, and the packing of bits into words."""

import numpy as np

from . import _synapse_kernels


def pack(bits: np.ndarray) -> np.ndarray:
    """Return booleans as 64-bit words along the last axis, padded with zeros."""
    packed = np.packbits(bits, axis=-1)
    words = np.zeros((*bits.shape[:-1], -(-bits.shape[-1] // 64)), np.uint64)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def unpack(words: np.ndarray, n_bits: int) -> np.ndarray:
    """Undo `pack`, giving zeros and ones."""
    return np.unpackbits(words.view(np.uint8), axis=-1, count=n_bits).astype(np.int64)


class IntegerSynapses:
    """Hidden states that start at -1 or 1, move in steps of 2, and stay within ±(n_states - 1)."""

    def __init__(self, is_on: np.ndarray, n_states: int, is_signed: bool) -> None:
        self.size, self.is_signed, self.deepest = len(is_on), is_signed, n_states // 2 - 1
        self.signs, self.in_use = pack(is_on), pack(np.ones_like(is_on))
        self.depth = np.zeros((self.deepest.bit_length(), len(self.signs)), np.uint64)

    def sweep(
        self,
        patterns: np.ndarray,
        targets: np.ndarray,
        order: np.ndarray,
        is_drawn: np.ndarray,
        threshold: float,
    ) -> int:
        """Learn from each packed pattern in this order, and return the number of errors."""
        state = self.size, self.in_use, self.signs, self.depth, self.deepest
        return _synapse_kernels.sweep(patterns, targets, order, is_drawn, threshold, self.is_signed, *state)

    def hidden(self) -> np.ndarray:
        """Return the hidden states."""
        depth = 2 ** np.arange(len(self.depth)) @ unpack(self.depth, self.size)
        return (2 * unpack(self.signs, self.size) - 1) * (2 * depth + 1)
