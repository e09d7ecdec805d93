"""Timing jobs beside their peers, and making rows of the results."""

import contextlib
import ctypes
import math
import multiprocessing
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

LEAST_SECONDS, MOST_CALLS = 0.2, 1000  # a quick job is repeated until it reaches either
PATIENCE = 1.5  # seconds, after which a peer is not called again


class Row(NamedTuple):
    work: str
    figure: str
    memory: str = ""
    beside: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool = True

    @classmethod
    def failure(cls) -> "Row":
        return cls("the case did not finish", "failed", is_met=False)


class Timing(NamedTuple):
    seconds: float
    megabytes: float = math.nan
    result: Any = None


Job = Callable[[], Any]
Rows = Iterator[Row]
Case = Callable[[], Rows]
CASES: dict[str, Case] = {}


def case(function: Case) -> Case:
    """Register a generator of rows as `module.function`."""
    CASES[f"{function.__module__.rpartition('.')[2]}.{function.__name__}"] = function
    return function


def fresh(function: Callable[..., Any], *arguments: Any, **environment: str) -> Any:
    """Call a function in a new interpreter, with more variables in its environment."""
    context = multiprocessing.get_context("spawn")
    with mock.patch.dict(os.environ, environment), ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


def peak_megabytes() -> float:
    """Return the high-water mark of this process's resident memory, which only Linux tells."""
    with contextlib.suppress(OSError):
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
    return math.nan


def once(job: Job, *, watch: bool = True) -> Timing:
    """Time one call. To `watch` what it adds to the resident memory resets the high-water mark."""
    if watch:
        with contextlib.suppress(OSError, AttributeError, TypeError):
            ctypes.CDLL(None).malloc_trim(0)  # or the job would reuse freed pages unseen
            Path("/proc/self/clear_refs").write_text("5")
    before, began = peak_megabytes() if watch else math.nan, time.perf_counter()
    result = job()
    seconds = time.perf_counter() - began
    return Timing(seconds, peak_megabytes() - before if watch else math.nan, result)


def timed(*jobs: Job, calls: int = 3) -> list[Timing]:
    """Return each job's least time, and the memory and result of its second call, or of its only one.

    The first job is called at least `calls` times, since it may compile; its peers are ready to run. They
    take turns, so that a busy moment hits all alike.
    """
    times: list[list[float]] = [[] for _ in jobs]
    kept = [Timing(math.nan)] * len(jobs)

    def is_due(k: int) -> bool:
        if len(times[k]) < calls:
            return k == 0 or sum(times[k]) < PATIENCE
        return len(times[k]) < min(MOST_CALLS, LEAST_SECONDS / min(times[k]))

    while waiting := list(filter(is_due, range(len(jobs)))):
        for k in waiting:
            is_kept = len(times[k]) < 2
            timing = once(jobs[k], watch=is_kept)
            times[k].append(timing.seconds)
            kept[k] = timing if is_kept else kept[k]
    return [timing._replace(seconds=min(t)) for timing, t in zip(kept, times, strict=True)]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{number(scale * seconds)} {unit}"


def versus(
    work: str,
    ours: Timing,
    peers: Mapping[str, Timing],
    *,
    faster: float | None = None,
    within: float | None = None,
) -> Row:
    """Set a timing beside the fastest peer. It must be `faster` times as fast, and take `within` seconds."""
    beside, ratio, targets = "", math.nan, {}
    if peers:
        name = min(peers, key=lambda name: peers[name].seconds)
        beside, ratio = f"{name}: {duration(peers[name].seconds)}", peers[name].seconds / ours.seconds
    if faster:
        targets[f"{number(faster)}×"] = ratio >= faster
    if within:
        targets[duration(within)] = ours.seconds <= within
    memory = "" if math.isnan(ours.megabytes) else f"{max(0, ours.megabytes):,.0f}"
    cells = duration(ours.seconds), memory, beside, f"{number(ratio)}×" if peers else "", ", ".join(targets)
    return Row(work, *cells, all(targets.values()))


def agree(ours: Timing, peers: Mapping[str, Timing], atol: float) -> None:
    for name, theirs in peers.items():
        np.testing.assert_allclose(theirs.result, ours.result, rtol=0, atol=atol, err_msg=f"{name} differs")


def compare(
    work: str,
    job: Job,
    peers: Mapping[str, Job],
    *,
    atol: float | None = None,
    calls: int = 3,
    **targets: float | None,
) -> Row:
    """Time a job and its peers, and check that their results agree within `atol`, if it is given."""
    ours, *rest = timed(job, *peers.values(), calls=calls)
    theirs = dict(zip(peers, rest, strict=True))
    if atol is not None:
        agree(ours, theirs, atol)
    return versus(work, ours, theirs, **targets)


def figure(work: str, value: float, unit: str = "", beside: str = "", *, at_most: float | None = None) -> Row:
    """Make a row of something other than a time."""
    target = "" if at_most is None else f"≤ {number(at_most)}{unit}"
    return Row(work, number(value) + unit, "", beside, "", target, at_most is None or value <= at_most)
