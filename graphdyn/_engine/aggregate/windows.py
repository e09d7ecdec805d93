"""Summing round a ring whose weights are equal over a few wide bands, in a time that follows the nodes.

The ring is cut into blocks as long as a band, so that each window is the tail of one block and the head of
the next. Unlike a running sum, that subtracts nothing: a node's sum holds its own sources and no others.
"""

import numpy as np

from ..arcs.circulant import Circulant
from ..runtime.buffers import vectors
from ..runtime.calls import Call
from ..simd.lanes import WIDTH, Numbers, Vectors, fma, load_from, splat, store_from, zero
from .base import Site
from .round_ring import RoundRing


class Windows(RoundRing):
    """Sums over a `Circulant` that has `bands`. Those of one length share their tails and heads."""

    def __init__(self, site: Site, circulant: Circulant) -> None:
        super().__init__(site, circulant)
        assert circulant.bands
        firsts, lengths, weights = map(np.array, zip(*circulant.bands, strict=True))
        self._lengths, kinds = np.unique(lengths, return_inverse=True)
        pitch = self.size + int(lengths.max()) + WIDTH
        self._tails, self._heads = (
            vectors(len(self._lengths) * pitch, width=site.lanes).reshape(-1, pitch, site.lanes)
            for _ in range(2)
        )
        self._bands = {
            "rows": kinds * pitch * site.lanes,
            "offsets": firsts * site.lanes,
            "weights": weights,
            "bands": len(weights),
        }

    def ring_calls(self, sums: np.ndarray, values: np.ndarray) -> list[Call]:
        """Return a call for each length of band, and one that adds the bands up."""
        scans = [
            Call(scan_blocks, tails=tails, heads=heads, values=values, size=self.size, length=length)
            for tails, heads, length in zip(self._tails, self._heads, self._lengths, strict=True)
        ]
        parts = {"sums": sums.ravel(), "tails": self._tails.ravel(), "heads": self._heads.ravel()}
        return [*scans, Call(add_bands, **parts, **self._bands, count=self.size * self.site.lanes)]


def scan_blocks(tails: Vectors, heads: Vectors, values: Vectors, size: int, length: int) -> None:
    """Sum the window that starts at each node in two parts: to the end of its block, and beyond."""
    for begin in range(0, size, length):
        tail = head = zero(values)
        done, end = 0, begin + length
        while done < length:  # in stretches within which neither part passes the ring's seam
            down, up = (end - 1 - done) % size, (end + done) % size
            count = min(length - done, down + 1, size - up)
            for k in range(count):
                tail += values[down - k]
                tails[end - 1 - done - k], heads[begin + done + k] = tail, head
                head += values[up + k]
            done += count
    for node in range(WIDTH):  # so that a vector can be read across the seam
        tails[size + node], heads[size + node] = tails[node], heads[node]


def add_bands(
    sums: Numbers,
    tails: Numbers,
    heads: Numbers,
    rows: Numbers,
    offsets: Numbers,
    weights: Numbers,
    bands: int,
    count: int,
) -> None:
    """Add each band's windows, which start at its row, for `count` plain numbers."""
    for at in range(0, count, WIDTH):
        total = splat(0.0)
        for band in range(bands):
            start = at + offsets[band]
            start += rows[band] - (count if start >= count else 0)
            total = fma(load_from(tails, start) + load_from(heads, start), weights[band], total)
        store_from(sums, at, total)
    for at in range(count, count + -count % WIDTH):
        sums[at] = 0.0
