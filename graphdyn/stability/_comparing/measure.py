"""Finding by simulation where one graph synchronises."""

import itertools
import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import topologies as tp

from ..._running.network import Network
from ..._sweeping.sweep import sweep
from ..._system.layers import Fixed
from .._master.signs import Interval
from .dial import Dial
from .trials import DIVERGED, SYNCHRONISED, UNDECIDED, LoneNode

# Point k is the factor 10^(k / 120), whatever the prediction: steps of 2%, and of 21% at first.
_PER_DECADE, _COARSE = 120, 10
_REACH = 4  # the scan passes the outermost landmarks by this factor
_WINDOW, _SAMPLES = 0.4, 601  # the measurement after the wait, as a share of it
_PATIENCE = 5  # how much longer to wait where undecided trials could tip the count
_HEAVY = 3e10  # steps times nodes and edges; several minutes of one core


@dataclass(frozen=True)
class Experiment:
    """The settings that every graph of a comparison shares."""

    lone: LoneNode
    dial: Dial
    trials: int
    wait: float
    near: bool
    options: dict[str, Any]

    def measure(
        self, label: Any, graph: tp.Topology, landmarks: list[float]
    ) -> tuple[pd.DataFrame, list[Interval]]:
        """Return every trial, and the intervals of the factor in which at least half synchronise.

        The landmarks are factors that the scan must cover. An end that it does not reach is NaN.
        """
        marks = _PER_DECADE * np.log10([min(landmarks) / _REACH, *sorted(landmarks), max(landmarks) * _REACH])
        first, last = np.rint(marks[[0, -1]] / _COARSE).astype(int) * _COARSE
        # A window narrower than a step would otherwise go unseen.
        windows = [round((a + b) / 2) for a, b in itertools.pairwise(marks[1:-1]) if b - a < 2 * _COARSE]
        coarse = sorted({*range(first, last + 1, _COARSE), *windows})
        self._warn_if_heavy(label, graph, coarse)
        table = self._settled(graph, coarse)
        verdicts = _verdicts(table).dropna().astype(bool)
        changes = [(a, b) for a, b in itertools.pairwise(verdicts.index) if verdicts[a] != verdicts[b]]
        if fine := [k for a, b in changes for k in range(a + 1, b) if k not in coarse]:
            table = pd.concat([table, self._settled(graph, fine)], ignore_index=True)
        failures = [k for k, verdict in _verdicts(table).items() if verdict == 0]
        # From inside an interval outwards, its end is the first point that fails.
        ends = [
            min(k for k in failures if k > a) if verdicts[a] else max(k for k in failures if k < b)
            for a, b in changes
        ]
        bounds = [math.nan] * int(verdicts.iloc[:1].sum()) + [_factor(k) for k in ends] + [math.nan]
        table.insert(0, self.dial.name, self.dial.value(_factor(table.pop("point"))))
        table = table.sort_values([self.dial.name, "trial"])
        return table, list(zip(bounds[::2], bounds[1::2], strict=False))

    def _network(self, graph: tp.Topology, point: int) -> Network:
        return Network(self.lone.fenced, Fixed(graph, self.dial.at(self.dial.value(_factor(point)))))

    def _warn_if_heavy(self, label: Any, graph: tp.Topology, points: list[int]) -> None:
        steps = self.wait * self._network(graph, points[-1])._fastest_rate
        size = len(graph) + (graph.number_of_edges if graph.missing is None else 0)
        if self.trials * steps * size * 3 > _HEAVY:
            warnings.warn(
                f"{label} takes about {steps:.0e} steps a run at the strongest coupling, with {len(graph):,} "
                "nodes, so this will be long. trials=0 gives the prediction alone.",
                stacklevel=4,
            )

    def _settled(self, graph: tp.Topology, points: list[int]) -> pd.DataFrame:
        table = self._trials(graph, points, self.wait)
        verdicts = _verdicts(table)
        if doubtful := verdicts.index[verdicts.isna()].tolist():
            again = self._trials(graph, doubtful, _PATIENCE * self.wait)
            table = pd.concat([table[~table["point"].isin(doubtful)], again], ignore_index=True)
        return table

    def _trials(self, graph: tp.Topology, points: Iterable[int], wait: float) -> pd.DataFrame:
        lone = self.lone
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", r"Of [\d,]+ runs, [\d,]+ diverged;"
            )  # an outcome like any other
            table = sweep(
                lambda point: self._network(graph, point),
                {"point": list(points)},
                trials=self.trials,
                x0=(lambda rng: lone.start_near(graph.nodes, rng)) if self.near else None,
                transient=wait,
                t_end=wait + _WINDOW * self.wait,
                samples=_SAMPLES,
                measure=lambda run: lone.judge(run, self.near),
                progress=False,
                **self.options,
            )
        table = table.reindex(
            columns=["point", "trial", "seed", "rms", "amplitude", "left_attractor", "outcome"]
        )
        return table.assign(
            left_attractor=table["left_attractor"].isin([True]),
            outcome=table["outcome"].astype(object).fillna(DIVERGED),
            wait=wait,
        )


def _factor(point: Any) -> Any:
    return 10 ** (point / _PER_DECADE)


def _verdicts(table: pd.DataFrame) -> pd.Series:
    """Return for each point 1 if half its trials synchronise, 0 if they cannot, and otherwise NaN."""
    sure, possible = (
        table["outcome"].isin(outcomes).groupby(table["point"]).mean() >= 0.5
        for outcomes in ([SYNCHRONISED], [SYNCHRONISED, UNDECIDED])
    )
    return sure.astype(float).where(sure == possible)
