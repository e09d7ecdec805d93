"""Where a run's numbers lie, and allocating room for them."""

import numpy as np

from .problem import Problem
from .runtime.buffers import round_up, staggered, vectors
from .runtime.records import Segments
from .runtime.states import UNROLL
from .simd.lanes import WIDTH


class Memory:
    """The layout of a state, in vectors. Its buffers have a `margin` at both ends, for a stencil to read.

    Node variables and per-node constants are `blocks` apart. The node variables are followed by the links'
    variables, and the whole state takes `size`. Each row of `segments` gives the first vector and the count
    of nodes or arcs of one variable, and then of each constant.
    """

    def __init__(self, problem: Problem, lanes: int, margin: int) -> None:
        self._lanes, self._margin, counts = lanes, margin, problem.counts
        rows, self.blocks = len(problem.system.model.variables), staggered(self.blocks_for(problem.nodes))
        *firsts, end = np.cumsum([0, *[self.blocks] * rows, *map(self.blocks_for, counts[rows:])]).tolist()
        self.size, self.is_large = round_up(end, UNROLL), lanes == 1 and problem.is_large
        variables = [*zip(firsts, counts, strict=True)]
        constants = [
            (self.size + k * self.blocks, problem.nodes) for k in range(len(problem.plan.node_constants))
        ]
        self.segments = np.array(variables + constants, np.int64)
        self.variables = Segments(self.segments.ravel(), len(counts), sum(counts), lanes)
        ends = (first + count * lanes // WIDTH for first, count in variables)
        self._gaps = [*zip(ends, [*firsts[1:], self.size], strict=True)]

    def blocks_for(self, count: int) -> int:
        """Return how many vectors hold so many numbers of each run."""
        return round_up(count * self._lanes, WIDTH) // WIDTH

    def row(self, *, zeroed: bool = True) -> np.ndarray:
        """Return room for a number at each node."""
        return self._with_margins(self.blocks, zeroed)

    def states(self, copies: int = 1, rows: int = 0) -> np.ndarray:
        """Return room for some states, `staggered`, and then for some rows.

        Clearing it would take a large run as long as several steps, so there it holds leftovers. Only the
        gaps between the variables are cleared, which some kernels read and none fills.
        """
        pitch = staggered(self.size)
        room = self._with_margins(copies * pitch + rows * self.blocks, zeroed=not self.is_large)
        if self.is_large:
            for begin, end in self._gaps:
                room[: copies * pitch].reshape(copies, pitch, WIDTH)[:, begin:end] = 0
        return room

    def _with_margins(self, count: int, zeroed: bool) -> np.ndarray:
        whole, end = vectors(count + 2 * self._margin, zeroed=zeroed), self._margin + count
        whole[: self._margin] = whole[end:] = 0  # never used, but subnormal leftovers would be slow
        return whole[self._margin : end]
