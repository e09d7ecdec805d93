"""Running batches on a pool of threads, with a progress bar and a prompt answer to Ctrl-C."""

import os
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from typing import Any

from tqdm.auto import tqdm

from .batching import lanes_for
from .measuring import Measurer, Outcome, Row

_POLL_SECONDS = 0.2


def available_cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """A pool for one sweep. The kernels release the interpreter lock, so its threads run in parallel."""

    def __init__(self, measurer: Measurer, workers: int, rows: int, progress: bool | None) -> None:
        self._measurer, self._workers = measurer, workers
        self._pool, self._cancelled = ThreadPoolExecutor(workers, "graphdyn"), threading.Event()
        self._finished, self._under_way = 0, dict[int, float]()
        hidden = None if progress is None else not progress  # None hides it unless on a terminal
        self._bar = tqdm(total=rows, unit="run", disable=hidden, delay=0 if progress else 0.5, smoothing=0.05)

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *exception: Any) -> None:
        self._cancelled.set()
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._bar.close()

    def run(self, batches: Iterable[list[Row]]) -> Iterator[Outcome]:
        """Yield each batch's outcome as it is ready, taking new batches only as there is room."""
        pending: set[Future[Outcome]] = set()
        for batch in batches:
            pending.add(self._pool.submit(self._work, batch))
            while len(pending) > 2 * self._workers:
                yield from self._collect(pending)
        while pending:
            yield from self._collect(pending)

    def _work(self, batch: list[Row]) -> Outcome:
        first = batch[0].number

        def report(done: float) -> None:
            if self._cancelled.is_set():
                raise CancelledError
            self._under_way[first] = max(done, self._under_way.get(first, 0))

        return self._measurer(batch, lanes_for(batch), report)

    def _collect(self, pending: set[Future[Outcome]]) -> Iterator[Outcome]:
        for future in wait(pending, _POLL_SECONDS, FIRST_COMPLETED).done:
            pending.remove(future)
            outcome = future.result()
            self._under_way.pop(next(iter(outcome.cells)), None)
            self._finished += len(outcome.cells)
            yield outcome
        self._bar.update(int(self._finished + sum(self._under_way.copy().values())) - self._bar.n)
