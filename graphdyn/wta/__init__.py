"""The winner-take-all cellular neural network, all-to-all or with blinking shortcuts (Devoe, 2012)."""

from ._cells import TieError
from ._find import Found, find
from ._network import Design, design, network, traffic
from ._rates import Switching, misclassification, slowest_switching

__all__ = [
    "Design",
    "Found",
    "Switching",
    "TieError",
    "design",
    "find",
    "misclassification",
    "network",
    "slowest_switching",
    "traffic",
]
