"""Running a batch of a sweep's rows and reducing each run to its cells in the table."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError, IntegrationError
from .._running.execute import execute
from .._running.options import Job
from .._running.run import Run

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


class Outcome(NamedTuple):
    """The cells of some rows, their final states if those are to be carried on, and the time they took."""

    cells: dict[int, Cells]
    finals: dict[int, pd.DataFrame]
    seconds: float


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


@dataclass(frozen=True)
class Measurer:
    """What a worker does with a batch of rows. If they `are_stored`, a fault of the machine ends it."""

    measures: Mapping[str, Callable[[Run], Any]]
    keeps_finals: bool
    are_stored: bool

    def __call__(
        self,
        rows: Sequence[Row],
        lanes: int,
        threads: int = 1,
        report: Callable[[float], None] | None = None,
        keep: Keep | None = None,
    ) -> Outcome:
        """Run the rows and measure them. `keep` gets each row as soon as it is measured."""
        began = due = time.perf_counter()
        numbers, jobs, seeds = zip(*rows, strict=True)
        cells: dict[int, Cells] = {}
        finals = {}
        for number, run in zip(numbers, execute(jobs, seeds, lanes, threads, report), strict=True):
            if report and (now := time.perf_counter()) > due:
                report(len(cells))  # a slow measure must not hold up Ctrl-C
                due = now + _REPORT_SECONDS
            if self.keeps_finals and isinstance(run, Run):
                finals[number] = run.final  # before a measure can write to the samples
            cells[number] = self._cells(run)
            if keep:
                keep(number, cells[number], finals.get(number))
        return Outcome(cells, finals, time.perf_counter() - began)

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

    def _cells(self, run: Run | Exception) -> Cells:
        if isinstance(run, Exception):
            if isinstance(run, IntegrationError):
                return {"status": "diverged", "reason": str(run)}
            return {"status": "failed", "reason": self._reason("stop", run)}
        cells: Cells = {"status": run.status}
        for name, measure in self.measures.items():
            try:
                result = measure(run)
                if isinstance(result, pd.Series) and result.index.has_duplicates:
                    raise InputError(
                        "its Series has a label twice, and a column holds one value: use .to_numpy()."
                    )
            except Exception as error:
                cells["status"] = "failed"
                cells.setdefault("reason", self._reason(f"measure {name!r}", error))
                continue
            if isinstance(result, float):  # the commonest, and NumPy's own is slow to pickle
                cells[name] = float(result)
            elif isinstance(result, (dict, pd.Series)):
                for key, value in result.items():
                    cells[Entry(name, str(key), isinstance(key, str))] = _detached(value)
            else:
                cells[name] = _detached(result)
        return cells
