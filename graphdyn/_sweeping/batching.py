"""Gathering a sweep's rows into batches that fill the vector lanes. Results do not depend on how."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from .. import _checks
from .._engine.aggregate.delayed_sums import is_quicker_alone
from .._engine.batch import working_bytes
from .._engine.problem import Structure
from .._engine.runtime.buffers import round_up
from .._engine.simd.lanes import WIDTH
from .._running.ensemble import Ensemble
from .measuring import Group

_BATCHES_PER_WORKER = 3, 6  # at a fixed step, and under error control, where runs differ more in cost
_BATCH_BYTES = 2**26
_MOST_LANE_BYTES = 2**22  # beyond this, eight runs side by side fall out of the cache
_MOST_WAITING_ROWS, _MOST_WAITING_BYTES = 1024, 2**28

Kind = tuple[Structure, Hashable]


def _kind(ensemble: Ensemble) -> Kind:
    """Return what rows must share to be in one batch."""
    job, schedule, problem = ensemble.job, ensemble.job.schedule, ensemble.problem
    stepping = schedule.method, schedule.atols, schedule.dt is None, schedule.samples, job.stop is None
    return problem.structure, (problem.system.model.start, stepping)


def row_count(groups: Iterable[Group]) -> int:
    """Return how many rows some groups have."""
    return sum(len(group.numbers) for group in groups)


def _with_kinds(groups: Iterable[Group]) -> Iterator[tuple[Group, Kind]]:
    """Yield each group with its kind. A row that is alone on a new graph joins the others that are."""
    seen = set[int]()
    for kind, alike in itertools.groupby(groups, lambda group: _kind(group.ensemble)):
        (structure, rest), mark = kind, hash(kind)
        first = [*itertools.islice(alike, 2 if structure.graphs and mark not in seen else 0)]
        if row_count(first) == 1:
            kind = Structure(structure.outline), rest
        seen = seen if len(seen) < _MOST_WAITING_ROWS else set()
        seen.add(mark)
        yield from ((group, kind) for group in itertools.chain(first, alike))


def batch_size(ensemble: Ensemble, rows: int, left: int, workers: int, most: int) -> int:
    """Return how many of `rows` runs like these to run together: about `most` or fewer, in whole lanes.

    The first batches are small, so that the workers start at once, and so are the last, when few rows are
    `left`, so that they end together.
    """
    job = ensemble.job
    nodes, working = job.start.shape[1], working_bytes(ensemble.problem)
    all_lanes = 2 * workers * WIDTH * (job.sample_bytes + working)
    too_large = working > _MOST_LANE_BYTES or (
        all_lanes > _BATCH_BYTES and all_lanes > _checks.spare_memory()
    )
    if (
        too_large
        or is_quicker_alone(ensemble.problem, [job])
        or (nodes >= WIDTH and rows < workers * WIDTH // 4)
    ):
        return 1
    share = -(-rows // (_BATCHES_PER_WORKER[job.schedule.dt is None] * workers))
    tapered = min(WIDTH + 3 * (rows - left), 2 * left // (3 * workers))
    return round_up(max(1, min(share, tapered, most, _BATCH_BYTES // job.sample_bytes)), WIDTH)


def lanes_for(batch: list[Group]) -> int:
    """Return whether a batch is worth a lane for each run, as the number of runs side by side."""
    ensemble = batch[0].ensemble
    if is_quicker_alone(ensemble.problem, (each.ensemble.job for each in batch)):
        return 1
    return WIDTH if row_count(batch) > (2 if ensemble.job.start.shape[1] >= WIDTH else 1) else 1


@dataclass(slots=True)
class _Waiting:
    """A batch that is being filled."""

    size: int
    rows: int = 0
    footprint: int = 0
    groups: list[Group] = field(default_factory=list)


def batches(groups: Iterable[Group], size_for: Callable[[Ensemble], int]) -> Iterator[list[Group]]:
    """Cut and join groups by kind, holding back only a bounded number of rows in the hope of company."""
    waiting: dict[Kind, _Waiting] = {}
    held_rows = held_bytes = 0
    for group, kind in _with_kinds(groups):
        first, problem = 0, group.ensemble.problem
        # Rows on one graph share its arrays, and the graph in hand is held whatever waits.
        edges = [(w, 50 * problem.edges_visited(k)) for k, w in enumerate(problem.wirings) if w.listed]
        row_bytes, most_bytes = working_bytes(problem), _MOST_WAITING_BYTES + sum(size for _, size in edges)
        while first < len(group.numbers):
            if (batch := waiting.get(kind)) is None:
                size = min(size_for(group.ensemble), _MOST_WAITING_BYTES // row_bytes + 1)
                batch = waiting[kind] = _Waiting(size)
            before = batch.groups[-1].ensemble.problem.wirings if batch.groups else []
            rows = min(batch.size - batch.rows, len(group.numbers) - first)
            footprint = rows * row_bytes + sum(size for w, size in edges if w.per_arc or w not in before)
            batch.groups.append(group.part(first, first := first + rows))
            batch.rows, batch.footprint = batch.rows + rows, batch.footprint + footprint
            held_rows, held_bytes = held_rows + rows, held_bytes + footprint
            is_full = batch.rows == batch.size
            if is_full or held_rows > batch.size + _MOST_WAITING_ROWS or held_bytes > most_bytes:
                batch = waiting.pop(kind if is_full else next(iter(waiting)))
                held_rows, held_bytes = held_rows - batch.rows, held_bytes - batch.footprint
                yield batch.groups
    yield from (batch.groups for batch in waiting.values())
