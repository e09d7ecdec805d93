"""Timing work beside its baseline, and reporting it against a target."""

import time
from collections.abc import Callable
from typing import Any

REPEATS = 3


def best_times(*jobs: Callable[[], Any], repeats: int = REPEATS) -> list[float]:
    """Return each job's least wall time, warm. They take turns, so that a busy moment hits all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats + 1):
        for job, spent in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            spent.append(time.perf_counter() - start)
    return [min(spent[1:]) for spent in times]


class Report:
    """Prints a row for each case, and remembers whether any missed its target."""

    def __init__(self) -> None:
        self.missed = False

    def at_least(self, case: str, ours: float, theirs: float, target: float) -> None:
        ratio = theirs / ours
        self._row(f"{case:58}{ours:8.3f} s{theirs:8.3f} s{ratio:7.1f}x, target {target:g}x", ratio >= target)

    def at_most(self, case: str, value: float, target: float, unit: str) -> None:
        self._row(f"{case:58}{value:8.3g} {unit}, target {target:g} or less", value <= target)

    def _row(self, text: str, is_met: bool) -> None:
        self.missed |= not is_met
        print(text + ("" if is_met else "  MISSED"), flush=True)
