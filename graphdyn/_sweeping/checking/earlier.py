"""Describing a sweep as graphdyn 0.1.0 did, to compare it with a part that it wrote.

That version rearranged equations before it spelled them out. So a network takes its spelling from the
stored header, if the equations there give the same values.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..._errors import TraceError
from ..._expressions.evaluation import evaluator
from ..._running.options import DEFAULTS
from ..._storing.tapes import Tape
from ..._system.equations import TIME, Equations, at_source, trace
from ..._system.noise import Noise
from ..._system.system import System
from ..fingerprints import Fingerprinter, fingerprint

_DEFAULTS = {"transient": 0.0, "samples": 1001, "rtol": 1e-6, "atol": 1e-9}  # the others were None
_FORMER_NAMES = {"graphdyn.transverse_rate": "graphdyn.largest_rate"}  # of graphdyn's own measures
_POINTS, _JITTERS = 4096, 4


def _parts(network: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [network["node"], *(layer["coupling"] for layer in network["layers"])]


def _spellings(form: Any) -> Iterator[list[dict[str, str]]]:
    """Yield the tapes of each network in a description."""
    if isinstance(form, dict) and form.get("kind") == "Network":
        yield [part["function"] for part in _parts(form)]
    elif isinstance(form, dict | list):
        for item in form.values() if isinstance(form, dict) else form:
            yield from _spellings(item)


def _values(equations: Equations, constants: np.ndarray) -> np.ndarray:
    """Return expression x jitter x point. Half the numbers lie beside a constant, where a jump may be."""
    rng, ends = np.random.default_rng(0), equations.variables + equations.parameters
    links = (symbol for link in equations.links for symbol in link.variables + link.parameters)
    count, point = _POINTS + 16 * len(constants), {}
    for symbol in (TIME, *ends, *map(at_source, ends), *links):
        beside = rng.choice(constants, count) * rng.choice([-1, 1], count) * rng.normal(1, 1e-6, count)
        anywhere = rng.normal(0, 10 ** rng.uniform(-2, 2, count))
        point[symbol] = np.where(rng.random(count) < 0.5, beside, anywhere)
        point[symbol] = point[symbol] * rng.normal(1, 1e-12, (_JITTERS, count))
    return np.array([evaluator(each)(point) + 0 * point[TIME] for each in equations.expressions])


def _same_equations(system: System, tapes: list[dict[str, str]], constants: np.ndarray) -> bool:
    """Return whether stored tapes give the values of a system's equations, but for rounding."""
    parts: list[Any] = [system.model, *(layer.coupling for layer in system.layers)]
    if len(tapes) != len(parts):
        return False
    model, *couplings = (
        replace(part, function=Tape(tape["equations"], tape["results"]))
        for part, tape in zip(parts, tapes, strict=True)
    )
    try:
        both = trace(model, couplings), system.equations
    except TraceError:
        return False
    if len({tuple(tuple(dict(link.inputs)) for link in each.links) for each in both}) > 1:
        return False
    with np.errstate(all="ignore"):
        old, new = (_values(each, constants) for each in both)
        size = np.abs(np.nan_to_num(old[:, 0], posinf=0, neginf=0))
        rounding = 1e-9 * size + 1e-12 * np.median(size, axis=1, keepdims=True)
        rounding += 100 * (np.ptp(old, axis=1) + np.ptp(new, axis=1))  # where terms cancel
        return not (np.abs(old[:, 0] - new[:, 0]) > rounding).any()


class _Fingerprinter(Fingerprinter):
    def __init__(self, spellings: list[list[dict[str, str]]], unsure: set[str]) -> None:
        super().__init__()
        self._spellings, self._unsure, self.doubts = spellings, unsure, 0

    def __call__(self, value: Any) -> Any:
        doubts, form = self.doubts, super().__call__(value)
        if self.doubts > doubts and isinstance(form, str):  # the digest of a long list
            self._unsure.add(form)
        return form

    def system(self, system: System) -> dict[str, Any]:
        form = super().system(system)
        self.doubts += 1
        for tapes in self._spellings if system.tangents is None else []:
            text = json.dumps([tapes, *_spellings(form)])
            constants = np.unique([1.0, *map(float, re.findall(r"number ([-+.\de]+)", text))])
            if _same_equations(system, tapes, constants):
                for part, tape in zip(_parts(form), tapes, strict=True):
                    part["function"] = tape
                break
        return form

    def other(self, value: Any) -> Any:
        if not isinstance(value, Noise):
            form = super().other(value)
            return _FORMER_NAMES.get(form, form) if isinstance(form, str) else form
        form = self._object(value)  # a digest of its pickle, which holds the script's path and lines
        self._unsure.update(form["arguments"]["items"])
        self.doubts += 1
        return form

    def _quoted(self, text: str) -> list[str]:
        return []


class Earlier:
    """Makes fingerprints that can be compared with those in a header of 0.1.0.

    `unsure` gathers the digests that may differ from the stored ones though nothing has changed.
    """

    def __init__(self, header: Mapping[str, Any]) -> None:
        self._spellings = list(_spellings([header["settings"], header["options"]]))
        self.unsure = set[str]()

    def fingerprint(self, value: Any) -> Any:
        """Return the description of any value."""
        return fingerprint(value, _Fingerprinter(self._spellings, self.unsure))

    def is_unsure_of(self, form: Any) -> bool:
        """Return whether the digest of a whole description may differ though nothing has changed."""
        text = json.dumps(form)
        return any(_spellings(form)) or any(each in text for each in self.unsure)

    @staticmethod
    def without_defaults(options: Mapping[str, Any]) -> dict[str, Any]:
        """Leave out the options that have the default of either version."""
        return {
            name: form
            for name, form in options.items()
            if form not in (_DEFAULTS.get(name), DEFAULTS.get(name))
        }
