"""Events: moments at which a function of a node's state crosses zero."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._errors import InputError
from .._expressions import operations as op
from .data import chosen_labels, positions
from .equations import node_expression
from .support import check_reads_no_input
from .system import System, Watch


@dataclass(frozen=True, eq=False)
class Event:
    """A zero crossing to watch for at each node. It is located within the step, and put in ``run.events``.

    Parameters
    ----------
    function : callable
        Plain NumPy, with arguments named after the node's variables and parameters, or ``t``.
    direction : {0, 1, -1}
        Count every crossing, only upward ones, or only downward ones.
    stop : bool
        End the run at the first crossing, with its last sample there.
    nodes : sequence, optional
        The labels of the nodes to watch; by default, all.

    Examples
    --------
    >>> turned = gd.Event(lambda theta: theta - 3, stop=True)
    >>> gd.simulate(gd.models.kuramoto(omega=2), t_end=10, x0=[0], events=turned).events.round(9)
       event    t  node  theta
    0      0  1.5     0    3.0
    """

    function: Callable[..., Any]
    direction: int = 0
    stop: bool = False
    nodes: Iterable[Any] | None = None

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"An Event takes a function such as lambda x: x - 1, not {self.function!r}.")
        if self.direction not in (-1, 0, 1):
            raise InputError(
                f"direction must be 1 (upward), -1 (downward) or 0 (both), not {self.direction!r}."
            )
        if self.nodes is not None:
            object.__setattr__(self, "nodes", chosen_labels(self.nodes))


def with_events(system: System, events: Any) -> System:
    """Return the system watching for an Event, a list of them, or a mapping from name to Event."""
    listing = events if isinstance(events, list | tuple) else [events]
    named = events if isinstance(events, Mapping) else dict(enumerate(listing))
    watches = []
    for name, event in named.items():
        if not isinstance(event, Event):
            raise InputError(f"events must be a gd.Event, or a list or mapping of them, not {event!r}.")
        expression, watched = node_expression(event.function, system.model), np.ones(len(system.nodes), bool)
        if expression.operation in op.COMPARISONS:
            raise InputError("In an Event, a comparison never crosses zero: write x - 1 for x > 1.")
        check_reads_no_input("An Event", expression, system)
        if event.nodes is not None:
            watched[:] = False
            watched[positions("The nodes of an Event", chosen_labels(event.nodes), system.nodes)] = True
        watched &= system.having(expression.symbols)
        watches.append(Watch(name, expression, int(event.direction), bool(event.stop), watched.tobytes()))
    return replace(system, watches=tuple(watches))
