"""The Virtual Brain's connectivity zip. As in its simulator, row = target and column = source."""

import re
import zipfile
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from ..._errors import TopologyError
from ..._keywords import Options
from ..archives import parsing, unpacked, zip_archive
from ..names import checked_names, node_labels
from ..reading import Result, matrix_result
from ..table import Table
from ..text import decode, naming
from .parts import choose_part


def read_tvb(content: memoryview, options: Options) -> tuple[Result, pd.DataFrame | None]:
    """Return the graph, and the tract lengths with row = source."""
    archive = zip_archive(content)
    members = {
        path.name.partition(".txt")[0]: member
        for member in archive.namelist()
        if ".txt" in (path := PurePosixPath(member)).name and not path.name.startswith(".")
    }
    if sum(PurePosixPath(member).name.startswith("weights.txt") for member in archive.namelist()) > 1:
        raise TopologyError("the archive holds more than one weights.txt. Give each its own archive.")
    weights, tracts, centres = (
        [name for name in members if re.search(part, name)] for part in ("weights", "tract", "cent(re|er)s")
    )
    name, options = choose_part("array", weights + tracts, weights, options)
    matrix = _matrix(archive, members[name])
    if matrix is None:
        raise TopologyError(f"{members[name]} holds no data.")
    regions = _regions(_text(archive, members[centres[0]]), len(matrix)) if centres else None
    labels, label_note = node_labels([str(k) for k in range(len(matrix))], regions)
    graph, notes = matrix_result(matrix, labels, options._replace(rows=options.rows or "target"))
    notes = [f"Read {members[name]}.", label_note, *notes]
    lengths = _matrix(archive, members[tracts[0]]) if tracts else None
    if lengths is None:
        return (graph, notes), None
    if lengths.shape != matrix.shape:
        raise TopologyError(
            f"{members[tracts[0]]} has {len(lengths)} rows, but the weights have {len(matrix)}."
        )
    index, _ = checked_names(pd.Index(labels))
    return (graph, notes), pd.DataFrame(lengths if options.rows == "source" else lengths.T, index, index)


def _text(archive: zipfile.ZipFile, member: str) -> str:
    with parsing("zip archive"):
        return decode(unpacked(memoryview(archive.read(member))))


def _matrix(archive: zipfile.ZipFile, member: str) -> np.ndarray | None:
    with naming(member):
        if not (text := _text(archive, member)).strip():
            return None
        table = Table(text, Options())
        if len(table) != table.width:
            raise TopologyError(f"the matrix must be square, not {len(table)} x {table.width}.")
        return table.numbers(range(table.width))


def _regions(text: str, count: int) -> list[Any] | None:
    """Return the name at the start of each line of centres."""
    rows = [cells for line in text.splitlines() if (cells := line.partition("#")[0].split())]
    rows = (
        rows[1:] if len(rows) == count + 1 and not re.search(r"\d", "".join(rows[0][1:])) else rows
    )  # a header
    if len(rows) != count:
        raise TopologyError(f"the archive has {len(rows)} centres, but the weights have {count} rows.")
    return [row[0] for row in rows] if all(len(row) > 3 for row in rows) else None
