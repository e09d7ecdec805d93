"""Keeping threads or an executor busy with batches, with a progress bar and a prompt answer to Ctrl-C."""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any

from tqdm.auto import tqdm

from .._engine.runtime.threads import available_cores
from .._running.ensemble import Ensemble
from .batching import batch_size, batches, lanes_for, row_count
from .executors import Remote
from .measuring import Group, Keep, Measurer, Outcome

_POLL_SECONDS = 0.2
_HANDOVER_SECONDS = 1e-5  # lets waiting workers have the interpreter now, and not in 5 ms
_MOST_ROWS = 512
_MOST_BULK_ROWS = 8192  # where a batch is sent to another process, or measured all at once
_PACED_SECONDS = 0.7  # for one batch, whose runs cannot be stored or shown until it ends


class Workers:
    """The workers of one sweep. The kernels release the interpreter lock, so threads run in parallel.

    `keep` gets each row as it is finished, on another thread, so that a slow `build` holds up nothing.
    `check` is called while waiting, and may raise to end the sweep.
    """

    def __init__(
        self,
        measurer: Measurer,
        executor: Any,
        workers: int | None,
        bar: tqdm,
        keep: Keep | None = None,
        check: Callable[[], None] | None = None,
    ) -> None:
        self._measurer, self._bar, self._keep, self._check = measurer, bar, keep, check
        is_local = executor is None or isinstance(executor, ThreadPoolExecutor)
        self._remote = None if is_local else Remote(executor, measurer)
        self._given = workers or (getattr(executor, "_max_workers", None) if is_local else None)
        self._cores, self._owns_pool = available_cores(), executor is None
        self._pool = ThreadPoolExecutor(self._count(), "graphdyn") if executor is None else executor
        self._is_paced = keep is not None or not is_local
        self._most_rows = 1 if self._is_paced else _MOST_BULK_ROWS if measurer.makes_blocks else _MOST_ROWS
        self._pending: set[Future[Any]] = set()
        self._ended: queue.SimpleQueue[tuple[Future[Any], Outcome | BaseException]] = queue.SimpleQueue()
        self._cancelled = threading.Event()
        self._finished, self._under_way = bar.n, dict[int, float]()

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *exception: Any) -> None:
        self._cancelled.set()
        for future in self._pending:
            future.cancel()
        if self._owns_pool:
            self._pool.shutdown(wait=False)
        if self._remote:
            self._remote.close()

    def _count(self) -> int:
        return self._given or (self._remote and self._remote.workers()) or self._cores

    def run(self, groups: Iterable[Group], count: int) -> Iterator[Outcome]:
        """Yield the outcomes of `count` rows as they are ready, taking new rows only as there is room."""
        left, threads = count, max(1, self._count() // max(count, 1))  # idle workers help with large runs

        def size_for(ensemble: Ensemble) -> int:
            return batch_size(ensemble, count, left, self._count(), self._most_rows)

        for batch in batches(groups, size_for):
            left -= row_count(batch)
            future = (
                self._remote.submit(batch) if self._remote else self._pool.submit(self._work, batch, threads)
            )
            self._pending.add(future)
            future.add_done_callback(self._receive)
            if left:
                time.sleep(_HANDOVER_SECONDS)
            while len(self._pending) > 2 * self._count() or not self._ended.empty():
                yield from self._collect()
        while self._pending:
            yield from self._collect()

    def _work(self, batch: list[Group], threads: int) -> Outcome:
        first = batch[0].numbers.item(0)

        def report(done: float) -> None:
            if self._cancelled.is_set():
                raise CancelledError
            self._under_way[first] = max(done, self._under_way.get(first, 0))

        return self._measurer(batch, lanes_for(batch), threads, report, self._keep)

    def _receive(self, future: Future[Any]) -> None:
        try:
            outcome = self._remote.outcome(future) if self._remote else future.result()
            if self._remote and self._keep:
                for number, cells in outcome.cells.items():
                    self._keep(number, cells, outcome.finals.get(number))
            self._ended.put((future, outcome))
        except BaseException as error:  # for the sweep's own thread to raise
            self._ended.put((future, error))

    def _collect(self) -> Iterator[Outcome]:
        if self._check:
            self._check()
        try:
            future, outcome = self._ended.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            pass
        else:
            self._pending.remove(future)
            if isinstance(outcome, BaseException):
                raise outcome
            self._under_way.pop(outcome.numbers.item(0), None)
            self._finished += len(outcome.numbers)
            if self._is_paced:
                most = _MOST_BULK_ROWS if self._remote else _MOST_ROWS
                self._most_rows = min(most, int(len(outcome.numbers) * _PACED_SECONDS / outcome.seconds))
            yield outcome
        self._bar.update(int(self._finished + sum(self._under_way.copy().values())) - self._bar.n)


def progress_bar(rows: int, done: int, progress: bool | None) -> tqdm:
    """Return the bar of a sweep. By default it shows only on a terminal or in a notebook, after a moment."""
    hidden, delay = None if progress is None else not progress, 0 if progress else 0.5
    return tqdm(total=rows, initial=done, unit="run", disable=hidden, delay=delay, smoothing=0.05)
