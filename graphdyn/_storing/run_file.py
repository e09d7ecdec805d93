"""A run as one NumPy ``.npz`` archive: a JSON header and plain arrays."""

import json
import reprlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .._errors import InputError
from .._system.system import System
from .files import as_path, check_stamp, reading, replacing, stamp
from .forms import Describer, make_record, rebuild
from .validation import check_run

_FORMAT_VERSION = 1
_Run = TypeVar("_Run")


class _Packer(Describer):
    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}

    def array(self, array: np.ndarray) -> str:
        name = f"array{len(self.arrays)}"
        self.arrays[name] = array
        return name

    def other(self, value: Any) -> Any:
        if value is ...:
            return {"kind": "ellipsis"}
        raise InputError(
            f"This run cannot be saved: a file cannot hold the {type(value).__name__} {reprlib.repr(value)}. "
            "Label the nodes with numbers, text, dates or tuples of those."
        )

    def point(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """Describe swept values. One that is code, such as a function or a model, is kept as its repr."""
        forms = {}
        for name, value in point.items():
            try:
                forms[name] = self(value)
            except InputError:
                forms[name] = repr(value)
        return {"kind": "dict", "items": forms}


def write_run(path: Any, run: Any, system: System) -> None:
    """Save every field of a Run, with its network as this system."""
    path, packer = as_path("path", path), _Packer()
    form = packer.record(run, network=packer(system), point=packer.point(run.point))
    header = json.dumps(stamp("run", _FORMAT_VERSION) | {"run": form}).encode()
    with replacing(path) as file:
        np.savez(file, header=np.frombuffer(header, np.uint8), **packer.arrays)


def read_run(path: Any, kind: type[_Run], network_of: Callable[[System], Any]) -> _Run:
    """Load a Run. Its class is passed in, because that is what imports this module."""
    file: Path = as_path("path", path)
    fix = "Give a file that Run.save wrote; open a sweep's folder with pandas.read_parquet."
    if file.is_dir():
        raise InputError(f"{file} is a folder. {fix}")
    with reading(file, "run", fix), file.open("rb") as opened, np.lib.npyio.NpzFile(opened) as arrays:
        header = json.loads(arrays["header"].tobytes())
        check_stamp(header, "run", _FORMAT_VERSION, file)
        try:
            parts = {name: rebuild(form, arrays) for name, form in header["run"].items() if name != "kind"}
            run = make_record(kind, parts | {"network": network_of(parts["network"])})
        except InputError as error:
            raise InputError(f"{file} cannot be loaded. {error}") from error
        check_run(run, parts["network"])
        return run
