"""The table in the manual, which is the only place where the figures are kept."""

import contextlib
import os
import platform
import re
import traceback
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from ._harness import Case, Row

START, END = "<!-- make bench: start -->", "<!-- make bench: end -->"
HEADER = ["Case", "Work", "graphdyn", "MB", "Beside", "Times as fast", "Target"]
PACKAGES = ["numba", "numpy", "scipy", "pandas", "jax", "jitcode"]


def has_avx512() -> bool:
    import llvmlite.binding

    return bool(llvmlite.binding.get_host_cpu_features().get("avx512f"))


def machine() -> str:
    processor = platform.machine()
    with contextlib.suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES)
    return (
        f"Measured on {os.cpu_count()} cores of {processor}, {'with' if has_avx512() else 'without'} AVX-512,"
        f" under {platform.system()} and Python {platform.python_version()}, with {versions}."
    )


def cells(row: Row) -> list[str]:
    return [*row[:5], row.target if row.is_met else f"**missed: {row.target or 'a result'}**"]


def collect(case: Case) -> list[Row]:
    """Print a case's rows as they come. If it fails, keep those that it gave."""
    rows = []
    try:
        for row in case():
            rows.append(row)
            print("  ", " | ".join(cells(row)), flush=True)
    except Exception:
        traceback.print_exc()
        rows.append(Row.failure())
    return rows


def _line(texts: Sequence[str]) -> str:
    return f"| {' | '.join(texts)} |"


def updated(page: str, name: str, rows: Sequence[Row], order: Sequence[str], measured_on: str) -> str:
    """Replace one case's rows. Those of cases not in `order`, or from another machine, are dropped."""
    before, rest = page.split(START)
    old, after = rest.split(END)
    found: dict[str, list[str]] = {}
    if measured_on in old:
        for line in re.findall(r"^\|.*", old, re.MULTILINE)[2:]:
            if label := line.split("|")[1].strip(" `"):
                lines = found[label] = []
            lines.append(line)
    found[name] = [_line(["" if k else f"`{name}`", *cells(row)]) for k, row in enumerate(rows)]
    body = [line for label in order for line in found.get(label, [])]
    table = [_line(HEADER), _line(["---"] * len(HEADER)), *body]
    return "\n".join([before + START, "", measured_on, "", *table, "", END + after])
