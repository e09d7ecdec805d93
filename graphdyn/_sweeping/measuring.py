"""Running a batch of a sweep's rows and reducing each run to its cells in the table."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from .._errors import InputError, IntegrationError
from .._running.execute import execute
from .._running.options import Job
from .._running.run import Run


class Row(NamedTuple):
    """One run of a sweep, with its place in the table."""

    number: int
    job: Job
    seed: int


class Outcome(NamedTuple):
    """The status and measures of some rows, and their final states if those are to be carried on."""

    cells: dict[int, dict[Any, Any]]
    finals: dict[int, pd.DataFrame]


def _whole_run(run: Run) -> Run:
    return run


def checked_measures(measure: Any, taken: Collection[str]) -> dict[str, Callable[[Run], Any]]:
    """Return `measure` as a mapping from column name to function."""
    if measure is None:
        measure = {"run": _whole_run}
    elif callable(measure):
        measure = {"value": measure}
    if not isinstance(measure, Mapping) or not all(map(callable, measure.values())):
        raise InputError(
            "measure must map each column's name to a function of a Run, as in {'x': lambda run: ...}."
        )
    if clashes := [name for name in measure if name in taken]:
        raise InputError(f"measure cannot use the name {clashes[0]!r}, which is already a column: rename it.")
    return dict(measure)


@dataclass(frozen=True)
class Measurer:
    """What a worker does with a batch of rows."""

    measures: Mapping[str, Callable[[Run], Any]]
    taken: frozenset[str]  # the table's other columns
    keeps_finals: bool

    def __call__(
        self, rows: Sequence[Row], lanes: int, report: Callable[[float], None] | None = None
    ) -> Outcome:
        """Run the rows and measure them."""
        numbers, jobs, seeds = zip(*rows, strict=True)
        cells: dict[int, dict[Any, Any]] = {}
        finals = {}
        for number, run in zip(numbers, execute(jobs, seeds, lanes, report), strict=True):
            if report:
                report(len(cells))  # a slow measure must not hold up Ctrl-C
            cells[number] = self._cells(run)
            if self.keeps_finals and isinstance(run, Run):
                finals[number] = run.final
        return Outcome(cells, finals)

    def _cells(self, run: Run | Exception) -> dict[Any, Any]:
        if isinstance(run, IntegrationError):
            return {"status": "diverged", "reason": str(run)}
        if isinstance(run, Exception):
            return {"status": "failed", "reason": f"stop raised {type(run).__name__}: {run}"}
        cells, results = {"status": run.status}, {}
        for name, measure in self.measures.items():
            try:
                results[name] = measure(run)
            except Exception as error:
                cells["status"] = "failed"
                cells.setdefault("reason", f"measure {name!r} raised {type(error).__name__}: {error}")
        return cells | self._spread(results)

    def _spread(self, results: dict[str, Any]) -> dict[Any, Any]:
        """Give each entry of a dict or Series a column: its key, if need be after the measure's name."""
        spread = {name: dict(x.items()) for name, x in results.items() if isinstance(x, dict | pd.Series)}
        if not spread:
            return results
        uses = Counter([*self.taken, *(key for name in results for key in spread.get(name, [name]))])
        cells = {}
        for name, result in results.items():
            if name not in spread:
                cells[name] = result
                continue
            plain = all(isinstance(key, str) and uses[key] == 1 for key in spread[name])
            cells |= {key if plain else f"{name}_{key}": value for key, value in spread[name].items()}
        return cells
