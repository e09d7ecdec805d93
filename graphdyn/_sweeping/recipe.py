"""Making each row's job from a sweep's `build` and options, some of which are functions of swept names."""

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _checks
from .._errors import InputError
from .._running.network import Network, as_network
from .._running.options import DEFAULTS, Job, check_meets_contacts, check_recording_fits, make_job, varied_job
from .._system.parts import Model

_RESERVED = ("trial", "seed", "status", "reason", "rng")


def _asked_for(what: str, function: Callable[..., Any], names: Sequence[str]) -> list[str]:
    """Return the swept names, and `rng`, that a function takes."""
    if isinstance(function, Model):
        return [name for name in names if name in function.parameters]
    asked = []
    for argument in inspect.signature(function).parameters.values():
        if argument.kind is argument.VAR_KEYWORD:
            asked += [name for name in names if name not in asked]
        elif argument.name in (*names, "rng"):
            asked.append(argument.name)
        elif argument.default is argument.empty and argument.kind is not argument.VAR_POSITIONAL:
            raise InputError(
                f"{what} asks for {argument.name!r}, which is not swept. Add it to over or give it a "
                f"default. The names on offer are {_checks.listed([*names, 'rng'], most=20)}."
            )
    return asked


def _takes_swept_names(option: str, value: Any, names: Sequence[str]) -> bool:
    """Tell such a function from `stop`, which takes a Run, and from a `history` that takes the time."""
    if option == "history" and callable(value) and not isinstance(value, np.ufunc):
        return not {*names, "rng"}.isdisjoint(inspect.signature(value).parameters)
    return callable(value) and option not in ("stop", "history")


class Recipe:
    """Builds jobs, calling the user's functions no more often than their arguments change."""

    def __init__(self, build: Any, options: Mapping[str, Any], names: Sequence[str]) -> None:
        for name in options:
            _checks.known(name, DEFAULTS, "an option of sweep or simulate")
        if clashes := [name for name in names if name in _RESERVED]:
            raise InputError(f"over cannot use the name {clashes[0]!r}. Rename it; for repeats, use trials=.")
        given = {"build": build if callable(build) else as_network("build", build), **options}
        named = {key: value for key, value in options.items() if isinstance(value, str) and value in names}
        self._functions = {key: v for key, v in given.items() if _takes_swept_names(key, v, names)}
        self._asked = {key: _asked_for(key, function, names) for key, function in self._functions.items()}
        self._swept = {
            name: name for name in names if name in DEFAULTS and name not in self._functions
        } | named
        self.given = DEFAULTS | given
        if twice := [name for name in self._swept if name in options and name not in named]:
            raise InputError(f"{twice[0]} is given both in over and as an option: keep one.")
        used = {*self._swept.values(), *(name for asked in self._asked.values() for name in asked)}
        if unused := [name for name in names if name not in used]:
            raise InputError(
                f"over has {unused[0]!r}, but nothing uses it. Make build a function that takes "
                f"{unused[0]} and returns a network, or check the spelling."
            )
        if "t_end" not in (*options, *names):
            raise InputError("sweep needs t_end=, the time at which each run ends.")
        self.is_random = "rng" in used
        self._last: dict[str, tuple[dict[str, Any], Any]] = {}
        self._varies_build_alone = self._functions.keys() == {"build"} and not self._swept
        self._pattern: Job | None = None

    def _value(self, key: str, offered: Mapping[str, Any]) -> Any:
        arguments, last = {name: offered[name] for name in self._asked[key]}, self._last.get(key)
        if last is None or any(map(operator.is_not, arguments.values(), last[0].values())):
            value = self._functions[key](**arguments)
            if key == "build" and not isinstance(value, Network):
                value = as_network("What build returns", value)
            last = self._last[key] = arguments, value
        return last[1]

    def job(self, point: Mapping[str, Any], seed: int, carried: Any = None) -> Job:
        """Return the job of one row. `carried` is a state to start from, in place of x0 and history."""
        # One generator serves build and then the options, so that what they draw is independent.
        offered = {**point, "rng": np.random.default_rng(seed)} if self.is_random else point
        pattern = self._pattern if carried is None else None
        if pattern and (job := varied_job(pattern, self._value("build", offered), point)):
            self._pattern = job
            return job
        made = {key: self._value(key, offered) for key in self._functions}
        options = self.given | {option: point[name] for option, name in self._swept.items()} | made
        if carried is not None:
            options |= {"x0": carried, "history": None}
        job = make_job(options["build"], options, point)
        check_recording_fits(job)
        check_meets_contacts(job, options["x0"])
        self._pattern = job if self._varies_build_alone and carried is None else None
        return job
