"""Making the rows of a sweep, and passing final states along its chains."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from .._running.options import Job
from .._system.support import check_supported
from .grid import Grid
from .measuring import Row
from .recipe import Recipe

_CHUNK = 4096  # rows turned into Python numbers at a time


def _is_random(job: Job) -> bool:
    switching = any(layer.is_random for layer in job.network.layers)
    return switching or bool(job.network.node.noises) or bool(np.isnan(job.start).any())


class Rows:
    """Makes rows on demand. Those of a chain must be asked for one step at a time."""

    def __init__(self, grid: Grid, recipe: Recipe, seeds: np.ndarray) -> None:
        self._grid, self._recipe, self._seeds = grid, recipe, seeds
        self._carried: dict[tuple[int, int], pd.DataFrame] = {}
        # The runs of a chain share their `rng`, and so whatever it builds.
        self._first_seeds = seeds.reshape(grid.points, grid.trials)[grid.steps == 0]
        self.can_differ = recipe.is_random

    def at(self, numbers: np.ndarray) -> Iterator[Row]:
        """Yield the rows with these numbers. The trials of a point share one job where they can."""
        grid, trials = self._grid, self._grid.trials
        is_shared, last = not (self._recipe.is_random or self._carried), None
        for start in range(0, len(numbers), _CHUNK):
            chunk = numbers[start : start + _CHUNK]
            for number, seed in zip(chunk.tolist(), self._seeds[chunk].tolist(), strict=True):
                if number // trials != last or not is_shared:
                    last, trial = divmod(number, trials)
                    carried = self._carried.get((grid.chains[last], trial)) if self._carried else None
                    first = seed if grid.carry is None else self._first_seeds.item(grid.chains[last], trial)
                    try:
                        job = self._recipe.job(grid.point(last), first, carried)
                    except Exception as error:
                        error.add_note(f"In the sweep's row {number} ({grid.where(number)}).")
                        raise
                    if grid.carry is not None:
                        check_supported("carry", job.network._system)
                    self.can_differ = self.can_differ or (trials > 1 and _is_random(job))
                yield Row(number, job, seed)

    def carry_on(self, finals: Mapping[int, pd.DataFrame]) -> None:
        """Keep rows' final states for the next step of their chains."""
        for row, final in finals.items():
            point, trial = divmod(row, self._grid.trials)
            self._carried[self._grid.chains[point], trial] = final
