"""Linear interpolation in a table, as `_engine.tables` lays it out."""

from .elementary import maximum, minimum
from .lanes import WIDTH, Numbers, Vector, inlined, lane_numbers, lane_of, splat, where

# The rows of a table. Each has an entry for the piece before the first point, and then one for each point.
POINTS, VALUES, SLOPES, CORNERS_BELOW, CORNERS_ABOVE = range(5)


@inlined
def _piece_of(x: float, points: Numbers) -> int:
    """Return the number of the last point that is not above x. Entry 0 holds the number of points."""
    count = int(points[0])
    if not points[1] <= x < points[count]:
        return count if x >= points[count] else 0
    guess = 1 + int((x - points[1]) / (points[count] - points[1]) * (count - 1))  # right, if evenly spaced
    low, high = min(guess, count - 1), count
    if points[low] > x:
        low, high = 1, low
    elif x < points[low + 1]:
        return low
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if points[middle] <= x else (low, middle)
    return low


@inlined
def _entries(x: Vector, table: Numbers, row: int) -> tuple[Vector, Vector, Vector]:
    """Return the first point of each lane's piece, its value there, and its entry in a row."""
    pitch = int(table[0]) + 1
    point = value = entry = splat(0.0)
    for lane in range(WIDTH):
        piece, here = _piece_of(lane_of(x, lane), table), lane_numbers() == lane
        point, value = where(here, table[max(piece, 1)], point), where(here, table[pitch + piece], value)
        entry = where(here, table[row * pitch + piece], entry)
    return point, value, entry


@inlined
def interp(x: Vector, table: Numbers) -> Vector:
    """Return the value, by NumPy's formula."""
    point, value, slope = _entries(x, table, SLOPES)
    return slope * (minimum(maximum(x, splat(table[1])), splat(table[int(table[0])])) - point) + value


@inlined
def interp_slope(x: Vector, table: Numbers) -> Vector:
    """Return the slope."""
    return _entries(x, table, SLOPES)[2]


@inlined
def corner_below(x: Vector, table: Numbers) -> Vector:
    """Return the last corner that is not above x."""
    return _entries(x, table, CORNERS_BELOW)[2]


@inlined
def corner_above(x: Vector, table: Numbers) -> Vector:
    """Return the first corner above x."""
    return _entries(x, table, CORNERS_ABOVE)[2]
