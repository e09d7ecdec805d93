"""Time reading a million edges. The target is twice pandas.read_csv plus building the sparse matrix.

Run it as ``python benchmarks/reading.py``. It exits with status 1 if a case misses the target.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import topologies as tp

EDGES, NODES, REPEATS, TARGET = 1_000_000, 200_000, 5, 2.0


def cases() -> dict[str, tuple[pd.DataFrame, str, bool]]:
    """Return each case's table, its separator and whether it has a header."""
    rng = np.random.default_rng(0)
    pairs = np.unique(np.sort(rng.integers(NODES, size=(2 * EDGES, 2))), axis=0)
    ids = pd.DataFrame(rng.permutation(pairs)[:EDGES], columns=["source", "target"])
    return {
        "ids, tabs": (ids, "\t", False),
        "ids and weights, CSV": (ids.assign(weight=rng.random(EDGES)), ",", True),
        "names, CSV": ("node" + ids.astype(str), ",", True),
    }


def baseline(path: Path, separator: str, has_header: bool) -> Any:
    """Do the least that gives a matrix: integer ids serve as positions, and only names are looked up."""
    table = pd.read_csv(path, sep=separator, header=0 if has_header else None)
    ends = pd.concat([table.iloc[:, 0], table.iloc[:, 1]])
    positions = ends.to_numpy() if ends.dtype.kind == "i" else pd.factorize(ends)[0]
    weights = table["weight"] if "weight" in table else np.ones(len(table))
    return sparse.csr_array((weights, tuple(positions.reshape(2, -1))), shape=(NODES, NODES))


def best_time(work: Callable[[], Any]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> int:
    ratios = []
    print(f"{'case':22}{'tp.read':>10}{'baseline':>10}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.txt")
        for name, (table, separator, has_header) in cases().items():
            table.to_csv(path, sep=separator, header=has_header, index=False)
            assert tp.read(path).number_of_edges == EDGES
            ours = best_time(partial(tp.read, path))
            theirs = best_time(partial(baseline, path, separator, has_header))
            ratios.append(ours / theirs)
            print(f"{name:22}{ours:9.2f}s{theirs:9.2f}s{ratios[-1]:7.2f}")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
