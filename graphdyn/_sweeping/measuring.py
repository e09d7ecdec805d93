"""Running a batch of a sweep's rows and reducing each run to its cells in the table."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError, IntegrationError
from .._running.ensemble import Ensemble
from .._running.execute import Ended, execute
from .._running.options import Job
from .._running.run import Run
from .._running.run_batch import Batched, CountError, batches_of, value_at

_REPORT_SECONDS = 0.01


class Entry(NamedTuple):
    """One key of a measure's dict or Series. Its column is named once all the keys are known."""

    measure: str
    key: str
    is_text: bool


Key = str | Entry  # "status", "reason", a measure's name, or an entry of its result
Cells = dict[Key, Any]
Keep = Callable[[int, Cells, pd.DataFrame | None], None]  # takes a row's number, cells and final state


def key_of(stored: Any) -> Key:
    """Return a key that JSON has held."""
    return stored if isinstance(stored, str) else Entry(*stored)


class Row(NamedTuple):
    """One run of a sweep, with its place in the table."""

    number: int
    job: Job
    seed: int


class Group(NamedTuple):
    """Some runs of a sweep, with their places in the table."""

    numbers: np.ndarray
    ensemble: Ensemble

    def part(self, first: int, last: int) -> "Group":
        """Return a range of its rows."""
        is_whole = first == 0 and last >= len(self.numbers)
        return self if is_whole else Group(self.numbers[first:last], self.ensemble[first:last])


class Block(NamedTuple):
    """Rows that have the same cells, of the same types. A cell that is None has no array."""

    numbers: np.ndarray
    arrays: dict[Key, np.ndarray | None]


class Outcome(NamedTuple):
    """Some rows' cells, loose or in blocks, the final states that are carried on, and the time taken."""

    numbers: np.ndarray
    cells: dict[int, Cells]
    blocks: list[Block]
    finals: dict[int, pd.DataFrame]
    seconds: float


def objects(values: Sequence[Any]) -> np.ndarray:
    """Return a flat array of objects, even if they are sequences."""
    return np.fromiter(values, object, len(values))


def _whole_run(run: Run) -> Run:
    return run


def checked_measures(measure: Any, taken: Collection[str]) -> dict[str, Callable[[Run], Any]]:
    """Return `measure` as a mapping from column name to function."""
    if measure is None:
        measure = {"run": _whole_run}
    elif callable(measure):
        measure = {"value": measure}
    if not isinstance(measure, Mapping) or not all(
        isinstance(name, str) and callable(function) for name, function in measure.items()
    ):
        raise InputError(
            "measure must map each column's name to a function of a Run, as in {'x': lambda run: ...}."
        )
    if clashes := [name for name in measure if name in taken]:
        raise InputError(f"measure cannot use the name {clashes[0]!r}, which is already a column: rename it.")
    return dict(measure)


def _detached(value: Any) -> Any:
    """Copy an array, since a view of a run would keep the samples of its whole batch in memory."""
    return (value.copy() if value.ndim else value[()]) if isinstance(value, np.ndarray) else value


def _entry(measure: str, key: Any) -> Entry:
    return Entry(measure, str(key), isinstance(key, str))


def _block(numbers: np.ndarray, results: Mapping[str, Any]) -> Block | None:
    """Return what batched measures gave as a block, if it is all arrays of numbers."""
    columns: dict[Key, Any] = {}
    for name, result in results.items():
        columns |= (
            {_entry(name, k): x for k, x in result.items()} if isinstance(result, dict) else {name: result}
        )
    if not all(type(x) is np.ndarray and x.dtype.kind in "biufc" for x in columns.values()):
        return None
    arrays = {key: x.copy() if x.ndim == 1 else objects([*x.copy()]) for key, x in columns.items()}
    return Block(numbers, {"status": objects(["ok"]).repeat(len(numbers)), **arrays})


@dataclass(frozen=True)
class Measurer:
    """What a worker does with a batch of rows. If they `are_stored`, a fault of the machine ends it."""

    measures: Mapping[str, Callable[[Run], Any]]
    keeps_finals: bool
    are_stored: bool

    @cached_property
    def _batched(self) -> dict[str, Batched]:
        return {name: measure for name, measure in self.measures.items() if isinstance(measure, Batched)}

    @property
    def makes_blocks(self) -> bool:
        """Whether rows can go from the engine to the table as arrays."""
        return 0 < len(self._batched) == len(self.measures) and not (self.keeps_finals or self.are_stored)

    def __call__(
        self,
        groups: Sequence[Group],
        lanes: int,
        threads: int = 1,
        report: Callable[[float], None] | None = None,
        keep: Keep | None = None,
    ) -> Outcome:
        """Run the rows and measure them. `keep` gets each row as soon as it is measured."""
        began = due = time.perf_counter()
        numbers, done = np.concatenate([group.numbers for group in groups]), 0
        cells, blocks, finals = dict[int, Cells](), list[Block](), dict[int, pd.DataFrame]()
        for ended in execute([group.ensemble for group in groups], lanes, threads, report):
            own = numbers[done : (done := done + len(ended))]
            for k, number in enumerate(own.tolist() if self.keeps_finals else []):
                if isinstance(run := ended.result(k), Run):
                    finals[number] = run.final  # before a measure can write to the samples
            left, measured = self._measure_at_once(ended, own, blocks)
            for k, number in zip(left.tolist(), own[left].tolist(), strict=True):
                if report and (now := time.perf_counter()) > due:
                    report(len(cells))  # a slow measure must not hold up Ctrl-C
                    due = now + _REPORT_SECONDS
                cells[number] = self._cells(ended.result(k), measured.get(k, {}))
                if keep:
                    keep(number, cells[number], finals.get(number))
        return Outcome(numbers, cells, blocks, finals, time.perf_counter() - began)

    def _measure_at_once(
        self, ended: Ended, numbers: np.ndarray, blocks: list[Block]
    ) -> tuple[np.ndarray, dict[int, dict[str, Any]]]:
        """Call the batched measures, and add to `blocks` the rows that this completes.

        Return the positions of the others, and the results that they have so far.
        """
        is_left, measured = np.ones(len(ended), bool), dict[int, dict[str, Any]]()
        for chosen, batch in batches_of(ended.launch, ended.are_plain) if self._batched else []:
            results = {}
            for name, measure in self._batched.items():
                try:
                    results[name] = measure.columns(batch)
                except CountError as error:
                    error.add_note(f"In the sweep's measure {name!r}.")
                    raise
                except Exception:  # each run is then measured alone, so that only those at fault fail
                    continue
            is_complete = self.makes_blocks and len(results) == len(self.measures)
            if is_complete and (block := _block(numbers[chosen], results)):
                blocks.append(block)
                is_left[chosen] = False
                continue
            for place, k in enumerate(chosen.tolist()):
                measured[k] = {name: value_at(columns, place) for name, columns in results.items()}
        return np.flatnonzero(is_left), measured

    def _reason(self, what: str, error: Exception) -> str:
        """Return why a row failed. One that might work another time must not be stored as failed."""
        cause: BaseException | None = error
        while cause is not None and self.are_stored:
            if isinstance(cause, OSError | MemoryError | ImportError):
                error.add_note(
                    f"In the sweep's {what}. The finished rows are stored: run it again for the rest."
                )
                raise error
            cause = cause.__cause__
        return f"{what} raised {type(error).__name__}: {error}"

    def _cells(self, run: Run | Exception, measured: Mapping[str, Any]) -> Cells:
        if isinstance(run, Exception):
            if isinstance(run, IntegrationError):
                return {"status": "diverged", "reason": str(run)}
            return {"status": "failed", "reason": self._reason("stop", run)}
        cells: Cells = {"status": run.status}
        for name, measure in self.measures.items():
            try:
                result = measured[name] if name in measured else measure(run)
                if isinstance(result, pd.Series) and result.index.has_duplicates:
                    raise InputError(
                        "its Series has a label twice, and a column holds one value: use .to_numpy()."
                    )
            except CountError:
                raise
            except Exception as error:
                cells["status"] = "failed"
                cells.setdefault("reason", self._reason(f"measure {name!r}", error))
                continue
            if isinstance(result, float):  # the commonest, and NumPy's own is slow to pickle
                cells[name] = float(result)
            elif isinstance(result, (dict, pd.Series)):
                for key, value in result.items():
                    cells[_entry(name, key)] = _detached(value)
            else:
                cells[name] = _detached(result)
        return cells
