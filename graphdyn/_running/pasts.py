"""The past that a run with delays starts from: the option `history`, or that of a continued Run."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._engine.dynamics.delays import POWERS, Past
from .._engine.schedule import Schedule
from .._errors import InputError
from .network import Network
from .run import Run
from .starts import start_table

_REACH = 1.002  # the past is kept a little longer than the longest delay, to be clear of rounding
_FIRST_PIECES, _MOST_PIECES = 64, 8192
_FRACTIONS = (1 - np.cos(np.linspace(0, np.pi, POWERS))) / 2  # of a piece, where it is fitted
_CHECKS = np.array([0.31, 0.96])  # and where the fit is checked
_FIT = np.linalg.inv(np.vander(_FRACTIONS, increasing=True))


def constant_past(state: np.ndarray, end: float, length: float) -> Past:
    """Return the past of a state, variable x node, that has not moved."""
    polynomials = np.zeros((1, len(state), POWERS, state.shape[1]))
    polynomials[0, :, 0] = state
    return np.array([end - length, end]), polynomials


def longest_delay(network: Network) -> float:
    """Return how far into the past a network reaches."""
    return _REACH * max(float(np.max(delay)) for delay in network._system.delays.values())


def history_at(history: Any, network: Network, t: float) -> np.ndarray:
    """Return the state that `history` gives at a time, as variable x node."""
    state = start_table(history(t) if callable(history) else history, network, "history")
    if np.isnan(state).any():
        raise InputError("history must give every variable of every node.")
    return state


def past_of(x0: Any, history: Any, network: Network, schedule: Schedule) -> Past | None:
    """Return the past of a run with delays, or None if it is the start held constant."""
    length = longest_delay(network)
    if isinstance(x0, Run):
        return _remembered(x0, network, length) if x0.network._system.delays else None
    if callable(history):
        return _fitted(lambda t: history_at(history, network, t), length / _REACH, schedule)
    return None if history is None else constant_past(history_at(history, network, 0.0), 0, length)


def _fitted(state_at: Callable[[float], np.ndarray], length: float, schedule: Schedule) -> Past:
    """Halve pieces until each one's error, times its length beside the first ones', is within tolerance."""
    width = length / _FIRST_PIECES
    begins, share, size = np.linspace(-length, 0, _FIRST_PIECES + 1)[:-1], 1.0, 0.0
    fits: list[tuple[float, np.ndarray]] = []
    while len(begins):
        times = np.minimum(begins[:, None] + np.r_[_FRACTIONS, _CHECKS] * (share * width), 0)
        values = np.array([[state_at(t) for t in row] for row in times.tolist()])
        polynomials = np.einsum("pf,kfvn->kvpn", _FIT, values[:, :POWERS])
        guesses = np.einsum("fp,kvpn->kfvn", np.vander(_CHECKS, POWERS, increasing=True), polynomials)
        size = np.maximum(size, np.abs(values).max(axis=(0, 1)))
        tolerance = schedule.atol * np.minimum(1e3 * size, 1) + max(schedule.rtol, 1e-13) * size
        rough = (np.abs(guesses - values[:, POWERS:]) * share > tolerance).any(axis=(1, 2, 3))
        rough &= share > 1e-12
        if len(fits) + len(begins) + rough.sum() > _MOST_PIECES:
            message = f"history is too rough to follow within rtol by {_MOST_PIECES:,} pieces: smooth it."
            warnings.warn(message, stacklevel=2)
            rough[:] = False
        fits += zip(begins[~rough], polynomials[~rough], strict=True)
        share /= 2
        begins = np.r_[begins[rough], begins[rough] + share * width]
    starts, pieces = zip(*sorted(fits, key=lambda fit: fit[0]), strict=True)
    return np.r_[starts, 0], np.array(pieces)


def _remembered(run: Run, network: Network, length: float) -> Past:
    """Return a run's past up to its last sample, which may lie inside a step."""
    assert run._past is not None
    (ends, polynomials), t = run._past, run.t[-1]
    rows = [row for layer in network._problem.plan.layers for _, row in layer.past]
    same_layout = run.network.variables == network.variables and run.network.nodes.equals(network.nodes)
    if not same_layout or ends[0] > t - length / _REACH * (1 - 1e-12) or np.isnan(polynomials[:, rows]).any():
        raise InputError(
            "x0 is a run that does not remember enough of its past for these delays, as after stop= or with "
            "shorter ones. End it with an Event, or start afresh with x0=run.final and history=."
        )
    pieces = min(np.searchsorted(ends, t), len(polynomials))
    share = (t - ends[pieces - 1]) / (ends[pieces] - ends[pieces - 1])
    polynomials = polynomials[:pieces].copy()
    polynomials[-1] *= (share ** np.arange(POWERS))[:, None]
    return np.append(ends[:pieces], t), polynomials
