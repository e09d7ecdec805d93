"""Which columns of a table are the ends, the weight and the time. Each choice needs evidence."""

from collections.abc import Callable, Hashable, Sequence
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

    Parameters
    ----------
    names : sequence
        What the user calls each.
    headings : sequence of str
        Empty where a column has none, or only its number.
    cells : callable
        Returns the column at a position.
    first : int
        1 if the first column is known to number the rows.
    """

    def __init__(
        self,
        names: Sequence[Hashable],
        headings: Sequence[str],
        cells: Callable[[int], pd.Series],
        first: int = 0,
    ) -> None:
        self.names, self._headings = list(names), list(headings)
        self._cells, self._first = cache(cells), first
        self._roles = [role(heading) for heading in headings]

    def of_edges(self, options: Options, *, check_ends: bool = True) -> Choice:
        """Choose the columns of a list of edges."""
        time = self._find("time", options.time)
        ends = self._ends(options, time, check_ends)
        others = {self.names[k]: k for k in self._rest(*ends, time)}
        if options.weight is not ...:
            weight = self._find("weight", options.weight, list(others.values()))
        elif (name := weight_name(others)) is not None:
            weight = others[name]
        else:
            weight = self._unnamed_weight(ends, time)
        if time is None:
            rest = self._rest(*ends, weight)
            time = next((k for k in rest if self._may_be_time(k) or self._logs_events(k, ends)), None)
        return Choice(*ends, weight, time, heads_arcs(*(self._headings[k] for k in ends)))

    def of_contacts(self, options: Options) -> Choice:
        """Choose the columns of a list of contacts, which are ``t i j`` unless something says otherwise."""
        if len(self._rest()) < 3:
            raise TopologyError(
                f"a contact needs the three columns 't i j', but there are {len(self._rest())}."
            )
        time = self._find("time", options.time)
        time = self._time(options) if time is None else time
        return Choice(*self._ends(options, time, True), None, time, False)

    def start_with_time(self) -> bool:
        """Tell whether the headings put a time before the ends, and no column could be a weight."""
        rest = [k for k in self._rest() if self._roles[k] is not Role.INDEX]
        if not rest or not self._roles[rest[0]].is_time:
            return False
        rest = [k for k in rest if not self._roles[k].is_time]
        ends = end_columns(self._headings) or rest[:2]
        has_weight = any(self._roles[k] is Role.WEIGHT or self._may_weigh(k) for k in rest if k not in ends)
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
        return [k for k in range(self._first, len(self.names)) if k not in taken]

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

    def _ends(self, options: Options, time: int | None, check: bool) -> tuple[int, int]:
        named = end_columns(self._headings)
        source, target = self._find("source", options.source), self._find("target", options.target)
        if source is not None or target is not None or named:
            source = named[0] if source is None and named else source
            target = named[1] if target is None and named else target
            if source is None or target is None or len({source, target, time}) < 3:
                self.ask("each end needs a column of its own.", "Name both, with source= and target=.")
            return source, target
        rest = [k for k in self._rest(time) if self.names[k] != options.weight]
        while len(rest) > 2 and self._roles[rest[0]].is_time and self._may_be_ends(rest[1], rest[2]):
            del rest[0]
        if len(rest) < 2 or {"source", "target", "weight"} & {plain(self._headings[k]) for k in rest[:2]}:
            self.ask(
                "the header lacks a column: it needs both Source and Target.",
                "Add it, or name the ends with source= and target=.",
            )
        if self._roles[rest[0]] is Role.DATE and len(self.names) > 2:
            self.ask(
                "a column of dates would be taken for an end.",
                f"Pass {self._option(source=rest[0], target=rest[1])} if it is one, or else name the ends.",
            )
        if check and (rival := self._rival_ends(rest)):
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

    def _rival_ends(self, rest: list[int]) -> tuple[int, int] | None:
        """Return two columns that look at least as much like the ends as the first two do."""
        paired = paired_columns(self._headings)
        own = self._cells(rest[0]), self._cells(rest[1])
        for pair in [*paired, *pairwise(rest[1:_SHOWN])]:
            if self._may_be_ends(*pair) and evidence.rivals(
                own,
                (self._cells(pair[0]), self._cells(pair[1])),
                follows_first=pair[0] == rest[1],
                is_named=pair in paired or (pair[0] == rest[1] and self._roles[rest[0]] is Role.INDEX),
            ):
                return pair
        return None

    def _may_be_time(self, k: int) -> bool:
        if self._roles[k] is Role.UNKNOWN:
            return evidence.are_timestamps(self._cells(k))
        return self._roles[k].is_time or self._roles[k] is Role.BOUND

    def _logs_events(self, k: int, ends: tuple[int, int]) -> bool:
        is_third = k == max(ends) + 1 and self._roles[k] is Role.UNKNOWN
        return is_third and evidence.run_forward(self._cells(k), *map(self._cells, ends))

    def _may_weigh(self, k: int) -> bool:
        is_open = self._roles[k] in (Role.WEIGHT, Role.UNKNOWN)
        return is_open and evidence.are_numbers(self._cells(k)) and not self._may_be_time(k)

    def _unnamed_weight(self, ends: tuple[int, int], time: int | None) -> int | None:
        """Take the column after the ends if nothing speaks against it, or the one headed like a weight."""
        rest, third = self._rest(*ends, time), max(ends) + 1
        rest = [k for k in rest if k > min(ends) or not evidence.count_rows(self._cells(k))]
        found = [k for k in rest if self._may_weigh(k)]
        if third in rest and evidence.are_numbers(cells := self._cells(third)):
            kind, is_stamped = self._roles[third], evidence.are_timestamps(cells)
            if kind is Role.UNKNOWN and third in found:
                is_alone = found == [third] or not self._headings[third]
                follows_time = any(k == time or self._roles[k].is_time for k in range(min(ends)))
                if is_alone and not follows_time and not self._logs_events(third, ends):
                    return third
            elif kind is Role.WEIGHT:
                return third
            elif kind not in (Role.INDEX, Role.DATE) and not (kind is Role.TIME and is_stamped):
                found.append(third)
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
        ends = {self._find("source", options.source), self._find("target", options.target)} - {None}
        rest = self._rest(*(ends or end_columns(self._headings) or ()))
        headed = [k for k in rest if self._roles[k].is_time or self._roles[k] is Role.BOUND]
        headed = [
            k for k in headed if self._roles[k] is Role.TIME or "time" in plain(self._headings[k])
        ] or headed
        if len(headed) == 1:
            return headed[0]
        first = self._first
        if not headed and rest[0] == first and self._roles[first] is not Role.INDEX:
            if len(rest) < len(self._rest()) or not evidence.end_in_time(*map(self._cells, rest[:3])):
                return first
            advice = f"Pass {self._option(time=rest[2])} or {self._option(time=first)}."
            self.ask("the time could be in the first column or the third.", advice)
        if ends and len(rest) == 1:
            return rest[0]
        choices = [k for k in headed or rest if self._roles[k] is not Role.INDEX] or rest
        advice = f"Pass {' or '.join(self._option(time=k) for k in choices[:_SHOWN])}."
        self.ask(f"the header names {'several times' if headed else 'no time'}.", advice)
