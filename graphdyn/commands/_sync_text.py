"""The outcome of ``graphdyn sync``, for people."""

import math
from typing import Any

import pandas as pd

from .. import Model
from ..stability import Comparison
from ._reporting import figure, headed

_COUNTS = {
    "other_attractor": "in step on another attractor",
    "undecided": "undecided",
    "diverged": "diverged",
}


def text(result: Comparison, model: Model, variable: str, trials: int) -> str:
    """Return the settings, a line for each graph, and notes on the trials that did not count."""
    rows = result.summary.to_dict("records")
    unit = f" in {result.unit.replace('Ω', 'ohms')}" if result.unit else ""
    settings = [
        ("Model", repr(model)),
        ("Coupling", f"at {variable}; the ranges below are of its {result.parameter}{unit}"),
    ]
    if trials:
        starts = "near synchrony" if result.starts == "near" else "at random"
        wait = f"{result.wait:.3g} {dict(model.units).get('t', 'time units')}"
        settings.append(("Trials", f"{trials} at each value, started {starts}, measured after {wait}"))
    settings.append(("Seed", str(result.seed)))
    table = pd.DataFrame([_cells(row, trials > 0) for row in rows])
    cells = [[name, *table[name]] for name in table]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in cells]
    lines = [headed(settings), "", *("  ".join(row).rstrip() for row in zip(*padded, strict=True))]
    notes = [note for row in rows if trials for note in _notes(row, result)]
    return "\n".join(lines + [""] * bool(notes) + notes)


def _figure(value: float) -> str:
    return figure(value, ".0f" if 1e4 <= value < 1e7 else ".4g")


def _ranges(intervals: list[tuple[float, float]], always: str, never: str) -> str:
    words = []
    for low, high in intervals:
        if low > 0 and high < math.inf:
            words.append(f"{_figure(low)} to {_figure(high)}")
        elif low > 0 or high < math.inf:
            words.append(f"above {_figure(low)}" if low > 0 else f"below {_figure(high)}")
        else:
            words.append(always)
    return ", ".join(words) or never


def _cells(row: dict[str, Any], measured: bool) -> dict[str, str]:
    cells = {
        "graph": row["topology"],
        "lambda2": _figure(row["lambda2"]),
        "eigenratio": _figure(row["eigenratio"]),
        "predicted": _ranges(row["predicted_range"], "always", "never"),
    }
    if measured:
        cells["measured"] = _ranges(row["measured_range"], "all tried", "none found")
        cells["ratio"] = "" if math.isnan(row["ratio"]) else f"{row['ratio']:.2f}"
        cells["within 10%"] = {True: "yes", False: "NO", None: "undecided"}[row["agrees"]]
    return cells


def _notes(row: dict[str, Any], result: Comparison) -> list[str]:
    notes = []
    if row["lambda2"] == 0:
        notes.append("No node reaches all the others, so no coupling can pull them together.")
        notes += ["They agree only because each settles to the same state."] * bool(row["measured_range"])
    if math.isnan(row["measured"]) or not row["agrees"]:
        notes.append("Scanned {} to {}.".format(*map(_figure, row["scanned"])))
    if counts := [f"{row[name]:,} {words}" for name, words in _COUNTS.items() if row[name]]:
        total = (result.table["topology"] == row["topology"]).sum()
        notes.append(f"Not counted as synchronised, of {total:,} trials: {'; '.join(counts)}.")
    return [f"{row['topology']}: {' '.join(notes)}"] if notes else []
