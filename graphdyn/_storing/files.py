"""Writing a file whole or not at all, and saying which version wrote it."""

import errno
import os
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from .. import __version__
from .._errors import GraphdynError, InputError

UNFINISHED = ".*.graphdyn-tmp"  # hidden, so that pandas skips it
_TRIES, _PAUSE_SECONDS = 100, 0.02


class WriteError(GraphdynError, OSError):
    """A file could not be written. What was there before is intact."""


class InUseError(WriteError):
    """A file could not be replaced, as on Windows while any program has it open."""


def as_path(name: str, path: Any) -> Path:
    """Return a checked local path."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "://" in str(path):
        raise InputError(f"{name} must be a local path, not {path!r}.")
    return Path(path).expanduser().absolute()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into an error that names the place."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        raise WriteError(
            error.errno,
            f"Cannot write {path}: {error.strerror or error}. Whatever was saved before is intact. "
            "Check the path, its permissions and the free space, and try again.",
        ) from error


def _rename(draft: Path, path: Path, tries: int) -> None:
    for attempt in range(tries):
        time.sleep(_PAUSE_SECONDS * bool(attempt))
        with suppress(PermissionError):
            draft.replace(path)
            return
    raise InUseError(
        errno.EACCES,
        f"Cannot replace {path}, which is intact. Close any program that has it open, and try again.",
    )


@contextmanager
def replacing(path: Path, *, waits: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once all of it is on the disk.

    If it `waits`, whoever is reading the old one gets a moment to finish.
    """
    draft = path.with_name(UNFINISHED.replace("*", secrets.token_hex(8)))
    try:
        with writing(path):
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _rename(draft, path, _TRIES if waits else 1)
    finally:
        with suppress(OSError):
            draft.unlink()
    with suppress(OSError):  # not every system can sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def stamp(what: str, version: int) -> dict[str, Any]:
    """Return the entries with which every stored header starts."""
    return {"format": f"graphdyn {what}", "format_version": version, "package_version": __version__}


def check_stamp(header: Mapping[str, Any], what: str, version: int, path: Path) -> None:
    """Refuse a header of another format, or of a later version of this one."""
    if header["format"] != f"graphdyn {what}":
        raise InputError(f"{path} holds a {header['format']}, not a graphdyn {what}.")
    if header["format_version"] > version:
        raise InputError(
            f"{path} is in version {header['format_version']} of the format, written by graphdyn "
            f"{header['package_version']}. This graphdyn reads up to version {version}: upgrade it."
        )


@contextmanager
def reading(path: Path, what: str, fix: str) -> Iterator[None]:
    """Turn whatever a damaged or foreign file makes a parser raise into one clear error."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not a graphdyn {what} ({type(error).__name__}: {error}). {fix}"
        ) from error
