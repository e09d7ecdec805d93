"""Tell a file's format from its content or its name, including the formats that cannot be read."""

import re
from pathlib import Path
from typing import NoReturn

from .._errors import TopologyError
from .archives import zip_archive
from .text import FilePath

HEAD = 20_000  # characters in which a format must show itself

_BINARY = {"npy": rb"\x93NUMPY", "mat": rb"MATLAB 5\.0 MAT|.{124}(?:\0\x01IM|\x01\0MI)"}
_TEXT = {
    "mtx": r"\A\s*%+ ?MatrixMarket",
    "json": r'\A\s*(?:\{\s*"[^"\n]*"\s*:|\[\s*[\[{])',
    "graphml": r"<(?:\w+:)?graphml[\s>]",
    "gexf": r"<(?:\w+:)?gexf[\s>]",
    "pajek": r"^[ \t]*\*vertices\s",
    "gml": r"(?:^|[\"\d] )[ \t]*graph\s*\[",
}
_SUFFIXES = {".edges": "edgelist", ".edgelist": "edgelist"} | {
    f".{name}": name for name in ("gml", "graphml", "gexf", "json")
}

_EXPORT = "Export it as CSV or GraphML"
_UNPACK = "Unpack it, and pass the file that holds the graph"


def _by(call: str) -> str:
    return f"Load it with {call}, and pass the result to tp.as_topology or save it as CSV or GraphML"


# Each format that cannot be read, with its signature and a way out.
_OTHER_BINARY = {
    "a Python pickle": (
        rb"\x80[\x02-\x05]",
        "Loading one can run any code. If you trust it: " + _by("pickle"),
    ),
    "a MATLAB 7.3 file": (rb"MATLAB 7\.3", "Save it again in MATLAB, with save(..., '-v7')"),
    "an HDF5 file": (rb"\x89HDF", _by("h5py")),
    "an old (.xls) or locked Excel workbook": (rb"\xd0\xcf\x11\xe0", "Save it as .xlsx or CSV"),
    "an OpenDocument (.ods) file": (rb"PK.{28}mimetypeapplication/vnd\.oasis", "Save it as .xlsx or CSV"),
    "a Parquet file": (rb"PAR1\x15", _by("pandas.read_parquet")),
    "a Feather file": (rb"ARROW1\0", _by("pandas.read_feather")),
    "an R data file": (rb"RD[XA][23]\n|X\n\0\0", "Export it from R, with write.csv or igraph's write_graph"),
    "a graph-tool file": (rb"\xe2\x9b\xbe gt", _EXPORT),
    "an SQLite database": (rb"SQLite format 3\0", "Export the table of edges as CSV"),
    "a PDF file or a picture": (rb"%PDF-|\x89PNG|\xff\xd8\xff", "Find the data from which it was drawn"),
    "a tar archive": (rb".{257}ustar[\0 ]", _UNPACK),
    "a 7z, RAR or Zstandard archive": (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", _UNPACK),
}
_OTHER_TEXT = {
    "a web page (HTML)": (r"<!doctype html|<html", "Download the raw file, not the page that shows it"),
    "a Git LFS pointer": (r"version https://git-lfs", "Fetch the file itself, with git lfs pull"),
    "XML, but neither GraphML nor GEXF": (r"<[?!a-z]+[\s>]", _EXPORT),
    "Graphviz's DOT": (
        r"(?:(?://|#).*\s*|/\*(?s:.*?)\*/\s*){0,50}+(?:strict )?(?:di)?graph\b[^\n,;]*\s*\{",
        _by("networkx.nx_pydot.read_dot"),
    ),
    "UCINET's DL": (r"dl[\s,]+n\w?\s*=", _by("igraph.Graph.Read_DL")),
    "GUESS's GDF": (r"nodedef>", _EXPORT),
    "a DIMACS file": (r"(?:c\b.*\n+)*+p [a-z]+ +\d+ +\d+\s+[acen]\s", _EXPORT),
    "a LEDA file": (r"(?:#.*\n+)*+LEDA\.GRAPH", _by("networkx.read_leda")),
    "Tulip's TLP": (r"\(tlp\s", _EXPORT),
    "a MATLAB program, such as a MATPOWER case": (r"function \w+ *=", "Run it, and save the edges as CSV"),
}
_OTHER_SUFFIXES = {
    ".adjlist": ("an adjacency list", _by("networkx.read_adjlist")),
    ".g6": ("graph6", _by("networkx.read_graph6")),
    ".s6": ("sparse6", _by("networkx.read_sparse6")),
    ".lgl": ("an LGL file", _by("igraph.Graph.Read_Lgl")),
    ".sif": ("Cytoscape's SIF", _EXPORT),
    ".tgf": ("the Trivial Graph Format (TGF)", _EXPORT),
    ".metis": ("a METIS file", _EXPORT),
    ".dot": ("Graphviz's DOT", _OTHER_TEXT["Graphviz's DOT"][1]),
    ".gv": ("Graphviz's DOT", _OTHER_TEXT["Graphviz's DOT"][1]),
}


def binary_format(path: FilePath, content: memoryview) -> str | None:
    """Return "npy", "npz", "mat", "xlsx" or "tvb", or None for what may be text."""
    for name, (signature, way_out) in _OTHER_BINARY.items():
        if re.match(signature, content, re.DOTALL):
            _refuse(name, way_out)
    if content[:4] in (b"PK\x03\x04", b"PK\x05\x06"):
        return _zip_format(zip_archive(content).namelist())
    if _suffix(path) == ".mat" and 0 in content[:4]:  # MATLAB 4 has no signature
        return "mat"
    return next(
        (name for name, signature in _BINARY.items() if re.match(signature, content, re.DOTALL)), None
    )


def text_format(path: FilePath, head: str) -> str | None:
    """Return the format that the content or else the name shows. None stands for a table of some kind."""
    for name, signature in _TEXT.items():
        if re.search(signature, head, re.IGNORECASE | re.MULTILINE):
            return name
    for name, (signature, way_out) in _OTHER_TEXT.items():
        if re.match(signature, head.lstrip(), re.IGNORECASE):
            _refuse(name, way_out)
    if _suffix(path) in _OTHER_SUFFIXES:
        _refuse(*_OTHER_SUFFIXES[_suffix(path)])
    return _SUFFIXES.get(_suffix(path))


def _zip_format(members: list[str]) -> str:
    if "xl/workbook.xml" in members:
        return "xlsx"
    if members and all(member.endswith(".npy") for member in members):
        return "npz"
    if all(re.search(rf"(?:{part})[^/]*\.txt", "\n".join(members)) for part in ("weights", "cent|tract")):
        return "tvb"
    _refuse(f"a zip archive of {', '.join(members[:6]) or 'nothing'}{', ...' * (len(members) > 6)}", _UNPACK)


def _suffix(path: FilePath) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", Path(path).name.lower())).suffix


def _refuse(name: str, way_out: str) -> NoReturn:
    raise TopologyError(f"this is {name}, which cannot be read. {way_out}.")
