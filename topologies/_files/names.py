"""Node labels, from the names and ids in a file."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from .._errors import TopologyError
from .text import FilePath

_TWINS_SHOWN = 5


class Doubt(str):
    """A note that the user must see, and that is therefore a warning too."""


def warn_of_doubts(path: FilePath, notes: Sequence[str], depth: int) -> None:
    """Warn the user, whose call of a public reader is `depth` calls above this one."""
    for note in notes:
        if isinstance(note, Doubt):
            warnings.warn(f"{path}: {note}", stacklevel=depth + 2)


def as_labels(names: Sequence[str]) -> list[Any]:
    """Return names as integers if they all spell one, and stay apart as integers."""
    if all(re.fullmatch(r"[-+]?\d{1,18}", name) for name in names):
        integers = [int(name) for name in names]
        if len(set(integers)) == len(set(names)):
            return integers
    return list(names)


def node_labels(ids: Sequence[str], names: Sequence[str] | None) -> tuple[list[Any], str]:
    """Choose between the ids and the names of a file's declared nodes, and say which."""
    if not ids:
        raise TopologyError("the file declares no nodes.")
    if names is None or not any(names):
        return as_labels(ids), "Nodes are labelled by their ids."
    if not all(names) or len(set(names)) < len(names):
        return as_labels(ids), "Nodes are labelled by their ids, as some names are missing or repeated."
    return as_labels(names), "Nodes are labelled by their names."


def checked_names(labels: pd.Index) -> tuple[pd.Index, list[str]]:
    """Return distinct labels with accents spelled as they are typed, and a note on any that look alike."""
    if labels.inferred_type != "string":
        return labels, []
    names = folded = written = pd.Series(labels)
    unusual = written[written.str.contains(r"[^ -~]")].tolist()
    if not unicodedata.is_normalized("NFKC", " ".join(unusual)):
        composed, folded = written.str.normalize("NFC"), written.str.normalize("NFKC")
        names = composed.mask(composed.duplicated(keep=False), written)
    folded = folded.str.lower().str.removesuffix(".")
    if folded.equals(written) or not (is_twin := folded.duplicated(keep=False)).any():
        return pd.Index(names), []
    groups = folded[is_twin].unique()
    shown = "; ".join(_spelled_apart(names[folded == group]) for group in groups[:_TWINS_SHOWN])
    more = f"; and {len(groups) - _TWINS_SHOWN:,} more" * (len(groups) > _TWINS_SHOWN)
    doubt = Doubt(
        "Names that differ only in letter case, Unicode form or a final full stop are separate nodes: "
        f"{shown}{more}. If they are one node, spell them alike."
    )
    return pd.Index(names), [doubt]


def _spelled_apart(twins: pd.Series) -> str:
    look_the_same = twins.str.normalize("NFKC").duplicated().any()
    return " and ".join(f"{name!r} ({name!a})" if look_the_same else repr(name) for name in twins[:4])
