"""Which graphs synchronise, at what coupling, and whether theory agrees."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import topologies as tp

from ... import _checks
from ..._errors import InputError
from ..._system.parts import Coupling, Model
from ...models import chua_circuit
from .._master.function import MasterStability, msf
from .._master.signs import Interval
from .._synchrony import checked_model
from .dial import Dial, usual_coupling
from .measure import Experiment
from .trials import DIVERGED, ELSEWHERE, UNDECIDED, LoneNode

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WAIT_CYCLES = 150
_AGREEMENT = 0.1
_COUNTED = {"other_attractor": ELSEWHERE, "undecided": UNDECIDED, "diverged": DIVERGED}
_TRIAL_COLUMNS = ["trial", "seed", "rms", "amplitude", "left_attractor", "outcome", "wait"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The outcome of `compare`. Every coupling in it is a value of the scanned parameter.

    Attributes
    ----------
    summary : DataFrame
        A row for each graph: ``topology``, ``nodes``, ``lambda2`` and ``eigenratio``, then

        - ``predicted`` and ``measured``: the weakest coupling that synchronises, or NaN if none was
          found, and their ``ratio``, measured over predicted;
        - ``predicted_range`` and ``measured_range``: every interval (low, high) of synchrony. A measured
          end is NaN if it lies beyond ``scanned``, the first and last value tried;
        - ``agrees``: whether the two have the same intervals, with each end within 10%. It is None
          without trials, or where a prediction of synchrony met only undecided ones;
        - ``other_attractor``, ``undecided`` and ``diverged``: the number of trials with that outcome.
    table : DataFrame
        A row for each trial: ``topology``, the parameter, ``trial``, ``seed``, the first variable's
        ``rms`` distance and ``amplitude``, ``left_attractor``, ``outcome`` and ``wait``. The outcome is
        ``"synchronised"``, ``"other attractor"`` (in step, but not on a lone node's attractor),
        ``"apart"``, ``"undecided"`` or ``"diverged"``.
    msf : MasterStability
        Of the coupling with the parameter at 1.
    parameter : str
        The name of the scanned parameter.
    unit : str or None
        Its unit, where that is known.
    starts, wait, seed
        The settings that were used.
    """

    summary: pd.DataFrame
    table: pd.DataFrame
    msf: MasterStability
    parameter: str
    unit: str | None
    starts: str
    wait: float
    seed: int

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each trial's distance against the coupling, with the predicted thresholds."""
        from ...plot import distance_vs_coupling

        if self.table.empty:
            raise InputError(
                "With trials=0 there are no distances to draw. Give trials, or draw the prediction with "
                "gd.plot.stability_function(result.msf)."
            )
        return distance_vs_coupling(
            self.table,
            self.parameter,
            thresholds=dict(zip(self.summary["topology"], self.summary["predicted_range"], strict=True)),
            other_attractor="left_attractor",
            unit=self.unit,
            ax=ax,
        )

    def __repr__(self) -> str:
        shown = self.summary[["topology", "lambda2", "eigenratio", "predicted", "measured", "agrees"]]
        return shown.to_string(index=False, float_format="{:.4g}".format)


def compare(
    graphs: Mapping[Any, Any],
    model: Model = chua_circuit,
    coupling: Coupling | str | None = None,
    *,
    parameter: str | None = None,
    trials: int = 16,
    starts: str | None = None,
    wait: float | None = None,
    seed: int | np.random.Generator | None = None,
    workers: int | None = None,
    progress: bool | Callable[[str], Any] | None = None,
) -> Comparison:
    """Predict where identical nodes synchronise on each graph, and measure it by simulation.

    The scan passes the predicted thresholds by a factor of 4, and has steps of 2% where the outcome
    changes. A trial is synchronised if the RMS distance is under 1% and the nodes are on a lone node's
    attractor. A measured threshold is the first value at which fewer than half of the trials are.

    Parameters
    ----------
    graphs : mapping
        From a name to anything that `topologies.as_topology` takes.
    model : Model
    coupling : Coupling or str, optional
        It must vanish between nodes in the same state. A variable's name, by default the first,
        stands for its usual coupling: a resistor for the circuit's voltages, a sine for an angle, and
        otherwise diffusion.
    parameter : str, optional
        The coupling's parameter to scan: by default ``strength``, or else its first. The coupling must
        be proportional to it or to its inverse.
    trials : int
        The runs at each value. With 0 there is only the prediction.
    starts : {"near", "box"}, optional
        Within 0.001 of synchrony, which is what the theory speaks of, or anywhere in the model's box of
        random starts. The default is "box" for Chua's circuit joined at v1, and otherwise "near".
    wait : float, optional
        The time before the distance is measured: by default, 150 cycles of a lone node. Where undecided
        trials could tip the count, the wait is five times as long.
    seed, workers
        As for `graphdyn.sweep`.
    progress : bool or callable, optional
        True prints a line before each stage, to standard error. A function gets the line instead.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> result = gd.stability.compare({"ring": tp.ring(4), "star": tp.star(4)}, trials=0, seed=1)
    >>> result.summary[["topology", "predicted"]].round(-3)
      topology  predicted
    0     ring     8000.0
    1     star     4000.0
    """
    topologies, model = _checked_graphs(graphs), checked_model(model)
    if coupling is None or isinstance(coupling, str):
        coupling = usual_coupling(model, model.variables[0] if coupling is None else coupling)
    if not isinstance(coupling, Coupling):
        raise InputError(f"coupling must be a coupling or the name of a variable, not {coupling!r}.")
    if starts is None:
        starts = "box" if coupling.function is usual_coupling(chua_circuit, "v1").function else "near"
    _checks.known(starts, ("near", "box"), "a kind of start")
    if _checks.number("trials", trials) < 0 or trials % 1:
        raise InputError(f"trials must be a whole number of at least 0, not {trials:g}.")
    wait = None if wait is None else _checks.positive("wait", wait)
    seed, dial = _checks.seed(seed), Dial(model, coupling, parameter)
    say = progress if callable(progress) else partial(print, file=sys.stderr) if progress else lambda _: None

    say(f"Finding the master stability function of {model.name}...")
    lone = LoneNode(model, seed)
    master = msf(model, dial.at(1), x0=lone.states[-1], seed=seed, workers=workers)
    options = {"seed": seed, "workers": workers, **lone.tolerances}
    wait = wait or _WAIT_CYCLES * lone.period
    experiment = Experiment(lone, dial, int(trials), wait, starts == "near", options)
    rows, tables = [], []
    for number, (label, graph) in enumerate(topologies.items(), 1):
        spectrum, predicted = tp.spectrum(graph), master.sync_range(graph)
        table, measured = pd.DataFrame(columns=[dial.name, *_TRIAL_COLUMNS]), list[Interval]()
        if trials:
            say(f"Simulating {label} ({number} of {len(topologies)})...")
            table, measured = experiment.measure(label, graph, _landmarks(master, spectrum, predicted))
        tables.append(table.assign(topology=[label] * len(table))[["topology", *table]])
        sizes = {"nodes": len(graph), "lambda2": spectrum.lambda2, "eigenratio": spectrum.eigenratio}
        rows.append({"topology": label, **sizes, **_findings(dial, predicted, measured, table)})
    unit = "Ω" if coupling.name == "resistor" else "1/s" if ("t", "s") in model.units else None
    table = pd.concat(tables, ignore_index=True)
    return Comparison(pd.DataFrame(rows), table, master, dial.name, unit, starts, wait, seed)


def _checked_graphs(graphs: Any) -> dict[Any, tp.Topology]:
    if not isinstance(graphs, Mapping) or not graphs:
        raise InputError("graphs must map at least one name to a graph, as in {'ring': tp.ring(8)}.")
    topologies = {label: tp.as_topology(graph) for label, graph in graphs.items()}
    for label, graph in topologies.items():
        if len(graph) < 2:
            raise InputError(f"{label} needs at least two nodes to synchronise.")
    return topologies


def _landmarks(master: MasterStability, spectrum: tp.Spectrum, predicted: list[Interval]) -> list[float]:
    """Return the factors at which something should happen, or else those at which the coupling tells."""
    fastest = abs(spectrum.lambda_max) or 1.0
    slowest = spectrum.lambda2 if spectrum.lambda2 > 0 else fastest / 4
    # Where no factor suits every mode, the two ends of the spectrum show where it comes closest.
    intervals = predicted or [(low / slowest, high / fastest) for low, high in master.stable]
    unit = master._modes.unit / slowest
    return [end for pair in intervals for end in pair if 0 < end < math.inf] or [unit / 30, unit / 4]


def _findings(dial: Dial, predicted: list[Interval], measured: list[Interval], table: pd.DataFrame) -> dict:
    """Return the part of a graph's row that sets the intervals of the factor side by side."""
    counts = {name: int((table["outcome"] == outcome).sum()) for name, outcome in _COUNTED.items()}
    theory, found = dial.threshold(predicted), dial.threshold(measured)
    expected, seen = dial.intervals(predicted), dial.intervals(measured)
    agrees = len(expected) == len(seen) and all(
        abs(b / a - 1) <= _AGREEMENT if 0 < a < math.inf else math.isnan(b)
        for a, b in zip(np.ravel(expected), np.ravel(seen), strict=True)
    )
    unknown = table.empty or (predicted and not measured and 2 * counts["undecided"] > len(table))
    return {
        "predicted": theory,
        "measured": found,
        "ratio": found / theory if 0 < theory < math.inf else math.nan,
        "agrees": None if unknown else agrees,
        "predicted_range": expected,
        "measured_range": seen,
        "scanned": (float(table[dial.name].min()), float(table[dial.name].max())),
        **counts,
    }
