"""Descriptions that are the same in any process, and differ if a network, value or function does.

A function is described by its instructions, which leave out lines and comments, and by all that it
reads: defaults, closure variables, globals, and the user's helpers and modules in turn.
"""

import copyreg
import dis
import functools
import hashlib
import importlib
import itertools
import json
import re
import sys
import types
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

import topologies as tp

from .._errors import InputError
from .._expressions.expression import Expr, listing, nodes
from .._running.network import Network
from .._storing.forms import Describer
from .._system.equations import Equations
from .._system.noise import Noise
from .._system.system import System

_MOST_ITEMS_SHOWN = 32
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_CLASSDEREF")
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)


def digest(form: Any) -> int:
    """Return a 64-bit hash of a description."""
    return int.from_bytes(hashlib.blake2b(json.dumps(form).encode(), digest_size=8).digest())


def _is_library(module: Any) -> bool:
    """Return whether a module, given by name, is installed and so known by that name."""
    package = str(module).partition(".")[0]
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    is_standard = package in sys.stdlib_module_names and (not file or file.startswith(sys.base_prefix))
    is_installed = "site-packages" in file or "dist-packages" in file
    return module != "__main__" and (package in ("graphdyn", "topologies") or is_standard or is_installed)


def _library_name(value: Any) -> str | None:
    """Return the name under which a library exports a function or class, if it does."""
    with suppress(Exception):
        if _is_library(value.__module__):
            found = functools.reduce(getattr, value.__qualname__.split("."), sys.modules[value.__module__])
            if found is value or isinstance(value, type):  # a library may move it between private modules
                return f"{value.__module__.partition('.')[0]}.{value.__qualname__}"
    return None


def _bodies(code: types.CodeType) -> Iterator[tuple[types.CodeType, list[dis.Instruction]]]:
    """Yield the instructions of a function and of those nested in it, without the ones that mark lines."""
    yield code, [each for each in dis.get_instructions(code) if each.opname not in ("NOP", "EXTENDED_ARG")]
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _bodies(constant)


def _is_only_written(value: Any, steps: list[dis.Instruction]) -> bool:
    """Return whether a variable's use, which starts `steps`, is to log or to count: `n += 1`, `.append`."""
    if len(steps) < 4:
        return False
    if isinstance(value, list | set | deque) and steps[1].argval in ("append", "extend", "add"):
        return steps[1].opname in ("LOAD_METHOD", "LOAD_ATTR")
    counts = steps[2].argrepr == "+=" and steps[3].argval == steps[0].argval
    counts_in_item = steps[2].opname == steps[3].opname == "COPY" and steps[2].arg == steps[3].arg == 2
    return steps[1].opname in ("LOAD_CONST", "LOAD_SMALL_INT") and (counts or counts_in_item)


@functools.lru_cache
def _steps_digest(*expressions: Expr) -> str:
    places = {node: k for k, node in enumerate(nodes(expressions))}
    return f"{digest([repr(listing(expressions)), [places[each] for each in expressions]]):x}"


def _spelled(equations: Equations) -> str:
    fed = [name for link in equations.links for name, _ in link.inputs]
    return _steps_digest(*equations.variables, *fed, *equations.expressions)


class Digester(Describer):
    """Describes networks and jobs, with a digest in place of each array and graph."""

    def array(self, array: np.ndarray) -> str:
        """Return the shape and a digest."""
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        return f"{array.dtype.name}{list(array.shape)} {hashlib.sha256(data).hexdigest()[:16]}"

    def graph(self, graph: tp.Topology) -> Any:
        """Return the size and a digest. An unlisted graph rounds differently from a listed copy."""
        listing = "" if graph.missing is None else " unlisted"
        return f"{len(graph)} nodes, {graph.number_of_edges} edges{listing} {graph.fingerprint[:16]}"

    def system(self, system: System) -> dict[str, Any]:
        """Add the events. A tangent system goes by its own equations and values, not by its model's."""
        if system.tangents is None:
            events = [(x.name, _steps_digest(x.expression), *x[2:]) for x in system.watches]
            return super().system(system) | ({"events": self(events)} if events else {})
        return self.record(
            system,
            model=self.record(system.model, function=None),
            layers=[self.record(layer, coupling=None) for layer in system.layers],
            equations=_spelled(system.equations),
            values=self({str(symbol): value for symbol, value in system.values.items()}),
        )

    def other(self, value: Any) -> Any:
        """Return the full fingerprint."""
        return self(value._system) if isinstance(value, Network) else fingerprint(value)


class Fingerprinter(Digester):
    """Describes any one value, with the code and data that it can reach."""

    def __init__(self) -> None:
        self._within: set[int] = set()
        self._code_seen: dict[int, tuple[int, Any]] = {}
        self._words: list[str] = []  # the names that the function at hand might look up in a module

    def __call__(self, value: Any) -> Any:
        """Return the form of a value, or a digest of a long one."""
        if id(value) in self._within:
            return "itself"
        self._within.add(id(value))
        try:
            form = super().__call__(value)
        finally:
            self._within.remove(id(value))
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            form = {"kind": "object", "type": self(type(value)), "state": form}
        is_long = isinstance(value, tuple | list | dict | set | bytes) and len(value) > _MOST_ITEMS_SHOWN
        return f"{len(value)} items {digest(form):x}" if is_long else form

    def other(self, value: Any) -> Any:
        """Return the form of code, or of an object."""
        if isinstance(value, Network):
            return super().other(value)
        if isinstance(value, Noise):  # its pickle holds the lines and the path of its functions
            return self.record(value)
        if isinstance(value, types.ModuleType):
            if _is_library(value.__name__):
                return value.__name__
            return self._members({name: vars(value)[name] for name in self._words if name in vars(value)})
        if name := _library_name(value):
            return name
        if isinstance(value, types.FunctionType | type):
            if id(value) in self._code_seen:
                return f"code {self._code_seen[id(value)][0]}"
            self._code_seen[id(value)] = len(self._code_seen), value
            return self._class(value) if isinstance(value, type) else self._function(value)
        if isinstance(value, property | functools.cached_property):
            return self(value.fget if isinstance(value, property) else value.func)
        if isinstance(value, types.MappingProxyType):
            return self(dict(value))
        wraps = hasattr(type(value), "__get__") and hasattr(
            value, "__wrapped__"
        )  # cached, compiled or static
        return (
            self(value.__wrapped__)
            if wraps and not isinstance(value, types.MethodType)
            else self._object(value)
        )

    def _members(self, members: Mapping[str, Any]) -> dict[str, Any]:
        return {"kind": "dict", "items": {name: self(members[name]) for name in sorted(members)}}

    def _class(self, kind: type) -> dict[str, Any]:
        members = {name: x for name, x in vars(kind).items() if callable(x) or not name.startswith("__")}
        members.pop("__annotate_func__", None)  # from Python 3.14; it reads the class's own changing caches
        return {"kind": "class", "bases": self(list(kind.__bases__)), "uses": self._members(members)}

    def _object(self, value: Any) -> dict[str, Any]:
        """Describe what pickle would keep. Of an open file, a lock and the like, that is only the type."""
        form = {"kind": "object", "type": self(type(value))}
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            reduced: Any = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:
            return form
        if isinstance(reduced, str):
            return form | {"state": reduced}
        _, arguments, state, *items = itertools.chain(reduced, [None])
        if isinstance(state, dict):  # caches fill as the object is used
            state = {
                name: item
                for name, item in state.items()
                if not isinstance(getattr(type(value), str(name), None), functools.cached_property)
                and name != "__networkx_cache__"
            }
        contents = [list(each) for each in items[:2] if each is not None]
        return form | {"arguments": self(arguments), "state": self(state), "contents": self(contents)}

    def _function(self, function: types.FunctionType) -> dict[str, Any]:
        code, closure = function.__code__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not yet assigned
                closure[name] = cell.cell_contents
        defaults = dict(zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1]))  # noqa: B905
        uses = defaults | (function.__kwdefaults__ or {})
        if _is_library(function.__globals__.get("__name__")):  # made by a factory or a decorator
            return {"kind": "function", "name": code.co_qualname, "uses": self._members(uses | closure)}
        listing, words = [], set(vars(function))
        for body, steps in _bodies(code):
            listing.append(self._listing(body, steps))
            words.update(step.argval for step in steps if isinstance(step.argval, str))
            for k, step in enumerate(steps):
                name, scope = step.argval, closure if "DEREF" in step.opname else function.__globals__
                if step.opname == "IMPORT_NAME":
                    uses |= _imported(function, name, level=steps[k - 2].argval)
                elif step.opname in _LOADS and name in scope:
                    uses |= {} if _is_only_written(scope[name], steps[k : k + 4]) else {name: scope[name]}
                elif isinstance(name, str):
                    scope = function.__globals__
                    uses |= {word: scope[word] for word in self._quoted(name) if word in scope}
        uses |= {f".{name}": item for name, item in vars(function).items() if not name.startswith("__")}
        outer, self._words = self._words, [word for word in {*words, *self._words} if word[:2] != "__"]
        form = {"kind": "function", "code": f"{digest(listing):x}", "uses": self._members(uses)}
        self._words = outer
        return form

    def _quoted(self, text: str) -> list[str]:
        """Return the variables that text names for pandas, as in ``df.query("x < @LEVEL")``."""
        return re.findall(r"@(\w+)", text)

    def _listing(self, code: types.CodeType, steps: list[dis.Instruction]) -> list[Any]:
        place = functools.partial(np.searchsorted, [step.offset for step in steps])
        listing: list[Any] = [code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
        for step in steps:
            argument = step.argval
            if step.opcode in _JUMPS:
                argument = int(place(argument))
            elif step.opname == "KW_NAMES":  # which dis leaves unresolved
                argument = code.co_consts[step.arg or 0]
            listing.append([step.opname, None if isinstance(argument, types.CodeType) else self(argument)])
        handlers = getattr(dis.Bytecode(code), "exception_entries", ())
        return listing + [place([each.start, each.end, each.target]).tolist() for each in handlers]


def _imported(function: types.FunctionType, name: str, level: int) -> dict[str, Any]:
    """Return the module that a function imports as it runs."""
    with suppress(Exception):  # then the function will say so itself
        return {name: importlib.import_module("." * level + name, function.__globals__.get("__package__"))}
    return {}


def fingerprint(value: Any, describer: Fingerprinter | None = None) -> Any:
    """Return the description of any value, functions included."""
    try:
        return (describer or Fingerprinter())(value)
    except RecursionError:
        raise InputError(
            f"{value!r} uses data that is nested too deeply to compare with a store. "
            "Give it only the values that it needs."
        ) from None
