"""Time ``graphdyn wta`` on the 4x4 matrix, with an empty and a filled compile cache, and ``--help``.

Run it as ``python benchmarks/commands.py``. It exits with status 1 if a case misses its target.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import graphdyn
import topologies

MATRIX = str(Path(__file__).parents[1] / "studies" / "data" / "devoe-4x4.csv")
BLINKING = ["wta", MATRIX, "--tau", "0.001", "--seed", "1"]
REPEATS = 3
CASES = {  # arguments, whether the cache starts empty, and the target in seconds
    "wta, cold": (["wta", MATRIX], True, 10),
    "wta, warm": (["wta", MATRIX], False, 2.5),
    "wta --tau, cold": (BLINKING, True, 10),
    "wta --tau, warm": (BLINKING, False, 2.5),
    "--help": (["--help"], False, 0.5),
}


def seconds(arguments: list[str], cache: Path) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "graphdyn", *arguments],
        env=os.environ | {"GRAPHDYN_CACHE": str(cache)},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return time.perf_counter() - start


def main() -> int:
    for package in (graphdyn, topologies):  # as an installer would
        compileall.compile_dir(package.__path__[0], quiet=1)
    missed = False
    print(f"{'case':18}{'best':>8}{'target':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for name, (arguments, is_cold, target) in CASES.items():
            if is_cold:  # the warm case that follows uses the same caches
                caches = [Path(tempfile.mkdtemp(dir=folder)) for _ in range(REPEATS)]
            best = min(seconds(arguments, cache) for cache in caches)
            missed |= best > target
            print(f"{name:18}{best:7.2f}s{target:7.1f}s")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
