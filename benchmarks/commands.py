"""Time ``graphdyn wta`` on the 4x4 matrix, with an empty and a filled compile cache, and ``--help``.

Run it as ``python benchmarks/commands.py``. It exits with status 1 if a case misses its target.
"""

import compileall
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from _timing import Report, best_times

import graphdyn
import topologies

MATRIX = str(Path(__file__).parents[1] / "studies" / "data" / "devoe-4x4.csv")
BLINKING = ["wta", MATRIX, "--tau", "0.001", "--seed", "1"]
CASES = {  # arguments, whether the cache starts empty, and the target in seconds
    "wta, cold": (["wta", MATRIX], True, 10),
    "wta, warm": (["wta", MATRIX], False, 2.5),
    "wta --tau, cold": (BLINKING, True, 10),
    "wta --tau, warm": (BLINKING, False, 2.5),
    "--help": (["--help"], False, 0.5),
}


def command(arguments: list[str], folder: str, is_cold: bool) -> None:
    subprocess.run(
        [sys.executable, "-m", "graphdyn", *arguments],
        env=os.environ | {"GRAPHDYN_CACHE": tempfile.mkdtemp(dir=folder) if is_cold else folder},
        stdout=subprocess.DEVNULL,
        check=True,
    )


def main() -> int:
    for package in (graphdyn, topologies):  # as an installer would
        compileall.compile_dir(package.__path__[0], quiet=1)
    report = Report()
    for name, (arguments, is_cold, target) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:  # the untimed first call fills a warm case's cache
            (best,) = best_times(partial(command, arguments, folder, is_cold))
        report.at_most(name, best, target, "s")
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
