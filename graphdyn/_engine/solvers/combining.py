"""Weighted sums of slopes or of states, for a stage or an interpolant."""

from ..codegen.stage_updates import Stage
from ..right_hand_side import RightHandSide
from ..runtime import control as c
from ..runtime.calls import Call
from ..runtime.states import UNROLL
from ..simd.lanes import Numbers, Vectors, fma, splat


def combine(
    first: int,
    last: int,
    control: Vectors,
    ahead: Vectors,
    base: Vectors,
    earlier: Vectors,
    offsets: Numbers,
    weights: Vectors,
    terms: int,
) -> None:
    """Set ahead = base + h times a weighted sum of slopes, where no slope kernel does it in passing."""
    h = control[c.H]
    for block in range(first, last):
        i = block * UNROLL
        s0 = s1 = s2 = s3 = splat(0.0)
        for term in range(terms):
            weight, at = weights[term], offsets[term] + i
            s0, s1 = fma(weight, earlier[at], s0), fma(weight, earlier[at + 1], s1)
            s2, s3 = fma(weight, earlier[at + 2], s2), fma(weight, earlier[at + 3], s3)
        ahead[i], ahead[i + 1] = fma(h, s0, base[i]), fma(h, s1, base[i + 1])
        ahead[i + 2], ahead[i + 3] = fma(h, s2, base[i + 2]), fma(h, s3, base[i + 3])


def blend(
    first: int,
    last: int,
    ahead: Vectors,
    base: Vectors,
    earlier: Vectors,
    offsets: Numbers,
    weights: Vectors,
    terms: int,
) -> None:
    """Set ahead = base + a weighted sum of how far some states are from it."""
    for i in range(first * UNROLL, last * UNROLL, 2):
        b0, b1 = base[i], base[i + 1]
        s0 = s1 = splat(0.0)
        for term in range(terms):
            weight, at = weights[term], offsets[term] + i
            s0, s1 = fma(weight, earlier[at] - b0, s0), fma(weight, earlier[at + 1] - b1, s1)
        ahead[i], ahead[i + 1] = b0 + s0, b1 + s1


def combining_call(rhs: RightHandSide, stage: Stage, are_states: bool = False) -> Call:
    """Return the call that takes a stage from `earlier` slopes, or states, alone."""
    loop, arguments = range(rhs.size // UNROLL), stage.arguments(0)
    return (
        Call(blend, loop, **arguments)
        if are_states
        else Call(combine, loop, control=rhs.control, **arguments)
    )
