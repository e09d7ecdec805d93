"""Blinking: each edge is on or off at random in each interval.

There are two ways to draw, which give different sequences: a mask bit for every edge, or skipping
from one edge that is on to the next.
"""

import math
from typing import Any

import numpy as np

from ..runtime import control as c
from ..runtime.buffers import vectors
from ..runtime.calls import Call
from ..simd.elementary import log_of_normal, uniform
from ..simd.lanes import (
    WIDTH,
    Numbers,
    Vectors,
    any_lane,
    flat,
    floor,
    invert,
    lane_numbers,
    lane_of,
    leading_zeros,
    splat,
    spread_top_bit,
    to_bits,
    zero,
)
from ..simd.randomness import STRIDE, mix
from .base import Ranks, Switching, tick

# The rule that picks a way to draw is part of what a seed means: changing it changes every sequence.
_LEAST_P_FOR_MASKS = 1 / 32
_MOST_EDGES_FOR_MASKS = 2**22


class BlinkingRule(Switching):
    """The rule of a `Blinking` layer."""

    has_intervals = takes_unlisted = True

    def __init__(self, layer: Any) -> None:
        super().__init__(layer)
        self.draws_masks = layer.p >= _LEAST_P_FOR_MASKS and self.edges <= _MOST_EDGES_FOR_MASKS

    @property
    def most_on(self) -> int:
        """By Chernoff's bound, more has a probability below 1e-40."""
        mean = self.edges * self.layer.p
        return min(self.edges, math.ceil(mean + 15 * math.sqrt(mean) + 100))

    def fill_clock(self, rows: np.ndarray) -> None:
        """Write p as each way to draw needs it."""
        with np.errstate(divide="ignore", over="ignore"):
            rows[c.SKIP_SCALE] = -1 / np.abs(np.log1p(-self.layer.p))
        rows.view(np.uint64)[c.P_DIGITS] = min(int(self.layer.p * 2**64), 2**64 - 1)

    def mask_calls(self, control: np.ndarray, clock: np.ndarray, lanes: int) -> tuple[np.ndarray, list[Call]]:
        """Return the masks, and the calls that draw them."""
        masks = vectors(-(-self.edges // 64), np.uint64, lanes)
        changed, stream, digits = (
            clock[k : k + 1].reshape(-1, lanes) for k in (c.CHANGED, c.STREAM, c.P_DIGITS)
        )
        draw = Call(
            draw_masks, masks=masks, words=len(masks), changed=changed, stream=stream, p_digits=digits
        )
        return masks, [Call(tick, control=control, clock=clock), draw]

    def rank_calls(self, control: np.ndarray, clock: np.ndarray, on: Ranks) -> list[Call]:
        """Return the calls that draw the edges."""
        if not self.draws_masks:
            return [
                Call(tick, control=control, clock=clock),
                Call(rank_skips, clock=clock, on=on, edges=self.edges),
            ]
        masks, calls = self.mask_calls(control, clock, on.lanes)
        return [*calls, Call(rank_masks, clock=clock, on=on, edges=self.edges, masks=masks.ravel())]


def draw_masks(masks: Vectors, words: int, changed: Vectors, stream: Vectors, p_digits: Vectors) -> None:
    """Set each bit with probability p; edge e is in word e // 64, counting from the top bit.

    Each bit's uniform number is compared with p one binary digit at a time, 64 edges at once. Every
    digit decides half of those still open, so a word takes about eight draws.
    """
    if not any_lane(changed[0] > 0.0):
        return
    for word in range(words):
        on, undecided = zero(masks), invert(zero(masks))
        digits, counter = to_bits(p_digits[0]), to_bits(stream[0]) + np.uint64(64 * word) * STRIDE
        while any_lane((undecided != 0) & (digits != 0)):
            counter += STRIDE
            digit, differs = spread_top_bit(digits), mix(counter)
            on |= undecided & differs & digit
            undecided &= invert(differs)
            digits <<= 1
        masks[word] = on


def rank_masks(clock: Vectors, on: Ranks, edges: int, masks: Numbers) -> None:
    """List the ranks of the set bits."""
    ranks, counts, capacity, lanes = on
    for lane in range(lanes):
        if flat(clock)[c.CHANGED * WIDTH + lane] > 0.0:
            count = 0
            for word in range((edges + 63) >> 6):
                bits = masks[word * lanes + lane]
                while bits != 0 and count < capacity:
                    skipped = leading_zeros(bits)
                    rank = 64 * word + skipped
                    ranks[lane * capacity + count] = rank
                    count += rank < edges
                    bits ^= np.uint64(1) << np.uint64(63 - skipped)
            counts[lane] = count


def rank_skips(clock: Vectors, on: Ranks, edges: int) -> None:
    """List the ranks of the edges that are on by drawing the geometric gaps between them."""
    ranks, counts, capacity, lanes = on
    for lane in range(lanes):
        if flat(clock)[c.CHANGED * WIDTH + lane] > 0.0:
            counter = splat(lane_of(to_bits(clock[c.STREAM]), lane)) + (lane_numbers() + 1) * STRIDE
            scale, rank, count = lane_of(clock[c.SKIP_SCALE], lane), -1.0, 0
            while rank < edges and count + WIDTH <= capacity:
                gaps = floor(log_of_normal(uniform(mix(counter), 52)) * scale) + 1.0
                for k in range(WIDTH):
                    rank += lane_of(gaps, k)
                    ranks[lane * capacity + count] = rank
                    count += rank < edges
                counter += splat(WIDTH) * STRIDE
            counts[lane] = count
