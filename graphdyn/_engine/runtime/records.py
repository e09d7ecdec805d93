"""Arguments that travel together. `Call` passes a record to a kernel as one."""

from typing import NamedTuple

import numpy as np

from ..simd.lanes import Numbers, Vector, Vectors, inlined, splat
from . import control as c


class Interpolant(NamedTuple):
    """The state within a step: `state` plus some terms, each weighted by a polynomial in the step's fraction.

    A term is a slope, to be multiplied by the step, or else a state, which counts by its distance.
    """

    state: Vectors
    values: Vectors  # of the terms, which start at their `offsets`
    offsets: Numbers
    coefficients: Numbers  # term x power, from the first power up
    terms: int
    degree: int
    are_states: int


class ArcList(NamedTuple):
    """Arcs as the kernels read them: `length[0]` rows of sources, targets and arc numbers."""

    length: Numbers
    sources: Numbers
    targets: Numbers
    arcs: Numbers

    def flat(self) -> "ArcList":
        """Return the same memory as plain numbers. Generated kernels take it as vectors."""
        return ArcList(*map(np.ravel, self))


class Segments(NamedTuple):
    """Where a state's numbers lie: the first vector and the count of each of so many variables."""

    table: Numbers
    variables: int
    size: int  # the count of all
    lanes: int


@inlined
def term_weight(interpolant: Interpolant, term: int, fraction: Vector) -> Vector:
    """Return a term's weight at a fraction of the step."""
    weight, degree = splat(0.0), interpolant.degree
    for power in range(degree):
        weight = (weight + interpolant.coefficients[(term + 1) * degree - 1 - power]) * fraction
    return weight


@inlined
def term_rise(control: Vectors, interpolant: Interpolant, term: int, i: int) -> Vector:
    """Return what `term_weight` weighs, for one vector of the state."""
    value = interpolant.values[interpolant.offsets[term] + i]
    return value - interpolant.state[i] if interpolant.are_states else value * control[c.H]
