"""The one list of combinations that are refused."""

from collections.abc import Iterable

from .._errors import InputError
from .._expressions.expression import Expr
from .system import System

# What is asked for, what it cannot be combined with, and what to do instead.
UNSUPPORTED = {
    "network.rhs": (
        ("switching", "link state", "delays", "noise"),
        "Use averaged() if it switches, or simulate it.",
    ),
    "Linear stability": (
        ("link state", "delays", "noise", "mixed models"),
        "Simulate two nearby starts instead.",
    ),
    "A stiff method": (("link state", "delays", "noise", "events"), "Use the default method, or a fixed dt."),
    "basin_stability around a Run": (("link state",), "Give run.final; the links then start afresh."),
    "carry": (("link state",), "Continue each Run with x0=run instead."),
}


def check_reads_no_input(what: str, expression: Expr, system: System) -> None:
    """Refuse an event or noise strength that would see a parameter without what couplings add to it."""
    fed = {name for link in system.equations.links for name, _ in link.inputs}
    if expression.symbols & fed - set(system.equations.variables):
        raise InputError(f"{what} cannot read a parameter that a coupling feeds.")


def _features(system: System) -> Iterable[tuple[str, object]]:
    yield "switching", system.switching
    yield "link state", any(link.variables for link in system.equations.links)
    yield "delays", system.delays
    yield "noise", system.model.noises
    yield "mixed models", system.model.kinds
    yield "events", system.watches


def check_supported(what: str, system: System) -> None:
    """Refuse a system that `what`, a key of `UNSUPPORTED`, cannot handle."""
    excluded, fix = UNSUPPORTED[what]
    for feature, is_present in _features(system):
        if is_present and feature in excluded:
            raise InputError(f"{what} is not supported for a network with {feature}. {fix}")
