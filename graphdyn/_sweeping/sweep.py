"""Many runs, as one tidy table."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import InputError
from .._running.network import Network
from .._running.run import Run
from .._storing.files import as_path
from .._system.parts import Model
from .executors import check_executor
from .grid import Grid
from .measuring import Group, Measurer, checked_measures
from .recipe import Recipe
from .results import Results
from .rows import Rows
from .workers import Workers, progress_bar


def _until_error(groups: Iterable[Group], errors: list[Exception]) -> Iterator[Group]:
    """End quietly where a row cannot be made, so that the rows before it are still run and stored."""
    try:
        yield from groups
    except Exception as error:
        errors.append(error)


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
    over: Mapping[Any, Any] | pd.DataFrame | None = None,
    *,
    trials: int = 1,
    measure: Mapping[str, Callable[[Run], Any]] | Callable[[Run], Any] | None = None,
    seed: int | np.random.Generator | None = None,
    paired: bool = False,
    carry: str | tuple[int, str] | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    store: str | os.PathLike[str] | None = None,
    verify: bool = True,
    executor: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Simulate many runs on all cores, and return a table with a row for each.

    Parameters
    ----------
    build : Network, Model or callable
        The network, or a function from swept names to one. A network or model takes the swept names
        that are its node or coupling parameters; where a name is not unique, sweep
        ``(layer_position, name)`` or ``("node", name)``. A function gets only the names that it asks for,
        and may ask for ``rng``, the row's ``np.random.default_rng(seed)``, for a fresh graph in each trial.
    over : mapping or DataFrame, optional
        Each name maps to a sequence, or to a mapping of label to value, and the names are crossed.
        A DataFrame lists the points instead.
    trials : int
        The number of runs at each point, each with its own seed.
    measure : mapping, optional
        Each column's name maps to a function of a Run. A dict or Series result spreads over columns.
        One made by `batched` gets many runs at once. By default, the column ``run`` keeps every Run whole.
    seed : int or Generator, optional
        A row's seed follows from this one, its point and its trial. `simulate` with the row's seed
        replays it bit for bit. The sweep's own is kept in ``table.attrs["seed"]``.
    paired : bool
        Give trial k the same seed at every point.
    carry : str, optional
        The name along which each run starts from the previous one's final state, for hysteresis.
        Its values may repeat, and a column ``step`` counts them. Each run has its own seed, but
        all of a chain get the ``rng`` of its first.
    workers : int, optional
        The number of threads; by default, one for each core. With `executor`, how many batches it
        runs at once, if it cannot tell. Results do not depend on it.
    progress : bool, optional
        Whether to show a progress bar; by default, only on a terminal or in a notebook.
    store : path-like, optional
        A folder to which rows are written as they finish, and which ``pandas.read_parquet`` opens.
        Run again, the sweep does only the rows that are missing, with the stored seed if none is
        given. If a network, setting or measure has changed, it refuses and says what differs.
    verify : bool
        Before rows are added to a store, a few of its own are run again, and must give the same results.
        False skips that, and the comparison of code that stands in for it where the rows are from 0.1.0.
    executor : concurrent.futures.Executor or dask.distributed.Client, optional
        Where to run and measure the batches, in place of this process's threads. It is left open.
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
    grid, paired = Grid(over, trials, carry), bool(paired)
    recipe, columns = Recipe(build, options, grid.names), grid.columns()
    measures = checked_measures(measure, {*columns, "seed", "status", "reason"})
    measurer, verify = (
        Measurer(measures, carry is not None, store is not None),
        _checks.flag("verify", verify),
    )
    workers = None if workers is None else _checks.count("workers", workers)
    seed = None if seed is None else _checks.seed(seed)
    check_executor(executor)
    results, errors = Results(measures), list[Exception]()
    with ExitStack() as stack:
        if store is not None:
            from .checking.replay import Replay
            from .folder import Folder  # these bring in Parquet, which a sweep in memory can do without
            from .store import Store, stored_seed

            if measure is None:
                raise InputError("A store holds measures, not whole runs: give measure={'name': function}.")
            folder = Folder(as_path("store", store))
            stack.enter_context(folder.locked())
            seed = stored_seed(folder) if seed is None else seed
        seed = _checks.seed(seed)
        seeds = columns["seed"] = grid.seeds(seed, paired)
        rows = Rows(grid, recipe, seeds, by_point=store is not None)
        done, keep, check = np.zeros(grid.rows, bool), None, None
        if store is not None:
            replay = Replay(measurer, executor, workers) if verify else None
            stored = Store(folder, grid, recipe, seeds, {"seed": seed, "paired": paired}, measures, replay)
            results.blocks, done = stored.resume(rows)
            writer = stack.enter_context(stored.writer())
            keep, check = writer.keep, writer.check
        bar = stack.enter_context(progress_bar(grid.rows, int(done.sum()), progress))
        pool = stack.enter_context(Workers(measurer, executor, workers, bar, keep, check))
        for numbers in grid.stages():
            numbers = numbers[~done[numbers]]
            todo = rows.groups(numbers)
            todo = todo if store is None else _until_error(stored.noting(todo), errors)
            for outcome in pool.run(todo, len(numbers)):
                results.add(outcome.cells, outcome.blocks)
                rows.carry_on(outcome.finals)
            if errors:
                raise errors[0]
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
