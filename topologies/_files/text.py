"""From a local path to bytes and text."""

import html
import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._errors import TopologyError
from .archives import gunzipped

FilePath = str | os.PathLike[str]

# What spreadsheets save. Offered every code page, a detector takes short Western files for Hebrew or Thai.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# By its statistics, a table in UTF-8 with a few signs such as − or € would pass for cp1252.
_FIRST_THAT_FITS = {"steps": 1, "chunk_size": 1, "threshold": math.inf, "language_threshold": math.inf}
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name in front of any error about its content."""
    if not isinstance(path, str | os.PathLike):
        raise TopologyError(f"path must be the name of a local file, not a {type(path).__name__}.")
    try:
        yield
    except TopologyError as error:
        raise TopologyError(f"{os.fspath(path)}: {error}") from None


def load(path: FilePath) -> bytes:
    """Return the content of a local file, unpacked if it is gzipped."""
    if "://" in os.fspath(path):
        raise TopologyError("only local files are read. Download it first.")
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise TopologyError(f"cannot open the file ({error.strerror}). Check the path.") from None
    if not content:
        raise TopologyError("the file holds no data. Save or download it again.")
    return gunzipped(content) if content[:2] == b"\x1f\x8b" else content


def decode(content: bytes) -> str:
    """Return the text of a file."""
    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=_ENCODINGS, **_FIRST_THAT_FITS).best()  # type: ignore[arg-type]
    if match is None or _CONTROL.search(text := str(match), 0, 1000):
        raise TopologyError(
            "this is not plain text in UTF-8, UTF-16 or Windows-1252, nor a format that can be read. "
            "Export it as CSV (UTF-8)."
        )
    return text.replace("\0", "") if "\0" in text else text  # fixed-width exports pad with NUL


def plain_lines(text: str) -> str:
    """Return the text with one kind of line end."""
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def unescaped(name: str) -> str:
    """Return a name with entities such as &#233; spelled out."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), name) if "&" in name else name
