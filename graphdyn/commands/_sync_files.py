"""The table and the figure that ``graphdyn sync`` writes."""

import csv
import os
import tempfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .._errors import InputError
from ._outputs import check_output, write_figure, write_output

if TYPE_CHECKING:
    from ..stability import Comparison

NAMES = ("sync.csv", "sync.png")
_FORMULA_SIGNS = tuple("=+-@\t\r")


def check_folder(folder: Path, inputs: Collection[Path]) -> None:
    """Refuse a folder that cannot be made or written in. It is made only when there is a result."""
    if folder.is_dir():
        for name in NAMES:
            check_output("--out", folder / name, [Path(name).suffix], inputs)
        return
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"--out {folder}: {nearest.name} is not a folder. Name one, new or existing.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"--out {folder}: cannot make the folder ({error.strerror}).") from None


def write(folder: Path, result: "Comparison", title: str) -> None:
    """Write every trial, and the figure."""
    from matplotlib.figure import Figure

    labels = result.summary["topology"].tolist()
    short = dict(zip(labels, _endings([_printable(label) for label in labels]), strict=True))
    figure = Figure(figsize=(9, 5), layout="constrained")
    renamed = {
        name: frame.assign(topology=frame["topology"].map(short))
        for name, frame in [("summary", result.summary), ("table", result.table)]
    }
    replace(result, **renamed).plot(figure.subplots()).set_title(title)

    # A spreadsheet would run such a label as a formula.
    cells = {label: "'" * label.startswith(_FORMULA_SIGNS) + _printable(label) for label in labels}
    table = result.table.assign(topology=result.table["topology"].map(cells))
    folder.mkdir(parents=True, exist_ok=True)
    write_figure(folder / NAMES[1], figure)
    write_output(folder / NAMES[0], table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode())


def _printable(label: str) -> str:
    """Spell out the bytes of a file name that are not text."""
    return label.encode(errors="backslashreplace").decode()


def _endings(paths: list[str]) -> list[str]:
    """Return the paths with as few leading folders as keep them distinct, so that a legend fits."""
    parts = [path.split(os.sep) for path in paths]
    endings = ([os.sep.join(each[-kept:]) for each in parts] for kept in range(1, max(map(len, parts))))
    return next((ending for ending in endings if len(set(ending)) == len(paths)), paths)
