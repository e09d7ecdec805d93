"""Sending batches to other processes, through an Executor or a Dask Client."""

import io
import sys
import time
from concurrent.futures import Executor, Future
from typing import Any

import cloudpickle

from .._errors import InputError
from .._system.parts import Coupling, Model
from .batching import lanes_for
from .measuring import Group, Measurer, Outcome

_RECOUNT_SECONDS = 2.0


def _is_dask_client(executor: Any) -> bool:
    return "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client)


def check_executor(executor: Any) -> None:
    """Refuse what cannot run batches."""
    if not isinstance(executor, Executor | None) and not _is_dask_client(executor):
        raise InputError(
            f"executor must be a concurrent.futures.Executor or a dask.distributed.Client, not {executor!r}. "
            "For a Dask cluster, pass Client(cluster); for a number of threads, use workers=."
        )


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # Left to itself, each model would make a pickle of its own, with another copy of its function.
        if isinstance(value, Model | Coupling):
            return object.__new__, (type(value),), vars(value)
        return super().reducer_override(value)


def _pickled(value: Any, what: str) -> bytes:
    try:
        _Pickler(stream := io.BytesIO()).dump(value)
        return stream.getvalue()
    except Exception as error:
        raise InputError(
            f"{what} cannot be sent between processes ({type(error).__name__}: {error}). Keep open files, "
            "locks and the like out of it, or leave executor out."
        ) from error


def _work(measurer: bytes, batch: bytes) -> bytes:
    groups = cloudpickle.loads(batch)
    return _pickled(cloudpickle.loads(measurer)(groups, lanes_for(groups)), "What a measure returned")


class Remote:
    """The user's executor, for one sweep. It is left open.

    Everything travels as bytes from cloudpickle, since an executor's own pickle refuses lambdas and
    looks for a script's functions by name.
    """

    def __init__(self, executor: Any, measurer: Measurer) -> None:
        self._measurer = _pickled(measurer, "A measure")
        self._client = executor if _is_dask_client(executor) else None
        self._executor = executor.get_executor(pure=False) if self._client else executor
        self._workers, self._counted = getattr(executor, "_max_workers", None), -_RECOUNT_SECONDS

    def workers(self) -> int | None:
        """Return how many batches can run at once, if that is known. A cluster may grow at any time."""
        if self._client and time.monotonic() > self._counted + _RECOUNT_SECONDS:
            self._workers, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return self._workers

    def submit(self, batch: list[Group]) -> Future[bytes]:
        """Start a batch. It is one pickle, so that what its rows share is still shared on arrival."""
        rows = _pickled(batch, "A network, a swept value or stop")
        return self._executor.submit(_work, self._measurer, rows)

    @staticmethod
    def outcome(future: Future[bytes]) -> Outcome:
        """Return what a finished batch sent back."""
        return cloudpickle.loads(future.result())

    def close(self) -> None:
        """Withdraw this sweep's tasks from a cluster."""
        if self._client:
            self._executor.shutdown(wait=False)
