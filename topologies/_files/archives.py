"""Compressed files and zip archives, unpacked within a limit."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .._errors import TopologyError

MAX_UNPACKED = 2**30  # bytes
_CHUNK = 2**24
_GREATEST_DEFLATION = 1032
_PACKERS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}


def check_unpacked(size: int) -> None:
    """Refuse a size over the limit."""
    if size > MAX_UNPACKED:
        raise TopologyError(
            f"the file unpacks to more than the limit of {MAX_UNPACKED / 2**30:g} GiB. If it is sound, "
            "unpack it yourself, or save the graph alone in a file that is not compressed."
        )


def unpacked(content: memoryview) -> memoryview:
    """Return what a gzip, bzip2 or xz file holds, and any other content as it is."""
    packer = next((name for name, (signature, _) in _PACKERS.items() if re.match(signature, content)), None)
    if packer is None:
        return content
    # gzip ends with the size, unless it was cut short.
    if packer == "gzip" and (size := int.from_bytes(content[-4:], "little")) < _GREATEST_DEFLATION * len(
        content
    ):
        check_unpacked(size)
    whole, packed = bytearray(), io.BytesIO(content)
    with parsing(f"{packer} file"), _PACKERS[packer][1](packed) as file:
        while chunk := file.read(_CHUNK):
            whole += chunk
            check_unpacked(len(whole))
            if len(whole) > MAX_UNPACKED / 8:  # by now it is plain if the rest will go far beyond
                check_unpacked(len(whole) * len(content) // packed.tell() // 2)
    return memoryview(whole)


def zip_archive(content: memoryview) -> zipfile.ZipFile:
    """Open an archive. The sizes that it declares can be trusted, as zipfile reads no further."""
    with parsing("zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(content))
    check_unpacked(sum(member.file_size for member in archive.infolist()))
    return archive


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Report a library's failure on a binary file as damage to the file."""
    try:
        yield
    except TopologyError:
        raise
    except Exception as error:  # each library fails in many ways on bytes that it did not write
        cause = str(error).split("\n")[0].rstrip(".") or type(error).__name__
        raise TopologyError(f"the {what} is damaged ({cause}). Save or download it again.") from None
