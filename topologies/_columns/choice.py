"""Which columns of a table are the ends, the weight and the time. Each choice needs evidence."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple, NoReturn

import pandas as pd

from .._errors import TopologyError
from .._keywords import Options, weight_name
from . import evidence
from .headings import Role, end_columns, folded, heads_arcs, paired_columns, plain, role

_SHOWN = 12  # columns


class Choice(NamedTuple):
    """Positions of columns, and whether the headings say that the edges are arcs."""

    source: int
    target: int
    weight: int | None
    time: int | None
    are_arcs: bool


class Columns:
    """The columns of a file's table or a DataFrame.

    `names` are what the user calls them, and `headings` are empty where one has no more than its number.
    `cells` returns the column at a position. `first` is 1 if column 0 is known to number the rows.
    """

    def __init__(
        self,
        names: Sequence[Hashable],
        headings: Sequence[str],
        cells: Callable[[int], pd.Series],
        first: int = 0,
    ) -> None:
        self.names, self._headings = list(names), list(headings)
        self._cells, self.first = cache(cells), first
        self._roles = [role(heading) for heading in headings]

    def of_edges(self, options: Options) -> Choice:
        """Choose the columns of a list of edges."""
        time = self._find("time", options.time)
        ends = self._ends(options, time)
        others = {self.names[k]: k for k in self._rest(*ends, time)}
        if options.weight is not ...:
            weight = self._find("weight", options.weight, list(others.values()))
        elif (name := weight_name(others)) is not None:
            weight = others[name]
        else:
            weight = self._unnamed_weight(ends, time)
        if time is None:
            time = next((k for k in self._rest(*ends, weight) if self._may_be_time(k, ends)), None)
        return Choice(*ends, weight, time, heads_arcs(*(self._headings[k] for k in ends)))

    def of_contacts(self, options: Options) -> Choice:
        """Choose the columns of a list of contacts, which are ``t i j`` unless something says otherwise."""
        if (count := len(self._rest())) < 3:
            raise TopologyError(f"a contact needs the three columns 't i j', but there are {count}.")
        time = self._find("time", options.time)
        time = self._time(options) if time is None else time
        return Choice(*self._ends(options, time), None, time, False)

    def start_with_time(self) -> bool:
        """Tell whether the headings put a time before the ends, and no column could be a weight."""
        rest = [k for k in self._rest() if self._roles[k] is not Role.INDEX]
        if not rest or not self._roles[rest[0]].is_time:
            return False
        rest = [k for k in rest if not self._roles[k].is_time]
        ends = end_columns(self._headings) or rest[:2]
        has_weight = any(self._may_weigh(k) for k in rest if k not in ends)
        return len(ends) == 2 and self._may_be_ends(*ends) and not has_weight

    def ask(self, doubt: str, advice: str) -> NoReturn:
        """Raise an error that shows the columns."""
        shown = [
            f"{name!r} ({', '.join(str(cell)[:20] for cell in self._cells(k).iloc[:3])})"
            for k, name in enumerate(self.names[:_SHOWN])
        ]
        more = f" and {len(self.names) - _SHOWN} more" * (len(self.names) > _SHOWN)
        raise TopologyError(f"{doubt} The columns are {', '.join(shown)}{more}. {advice}")

    def _rest(self, *taken: int | None) -> list[int]:
        return [k for k in range(self.first, len(self.names)) if k not in taken]

    def _option(self, **positions: int) -> str:
        names = {option: self.names[k] for option, k in positions.items()}
        return ", ".join(
            f'{o}="{name}"' if isinstance(name, str) else f"{o}={name}" for o, name in names.items()
        )

    def _find(self, option: str, name: Hashable, among: Sequence[int] | None = None) -> int | None:
        """Return the position of the column that the user names, in any letter case or as "column 2"."""
        if name is None:
            return None
        among = range(len(self.names)) if among is None else among
        found = [k for k in among if self.names[k] == name] or [
            k for k in among if folded(name) in (folded(self.names[k]), f"column {k + 1}")
        ]
        if not found:
            advice = "Name another, or pass weight=None." if option == "weight" else "Name one of them."
            self.ask(f"{option}={name!r} names no column that it could be.", advice)
        return found[0]

    def _ends(self, options: Options, time: int | None) -> tuple[int, int]:
        """Take the columns that the user or the headings name, else the first two if they have no rival."""
        source, target = end_columns(self._headings) or (None, None)
        source = source if options.source is None else self._find("source", options.source)
        target = target if options.target is None else self._find("target", options.target)
        if source is not None and target is not None and len({source, target, time}) == 3:
            return source, target
        rest = [k for k in self._rest(time) if self.names[k] != options.weight]
        while len(rest) > 2 and self._roles[rest[0]].is_time and self._may_be_ends(rest[1], rest[2]):
            del rest[0]
        is_misplaced = {"source", "target", "weight"} & {plain(self._headings[k]) for k in rest[:2]}
        if (source, target) != (None, None) or len(rest) < 2 or is_misplaced:
            self.ask(
                "both Source and Target need a column of their own.", "Name them with source= and target=."
            )
        if rivals := set(self._rival_ends(rest)):
            rival = max(sorted(rivals), key=lambda pair: evidence.shared(*map(self._cells, pair)))
            is_open = options.time is None and not any(kind.is_time for kind in self._roles)
            moves_time = is_open and (time is not None or evidence.are_clock_readings(self._cells(rest[0])))
            better = self._option(source=rival[0], target=rival[1], **{"time": rest[0]} if moves_time else {})
            self.ask(
                "the ends of the edges could be in other columns than the first.",
                f"Pass {better} if those are the ends, "
                f"or else {self._option(source=rest[0], target=rest[1])}.",
            )
        return rest[0], rest[1]

    def _may_be_ends(self, *pair: int) -> bool:
        return all(self._roles[k] is not Role.WEIGHT and evidence.are_labels(self._cells(k)) for k in pair)

    def _rival_ends(self, rest: list[int]) -> Iterator[tuple[int, int]]:
        """Yield the pairs of columns that look at least as much like the ends as the first two do."""
        own = self._cells(rest[0]), self._cells(rest[1])
        named = paired_columns(self._headings)
        named += [(rest[1], rest[2])] if rest[2:] and self._roles[rest[0]] is Role.INDEX else []
        for pair in (pair for pair in [*named, *pairwise(rest[1:_SHOWN])] if self._may_be_ends(*pair)):
            other, follows_first = (self._cells(pair[0]), self._cells(pair[1])), pair[0] == rest[1]
            if pair in named and evidence.are_numbers(other[0]) == evidence.are_numbers(other[1]):
                is_counted = follows_first and evidence.count_rows(own[0])
                if is_counted or evidence.shared(*own) < max(evidence.shared(*other), 0.1):
                    yield pair
            elif evidence.could_be_ends(other, own, follows_first=follows_first):
                yield pair

    def _may_be_time(self, k: int, ends: tuple[int, int]) -> bool:
        if self._roles[k] is not Role.UNKNOWN:
            return self._roles[k].is_time
        return evidence.are_timestamps(cells := self._cells(k)) or (
            k == max(ends) + 1 and evidence.log_events(cells, *map(self._cells, ends))
        )

    def _may_weigh(self, k: int) -> bool:
        if self._roles[k] not in (Role.WEIGHT, Role.UNKNOWN) or not evidence.are_numbers(self._cells(k)):
            return False
        return self._roles[k] is Role.WEIGHT or not evidence.are_timestamps(self._cells(k))

    def _unnamed_weight(self, ends: tuple[int, int], time: int | None) -> int | None:
        """Take the column after the ends if nothing speaks against it, or the one headed like a weight."""
        rest, third = self._rest(*ends, time), max(ends) + 1
        rest = [k for k in rest if k > min(ends) or not evidence.count_rows(self._cells(k))]
        found = [k for k in rest if self._may_weigh(k)]
        if third in rest and evidence.are_numbers(self._cells(third)):
            kind = self._roles[third]
            is_alone = kind is Role.UNKNOWN and (found == [third] or not self._headings[third])
            follows_time = any(k == time or self._roles[k].is_time for k in range(min(ends)))
            if kind is Role.WEIGHT or (is_alone and not follows_time and not self._may_be_time(third, ends)):
                return third
            is_stamped = kind is Role.DATE or (kind.is_time and evidence.are_timestamps(self._cells(third)))
            found += [third] * (kind is not Role.INDEX and not is_stamped and third not in found)
        if len(found) == 1 and self._roles[found[0]] is Role.WEIGHT:
            return found[0]
        if found:
            self.ask(
                "nothing shows which column is the weight, if any: it may be a time or another number.",
                "Pass weight=None if none is, or else "
                f"{' or '.join(self._option(weight=k) for k in found[:_SHOWN])}.",
            )
        return None

    def _time(self, options: Options) -> int:
        """Take the one column that is headed as a time, else the first."""
        ends = {self._find("source", options.source), self._find("target", options.target)} - {None}
        rest = self._rest(*(ends or end_columns(self._headings) or ()))
        headed = [k for k in rest if self._roles[k].is_time]
        headed = [k for k in headed if evidence.are_numbers(self._cells(k))] or headed
        headed = [k for k in headed if re.search("time|^t$", plain(self._headings[k]))] or headed
        if len(headed) == 1 or (ends and len(rest) == 1):
            return (headed or rest)[0]
        if not headed and rest[0] == self.first and self._roles[rest[0]] is Role.UNKNOWN:
            pair = self._cells(rest[0]), self._cells(rest[0] + 1)
            later = [
                k
                for k in rest[2:_SHOWN]
                if evidence.end_in_time(*pair, self._cells(k), is_third=k == rest[2])
            ]
            if len(rest) < len(self._rest()) or not later:
                return rest[0]
            rest = [*later[::-1], rest[0]]
        advice = f"Pass {' or '.join(self._option(time=k) for k in (headed or rest)[:_SHOWN])}."
        self.ask("nothing shows which column is the time.", advice)
