"""Making the rows of a sweep, and passing final states along its chains."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._running.ensemble import Ensemble
from .._system.support import check_supported
from .grid import Grid
from .measuring import Group, Row
from .recipe import Recipe

_CHUNK = 2**16  # rows whose columns are made at a time


def _is_random(ensemble: Ensemble) -> bool:
    job = ensemble.job
    starts = job.start if ensemble.starts is None else ensemble.starts
    switching = any(layer.is_random for layer in job.network.layers)
    return switching or bool(job.network.node.noises) or bool(np.isnan(starts).any())


class Rows:
    """Makes rows on demand. Those of a chain must be asked for one step at a time.

    `by_point` gives each point a job of its own, even where columns would do: a store describes each.
    """

    def __init__(self, grid: Grid, recipe: Recipe, seeds: np.ndarray, by_point: bool = True) -> None:
        self._grid, self._recipe, self._seeds = grid, recipe, seeds
        self._carried: dict[tuple[int, int], pd.DataFrame] = {}
        # The runs of a chain share their `rng`, and so whatever it builds.
        self._first_seeds = seeds.reshape(grid.points, grid.trials)[grid.steps == 0]
        self.can_differ = recipe.is_random
        self._in_columns = (
            not by_point
            and grid.carry is None
            and recipe.varies_values_alone
            and all(np.isfinite(grid.axes[name].floats).all() for name in recipe.parameters)
        )

    def groups(self, numbers: np.ndarray) -> Iterator[Group]:
        """Yield the rows with these numbers, in as few ensembles as will do."""
        for first in range(0, len(numbers), _CHUNK):
            chunk = numbers[first : first + _CHUNK]
            whole = self._as_columns(chunk) if self._in_columns else None
            for group in self._by_point(chunk) if whole is None else [whole]:
                if self._grid.trials > 1 and not self.can_differ:
                    self.can_differ = _is_random(group.ensemble)
                yield group

    def at(self, numbers: np.ndarray) -> Iterator[Row]:
        """Yield the rows with these numbers one by one, if they are made `by_point`."""
        for own, ensemble in self.groups(numbers):
            yield from map(Row, own.tolist(), itertools.repeat(ensemble.job), ensemble.seeds.tolist())

    def _note(self, error: Exception, number: int) -> None:
        error.add_note(f"In the sweep's row {number} ({self._grid.where(number)}).")

    def _ensemble(self, number: int, seeds: np.ndarray) -> Ensemble:
        """Return the job of a row, to be run with these seeds."""
        grid, (point, trial) = self._grid, divmod(number, self._grid.trials)
        carried = self._carried.get((grid.chains[point], trial)) if self._carried else None
        first = seeds.item(0) if grid.carry is None else self._first_seeds.item(grid.chains[point], trial)
        try:
            job, like = self._recipe.job(grid.point(point), first, carried)
        except Exception as error:
            self._note(error, number)
            raise
        if grid.carry is not None:
            check_supported("carry", job.network._system)
        return Ensemble(job, seeds, like)

    def _by_point(self, numbers: np.ndarray) -> Iterator[Group]:
        is_shared, seeds = not (self._recipe.is_random or self._carried), self._seeds[numbers]
        jobs = numbers // self._grid.trials if is_shared else numbers
        bounds = [*np.flatnonzero(np.diff(jobs, prepend=-1)).tolist(), len(numbers)]
        for first, last in itertools.pairwise(bounds):
            yield Group(numbers[first:last], self._ensemble(numbers.item(first), seeds[first:last]))

    def _as_columns(self, numbers: np.ndarray) -> Group | None:
        """Return rows as one job with columns, if their jobs would differ in no more than those."""
        grid, recipe = self._grid, self._recipe
        ensemble, points = self._ensemble(numbers.item(0), self._seeds[numbers]), numbers // grid.trials
        if (symbols := recipe.symbols_in_columns(ensemble.job)) is None:
            return None
        indices = {name: index[points] for name, index in grid.indices.items()}
        ensemble.values = {x: grid.axes[name].floats[indices[name]] for name, x in symbols.items()}
        ensemble.points = {name: axis.objects[indices[name]] for name, axis in grid.axes.items()}
        if names := recipe.names_in_start:
            key: Any = 0
            for name in names:
                key = pd.factorize(key * len(grid.axes[name].values) + indices[name])[0]
            starts = []
            for number in numbers[np.unique(key, return_index=True)[1]].tolist():
                try:
                    starts.append(recipe.start(grid.point(number // grid.trials), ensemble.job))
                except Exception as error:
                    self._note(error, number)
                    raise
                if starts[-1] is None:
                    return None
            ensemble.starts = np.array(starts)[key]
        return Group(numbers, ensemble)

    def carry_on(self, finals: Mapping[int, pd.DataFrame]) -> None:
        """Keep rows' final states for the next step of their chains."""
        for row, final in finals.items():
            point, trial = divmod(row, self._grid.trials)
            self._carried[self._grid.chains[point], trial] = final
