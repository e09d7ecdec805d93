"""Drawing white noise: for each step, a normal number over the root of the step's length."""

import math

import numpy as np

from . import control as c
from .elementary import cos, log_of_normal, uniform
from .lanes import WIDTH, Vectors, absolute, fma, lane_numbers, splat, sqrt, to_bits, where
from .randomness import STRIDE, mix
from .stepping import place_on_grid


def draw_noise(control: Vectors, white: Vectors, process: int, common: int, blocks: int, lanes: int) -> None:
    """Fill in one process by the method of Box and Muller.

    A step's stream follows from its place on the grid, which a continued run finds again exactly.
    """
    t, dt, anchor = control[c.T], control[c.DT], control[c.ANCHOR]
    done, slack = place_on_grid(control, t)
    off_grid = where(absolute(t - fma(done, dt, anchor)) > slack, t, 0.0)
    stream = mix(to_bits(control[c.NOISE_KEY]) + np.uint64(process) * STRIDE)
    stream = mix(mix(mix(stream + to_bits(anchor)) + to_bits(done + 2.0**52) * STRIDE) + to_bits(off_grid))
    scale = -2.0 / control[c.H]
    nodes_per_block = 0 if common else WIDTH // lanes
    counter = stream + lane_numbers() * np.uint64(nodes_per_block > 1) * STRIDE
    for i in range(blocks):
        bits = mix(counter + splat(i * nodes_per_block + 1) * STRIDE)
        # Forty bits for the radius reach 7.5 standard deviations, and the rest give the angle.
        radial, angle = uniform(bits, 40), uniform(bits << 40, 24) * math.pi
        white[i] = sqrt(log_of_normal(radial) * scale) * cos(angle)
