"""Copying and padding whole states."""

import numpy as np

from ..simd.lanes import WIDTH, Numbers, Vectors, any_lane, invert, lane_of, where
from . import control as c
from .buffers import vectors
from .calls import Call
from .records import Segments

UNROLL = 4  # state buffers are padded to a multiple of this many vectors


def fill_padding(values: Vectors, lasts: Numbers, real: Vectors, count: int, keep: int) -> None:
    """Set what only fills up a single run's last vector of each variable: to a real value, or else to 0."""
    for k in range(count):
        last = values[lasts[k]]
        values[lasts[k]] = where(real[k] > 0.0, last, lane_of(last, 0) if keep else 0.0)


def copy_state(first: int, last: int, control: Vectors, kept: Vectors, given: Vectors) -> None:
    """Copy a state. It takes `control` as every kernel of `throughout` does."""
    for i in range(first, last):
        kept[i] = given[i]


def keep_accepted(
    first: int, last: int, control: Vectors, kept: Vectors, old: Vectors, tried: Vectors
) -> None:
    """Keep what was tried where the step was accepted.

    `old` is `kept` again. If LLVM knew that, it would use masked stores, which are slow on AMD.
    """
    accepted = control[c.ACCEPT] > 0.0
    if not any_lane(invert(accepted)):
        for i in range(first, last):
            kept[i] = tried[i]
    elif any_lane(accepted):
        for i in range(first, last):
            kept[i] = where(accepted, tried[i], old[i])


def keeping_call(control: np.ndarray, size: int, kept: np.ndarray, tried: np.ndarray) -> Call:
    """Return the call of `keep_accepted`."""
    return Call(keep_accepted, range(size), control=control, kept=kept, old=kept, tried=tried)


def padding_calls(values: np.ndarray, segments: Segments, keep: bool) -> list[Call]:
    """Return the call of `fill_padding`, if any variable leaves part of a vector unused."""
    variables = segments.table.reshape(-1, 2)[: segments.variables]
    firsts, counts = variables[variables[:, 1] * segments.lanes % WIDTH > 0].T
    if not len(counts):
        return []
    real = vectors(len(counts))
    real[:] = np.arange(WIDTH) < counts[:, None] % WIDTH
    return [
        Call(
            fill_padding,
            values=values,
            lasts=firsts + counts // WIDTH,
            real=real,
            count=len(counts),
            keep=keep,
        )
    ]
