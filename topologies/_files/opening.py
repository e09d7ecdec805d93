"""The table in a file of any kind: text, a workbook or an array."""

from .._errors import TopologyError
from .._keywords import Options
from .formats.arrays import ARRAY_FORMATS, array_table, chosen_array
from .formats.workbooks import sheet_table
from .table import Table
from .text import decode


def table_in(content: memoryview, kind: str | None, options: Options) -> Table:
    """Return the table in a file whose binary format is `kind`."""
    if kind == "xlsx":
        return sheet_table(content, options)[0]
    if kind in ARRAY_FORMATS:
        return array_table(chosen_array(kind, content, options))
    if kind is not None:
        raise TopologyError("this is a zip of The Virtual Brain, not a table. Read it as a graph.")
    options.refuse(["sheet"], "a workbook or a file of arrays")
    return Table(decode(content), options)
