"""Recognise a graph file's format and hand it to that format's reader."""

import re
from pathlib import Path

from .._errors import TopologyError
from .._keywords import Weight, check_options
from .._topology import Topology
from .contacts import read_aggregate
from .edge_lists import read_attribute_list, read_edge_list
from .graph_tables import read_matrix, table_format
from .igraph_formats import read_gml, read_pajek
from .matrix_market import read_matrix_market
from .reading import Options, Reading
from .table import Table
from .text import FilePath, decode, load, naming, plain_lines
from .xml_formats import read_gexf, read_graphml

_TABLE_READERS = {"edgelist": read_edge_list, "matrix": read_matrix, "contacts": read_aggregate}
_TEXT_READERS = {"gml": read_gml, "pajek": read_pajek, "mtx": read_matrix_market}
_XML_READERS = {"graphml": read_graphml, "gexf": read_gexf}
_FORMATS = [*_TABLE_READERS, *_TEXT_READERS, *_XML_READERS]

_SIGNATURES = {
    "mtx": r"\A\s*%+ ?MatrixMarket",
    "graphml": r"<graphml[\s>]",
    "gexf": r"<gexf[\s>]",
    "pajek": r"^[ \t]*\*vertices\s",
    "gml": r"(?:^|[\"\d] )[ \t]*graph\s*\[",
}
_OTHER_CONTENT = (
    r'\A\s*(?:<[?!a-z]+[\s>]|\{\s*"|\[\s*[\[{]|(?:strict )?(?:di)?graph\b[^\n,;]*\{|dl[\s,]+n\s*=)'
)
_SUFFIXES = {
    ".edges": "edgelist",
    ".edgelist": "edgelist",
    ".gml": "gml",
    ".graphml": "graphml",
    ".gexf": "gexf",
}
_OTHER_SUFFIXES = (".adjlist", ".sif", ".tgf", ".gdf", ".dot", ".gv", ".json", ".lgl")
_ATTRIBUTE_LINE = re.compile(r"^[^#\s]+ \S+ \{(?:'.*)?\}$", re.MULTILINE)
_HEAD = 20_000  # characters in which a format must show itself


def read(
    path: FilePath,
    format: str | None = None,
    directed: bool | None = None,
    weight: Weight = ...,
    rows: str = "source",
) -> Topology:
    r"""Read a graph from a file.

    Parameters
    ----------
    path : str or os.PathLike
        A local file, gzipped or not.
    format : {"edgelist", "matrix", "contacts", "gml", "pajek", "mtx", "graphml", "gexf"}, optional
        By default it is recognised from the content. "contacts" adds up lines ``t i j`` by pair.
    directed : bool, optional
        By default a file that states its direction is believed, an edge list is undirected, and a matrix is
        directed unless it is symmetric to rounding.
    weight : str or None, optional
        The attribute or column that holds the weights, or None to drop them. By default ``weight`` in any
        letter case, else ``value``, else an edge list's third column. A column with no heading is named
        like ``"column 4"``.
    rows : {"source", "target"}
        Which end of an edge the rows of a matrix stand for.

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
    return inspect(path, format, directed, weight, rows).topology


def inspect(
    path: FilePath,
    format: str | None = None,
    directed: bool | None = None,
    weight: Weight = ...,
    rows: str = "source",
) -> Reading:
    r"""Read a graph from a file, and say what was made of it. The parameters are those of `read`.

    Returns
    -------
    Reading
        The ``topology``, the ``format`` and plain-language ``notes``.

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
    if format is not None and format not in _FORMATS:
        raise TopologyError(f"format must be one of {', '.join(map(repr, _FORMATS))}, not {format!r}.")
    check_options(directed, rows)
    options = Options(directed, weight, rows)
    with naming(path):
        content = load(path)
        text = decode(content)
        head = plain_lines(text[:_HEAD])
        format = format or _recognise(Path(path), head)
        if format in _XML_READERS:
            graph, notes = _XML_READERS[format](content.tobytes(), options)
        elif format in _TEXT_READERS:
            graph, notes = _TEXT_READERS[format](plain_lines(text), options)
        elif format in (None, "edgelist") and _ATTRIBUTE_LINE.search(head):
            format, (graph, notes) = "edgelist", read_attribute_list(plain_lines(text), options)
        else:
            del content  # its memory serves the parser
            table = Table(text)
            format = format or table_format(table)
            graph, notes = _TABLE_READERS[format](table, options)
    return Reading(graph, format, tuple(notes))


def _recognise(path: Path, head: str) -> str | None:
    """Return the format that the content or else the name shows. None stands for a table of some kind."""
    for name, signature in _SIGNATURES.items():
        if re.search(signature, head, re.IGNORECASE | re.MULTILINE):
            return name
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _OTHER_SUFFIXES or re.match(_OTHER_CONTENT, head, re.IGNORECASE):
        raise TopologyError(
            f"this is in none of the formats {', '.join(_FORMATS)}. Export it as one of them, or load it "
            "with networkx or igraph and pass the graph."
        )
    return _SUFFIXES.get(suffix)
