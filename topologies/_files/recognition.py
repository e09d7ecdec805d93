"""Tell a file's format from its content or its name, including the formats that cannot be read."""

import re
from pathlib import Path
from typing import NoReturn

from .._errors import TopologyError
from .archives import zip_archive
from .text import FilePath

HEAD = 20_000  # characters in which a format must show itself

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
_LOAD = "Load it with {}, and pass the result to tp.as_topology or save it as CSV or GraphML".format

# Each format that cannot be read, with its signature or else its suffix, and a way out.
_OTHER_BINARY = {
    "a Python pickle": (rb"\x80[\x02-\x05]", "It can run any code. If you trust it: " + _LOAD("pickle")),
    "a MATLAB 7.3 file": (rb"MATLAB 7\.3", "Save it again in MATLAB, with save(..., '-v7')"),
    "an HDF5 file": (rb"\x89HDF", _LOAD("h5py")),
    "an old (.xls) or locked Excel workbook": (rb"\xd0\xcf\x11\xe0", "Save it as .xlsx or CSV"),
    "an OpenDocument (.ods) file": (rb"PK.{28}mimetypeapplication/vnd\.oasis", "Save it as .xlsx or CSV"),
    "a Parquet or Feather file": (rb"PAR1\x15|ARROW1\0", _LOAD("pandas")),
    "an R data file": (rb"RD[XA][23]\n|X\n\0\0", _EXPORT),
    "a graph-tool file": (rb"\xe2\x9b\xbe gt", _EXPORT),
    "an SQLite database": (rb"SQLite format 3\0", _EXPORT),
    "a PDF file or a picture": (rb"%PDF-|\x89PNG|\xff\xd8\xff", "Find the data from which it was drawn"),
    "a tar archive": (rb".{257}ustar[\0 ]", _UNPACK),
    "a bzip2 (.bz2) or xz file": (rb"BZh\d1AY|\xfd7zXZ", _UNPACK),
    "a 7z, RAR or Zstandard archive": (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", _UNPACK),
}
_OTHER_TEXT = {
    "a web page (HTML)": (r"<!doctype html|<html", "Download the raw file, not the page that shows it"),
    "a Git LFS pointer": (r"version https://git-lfs", "Fetch the file itself, with git lfs pull"),
    "XML, but neither GraphML nor GEXF": (r"<[?!a-z]+[\s>]", _EXPORT),
    "Graphviz's DOT": (
        r"(?:(?://|/?\*|#).*\s*)*+(?:strict )?(?:di)?graph\b[^\n,;]*\s*\{|\.(dot|gv)$",
        _EXPORT,
    ),
    "UCINET's DL": (r"dl[\s,]+n\w?\s*=", _LOAD("igraph.Graph.Read_DL")),
    "GUESS's GDF": (r"nodedef>|\.gdf$", _EXPORT),
    "a DIMACS file": (r"(?:c\b.*\n+)*+p [a-z]+ +\d+ +\d+\s+[acen]\s", _EXPORT),
    "a LEDA file": (r"(?:#.*\n+)*+LEDA\.GRAPH", _LOAD("networkx.read_leda")),
    "an adjacency list": (r"\.adjlist$", _LOAD("networkx.read_adjlist")),
    "graph6 or sparse6": (r"\.[gs]6$", _LOAD("networkx")),
    "an LGL file": (r"\.lgl$", _LOAD("igraph.Graph.Read_Lgl")),
    "a SIF, TGF, TLP or METIS file": (r"\.(sif|tgf|tlp|metis)$", _EXPORT),
    "a MATLAB program, such as a MATPOWER case": (r"function \w+ *=", "Run it, and save the edges as CSV"),
}


def binary_format(path: FilePath, content: bytes) -> str | None:
    """Return "npy", "npz", "mat", "xlsx" or "tvb", or None for what may be text."""
    for name, (signature, way_out) in _OTHER_BINARY.items():
        if re.match(signature, content, re.DOTALL):
            _refuse(name, way_out)
    if content[:4] in (b"PK\x03\x04", b"PK\x05\x06"):
        return _zip_format(zip_archive(content).namelist())
    if content[:10] == b"MATLAB 5.0" or (_suffix(path) == ".mat" and 0 in content[:128]):
        return "mat"
    return "npy" if content[:6] == b"\x93NUMPY" else None


def text_format(path: FilePath, head: str) -> str | None:
    """Return the format that the content or else the name shows. None stands for a table of some kind."""
    for name, signature in _TEXT.items():
        if re.search(signature, head, re.IGNORECASE | re.MULTILINE):
            return name
    suffix = _suffix(path)
    for name, (signature, way_out) in _OTHER_TEXT.items():
        if any(map(re.compile(signature, re.IGNORECASE).match, (head.lstrip(), suffix))):
            _refuse(name, way_out)
    return _SUFFIXES.get(suffix)


def _zip_format(members: list[str]) -> str:
    if "xl/workbook.xml" in members:
        return "xlsx"
    if members and all(member.endswith(".npy") for member in members):
        return "npz"
    if all(re.search(rf"(?:{part})[^/]*\.txt", "\n".join(members)) for part in ("weights", "cent|tract")):
        return "tvb"
    _refuse(f"a zip archive of {', '.join(members[:6]) or 'nothing'}{', ...' * (len(members) > 6)}", _UNPACK)


def _suffix(path: FilePath) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _refuse(name: str, way_out: str) -> NoReturn:
    raise TopologyError(f"this is {name}, which cannot be read. {way_out}.")
