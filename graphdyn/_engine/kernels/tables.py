"""Linear interpolation in a table, which holds its length, then its points, values and slopes."""

from .elementary import maximum, minimum
from .lanes import WIDTH, Numbers, Vector, inlined, lane_numbers, lane_of, splat, where


@inlined
def piece_of(x: float, table: Numbers) -> int:
    """Return the number of the last point that is not above x, counting from 1, or else 0."""
    length = int(table[0])
    if not table[1] <= x < table[length]:
        return length if x >= table[length] else 0
    low = 1 + int((x - table[1]) / (table[length] - table[1]) * (length - 1))  # right, if evenly spaced
    low, high = min(low, length - 1), length
    if table[low] > x:
        low, high = 1, low
    elif x < table[low + 1]:
        return low
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if table[middle] <= x else (low, middle)
    return low


@inlined
def _pieces(x: Vector, table: Numbers) -> tuple[Vector, Vector, Vector]:
    """Return the point, value and slope at the start of each lane's piece. Before the table, it is flat."""
    length = int(table[0])
    point = value = slope = splat(0.0)
    for lane in range(WIDTH):
        piece, here = piece_of(lane_of(x, lane), table), lane_numbers() == lane
        at = max(piece, 1)
        point, value = where(here, table[at], point), where(here, table[length + at], value)
        slope = where(here, table[2 * length + at] if piece else 0.0, slope)
    return point, value, slope


@inlined
def interp(x: Vector, table: Numbers) -> Vector:
    """Return the value, by NumPy's formula."""
    point, value, slope = _pieces(x, table)
    return slope * (minimum(maximum(x, splat(table[1])), splat(table[int(table[0])])) - point) + value


@inlined
def interp_slope(x: Vector, table: Numbers) -> Vector:
    """Return the slope."""
    return _pieces(x, table)[2]
