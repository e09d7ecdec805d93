"""A lattice's shifts as rows and columns, which a kernel is compiled for, and the sizes that it is given."""

import math
from typing import NamedTuple

import numpy as np

from ..simd.lanes import WIDTH

_MOST_COLUMNS, _MOST_ROWS = 12, 3  # how far from its plane's origin a tap may be
_ROWS_AT_ONCE, _MOST_TAPS_IN_ROWS = 3, 12  # more of either, and the windows do not fit in the registers
_LEAST_ROW = 64  # nodes; shorter rows do not repay the start of a loop


class Tap(NamedTuple):
    """Where a source is: `row` strides and `column` nodes from the origin of a plane."""

    plane: int
    row: int
    column: int


class Stencil(NamedTuple):
    """What a kernel is compiled for. On a grid all taps are in one plane, whose origin is the node itself."""

    taps: tuple[Tap, ...]
    slides: bool  # whether it keeps the sources in registers

    @property
    def rows_at_once(self) -> int:
        """How many rows of a grid share their windows. Each is another copy of the model's code."""
        is_flat_grid = any(tap.row for tap in self.taps) and not any(tap.plane for tap in self.taps)
        return _ROWS_AT_ONCE if is_flat_grid and len(self.taps) <= _MOST_TAPS_IN_ROWS else 1


class Placing(NamedTuple):
    """A stencil, with the numbers that make shifts of its taps."""

    stencil: Stencil
    stride: int  # the whole number of vectors that is nearest to a row of the grid, or else 0
    origins: np.ndarray  # of the planes, as shifts

    @property
    def margin(self) -> int:
        """How many vectors beyond the nodes a loop may read through the stencil, at either end."""
        rows = max(abs(tap.row) for tap in self.stencil.taps)
        farthest_origin = math.ceil(np.abs(self.origins).max() / WIDTH)
        return farthest_origin + rows * self.stride + math.ceil(_MOST_COLUMNS / WIDTH)


def row_length(shifts: np.ndarray) -> float:
    """Return about how many nodes a row of the grid has, or 0 if it has no rows or they are short."""
    distances = np.abs(shifts)
    far = distances[distances > _MOST_COLUMNS]
    length = float(np.median(far[far <= far.min() + _MOST_COLUMNS])) if len(far) else 0
    return length if length >= _LEAST_ROW else 0


def place(shifts: np.ndarray, slides: bool) -> Placing:
    """Return each shift as a tap, in as few planes as they need.

    Only a loop that slides has a use for rows. Without them, the taps are alike on grids of any width.
    """
    stride = round(row_length(shifts) / WIDTH) if slides else 0
    origins, taps = [0], []
    for shift in shifts.tolist():
        for plane, origin in enumerate(origins):
            row = round((shift - origin) / (stride * WIDTH)) if stride else 0
            column = shift - origin - row * stride * WIDTH
            if abs(row) <= _MOST_ROWS and abs(column) <= _MOST_COLUMNS:
                taps.append(Tap(plane, row, column))
                break
        else:
            taps.append(Tap(len(origins), 0, 0))
            origins.append(shift)
    return Placing(Stencil(tuple(taps), slides), stride, np.array(origins))
