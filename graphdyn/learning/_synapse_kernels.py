"""The perceptron's learning rule, and a compiled sweep that handles 64 synapses in a word.

A hidden state h is held as a sign bit, which is the weight, and the bits of its depth (|h| - 1) / 2.
Row b of `depth` has bit b of every synapse, so a step is a ripple-carry adder over the rows.
"""

import numpy as np

from ._support import kernel

REST, REINFORCE, CORRECT = 0, 1, 2
_NONE, _ALL = np.uint64(0), np.uint64(2**64 - 1)


@kernel
def action(excess: float, is_positive: bool, is_signed: bool, is_drawn: bool) -> int:
    """Return what to do about a pattern whose sum exceeds the threshold by `excess`."""
    margin = excess if is_positive else -excess
    if margin < 0:
        return CORRECT
    # One flipped weight would make it wrong. With 0/1 weights the rule guards only the silent class.
    is_barely_right = margin < 2 if is_signed else margin < 1 and not is_positive
    return REINFORCE if is_barely_right and is_drawn else REST


@kernel
def _ones(word: np.uint64) -> np.int64:
    # LLVM recognises this idiom, and emits the processor's population count.
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def _summed(pattern: np.ndarray, signs: np.ndarray, n_synapses: int, is_signed: bool) -> int:
    total = 0
    if is_signed:
        for k in range(len(signs)):
            total += _ones(pattern[k] ^ signs[k])
        return n_synapses - 2 * total
    for k in range(len(signs)):
        total += _ones(pattern[k] & signs[k])
    return total


@kernel
def sums(patterns: np.ndarray, signs: np.ndarray, n_synapses: int, is_signed: bool) -> np.ndarray:
    """Return the weighted sum of each pattern."""
    totals = np.empty(len(patterns), np.int64)
    for row in range(len(patterns)):
        totals[row] = _summed(patterns[row], signs, n_synapses, is_signed)
    return totals


@kernel
def sweep(
    patterns: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    is_drawn: np.ndarray,
    threshold: float,
    is_signed: bool,
    n_synapses: int,
    in_use: np.ndarray,
    signs: np.ndarray,
    depth: np.ndarray,
    deepest: int,
) -> int:
    """Present the patterns in this order, change `signs` and `depth`, and return the number of errors."""
    n_words, errors = len(signs), 0
    at_zero, at_limit = np.empty(n_words, np.uint64), np.empty(n_words, np.uint64)
    carry, falling = np.empty(n_words, np.uint64), np.empty(n_words, np.uint64)
    for turn in range(len(order)):
        pattern, target = patterns[order[turn]], targets[order[turn]]
        excess = _summed(pattern, signs, n_synapses, is_signed) - threshold
        todo = action(excess, target, is_signed, is_drawn[turn])
        if todo == REST:
            continue
        errors += todo == CORRECT

        for k in range(n_words):
            at_zero[k], at_limit[k] = _ALL, _ALL
        for bit in range(len(depth)):
            row, inverse = depth[bit], _NONE if deepest >> bit & 1 else _ALL
            for k in range(n_words):
                at_zero[k] &= ~row[k]
                at_limit[k] &= row[k] ^ inverse

        active = in_use if is_signed else pattern
        inverse, may_weaken = _NONE if target else _ALL, _ALL if todo == CORRECT else _NONE
        for k in range(n_words):
            opposed = pattern[k] ^ inverse ^ signs[k]
            weakened = active[k] & opposed & may_weaken
            falling[k] = weakened & ~at_zero[k]
            carry[k] = falling[k] | (active[k] & ~opposed & ~at_limit[k])
            at_zero[k] &= weakened
        for k in range(n_words):
            signs[k] ^= at_zero[k]
        for bit in range(len(depth)):
            row = depth[bit]
            for k in range(n_words):
                before = row[k]
                row[k] = before ^ carry[k]
                carry[k] &= before ^ falling[k]
    return errors
