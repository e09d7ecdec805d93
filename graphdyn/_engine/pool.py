"""Small steppers kept between batches, since binding one costs more than a short run."""

import threading
from collections.abc import Hashable

from .stepper import Stepper

MOST_BYTES = 2**22
_MOST_KEPT = 32

_lock = threading.Lock()
_kept: list[tuple[Hashable, Stepper]] = []


def take(key: Hashable) -> Stepper | None:
    """Return a stepper that was kept under this key, for the caller's sole use."""
    with _lock:
        position = next((k for k, (other, _) in enumerate(_kept) if other == key), None)
        return None if position is None else _kept.pop(position)[1]


def keep(key: Hashable, stepper: Stepper) -> None:
    """Keep a stepper that is no longer in use."""
    with _lock:
        _kept.insert(0, (key, stepper))
        del _kept[_MOST_KEPT:]
