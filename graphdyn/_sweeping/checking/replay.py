"""Running stored rows again, which shows a change that no reading of code can: in a file, for one."""

import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._running.ensemble import Ensemble
from ..measuring import Block, Cells, Entry, Group, Measurer, Row
from ..workers import Workers, progress_bar

_REPEATS = 8

Tolerance = Mapping[str, float]
ROUNDING: Tolerance = {"rtol": 1e-9, "atol": 0}
ACROSS_VERSIONS: Tolerance = {"rtol": 1e-4, "atol": 1e-8}
ACROSS_JUMPS: Tolerance = {"rtol": 0.02, "atol": 1e-8}  # 0.1.0 stepped across a jump in time


def nudged(row: Row) -> Row:
    """Return a row with other steps and rounding, which shows whether chaos lets any version repeat it."""
    schedule = row.job.schedule
    changed = replace(schedule, rtol=schedule.rtol / 2, dt=schedule.dt and schedule.dt * (1 + 1e-12))
    return row._replace(job=replace(row.job, schedule=changed))


def spread(numbers: np.ndarray) -> np.ndarray:
    """Choose a few rows from all over the grid: 3 of 4, 10 of a thousand and 20 of a million."""
    return numbers[np.linspace(len(numbers) - 1, 0, len(numbers).bit_length()).astype(int)]


def cells_of(blocks: Sequence[Block], number: int) -> Cells:
    """Return the cells of one stored row."""
    block = next(block for block in blocks if number in block.numbers)
    at = np.argmax(block.numbers == number)
    return {key: None if array is None else array[at] for key, array in block.arrays.items()}


def is_telling(cells: Cells) -> bool:
    """Return whether a row has a result that would hardly come out the same by chance, as 0 or 1 would."""

    def has_fraction(value: Any) -> bool:
        if isinstance(value, list | tuple):
            return any(map(has_fraction, value))
        array = np.asarray(value)
        return array.dtype.kind == "f" and bool(
            (np.abs(np.sin(np.pi * array[np.isfinite(array)])) > 1e-3).any()
        )

    return any(map(has_fraction, cells.values()))


def _result(cells: Cells, name: str) -> list[Any]:
    """Return what a measure gave, as pairs of a key and a value; none if it raised."""
    pairs = [(key.key, x) for key, x in cells.items() if isinstance(key, Entry) and key.measure == name]
    return [("", cells[name])] if name in cells else sorted(pairs, key=lambda pair: pair[0])


def _alike(a: Any, b: Any, tolerance: Tolerance) -> bool:
    if isinstance(a, list | tuple) or isinstance(b, list | tuple):
        is_even = type(a) is type(b) and len(a) == len(b)
        return is_even and all(_alike(x, y, tolerance) for x, y in zip(a, b, strict=True))
    a, b = np.asarray(a), np.asarray(b)
    if a.shape == b.shape and {a.dtype.kind, b.dtype.kind} <= set("iuf"):
        return np.allclose(a, b, tolerance["rtol"], tolerance["atol"], equal_nan=True)
    return np.array_equal(a, b)


def _shown(cells: Cells, name: str) -> str:
    result = {
        key: x.tolist() if isinstance(x, np.ndarray | np.generic) else x for key, x in _result(cells, name)
    }
    return reprlib.repr(result.get("", result)) if result else cells.get("reason", "nothing")


@dataclass(frozen=True)
class Replay:
    """Runs rows where the sweep would."""

    measurer: Measurer
    executor: Any
    workers: int | None

    def _cells(self, rows: Sequence[Row], measures: Mapping[str, Callable[..., Any]]) -> dict[int, Cells]:
        measurer = replace(self.measurer, measures=measures, keeps_finals=False)
        groups = [Group(np.array([number]), Ensemble.of_one(job, seed)) for number, job, seed in rows]
        with Workers(measurer, self.executor, self.workers, progress_bar(len(rows), 0, False)) as pool:
            return {
                number: x for outcome in pool.run(groups, len(rows)) for number, x in outcome.cells.items()
            }

    def differences(
        self, rows: Sequence[Row], blocks: Sequence[Block], tolerance: Tolerance, spares_chaos: bool
    ) -> Iterator[tuple[int, str]]:
        """Yield a row's number and a line of text for each result that is not the stored one."""
        measures = dict(self.measurer.measures)
        try:
            replayed = self._cells(rows, measures)
        except FileExistsError:  # a measure that will not write its file twice
            return
        for row in rows:
            old, new = cells_of(blocks, row.number), replayed[row.number]
            if new["status"] not in (old["status"], "failed"):
                yield row.number, f"status: was {old['status']!r}, now {new['status']!r}"
            for name in [x for x in measures if not _alike(_result(old, x), _result(new, x), tolerance)]:
                # One that reads the clock or draws random numbers differs from itself, and shows nothing.
                repeats = dict.fromkeys((f"{name} {k}" for k in range(_REPEATS)), measures.pop(name))
                again = self._cells([nudged(row) if spares_chaos else row], repeats)[row.number]
                within = tolerance if spares_chaos else ROUNDING
                if all(_alike(_result(new, name), _result(again, x), within) for x in repeats):
                    yield row.number, f"{name}: was {_shown(old, name)}, now {_shown(new, name)}"
