"""The cells that ``graphdyn wta`` compares: a table's numbers, or the patches of a picture."""

import re
from dataclasses import dataclass, field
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
    headings: dict[str, list[str]] = field(default_factory=dict, kw_only=True)  # of each row and column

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
        """Return a cell's place, counted from 1, its value, and any headings."""
        value = self.values[index]
        # Through text, a float32 keeps the digits that it was written with.
        number = float(str(value)) if self.values.dtype.kind == "f" else int(value)
        place = dict(zip(("row", "column"), index, strict=True))
        named = {f"{axis}_heading": names[place[axis]] for axis, names in self.headings.items()}
        return {"row": index[0] + 1, "column": index[1] + 1, "value": number, **named}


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


def read_cells(
    path: Path, grid: str | None, brightest: bool, headings: str | None, sheet: str | None
) -> Table:
    """Read a picture or a table."""
    if is_picture(path):
        refuse_unused({"--headings": headings, "--sheet": sheet}, f"{path} is a picture, not a table")
        return _patches(read_picture(path), grid, brightest)
    frame = tp.read_table(path, headings=headings, sheet=sheet)
    refuse_unused({"--grid": grid, "--brightest": brightest}, f"{path} is a table, not a picture")
    axes = {"row": frame.index, "column": frame.columns}
    return Table(
        frame.to_numpy(), headings={a: list(names) for a, names in axes.items() if names.dtype.kind != "i"}
    )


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
