"""Recognise a graph file's format and hand it to that format's reader."""

from collections.abc import Hashable
from dataclasses import replace

from .._errors import TopologyError
from .._keywords import Options, Weight, check_options
from .._topology import Topology
from .edge_lists import graph_table
from .formats.arrays import ARRAY_FORMATS, read_adjacency
from .formats.gml import read_gml
from .formats.matrix_market import read_matrix_market
from .formats.pajek import read_pajek
from .formats.records import ATTRIBUTE_LINE, read_attribute_list, read_node_link
from .formats.tvb import read_tvb
from .formats.xml_formats import read_gexf, read_graphml
from .graph_tables import TABLE_FORMATS, read_graph_table
from .names import checked_names, warn_of_doubts
from .opening import table_in
from .reading import Reading
from .recognition import HEAD, binary_format, text_format
from .text import FilePath, decode, load, naming, plain_lines

_TEXT_READERS = {"gml": read_gml, "pajek": read_pajek, "mtx": read_matrix_market, "json": read_node_link}
_XML_READERS = {"graphml": read_graphml, "gexf": read_gexf}
_BINARY_FORMATS = (*ARRAY_FORMATS, "xlsx", "tvb")
_FORMATS = [*TABLE_FORMATS, *_TEXT_READERS, *_XML_READERS, *_BINARY_FORMATS]


def read(
    path: FilePath,
    format: str | None = None,
    directed: bool | None = None,
    weight: Weight = ...,
    rows: str | None = None,
    *,
    source: Hashable = None,
    target: Hashable = None,
    time: Hashable = None,
    sheet: str | None = None,
) -> Topology:
    r"""Read a graph from a file.

    Parameters
    ----------
    path : str or os.PathLike
        A local file, gzipped or not.
    format : str, optional
        By default it is recognised from the content. A table is an "edgelist", a "matrix" or "contacts",
        whose lines ``t i j`` add up by pair. The others are "gml", "pajek", "mtx", "json", "graphml",
        "gexf", "npy", "npz", "mat", "xlsx" and "tvb".
    directed : bool, optional
        By default a file that states its direction is believed, an edge list is undirected, and a matrix is
        directed unless it is symmetric to rounding.
    weight : str or None, optional
        The attribute or column that holds the weights, or None to drop them. By default ``weight`` in any
        letter case, else ``value``, else an edge list's third column unless something speaks against it. A
        column with no heading is named like ``"column 4"``. In a file of several arrays or sheets, it names
        the one to read.
    rows : {"source", "target"}, optional
        Which end of an edge the rows of a matrix stand for. By default the source, but the target in a zip of
        The Virtual Brain.
    source, target : str, optional
        The columns that hold the two ends. By default those whose headings say so, else the first two.
    time : str, optional
        The column that says when each edge occurs, and so is neither an end nor the weight.
    sheet : str, optional
        The sheet or array to read, which leaves `weight` free to name a column.

    Raises
    ------
    TopologyError
        If the file is damaged or could be read in two ways. The message gives the cause and the fix.

    See Also
    --------
    inspect : The same, with an account of how the file was understood.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import topologies as tp
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "friends.csv")
    ...     _ = path.write_text("Source;Target;Weight\nAnn;Bo;0,5\nBo;Cy;2\n")
    ...     tp.read(path).to_frame()
      source target  weight
    0    Ann     Bo     0.5
    1     Bo     Cy     2.0
    """
    return _reading(path, format, Options(directed, weight, rows, source, target, time, sheet)).topology


def inspect(
    path: FilePath,
    format: str | None = None,
    directed: bool | None = None,
    weight: Weight = ...,
    rows: str | None = None,
    *,
    source: Hashable = None,
    target: Hashable = None,
    time: Hashable = None,
    sheet: str | None = None,
) -> Reading:
    r"""Read a graph from a file, and say what was made of it. The parameters are those of `read`.

    Returns
    -------
    Reading
        The ``topology``, the ``format``, plain-language ``notes``, and any tract ``lengths``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import topologies as tp
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "path.txt")
    ...     _ = path.write_text("1 2\n2 1\n2 3\n")
    ...     reading = tp.inspect(path)
    >>> reading.format, reading.topology.number_of_edges
    ('edgelist', 2)
    >>> reading.notes[-1]
    '3 listed edges make 2: a pair listed once each way is one edge, and other repeats add up.'
    """
    return _reading(path, format, Options(directed, weight, rows, source, target, time, sheet))


def _reading(path: FilePath, format: str | None, options: Options) -> Reading:
    if format is not None and format not in _FORMATS:
        raise TopologyError(f"format must be one of {', '.join(map(repr, _FORMATS))}, not {format!r}.")
    check_options(options.directed, options.rows)
    with naming(path):
        reading = _as_written(path, format, options)
    graph = reading.topology
    nodes, doubts = checked_names(graph.nodes)
    if not nodes.equals(graph.nodes):
        graph = Topology(nodes, *graph.edge_arrays(), directed=graph.directed)
    warn_of_doubts(path, notes := (*reading.notes, *doubts), depth=2)
    return replace(reading, topology=graph, notes=tuple(map(str, notes)))


def _as_written(path: FilePath, format: str | None, options: Options) -> Reading:
    content = load(path)
    if kind := binary_format(path, content):
        return _from_binary(kind, content, None if format == kind else format, options)
    if format in _BINARY_FORMATS:
        raise TopologyError(f'this file is not of format="{format}". Leave that out.')
    options.refuse(["sheet"], "a workbook or a file of arrays")
    text = decode(content)
    head = plain_lines(text[:HEAD])
    format = format or text_format(path, head)
    has_attributes = format in (None, "edgelist") and ATTRIBUTE_LINE.search(head)
    if format in (None, *TABLE_FORMATS) and not has_attributes:
        del content  # its memory serves the parser
        return read_graph_table(graph_table(text, options), format, options)
    options.refuse(["time"] if format == "json" else ["source", "target", "time"], "a table of edges")
    if format in _XML_READERS:
        graph, notes = _XML_READERS[format](content, options)
    else:
        graph, notes = _TEXT_READERS.get(format or "", read_attribute_list)(plain_lines(text), options)
    return Reading(graph, format or "edgelist", tuple(notes))


def _from_binary(kind: str, content: bytes, layout: str | None, options: Options) -> Reading:
    """Read a file of a binary `kind`. The `layout` of the table in it may be given as for a text."""
    if layout not in (None, *(["matrix"] if kind == "tvb" else TABLE_FORMATS)):
        raise TopologyError(f'this is a file of format="{kind}", not "{layout}". Leave the format out.')
    if kind == "tvb":
        return read_tvb(content, options)
    if kind != "xlsx" and layout in (None, "matrix") and options.source is None:
        return read_adjacency(kind, content, options)
    table, options = table_in(content, kind, options)
    return replace(read_graph_table(table, layout, options), format=kind)
