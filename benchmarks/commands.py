"""The commands, from a process's start to its end, beside a Python that only imports what they all need."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import graphdyn
import topologies

from ._harness import Rows, Timing, case, versus
from ._systems import DATA, picture, small_world, uniform

# A child's peak memory counts its parent's too, so a small parent comes between.
LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
# The command line, whether to time it with an empty cache too, and the target in seconds when warm.
LINES = [
    ("--help", False, 0.5),
    ("wta devoe-4x4.csv", True, 2.5),
    ("wta devoe-4x4.csv --tau 0.001 --seed 1", True, 2.5),
    ("wta devoe-4x4.csv --tau 0.001 --seed 1 --trials 500 --plot out.png", False, None),
    ("wta 200x200.csv", False, None),
    ("sync ring:4 --model lorenz --trials 4 --seed 1", False, None),
    ("sync ring:8 --seed 1 --out results", False, None),
    ("cnn hole_filling 32x32.png out.png", False, None),
    ("cnn hole_filling 512x512.png out.png", False, None),
    ("info ring:8", False, None),
    ("info 100000-edges.csv", False, None),
]


def _python(arguments: list[str], folder: str, **environment: str) -> Timing:
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return Timing(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def _best(arguments: list[str], folder: str, calls: int) -> Timing:
    return min(_python(arguments, folder) for _ in range(calls))


def _write_inputs(folder: Path) -> None:
    (folder / "devoe-4x4.csv").write_bytes((DATA / "devoe-4x4.csv").read_bytes())
    np.savetxt(folder / "200x200.csv", uniform((200, 200)), delimiter=",")
    small_world(20_000).to_frame().to_csv(folder / "100000-edges.csv", index=False)
    for side in (32, 512):
        Image.fromarray(picture(side) < 0).save(folder / f"{side}x{side}.png")


@case
def lines() -> Rows:
    for package in (graphdyn, topologies):  # as an installer would
        compileall.compile_dir(package.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        _write_inputs(Path(folder))
        peer = {"imports": _best(["-c", "import numba, pandas, scipy.sparse"], folder, 2)}
        for line, is_cold_too, target in LINES:
            arguments = ["-m", "graphdyn", *line.split()]
            if is_cold_too:
                cold = _python(arguments, folder, GRAPHDYN_CACHE=tempfile.mkdtemp(dir=folder))
                yield versus(f"`{line}`, with an empty cache", cold, peer, within=10)
            yield versus(f"`{line}`", _best(arguments, folder, 2), peer, within=target)
