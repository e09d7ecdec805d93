"""Drawing white noise: for each step, a normal number over the root of the step's length."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from ..._expressions.expression import Symbol
from ..runtime import control as c
from ..runtime.calls import Call
from ..runtime.clock import place_on_grid
from ..simd.elementary import cos, log_of_normal, maximum, uniform
from ..simd.lanes import (
    WIDTH,
    Vector,
    Vectors,
    absolute,
    fma,
    inlined,
    lane_numbers,
    splat,
    sqrt,
    to_bits,
    where,
)
from ..simd.randomness import STRIDE, mix


@inlined
def _stream(control: Vectors, process: int) -> Vector:
    """Return a step's stream. It follows from its place on the grid, which a continued run finds again."""
    t, dt, anchor = control[c.T], control[c.DT], control[c.ANCHOR]
    done, slack = place_on_grid(control, t)
    off_grid = where(absolute(t - fma(done, dt, anchor)) > slack, t, 0.0)
    stream = mix(to_bits(control[c.NOISE_KEY]) + np.uint64(process) * STRIDE)
    return mix(mix(mix(stream + to_bits(anchor)) + to_bits(done + 2.0**52) * STRIDE) + to_bits(off_grid))


@inlined
def _normal(stream: Vector, block: int, common: int, lanes: int, scale: Vector) -> Vector:
    """Return normal numbers of variance -scale / 2 for a vector of nodes, by the method of Box and Muller."""
    nodes_per_block = 0 if common else WIDTH // lanes
    counter = stream + lane_numbers() * np.uint64(nodes_per_block > 1) * STRIDE
    bits = mix(counter + splat(block * nodes_per_block + 1) * STRIDE)
    # Forty bits for the radius reach 7.5 standard deviations, and the rest give the angle.
    radial, angle = uniform(bits, 40), uniform(bits << 40, 24) * math.pi
    return sqrt(log_of_normal(radial) * scale) * cos(angle)


def draw_noise(control: Vectors, out: Vectors, process: int, common: int, blocks: int, lanes: int) -> None:
    """Fill in one process for a step."""
    stream, scale = _stream(control, process), -2.0 / control[c.H]
    for i in range(blocks):
        out[i] = _normal(stream, i, common, lanes, scale)


def draw_bridge(control: Vectors, out: Vectors, process: int, common: int, blocks: int, lanes: int) -> None:
    """Move a process's Brownian bridge on to the next sample, from the last one within the step or from 0."""
    t, sample, end = control[c.T], control[c.NEXT_SAMPLE], control[c.T_NEXT]
    last = (control[c.RECORDED] - 1.0) * control[c.SPACING] + control[c.FIRST_SAMPLE]
    goes_on = (control[c.RECORDED] > 0.0) & (last > t * (1 + c.SAME_TIME))
    last = where(goes_on, last, t)
    # The sample at which an event ends the run lies on the interpolant, where the event was located.
    kept = where(sample < control[c.T_END], (end - sample) / (end - last), 0.0)
    stream, scale = (
        mix(_stream(control, process) + mix(to_bits(sample))),
        -2.0 * maximum(sample - last, 0.0) * kept,
    )
    for i in range(blocks):
        moved = where(goes_on, out[i] * kept, 0.0) + _normal(stream, i, common, lanes, scale)
        out[i] = where(control[c.INSIDE] > 0.0, moved, out[i])


def noise_calls(
    control: np.ndarray,
    noises: Mapping[Symbol, bool],
    rows: Mapping[Symbol, np.ndarray],
    blocks: int,
    lanes: int,
    kernel: Callable[..., None] = draw_noise,
) -> list[Call]:
    """Return the calls that draw each process into its row. `noises` says which are common to all nodes."""
    return [
        Call(kernel, control=control, out=rows[white], process=k, common=common, blocks=blocks, lanes=lanes)
        for k, (white, common) in enumerate(noises.items())
    ]
