"""The Virtual Brain's connectivity zip. As in its simulator, row = target and column = source."""

import bz2
import re
import warnings
import zipfile

import numpy as np
import pandas as pd

from ..._errors import TopologyError
from ..._keywords import Options
from ..archives import choose_part, parsing, unpacked, zip_archive
from ..names import node_labels
from ..reading import Reading, matrix_result
from ..text import decode


def read_tvb(content: bytes, options: Options) -> Reading:
    """Read the graph, and the tract lengths with row = source."""
    archive = zip_archive(content)
    found = [re.fullmatch(r"(?:.*/)?([^./][^/]*)\.txt(?:\.bz2)?", member) for member in archive.namelist()]
    members = {match[1]: match[0] for match in found if match}
    if len(members) < len(found) - found.count(None):
        raise TopologyError("the archive holds several connectivities. Give each its own archive.")
    weights, tracts, centres = (
        [name for name in members if re.search(part, name)] for part in ("weights", "tract", "cent(re|er)s")
    )
    name, options = choose_part("array", weights + tracts, weights, options)
    matrix = _array(archive, members[name], float)
    lengths, places = (
        _array(archive, members[names[0]], dtype) if names else np.empty((0, 0))
        for names, dtype in ((tracts, float), (centres, str))
    )
    size = len(matrix)
    if (
        matrix.shape[1] != size
        or len(places) not in (0, size)
        or (lengths.size and lengths.shape != matrix.shape)
    ):
        raise TopologyError(
            f"the archive has {len(places)} centres, but {matrix.shape} weights and {lengths.shape} tract "
            "lengths. Give every region a centre, and a row and a column in each matrix."
        )
    regions = places[:, 0].tolist() if places.shape[1] > 3 else None  # a name, and then x, y and z
    labels, label_note = node_labels([str(k) for k in range(size)], regions)
    graph, notes = matrix_result(matrix, labels, options._replace(rows=options.rows or "target"))
    lengths = lengths if options.rows == "source" else lengths.T
    frame = pd.DataFrame(lengths, labels, labels) if lengths.size else None
    return Reading(graph, "tvb", (f"Read {members[name]}.", label_note, *notes), frame)


def _array(archive: zipfile.ZipFile, member: str, dtype: type) -> np.ndarray:
    with parsing(f"archive's {member}"), warnings.catch_warnings(action="ignore"):  # a member may be empty
        content = archive.read(member)
        content = unpacked(content, bz2.open) if member.endswith(".bz2") else content
        return np.loadtxt(decode(content).splitlines(), dtype, ndmin=2)
