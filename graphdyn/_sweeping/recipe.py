"""Making each row's job from a sweep's `build` and options, some of which are functions of swept names."""

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _checks
from .._errors import InputError
from .._expressions.expression import Symbol
from .._running.network import Network, as_network
from .._running.options import DEFAULTS, Job, check_meets_contacts, check_recording_fits, make_job
from .._running.run import Run
from .._running.starts import check_covers_nodes, start_table
from .._system.parameters import NODE, differ_in_values_alone, symbols_named
from .._system.parts import Model

_RESERVED = ("trial", "seed", "status", "reason", "rng")


def _asked_for(what: str, function: Callable[..., Any], names: Sequence[Any]) -> list[str]:
    """Return the swept names, and `rng`, that a function takes."""
    if isinstance(function, Model):
        return [name for name in names if name in function.parameters]
    asked = []
    for argument in inspect.signature(function).parameters.values():
        if argument.kind is argument.VAR_KEYWORD:
            asked += [name for name in names if isinstance(name, str) and name not in asked]
        elif argument.name in (*names, "rng"):
            asked.append(argument.name)
        elif argument.default is argument.empty and argument.kind is not argument.VAR_POSITIONAL:
            raise InputError(
                f"{what} asks for {argument.name!r}, which is not swept. Add it to over or give it a "
                f"default. The names on offer are {_checks.listed([*names, 'rng'], most=20)}."
            )
    return asked


def _takes_swept_names(option: str, value: Any, names: Sequence[Any]) -> bool:
    """Tell such a function from `stop`, which takes a Run, and from a `history` that takes the time."""
    if option == "history" and callable(value) and not isinstance(value, np.ufunc):
        return not {*names, "rng"}.isdisjoint(inspect.signature(value).parameters)
    return callable(value) and option not in ("stop", "history")


class Recipe:
    """Builds jobs, calling the user's functions no more often than their arguments change."""

    def __init__(self, build: Any, options: Mapping[str, Any], names: Sequence[Any]) -> None:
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
        self.given, self._symbols = DEFAULTS | given, dict[Any, Symbol]()
        if isinstance(build, Network):
            self._symbols = symbols_named(build._system, [name for name in names if name not in DEFAULTS])
            self._functions = {"build": build, **self._functions}
            self._asked["build"] = list(self._symbols)
        if twice := [name for name in self._swept if name in options and name not in named]:
            raise InputError(f"{twice[0]} is given both in over and as an option: keep one.")
        used = {*self._swept.values(), *(name for asked in self._asked.values() for name in asked)}
        if unused := [name for name in names if name not in used]:
            raise InputError(
                f"over has {unused[0]!r}, but nothing uses it. Check the spelling: a network takes the "
                "names of its parameters, and a function those that it asks for. To vary anything else, "
                "make build a function that takes it and returns a network."
            )
        if "t_end" not in (*options, *names):
            raise InputError("sweep needs t_end=, the time at which each run ends.")
        self.is_random = "rng" in used
        self._last: dict[str, tuple[dict[Any, Any], Any]] = {}
        varied = {key: names for key, names in self._asked.items() if names}
        varied |= {option: [name] for option, name in self._swept.items()}
        self._varies_build_alone = varied.keys() <= {"build"}
        self.parameters, self.names_in_start = varied.get("build", []), varied.get("x0", [])
        self.varies_values_alone = (
            isinstance(build, Network | Model) and varied.keys() <= {"build", "x0"} and not self.is_random
        )
        self._pattern: Job | None = None

    def _value(self, key: str, offered: Mapping[Any, Any]) -> Any:
        arguments, last = {name: offered[name] for name in self._asked[key]}, self._last.get(key)
        if last is None or any(map(operator.is_not, arguments.values(), last[0].values())):
            if isinstance(given := self._functions[key], Network):
                value = given._with_values({self._symbols[name]: x for name, x in arguments.items()})
            else:
                value = given(**arguments)
            if key == "build" and not isinstance(value, Network):
                value = as_network("What build returns", value)
            last = self._last[key] = arguments, value
        return last[1]

    def job(self, point: Mapping[Any, Any], seed: int, carried: Any = None) -> tuple[Job, Network | None]:
        """Return the job of one row, and an earlier network whose problem will do for it, if there is one.

        `carried` is a state to start from, in place of x0 and history.
        """
        # One generator serves build and then the options, so that what they draw is independent.
        offered = {**point, "rng": np.random.default_rng(seed)} if self.is_random else point
        network, old = self._value("build", offered), self._pattern
        is_alike = old is not None and differ_in_values_alone(old.network._system, network._system)
        if old and is_alike and self._varies_build_alone and carried is None:
            return Job(network, old.schedule, old.start, old.stop, point, old.link_start), old.network
        made = {key: self._value(key, offered) for key in self._functions}
        options = self.given | {option: point[name] for option, name in self._swept.items()} | made
        if carried is not None:
            options |= {"x0": carried, "history": None}
        job = make_job(network, options, point)
        check_recording_fits(job)
        check_meets_contacts(job, options["x0"])
        if old and is_alike and job.network is network:
            return job, old.network
        self._pattern = job if carried is None else None
        return job, None

    def symbols_in_columns(self, job: Job) -> dict[Any, Symbol] | None:
        """Return the symbol of each swept parameter; None if other values or starts may change a job more."""
        system, is_model = job.network._system, isinstance(self.given["build"], Model)
        # The method is chosen by the network's rate under switching, and by how rough a noise's strength is.
        is_by_rate = (
            system.switching and job.schedule.dt is None and not isinstance(self.given["method"], str)
        )
        is_by_noise = any(callable(x) for noise in job.network._noise or [] for x in noise.strengths.values())
        if (self.parameters and (is_by_rate or is_by_noise)) or (
            self.names_in_start and (system.link_rows or system.delays)
        ):
            return None
        if not is_model:
            return self._symbols
        by_place = symbols_named(system, [(NODE, name) for name in self.parameters])
        return {name: symbol for (_, name), symbol in by_place.items()}

    def start(self, point: Mapping[Any, Any], job: Job) -> np.ndarray | None:
        """Return the start of a job like this one at another point; None if it continues a run."""
        x0 = point[self._swept["x0"]] if "x0" in self._swept else self._value("x0", point)
        if isinstance(x0, Run):
            return None
        check_covers_nodes(x0, start := start_table(x0, job.network), job.network)
        return start
