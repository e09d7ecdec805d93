"""The cells that ``graphdyn wta`` compares: a table's numbers, or the patches of a picture."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import topologies as tp

from .._errors import InputError
from .._pictures import Picture, is_picture, read_picture
from ._reporting import refuse_unused

_DEFAULT_GRID = (10, 10)
_SUMMING_ERROR = 1e-11  # relative; equal greys in patches of unequal size differ by less


@dataclass(frozen=True)
class Table:
    """Numbers, row x column, of which the largest should win."""

    values: np.ndarray

    goal = "largest"
    tie_advice = "Make one of them larger."

    @property
    def scores(self) -> np.ndarray:
        """What the network is given."""
        return self.values

    @property
    def best(self) -> tuple[int, ...]:
        """The cell that should win."""
        return tuple(map(int, np.unravel_index(self.scores.argmax(), self.values.shape)))

    def summary(self) -> str:
        """Say what the cells are."""
        return "{} x {} numbers".format(*self.values.shape)

    def cell(self, index: tuple[int, ...]) -> dict[str, Any]:
        """Return a cell's place, counted from 1, and its value."""
        value = self.values[index]
        # Through text, a float32 keeps the digits that it was written with.
        number = float(str(value)) if self.values.dtype.kind == "f" else int(value)
        return {"row": index[0] + 1, "column": index[1] + 1, "value": number}


@dataclass(frozen=True)
class Patches(Table):
    """The mean grey levels of a picture's patches, of which the darkest or the brightest should win."""

    picture: Picture
    borders: tuple[np.ndarray, ...]  # between the rows of patches and between the columns, in pixels
    brightest: bool

    tie_advice = "Try another --grid."

    @property
    def goal(self) -> str:  # type: ignore[override]
        return "brightest" if self.brightest else "darkest"

    @property
    def scores(self) -> np.ndarray:
        scores = self.values if self.brightest else -self.values
        return np.where(np.isclose(scores, scores.max(), rtol=_SUMMING_ERROR, atol=0), scores.max(), scores)

    def summary(self) -> str:
        return (
            "{} x {} patches of a picture {} pixels high and {} wide".format(
                *self.values.shape, *self.picture.levels.shape
            )
            + f", with mean grey levels from {self.picture.black:g} (black) to {self.picture.white:g} (white)"
        )

    def cell(self, index: tuple[int, ...]) -> dict[str, Any]:
        rows, columns = ([int(at[k]) + 1, int(at[k + 1])] for at, k in zip(self.borders, index, strict=True))
        return super().cell(index) | {"pixels": {"rows": rows, "columns": columns}}


def read_cells(path: Path, grid: str | None, brightest: bool) -> Table:
    """Read a picture, a NumPy file or a text table."""
    if is_picture(path):
        return _patches(read_picture(path), grid, brightest)
    table = Table(_read_array(path) if path.suffix.lower() == ".npy" else tp.read_numbers(path))
    refuse_unused({"--grid": grid, "--brightest": brightest}, f"{path} is a table, not a picture")
    return table


def _read_array(path: Path) -> np.ndarray:
    try:
        values = np.lib.format.open_memmap(path, mode="r")  # checks the declared size against the file's
    except (ValueError, SyntaxError):
        raise InputError(f"{path}: this is no whole .npy file of numbers. Save it with numpy.save.") from None
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2) or not values.size:
        raise InputError(
            f"{path}: the array must hold real numbers in one or two dimensions, "
            f"not {values.dtype} of shape {values.shape}."
        )
    table = np.array(values, ndmin=2)
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        place = f"row {row + 1}, column {column + 1}"
        raise InputError(f"{path}: {place} holds {table[row, column]}, but needs a finite number.")
    return table


def _patches(picture: Picture, grid: str | None, brightest: bool) -> Patches:
    height, width = picture.levels.shape
    if grid is None:
        rows, columns = min(_DEFAULT_GRID[0], height), min(_DEFAULT_GRID[1], width)
    elif sides := re.fullmatch(r"([1-9]\d{0,8})(?:[xX×]([1-9]\d{0,8}))?", grid):
        rows, columns = min(int(sides[1]), height), min(int(sides[2] or sides[1]), width)
    else:
        raise InputError(f"--grid must be ROWSxCOLUMNS, such as 10x10, not {grid!r}.")
    down, across = np.arange(rows + 1) * height // rows, np.arange(columns + 1) * width // columns
    strips = np.add.reduceat(picture.levels, down[:-1], axis=0, dtype=np.float64)
    means = np.add.reduceat(strips, across[:-1], axis=1) / np.outer(np.diff(down), np.diff(across))
    return Patches(means, picture, (down, across), brightest)
