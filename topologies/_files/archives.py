"""Files that are compressed, or hold several sheets or arrays."""

import gzip
import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .._errors import TopologyError
from .._keywords import Options

MAX_UNPACKED = 2**30  # bytes
_GREATEST_DEFLATION = 1032


def check_unpacked(size: int) -> None:
    """Refuse a size over the limit."""
    if size > MAX_UNPACKED:
        raise TopologyError(
            f"the file unpacks to more than the limit of {MAX_UNPACKED / 2**30:g} GiB, or is cut short. "
            "If it is sound, unpack it yourself, or save the graph without compression."
        )


def unpacked(content: bytes, opener: Callable[[Any], Any]) -> bytes:
    """Return what compressed data hold. Their first part shows if the whole will go far beyond the limit."""
    with parsing("compressed file"), opener(packed := io.BytesIO(content)) as file:
        whole = file.read(MAX_UNPACKED // 16)
        check_unpacked(len(whole) * len(content) // packed.tell() // 2)
        if file.peek(1):
            whole += file.read(MAX_UNPACKED + 1 - len(whole))
    check_unpacked(len(whole))
    return whole


def gunzipped(content: bytes) -> bytes:
    """Return what a gzip file holds. Its last bytes give the size, modulo 4 GiB."""
    check_unpacked(min(int.from_bytes(content[-4:], "little"), _GREATEST_DEFLATION * len(content)))
    return unpacked(content, gzip.open)


def zip_archive(content: bytes) -> zipfile.ZipFile:
    """Open an archive. The sizes that it declares can be trusted, as zipfile reads no further."""
    with parsing("zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(content))
    check_unpacked(sum(member.file_size for member in archive.infolist()))
    return archive


def choose_part(
    noun: str, names: Sequence[str], fitting: Sequence[str], options: Options
) -> tuple[str, Options]:
    """Return the part that the user names, else the only one that fits, and the options that are left."""
    choices = fitting or names
    if not names:
        raise TopologyError(f"the file holds no {noun} with data.")
    if options.sheet in names:
        return str(options.sheet), options._replace(sheet=None)
    if options.sheet is not None:
        raise TopologyError(f"sheet={options.sheet!r} names none of its {noun}s. Choose from {choices}.")
    if options.weight in names:
        return str(options.weight), options._replace(weight=...)
    if len(choices) > 1:
        is_taken = options.weight is None or (options.weight is not ... and noun == "sheet")  # by a column
        keyword = "sheet" if is_taken else "weight"
        advice = " or ".join(f'{keyword}="{name}"' for name in choices)
        raise TopologyError(f"the file holds several {noun}s. Pass {advice}.")
    return choices[0], options


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Report a library's failure as damage to the file."""
    try:
        yield
    except TopologyError:
        raise
    except Exception as error:  # each library fails in many ways on bytes that it did not write
        cause = str(error).split("\n")[0].rstrip(".") or type(error).__name__
        raise TopologyError(f"the {what} is damaged ({cause}). Correct it, or save it again.") from None
