"""Summing over a fixed, listed graph: by rows of equal length, and by runs of nodes that share a stencil."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..arcs.layout import GROUP, Layout
from ..runtime.buffers import vectors
from ..runtime.calls import GRAIN, Call, OverNodes
from ..simd.lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    flat,
    fma,
    inlined,
    lane_of,
    load_from,
    prefetch,
    splat,
    store_from,
    zero,
)
from .base import Aggregator, add_weighted


class RowGroups(NamedTuple):
    """The first of a `Layout`'s `rows`."""

    grains: Numbers
    runs: Numbers
    targets: Numbers
    sources: Numbers


class FixedRows(Aggregator):
    """Sums over the arcs of a `Layout`."""

    @cached_property
    def _layout(self) -> Layout:
        site = self.site
        if site.lane_graphs:
            return site.lane_graphs.layout()
        return site.problem.layout(site.position, with_stencils=site.lanes == 1)

    def sum_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        """Return the calls. A single run sums two features at once where that saves fetching."""
        site, layout = self.site, self._layout
        width = 1 if site.lane_graphs else site.lanes
        loop, nodes = OverNodes(layout.grains, 1, layout.reach), site.problem.nodes * site.lanes // width
        *groups, weights, coming = layout.rows
        by_rows = partial(Call, sum_fixed, loop, rows=RowGroups(*groups), weights=weights, coming=coming)
        todo = [
            (total.reshape(-1, width), x.reshape(-1, width))
            for total, x in zip(totals, features, strict=True)
        ]
        pairing, calls = [], []
        if layout.stencils:
            stencils = dict(zip(("grains", "runs", "offsets", "weights"), layout.stencils, strict=True))
            calls += [
                Call(sum_stencils, loop, sums=total.ravel(), values=x.ravel(), **stencils)
                for total, x in todo
            ]
        while width == 1 and len(todo) > 1 and layout.arcs_in_rows > 2 * nodes:
            (total, one), (second, other), *todo = todo
            pairs = vectors(nodes, width=2)
            pairing.append(
                Call(
                    pair_up,
                    OverNodes(nodes, GRAIN),
                    pairs=pairs.ravel(),
                    one=one.ravel(),
                    other=other.ravel(),
                )
            )
            calls.append(by_rows(sums=total.reshape(-1, 2), second=second.ravel(), values=pairs))
        return pairing + calls + [by_rows(sums=total, second=None, values=x) for total, x in todo]


def sum_stencils(
    first: int,
    last: int,
    sums: Numbers,
    values: Numbers,
    grains: Numbers,
    runs: Numbers,
    offsets: Numbers,
    weights: Numbers,
) -> None:
    """Sum over runs of consecutive nodes whose arcs have the same offsets and weights, as in a lattice.

    This is for a single run, in which a vector holds consecutive nodes. Each row of `runs` has the first
    node, the count of at least `GROUP` vectors, and where its offsets start and end. `grains` says where
    each grain's runs start.
    """
    for run in range(grains[first], grains[last]):
        start, count = runs[4 * run], runs[4 * run + 1]
        # Groups start on whole vectors, but for the first and the last, which overlap their neighbours.
        for aligned in range(start - start % WIDTH, start + count, GROUP * WIDTH):
            node = min(max(aligned, start), start + count - GROUP * WIDTH)
            s0 = s1 = s2 = s3 = splat(0.0)
            for tap in range(runs[4 * run + 2], runs[4 * run + 3]):
                at, weight = node + offsets[tap], weights[tap]
                s0, s1 = (
                    fma(load_from(values, at), weight, s0),
                    fma(load_from(values, at + WIDTH), weight, s1),
                )
                s2 = fma(load_from(values, at + 2 * WIDTH), weight, s2)
                s3 = fma(load_from(values, at + 3 * WIDTH), weight, s3)
            store_from(sums, node, s0)
            store_from(sums, node + WIDTH, s1)
            store_from(sums, node + 2 * WIDTH, s2)
            store_from(sums, node + 3 * WIDTH, s3)


def pair_up(first: int, last: int, pairs: Numbers, one: Numbers, other: Numbers) -> None:
    """Put two values of each node side by side, so that an arc fetches both at once."""
    for node in range(first, last):
        pairs[2 * node], pairs[2 * node + 1] = one[node], other[node]


@inlined
def _put(sums: Vectors, second: Numbers | None, node: int, total: Vector) -> None:
    if second is None:
        sums[node] = total
    else:
        flat(sums)[node], second[node] = lane_of(total, 0), lane_of(total, 1)


def sum_fixed(
    first: int,
    last: int,
    sums: Vectors,
    second: Numbers | None,
    values: Vectors,
    rows: RowGroups,
    weights: Numbers | None,
    coming: Numbers | None,
) -> None:
    """Sum over a listed graph, whose targets come in runs of equal in-degree, `GROUP` at a time.

    Each row of `runs` has the degree, the count of targets, and where they and their arcs start. With
    `second`, the values are pairs, and it gets the other sum. In a graph too large for the cache,
    `coming` holds the sources from `LOOK_AHEAD` arcs on, whose values are fetched early.
    """
    grains, runs, targets, sources = rows
    for run in range(grains[first], grains[last]):
        degree, count, row, start = runs[4 * run], runs[4 * run + 1], runs[4 * run + 2], runs[4 * run + 3]
        for _ in range(count // GROUP):
            s0 = s1 = s2 = s3 = zero(values)
            for arc in range(start, start + degree):
                if coming is not None:
                    for k in range(GROUP):
                        prefetch(values, coming[start + (arc - start) * GROUP + k])
                s0 = add_weighted(s0, values[sources[arc]], weights, arc)
                s1 = add_weighted(s1, values[sources[arc + degree]], weights, arc + degree)
                s2 = add_weighted(s2, values[sources[arc + 2 * degree]], weights, arc + 2 * degree)
                s3 = add_weighted(s3, values[sources[arc + 3 * degree]], weights, arc + 3 * degree)
            _put(sums, second, targets[row], s0)
            _put(sums, second, targets[row + 1], s1)
            _put(sums, second, targets[row + 2], s2)
            _put(sums, second, targets[row + 3], s3)
            row, start = row + GROUP, start + GROUP * degree
        for _ in range(count % GROUP):
            total = zero(values)
            for arc in range(start, start + degree):
                if coming is not None:
                    prefetch(values, coming[arc])
                total = add_weighted(total, values[sources[arc]], weights, arc)
            _put(sums, second, targets[row], total)
            row, start = row + 1, start + degree
