"""Many runs, as one tidy table."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._running.network import Network
from .._running.options import Job
from .._running.run import Run
from .._system.parts import Model
from .batching import batches
from .grid import Grid
from .measuring import Measurer, Row, checked_measures
from .recipe import Recipe
from .results import Results
from .threads import Threads, available_cores


def _is_random(job: Job) -> bool:
    blinking = job.network._system.blinking.values()
    return any(0 < layer.p < 1 for layer in blinking) or bool(np.isnan(job.start).any())


class _Rows:
    """Makes the rows of a sweep, one step along the carried name at a time."""

    def __init__(self, grid: Grid, recipe: Recipe, seeds: np.ndarray) -> None:
        self._grid, self._recipe, self._seeds = grid, recipe, seeds
        self._carried: dict[tuple[int, int], pd.DataFrame] = {}
        self.can_differ = recipe.is_random

    def at(self, points: np.ndarray) -> Iterator[Row]:
        """Yield every trial of these points."""
        grid, recipe = self._grid, self._recipe
        for number in points.tolist():
            point, first, job = grid.point(number), number * grid.trials, None
            for trial, seed in enumerate(self._seeds[first : first + grid.trials].tolist()):
                if job is None or recipe.is_random or self._carried:
                    job = recipe.job(point, seed, self._carried.get((grid.chains[number], trial)))
                    self.can_differ = self.can_differ or _is_random(job)
                yield Row(first + trial, job, seed)

    def carry_on(self, finals: Mapping[int, pd.DataFrame]) -> None:
        """Keep rows' final states for the next step of their chains."""
        for row, final in finals.items():
            point, trial = divmod(row, self._grid.trials)
            self._carried[self._grid.chains[point], trial] = final


def _warn_of_failures(table: pd.DataFrame) -> None:
    if "reason" in table:
        failures = table[table["reason"].notna()]
        counts = " and ".join(
            f"{count:,} {status}" for status, count in failures["status"].value_counts().items()
        )
        warnings.warn(
            f"Of {len(table):,} runs, {counts}; see the columns status and reason. "
            f"The first is row {failures.index[0]}: {failures['reason'].iloc[0]}",
            stacklevel=3,
        )


def sweep(
    build: Network | Model | Callable[..., Network | Model],
    over: Mapping[str, Any] | pd.DataFrame | None = None,
    *,
    trials: int = 1,
    measure: Mapping[str, Callable[[Run], Any]] | Callable[[Run], Any] | None = None,
    seed: int | np.random.Generator | None = None,
    paired: bool = False,
    carry: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Simulate many runs on all cores, and return a table with a row for each.

    Parameters
    ----------
    build : Network, Model or callable
        The network, or a function from swept names to one. A model takes the swept names that are
        its parameters. A function gets only the names that it asks for, and may ask for ``rng``,
        the row's ``np.random.default_rng(seed)``, to make a fresh graph for each trial.
    over : mapping or DataFrame, optional
        Each name maps to a sequence, or to a mapping of label to value, and the names are crossed.
        A DataFrame lists the points instead.
    trials : int
        The number of runs at each point, each with its own seed.
    measure : mapping, optional
        Each column's name maps to a function of a Run. A dict or Series result spreads over columns.
        By default, the column ``run`` keeps every Run whole.
    seed : int or Generator, optional
        A row's seed follows from this one, its point and its trial. `simulate` with the row's seed
        replays it bit for bit. The sweep's own is kept in ``table.attrs["seed"]``.
    paired : bool
        Give trial k the same seed at every point.
    carry : str, optional
        The name along which each run starts from the previous one's final state, for hysteresis.
        Its values may repeat, and a column ``step`` counts them. The runs of a chain share a seed.
    workers : int, optional
        The number of threads; by default, one for each core. Results do not depend on it.
    progress : bool, optional
        Whether to show a progress bar; by default, only on a terminal or in a notebook.
    **options
        Those of `simulate`; ``t_end`` is required. Each is a value, a name in `over`, or (``stop``
        aside) a function of swept names and ``rng``.

    Returns
    -------
    DataFrame
        The swept names, ``trial``, ``seed``, ``status`` and the measures, in grid order. A run that
        blows up has the status ``"diverged"``, and one whose measure raises ``"failed"``; then there
        is one warning, and a column ``reason``.

    Examples
    --------
    >>> def pair(strength):
    ...     coupling = gd.couplings.sine(strength=strength)
    ...     return gd.Network(gd.models.kuramoto(omega=[0, 1]), gd.Fixed(tp.path(2), coupling))
    >>> lag = lambda run: np.diff(run.final["theta"]).item()
    >>> table = gd.sweep(pair, {"strength": [0.5**0.5, 1]}, t_end=50, x0=[0, 0], measure={"lag": lag})
    >>> table[["strength", "status", "lag"]].round(3)
       strength status    lag
    0     0.707     ok  0.785
    1     1.000     ok  0.524
    """
    grid, seed = Grid(over, trials, carry), _checks.seed(seed)
    recipe = Recipe(build, options, grid.names)
    columns = grid.columns() | {"seed": grid.seeds(seed, paired)}
    taken = frozenset([*columns, "status", "reason"])
    measurer = Measurer(checked_measures(measure, taken), taken, keeps_finals=carry is not None)
    workers = available_cores() if workers is None else _checks.count("workers", workers)
    rows, results = _Rows(grid, recipe, columns["seed"]), Results(list(measurer.measures))
    with Threads(measurer, workers, grid.rows, progress) as threads:
        for step in range(grid.steps.max() + 1):
            points = np.flatnonzero(grid.steps == step)
            for outcome in threads.run(batches(rows.at(points), len(points) * grid.trials, workers)):
                results.add(outcome.cells)
                rows.carry_on(outcome.finals)
    table = results.table(columns)
    table.attrs["seed"] = seed
    if grid.trials > 1 and not rows.can_differ:
        warnings.warn(
            f"The {grid.trials} trials at each point cannot differ: x0 is given in full and no edge "
            "blinks at random. Use trials=1, leave x0 out, or make x0 or build a function of rng.",
            stacklevel=2,
        )
    _warn_of_failures(table)
    return table
