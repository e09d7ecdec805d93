"""What a lone node does, and the verdict on a run of many beside it."""

import math
import operator
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from ..._errors import InputError
from ..._running.network import Network
from ..._running.run import Run
from ..._running.simulate import simulate
from ..._system.parts import Model
from ...metrics import amplitude, rms_distance
from ...metrics._distances import spread
from ...metrics._signal import signal
from .._pilot import check_bounded, pilot

SYNCHRONISED, ELSEWHERE, APART, UNDECIDED, DIVERGED = (
    "synchronised",
    "other attractor",
    "apart",
    "undecided",
    "diverged",
)

_TOLERANCE = 0.01  # the RMS distance that counts as synchrony
_NUDGE = 1e-3  # of each variable's scale, in a start near synchrony
_GONE = 1e-5  # a distance that may be the integrator's error alone
_CHANGE = 0.1  # in the distance, over a quarter of the samples
_MARGIN = 0.2  # of a lone node's range, on either side of it
_SHRUNK = 0.2  # of a lone node's range; a common motion that is smaller has died out
_RUNAWAY = 100  # of a lone node's range
_SURVEY_LENGTHS = (4e3, 2e4, 1e5, 5e5)  # in units of the node's fastest time scale
_SURVEY_SAMPLES, _SURVEY_CYCLES, _FEWEST_CYCLES = 20_001, 150, 3


class LoneNode:
    """An uncoupled node's attractor, which sets the scales of time and size for a network of them."""

    def __init__(self, model: Model, seed: int) -> None:
        self.model, self._is_angle = model, np.isin(model.variables, model.angles)
        node = Network(model)
        rate = pilot(node, None, seed).rate
        for length in np.divide(_SURVEY_LENGTHS, rate):
            check_bounded(node, length, None, seed)
            run = simulate(model, length, transient=length / 2, samples=_SURVEY_SAMPLES, seed=seed)
            states, signals = run.states[:, 0], [signal(run, name) for name in model.variables]
            moves = np.array([not x.is_rest(x.values.std(), x.values[-1, 0]) for x in signals])
            above = np.where(self._is_angle, np.sin(states) > 0, states > states.mean(axis=0))
            cycles = (above[1:] > above[:-1]).sum(axis=0)[moves].max(initial=0)
            if cycles >= _SURVEY_CYCLES or not moves.any():
                break
        if moves.any() and cycles < _FEWEST_CYCLES:
            raise InputError(
                f"A lone {model.name} neither comes to rest nor oscillates, so it has no attractor to "
                "synchronise on. Check its parameters and its box of random starts."
            )
        self.states, self.moves = states, moves
        self.period = float(length / 2 / cycles if cycles else 2 * math.pi / rate)
        # A variable at rest has no size of its own, so that of the random starts stands in.
        box = np.array([high - low or 1 for low, high in model.start])
        self._middle = (states.min(axis=0) + states.max(axis=0)) / 2
        self._scale = np.where(self._is_angle, 1, np.where(moves, states.std(axis=0), box / math.sqrt(12)))
        self._width = np.where(self._is_angle, math.inf, np.where(moves, np.ptp(states, axis=0), box))

    def start_near(self, nodes: pd.Index, rng: np.random.Generator) -> pd.DataFrame:
        """Return a start at a random point of the attractor, with each node nudged off it."""
        nudges = _NUDGE * self._scale * rng.uniform(-1, 1, (len(nodes), len(self._scale)))
        return pd.DataFrame(rng.choice(self.states) + nudges, nodes, list(self.model.variables))

    @property
    def tolerances(self) -> dict[str, float]:
        """An ``rtol`` and ``atol`` that resolve small distances beside an offset or a wound-up angle."""
        sizes = np.where(self._is_angle, 3e3, np.abs(self._middle) / self._scale)
        return {"rtol": max(3e-6 / max(sizes.max(), 3), 1e-12), "atol": min(1e-6 * self._scale.min(), 1e-9)}

    @cached_property
    def fenced(self) -> Model:
        """The model, made to fail at once hopelessly far from the attractor.

        A run that escapes, as Rössler nodes do, would otherwise crawl on in ever shorter steps.
        """
        model = self.model
        box = np.abs(np.array(model.start) - self._middle[:, None]).max(axis=1)
        limits = np.abs(self._middle) + _RUNAWAY * np.maximum(self._width, box)
        # Parameters, since constants would be compiled anew for each seed.
        fences = {k: f"fence_of_{name}" for k, name in enumerate(model.variables) if name not in model.angles}

        def function(*states: Any, **values: Any) -> Any:
            outside = [np.abs(states[k]) > values.pop(name) for k, name in fences.items()]
            slopes = model.function(*states, **values)
            first, *rest = slopes if isinstance(slopes, tuple | list | np.ndarray) else [slopes]
            return np.where(reduce(operator.or_, outside), np.nan, first), *rest

        values = {**model.parameters, **{name: float(limits[k]) for k, name in fences.items()}}
        return replace(model, function=function, _values=values) if fences else model

    def judge(self, run: Run, started_near: bool) -> dict[str, Any]:
        """Return a trial's row: its distance and amplitude in the first variable, and its outcome."""
        names = self.model.variables
        gaps = np.array([rms_distance(run, name, relative=False) for name in names]) / self._scale
        rms = rms_distance(run) if self.moves[0] else gaps[0]
        low, high = run.states.min(axis=(0, 1)), run.states.max(axis=(0, 1))
        reach = np.maximum(high - self._middle, self._middle - low)
        left = bool((reach > (0.5 + _MARGIN) * self._width).any())
        # One variable can agree while another does not, as z does in mirrored Lorenz nodes.
        if rms < _TOLERANCE and gaps.max() < 10 * _TOLERANCE:
            swinging = self.moves & ~self._is_angle
            left |= swinging.any() and bool((high - low < _SHRUNK * self._width)[swinging].all())
            # Nodes that start this close prove nothing unless they come closer, and go on doing so.
            idle = started_near and rms > _GONE and (rms > _NUDGE / 3 or (abs(_trend(run)) < _CHANGE).all())
            outcome = ELSEWHERE if left else UNDECIDED if idle else SYNCHRONISED
        else:
            outcome = UNDECIDED if not left and (_trend(run) < -_CHANGE).all() else APART
        return {"rms": rms, "amplitude": amplitude(run), "left_attractor": bool(left), "outcome": outcome}


def _trend(run: Run) -> np.ndarray:
    """Return the relative change in distance from each quarter of the samples to the next."""
    quarters = np.array([part.mean() for part in np.array_split(spread(signal(run, None)).distances, 4)])
    return np.diff(quarters) / np.maximum(quarters[:-1], 1e-300)
