"""Gathering a sweep's rows into batches that fill the vector lanes. Results do not depend on how."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache

from .. import _checks
from .._engine.aggregate.delayed_sums import is_quicker_alone
from .._engine.batch import working_bytes
from .._engine.problem import Structure
from .._engine.runtime.buffers import round_up
from .._engine.simd.lanes import WIDTH
from .._running.options import Job
from .measuring import Row

_BATCHES_PER_WORKER = 3, 6  # at a fixed step, and under error control, where runs differ more in cost
_BATCH_BYTES = 2**26
_MOST_LANE_BYTES = 2**22  # beyond this, eight runs side by side fall out of the cache
_MOST_WAITING_ROWS, _MOST_WAITING_BYTES = 1024, 2**28

Kind = tuple[Structure, Hashable]


def _kind(job: Job) -> Kind:
    """Return what rows must share to be in one batch."""
    schedule, problem = job.schedule, job.network._problem
    stepping = schedule.method, schedule.atols, schedule.dt is None, schedule.samples, job.stop is None
    return problem.structure, (problem.system.model.start, stepping)


def _with_kinds(rows: Iterable[Row]) -> Iterator[tuple[Row, Kind]]:
    """Yield each row with its kind. One that is alone on a new graph joins the others that are."""
    seen, kind_of = set[int](), lru_cache(maxsize=1)(_kind)  # the trials of a point share their job
    for kind, alike in itertools.groupby(rows, lambda row: kind_of(row.job)):
        (structure, rest), mark = kind, hash(kind)
        first = [*itertools.islice(alike, 2 if structure.graphs and mark not in seen else 0)]
        if len(first) == 1:
            kind = Structure(structure.outline), rest
        seen = seen if len(seen) < _MOST_WAITING_ROWS else set()
        seen.add(mark)
        yield from ((row, kind) for row in itertools.chain(first, alike))


def batch_size(job: Job, rows: int, left: int, workers: int, most: int) -> int:
    """Return how many of `rows` jobs like this one to run together: about `most` or fewer, in whole lanes.

    The first batches are small, so that the workers start at once, and so are the last, when few rows are
    `left`, so that they end together.
    """
    nodes, working = job.start.shape[1], working_bytes(job.network._problem)
    all_lanes = 2 * workers * WIDTH * (job.sample_bytes + working)
    too_large = working > _MOST_LANE_BYTES or (
        all_lanes > _BATCH_BYTES and all_lanes > _checks.spare_memory()
    )
    if too_large or (nodes >= WIDTH and rows < workers * WIDTH // 4):
        return 1
    share = -(-rows // (_BATCHES_PER_WORKER[job.schedule.dt is None] * workers))
    tapered = min(WIDTH + 3 * (rows - left), 2 * left // (3 * workers))
    return round_up(max(1, min(share, tapered, most, _BATCH_BYTES // job.sample_bytes)), WIDTH)


def lanes_for(batch: list[Row]) -> int:
    """Return whether a batch is worth a lane for each run, as the number of runs side by side."""
    if is_quicker_alone(batch[0].job.network._problem):
        return 1
    nodes = batch[0].job.start.shape[1]
    return WIDTH if len(batch) > (2 if nodes >= WIDTH else 1) else 1


def batches(rows: Iterable[Row], size_for: Callable[[Job], int]) -> Iterator[list[Row]]:
    """Group rows by kind, holding back only a bounded number in the hope of company."""
    waiting: dict[Kind, tuple[list[Row], int, int]] = {}
    held_rows = held_bytes = 0
    for row, kind in _with_kinds(rows):
        problem = row.job.network._problem
        if kind not in waiting:
            waiting[kind] = [], size_for(row.job), 0
        batch, size, held = waiting[kind]
        # Rows on one graph share its arrays, and the graph in hand is held whatever waits.
        edges = [(w, problem.edges_visited(k)) for k, w in enumerate(problem.wirings) if w.listed]
        before = batch[-1].job.network._problem.wirings if batch else []
        footprint = working_bytes(problem) + 50 * sum(n for w, n in edges if w.per_arc or w not in before)
        most_bytes = _MOST_WAITING_BYTES + 50 * sum(n for _, n in edges)
        batch.append(row)
        waiting[kind] = batch, size, held + footprint
        held_rows, held_bytes = held_rows + 1, held_bytes + footprint
        if len(batch) == size or held_rows > size + _MOST_WAITING_ROWS or held_bytes > most_bytes:
            batch, _, held = waiting.pop(kind if len(batch) == size else next(iter(waiting)))
            held_rows, held_bytes = held_rows - len(batch), held_bytes - held
            yield batch
    yield from (batch for batch, _, _ in waiting.values())
