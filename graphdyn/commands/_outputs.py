"""Output files: checked before the work, and written whole or not at all."""

import io
import os
import signal
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from .._errors import InputError
from .._storing.files import WriteError, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_output(option: str, path: Path, suffixes: Collection[str], inputs: Collection[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the inputs."""
    if path.exists() and not path.is_file():
        raise InputError(f"{option} {path}: this is a folder or a device. Name a file.")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{option} {path}: the name must end in one of {', '.join(suffixes)}.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{option} {path}: this would overwrite the input. Choose another name.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{option} {path}: the file is read-only. Choose another name.")
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"{option} {path}: cannot write in its folder ({error.strerror}).") from None


def write_output(path: Path, content: bytes) -> None:
    """Replace a file in one step."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C would leave the draft behind
    try:
        with replacing(path.resolve()) as file:  # write through a link
            file.write(content)
    except WriteError as error:
        raise InputError(f"{path}: cannot write the file ({os.strerror(error.errno or 0)}).") from None
    finally:
        signal.signal(signal.SIGINT, on_interrupt)


def write_figure(path: Path, figure: "Figure") -> None:
    """Save a figure in the format that the path's suffix names."""
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower(), dpi=150)
    write_output(path, content.getvalue())
