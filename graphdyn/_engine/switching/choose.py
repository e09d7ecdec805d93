"""The rule for each kind of layer."""

from ..._system.layers import Blinking, Layer
from ..._system.timed_layers import Markov, Periodic, Scheduled
from .base import Switching
from .blinking import BlinkingRule
from .markov import MarkovRule
from .periodic import PeriodicRule
from .scheduled import ScheduledRule

_RULES: dict[type[Layer], type[Switching]] = {
    Blinking: BlinkingRule,
    Markov: MarkovRule,
    Periodic: PeriodicRule,
    Scheduled: ScheduledRule,
}


def choose_switching(layer: Layer) -> Switching | None:
    """Return a layer's rule, or None if it is fixed."""
    return next((rule(layer) for kind, rule in _RULES.items() if isinstance(layer, kind)), None)
