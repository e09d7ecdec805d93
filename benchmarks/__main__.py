"""Time graphdyn, and put the rows in docs/speed.md. The status is 1 if a case fails or misses a target."""

import argparse
import importlib
import sys
import time
import traceback
from pathlib import Path

from . import _table
from ._harness import CASES, Row, fresh

GROUPS = (
    "runs structure million sweeps limits blinking chua dynamics stability analysis cnn learning graphs "
    "papers files commands"
)
PAGE = Path(__file__).parents[1] / "docs" / "speed.md"


def main() -> int:
    for group in GROUPS.split():  # in the order of the table
        importlib.import_module(f"{__package__}.{group}")
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__, epilog=", ".join(CASES))
    parser.add_argument("names", nargs="*", help="groups, cases or the start of their names; by default all")
    parser.add_argument("--dry", action="store_true", help="print the rows, and leave the manual alone")
    arguments = parser.parse_args()
    for start in arguments.names:
        if not any(name.startswith(start) for name in CASES):
            parser.error(f"no case starts with {start!r}; --help lists them")
    missed = []
    for name in (name for name in CASES if name.startswith(tuple(arguments.names or [""]))):
        print(f"== {name}", flush=True)
        began = time.perf_counter()
        try:
            rows = fresh(_table.collect, CASES[name])
        except Exception:  # the process died
            traceback.print_exc()
            rows = [Row.failure()]
        print(f"   ({time.perf_counter() - began:.0f} s)", flush=True)
        missed += [name] * any(not row.is_met for row in rows)
        if not arguments.dry:
            page = _table.updated(PAGE.read_text("utf-8"), name, rows, list(CASES), _table.machine())
            PAGE.write_text(page, "utf-8")
    print("Missed or failed: " + ", ".join(missed) if missed else "Every target is met.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
