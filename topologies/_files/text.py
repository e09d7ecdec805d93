"""From a local path to bytes and text."""

import gzip
import io
import os
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._errors import TopologyError

FilePath = str | os.PathLike[str]

# What spreadsheets save. Offered every code page, a detector takes short Western files for Hebrew or Thai.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_ASCII_SAMPLE = 2**16  # bytes; plain ASCII has no accent further down that could change the verdict


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name in front of any error about its content."""
    if not isinstance(path, str | os.PathLike):
        raise TopologyError(f"path must be the name of a local file, not a {type(path).__name__}.")
    try:
        yield
    except TopologyError as error:
        raise TopologyError(f"{os.fspath(path)}: {error}") from None


def load(path: FilePath) -> NDArray[np.uint8]:
    """Return the content of a local file, unpacked if it is gzipped."""
    if "://" in os.fspath(path):
        raise TopologyError("only local files are read. Download it first.")
    try:
        file = Path(path).expanduser()
        # NumPy takes huge pages for a large file, which fill far sooner, but it cannot read a pipe.
        content = (
            np.fromfile(file, np.uint8) if file.is_file() else np.frombuffer(file.read_bytes(), np.uint8)
        )
    except OSError as error:
        raise TopologyError(f"cannot open the file ({error.strerror}). Check the path.") from None
    if not len(content):
        raise TopologyError("the file holds no data. Save or download it again.")
    if content[:2].tobytes() != b"\x1f\x8b":
        return content
    try:
        return np.frombuffer(gzip.decompress(content.tobytes()), np.uint8)
    except (OSError, EOFError, zlib.error) as error:
        raise TopologyError(f"the gzip file is damaged ({error}). Copy or download it again.") from None


def decode(content: NDArray[np.uint8]) -> str:
    """Return the text, with one spelling of each accent."""
    import chardet

    is_ascii = content.max(initial=0) < 128 and content.min(initial=1) > 0
    sample = (content[:_ASCII_SAMPLE] if is_ascii else content).tobytes()
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(sample) + 1)["encoding"]
    if encoding is None:
        raise TopologyError("this is not plain text. Unpack an archive, or save a workbook as CSV (UTF-8).")
    try:
        text = str(content.data, "ascii" if is_ascii else encoding)  # far quicker than its superset cp1252
    except UnicodeError as error:
        raise TopologyError(f"the text cannot be decoded ({error}). Save it as UTF-8.") from None
    if "\0" in text:  # fixed-width exports pad with NUL
        text = text.replace("\0", "")
    return unicodedata.normalize("NFC", text)


def plain_lines(text: str) -> str:
    """Return the text with one kind of line end."""
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
