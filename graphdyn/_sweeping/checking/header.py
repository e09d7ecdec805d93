"""What each part of a store says about the sweep that wrote it, and how another sweep differs from that."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ... import __version__
from ..._errors import InputError
from ..fingerprints import digest, fingerprint
from ..grid import Grid
from ..recipe import Recipe
from .differences import differences
from .earlier import Earlier

# Raise this whenever an unchanged script would give a row other digests, as after a change to the
# spelling of equations or to a default. Earlier rows are then checked by their header instead.
_DIGESTS = 2

Form = Mapping[str, Any]


class Changes(NamedTuple):
    """How `build`, the options and the swept values differ from stored ones, in words."""

    sure: list[str]
    possible: list[str]  # which the stored header cannot settle
    is_edited: bool  # whether the body of `build` is among those


def has_own_digests(stored: Form) -> bool:
    """Return whether the digests of a part's rows can be made again by this version."""
    return stored.get("digests") == _DIGESTS


def is_of_this_version(stored: Form) -> bool:
    """Return whether a part's rows come out the same if they are run again."""
    return has_own_digests(stored) and stored["package_version"] == __version__


def value_name(name: str, label: str) -> str:
    """Return what a header calls a swept value that its label does not spell out."""
    return f"over[{name!r}][{label}]"


class Header:
    """The description of one sweep. It must be compared with the stored ones before `build` is called."""

    def __init__(self, grid: Grid, recipe: Recipe, settings: Form, measures: Form) -> None:
        self._grid, self._given, self._measures = grid, recipe.given, measures
        self._settings = {
            **settings,
            "carry": grid.carry and str(grid.carry),
            "over": sorted(map(str, grid.names)),
        }
        self._unsure, self._earlier = set[str](), dict[int, Form]()
        self.form: Form = self._described() | {"digests": _DIGESTS}

    def _described(self, earlier: Earlier | None = None) -> dict[str, Any]:
        describe = earlier.fingerprint if earlier else fingerprint

        def if_possible(value: Any) -> Any:
            try:
                return describe(value)
            except InputError:
                return secrets.token_hex(8)  # equal to nothing

        measures = {name: describe(measure) for name, measure in self._measures.items()}
        settings = self._settings | {"measure": measures, "stop": describe(self._given["stop"])}
        options = {name: if_possible(x) for name, x in self._given.items() if name != "stop"}
        values = {}
        for name, axis in self._grid.axes.items():
            for k, label in axis.opaque.items():
                form = describe(axis.values[k])
                values[value_name(name, label)] = text = f"{digest([name, form]):x}"
                if earlier and earlier.is_unsure_of(form):
                    self._unsure.add(text)
        return {"settings": settings, "options": options, "values": values}

    def _like(self, stored: Form) -> Form:
        """Return this sweep's description, as the version that wrote a header would have made it."""
        if "digests" in stored:  # which 0.1.0 did not write
            return self.form
        if (key := digest([stored["settings"], stored["options"]])) not in self._earlier:
            earlier = Earlier(stored)
            self._earlier[key] = self._described(earlier)
            self._unsure |= earlier.unsure
        return self._earlier[key]

    def other_settings(self, stored: Form) -> list[str]:
        """Return how the seed, the swept names, the measures and `stop` differ from a part's."""
        return differences(stored["settings"], self._like(stored)["settings"])

    def changes(self, stored: Sequence[Form]) -> Changes:
        """Compare with the last of some parts, whose sweep checked the rows of those before it."""
        old, new = stored[-1]["options"], self._like(stored[-1])["options"]
        if "digests" not in stored[-1]:
            old, new = map(Earlier.without_defaults, (old, new))
        values = {
            label: (each["values"][label], now)
            for each in stored
            for label, now in self._like(each)["values"].items()
            if label in each["values"]
        }

        def lines(old: Form, ignored: set[str]) -> list[str]:
            changed = [label for label, (was, now) in values.items() if was != now and now not in ignored]
            return differences(old, new, ignored) + [f"{label}: its value differs" for label in changed[:3]]

        was, now = old["build"], new["build"]
        is_edited = _is_function(was) and _is_function(now) and was["code"] != now["code"]
        # An edited build may still make the same networks, unless something that it reads has changed.
        unedited = {**old, "build": now | {"uses": _updated(now["uses"], was["uses"])}} if is_edited else old
        return Changes(lines(unedited, self._unsure), lines(old, set()), is_edited)


def _is_function(form: Any) -> bool:
    return isinstance(form, dict) and form["kind"] == "function" and "code" in form


def _updated(members: Form, others: Form) -> Form:
    """Return the description of a dict, with the values that another has for the same keys."""
    return {**members, "items": {name: others["items"].get(name, x) for name, x in members["items"].items()}}
