"""The table in a file of any kind: text, a workbook or an array."""

import pandas as pd

from .._errors import TopologyError
from .._keywords import Options
from .formats.arrays import chosen_array, dense
from .formats.workbooks import chosen_sheet
from .table import Table
from .text import decode


def table_in(content: bytes, kind: str | None, options: Options) -> tuple[Table, Options]:
    """Return the table in a file whose binary format is `kind`, and the options that are left."""
    if kind is None:
        options.refuse(["sheet"], "a workbook or a file of arrays")
        return Table(decode(content), options), options
    if kind == "tvb":
        raise TopologyError("this is a zip of The Virtual Brain, not a table. Read it as a graph.")
    if kind == "xlsx":
        rows, note, options = chosen_sheet(content, options)
        cells = pd.DataFrame(rows, dtype=object)
    else:
        values, _, note, options = chosen_array(kind, content, options)
        cells = pd.DataFrame(dense(values))
        cells = cells.T if len(cells) == 2 and cells.shape[1] > 4 else cells  # two long rows are the two ends
    return Table(cells.to_csv(sep="\t", header=False, index=False), options, note), options
