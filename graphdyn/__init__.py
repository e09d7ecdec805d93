"""Dynamical systems on fixed and blinking graphs, written in NumPy and run at compiled speed."""

import importlib
from typing import TYPE_CHECKING, Any

from ._errors import GraphdynError, InputError, IntegrationError, TraceError

if TYPE_CHECKING:
    from . import cnn, couplings, metrics, models, plot, stability, wta
    from . import learning as learning
    from ._running.network import Network
    from ._running.run import Run, load
    from ._running.run_batch import RunBatch, batched
    from ._running.simulate import simulate, stream
    from ._sweeping.sweep import sweep
    from ._system.drive import drive
    from ._system.events import Event
    from ._system.layers import Blinking, Fixed
    from ._system.noise import Noise
    from ._system.parts import Coupling, Model, coupling, model
    from ._system.timed_layers import Markov, Periodic, Scheduled

__version__ = "0.2.0"

__all__ = [
    "Blinking",
    "Coupling",
    "Event",
    "Fixed",
    "GraphdynError",
    "InputError",
    "IntegrationError",
    "Markov",
    "Model",
    "Network",
    "Noise",
    "Periodic",
    "Run",
    "RunBatch",
    "Scheduled",
    "TraceError",
    "batched",
    "cnn",
    "coupling",
    "couplings",
    "drive",
    "load",
    "metrics",
    "model",
    "models",
    "plot",
    "simulate",
    "stability",
    "stream",
    "sweep",
    "wta",
]

# Imported on first use, so that `graphdyn --help` does not wait for Numba and pandas.
_HOMES = {
    "_system.parts": ["Coupling", "Model", "coupling", "model"],
    "_system.layers": ["Blinking", "Fixed"],
    "_system.timed_layers": ["Markov", "Periodic", "Scheduled"],
    "_system.drive": ["drive"],
    "_system.events": ["Event"],
    "_system.noise": ["Noise"],
    "_running.network": ["Network"],
    "_running.run": ["Run", "load"],
    "_running.run_batch": ["RunBatch", "batched"],
    "_running.simulate": ["simulate", "stream"],
    "_sweeping.sweep": ["sweep"],
}
_OPTIONAL = ["learning"]  # not in __all__ or dir(), so that neither `import *` nor help() needs an extra


def __getattr__(name: str) -> Any:
    if name not in __all__ + _OPTIONAL:
        raise AttributeError(f"module 'graphdyn' has no attribute {name!r}")
    for home, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(importlib.import_module(f".{home}", __name__), name))
    return importlib.import_module(f".{name}", __name__)


def __dir__() -> list[str]:
    return __all__
