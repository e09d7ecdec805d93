"""Summing round a ring with any kernel, by a Fourier transform.

Its rounding at every node goes by the largest values anywhere. So a node whose own terms are far smaller
than those gets its sum term by term, and so do all nodes if a value is not finite.
"""

import math

import numpy as np

from ..arcs.circulant import Circulant
from ..arcs.transform import ARCS, TAPS_AT_ONCE, Guard, Transform, guard_of, transform_of
from ..runtime.buffers import vectors
from ..runtime.calls import Call
from ..simd.lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    absolute,
    any_lane,
    flat,
    fma,
    inlined,
    invert,
    lane_of,
    load_from,
    splat,
    store_from,
    where,
)
from .base import Site
from .round_ring import RoundRing

_LEAST_SQUARES = 1e-280  # below this, some may have underflowed


class Fourier(RoundRing):
    """Sums over a `Circulant`, for one run after another."""

    def __init__(self, site: Site, circulant: Circulant) -> None:
        super().__init__(site, circulant)
        self._transform, self._guard = transform_of(circulant), guard_of(circulant)
        leaves = self._transform.leaves
        self._parts, self._product = vectors(2 * leaves), vectors(2 * leaves + 1).ravel()
        self._own, self._out = vectors(leaves + ARCS).ravel(), vectors(leaves).ravel()
        self._twice = vectors(2 * leaves + 2 * TAPS_AT_ONCE).ravel()
        self._sizes = vectors(2 * ARCS // WIDTH).ravel()

    def ring_calls(self, sums: np.ndarray, values: np.ndarray) -> list[Call]:
        """Return the calls that copy each run's values out, multiply, mend, and copy its sums back."""
        lanes, own, size, calls = self.site.lanes, self._own, self.size, []
        out = self._out if lanes > 1 else sums.ravel()
        room = {"parts": self._parts, "product": self._product}
        guarding = {"twice": self._twice, "sizes": self._sizes, "guard": self._guard}
        both = [
            Call(convolve, sums=out, values=own, size=size, transform=self._transform, **room),
            Call(mend_small_sums, sums=out, values=own, size=size, **guarding),
        ]
        for lane in range(lanes):
            x, total = values.ravel()[lane:], sums.ravel()[lane:]
            calls += [Call(copy_run, into=own, apart=1, values=x, stride=lanes, size=size), *both]
            if lanes > 1:
                calls.append(Call(copy_run, into=total, apart=lanes, values=out, stride=1, size=size))
        return calls


def copy_run(into: Numbers, apart: int, values: Numbers, stride: int, size: int) -> None:
    """Copy one run's numbers."""
    whole = size - size % WIDTH if apart == stride else 0
    for node in range(0, whole, WIDTH):
        store_from(into, node, load_from(values, node))
    for node in range(whole, size):
        into[node * apart] = values[node * stride]


@inlined
def _split(parts: Vectors, roots: Numbers, leaves: int) -> None:
    count, half = 1, leaves
    while count < leaves:
        for block in range(count):
            cos, sin = roots[2 * (count + block)], roots[2 * (count + block) + 1]
            for low in range(2 * half * block, 2 * half * block + half, 2):
                a, b, c, d = parts[low], parts[low + 1], parts[low + half], parts[low + half + 1]
                real, imag = fma(c, cos, d * -sin), fma(c, sin, d * cos)
                parts[low], parts[low + 1] = a + real, b + imag
                parts[low + half], parts[low + half + 1] = a - real, b - imag
        count, half = 2 * count, half // 2


@inlined
def _join(parts: Vectors, roots: Numbers, leaves: int) -> None:
    count, half = leaves // 2, 2
    while count:
        for block in range(count):
            cos, sin = roots[2 * (count + block)], roots[2 * (count + block) + 1]
            for low in range(2 * half * block, 2 * half * block + half, 2):
                a, b, c, d = parts[low], parts[low + 1], parts[low + half], parts[low + half + 1]
                real, imag = a - c, b - d
                parts[low], parts[low + 1] = a + c, b + d
                parts[low + half] = fma(real, cos, imag * sin)
                parts[low + half + 1] = fma(imag, cos, real * -sin)
        count, half = count // 2, 2 * half


def convolve(
    sums: Numbers, values: Numbers, size: int, transform: Transform, parts: Vectors, product: Numbers
) -> None:
    """Multiply the values, which zeros follow, by the matrix."""
    leaves, roots, factors = transform
    for leaf in range(leaves):
        parts[2 * leaf], parts[2 * leaf + 1] = load_from(values, WIDTH * leaf), splat(0.0)
    _split(parts, roots, leaves)
    for leaf in range(leaves):
        ac = bd = ad = bc = splat(0.0)
        for k in range(WIDTH):
            a, b = flat(parts)[2 * WIDTH * leaf + k], flat(parts)[2 * WIDTH * leaf + WIDTH + k]
            at = 4 * WIDTH * leaf + WIDTH - k
            c, d = load_from(factors, at), load_from(factors, at + 2 * WIDTH)
            ac, bd, ad, bc = fma(c, a, ac), fma(d, b, bd), fma(d, a, ad), fma(c, b, bc)
        parts[2 * leaf], parts[2 * leaf + 1] = ac - bd, ad + bc
    _join(parts, roots, leaves)
    for leaf in range(leaves):
        store_from(product, WIDTH * leaf, parts[2 * leaf])
        store_from(product, WIDTH * (leaves + leaf), parts[2 * leaf + 1])
    for node in range(0, size, WIDTH):
        store_from(sums, node, load_from(product, node) + load_from(product, size + node))
    for node in range(size, size + -size % WIDTH):
        sums[node] = 0.0


@inlined
def _across(vector: Vector) -> float:
    total = 0.0
    for lane in range(WIDTH):
        total += lane_of(vector, lane)
    return total


@inlined
def _add_taps(total: Vector, values: Numbers, start: int, taps: Numbers, tap: int) -> Vector:
    weights = load_from(taps, tap)
    return where(weights == 0.0, total, fma(load_from(values, start + tap), weights, total))


@inlined
def _sum_directly(values: Numbers, start: int, taps: Numbers, count: int) -> float:
    a = b = c = d = splat(0.0)
    for tap in range(0, count, TAPS_AT_ONCE):
        a, b = _add_taps(a, values, start, taps, tap), _add_taps(b, values, start, taps, tap + WIDTH)
        c = _add_taps(c, values, start, taps, tap + 2 * WIDTH)
        d = _add_taps(d, values, start, taps, tap + 3 * WIDTH)
    return _across((a + b) + (c + d))


def mend_small_sums(
    sums: Numbers, values: Numbers, size: int, twice: Numbers, sizes: Numbers, guard: Guard
) -> None:
    """Sum directly at each node whose terms are not known to outweigh the transform's rounding by far.

    They are at least as large as their sum, and as the values on each arc times its least weight.
    """
    limit, length, least_weights, first_tap, tap_count, taps = guard
    squares, size_of_all = splat(0.0), 0.0
    for arc in range(ARCS):
        total = square = splat(0.0)
        for node in range(arc * length, (arc + 1) * length, WIDTH):
            x = load_from(values, node)
            total, square = total + absolute(x), fma(x, x, square)
        sizes[arc], squares = _across(total), squares + square
        size_of_all += sizes[arc]
    if size_of_all == 0:
        return
    for arc in range(0, ARCS, WIDTH):
        total = splat(0.0)
        for source in range(ARCS):
            total = fma(load_from(least_weights, source * ARCS + arc), sizes[source], total)
        store_from(sizes, ARCS + arc, total)
    squared = _across(squares)
    safe, is_copied = limit[0] * (size_of_all if squared < _LEAST_SQUARES else math.sqrt(squared)), False
    for arc in range(ARCS):
        end = 0 if sizes[ARCS + arc] > safe else min((arc + 1) * length, size)
        for first in range(arc * length, end, WIDTH):
            if not any_lane(invert(absolute(load_from(sums, first)) > safe)):
                continue
            for copy in range(0 if is_copied else 2):
                for node in range(0, size, WIDTH):
                    store_from(twice, copy * size + node, load_from(values, node))
            is_copied = True
            for node in range(first, min(first + WIDTH, size)):
                if not abs(sums[node]) > safe:
                    sums[node] = _sum_directly(twice, (node + first_tap) % size, taps, tap_count)
