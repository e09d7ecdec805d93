"""Time reading a million edges. The target is twice pandas.read_csv plus building the sparse matrix.

Run it as ``python benchmarks/reading.py``. It exits with status 1 if a case misses the target.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from _timing import Report, best_times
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


def main() -> int:
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.txt")
        for name, (table, separator, has_header) in cases().items():
            table.to_csv(path, sep=separator, header=has_header, index=False)
            assert tp.read(path).number_of_edges == EDGES
            jobs = partial(tp.read, path), partial(baseline, path, separator, has_header)
            ours, theirs = best_times(*jobs, repeats=REPEATS)
            report.at_most(f"{name}: {ours:.2f} s against {theirs:.2f} s", ours / theirs, TARGET, "times")
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
