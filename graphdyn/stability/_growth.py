"""Starting a tangent run, and reading growth rates with their errors off its samples."""

from typing import Any

import numpy as np

from .._running.network import Network
from .._running.run import Run
from .._system.timed_layers import Scheduled

BLOCKS = 20  # stretches of the run, whose scatter gives the error
_DRIFT = 5  # standard errors between the two halves of a run that has not settled
_DRIFT_TO_COME = 3  # times the drift so far: crowded exponents separate only as 1 / t


def start(network: Network, base: np.ndarray, seed: int | np.random.Generator) -> np.ndarray:
    """Return x0 for a tangent network: `base` (variable x node) with random orthonormal perturbations."""
    tangents, nodes = network._system.tangents, len(network.nodes)
    assert tangents is not None
    state = np.zeros((tangents.copies, len(network.variables) // tangents.copies, nodes))
    state[:, : tangents.base] = base
    vectors = np.random.default_rng(seed).standard_normal(state[:, tangents.base : -1].shape)
    state[:, tangents.base : -1] = _factorise(vectors, tangents.transverse)[0].T.reshape(vectors.shape)
    return state.reshape(-1, nodes).T


def _factorise(vectors: np.ndarray, transverse: int) -> Any:
    """Return the QR factors of perturbations shaped ... x copy x variable x node."""
    if transverse:
        vectors = vectors - vectors[..., :transverse].mean(axis=-1, keepdims=True)
    return np.linalg.qr(vectors.reshape(*vectors.shape[:-2], -1).swapaxes(-1, -2))


def by_block(run: Run) -> np.ndarray:
    """Return the rates of growth, as stretch x perturbation."""
    tangents = run.network._system.tangents
    assert tangents is not None
    samples = run._samples.reshape(BLOCKS + 1, tangents.copies, -1, len(run.network.nodes))
    # The engine has added up the growth until a few steps before each sample; QR gives the rest.
    rest = _factorise(samples[:, :, tangents.base : -1], tangents.transverse)[1]
    logs = samples[:, :, -1, 0] + np.log(np.abs(np.diagonal(rest, axis1=1, axis2=2)))
    return np.diff(logs, axis=0) / np.diff(run.t)[:, None]


def rates(*runs: Run) -> tuple[np.ndarray, np.ndarray]:
    """Return each perturbation's mean rate of growth over runs of equal length, and its standard error.

    Rates that still drift are read off the last quarter, and their error includes the drift. A schedule
    need not be steady, and there the mean stands.
    """
    by_run, precision = np.array([by_block(run) for run in runs]), 10 * runs[0].options["rtol"]
    blocks = by_run.reshape(BLOCKS, len(runs), -1).mean(axis=1)
    mean, error = blocks.mean(axis=0), blocks.std(axis=0, ddof=1) / np.sqrt(BLOCKS)
    in_time = by_run.mean(axis=0)
    early, late = in_time.reshape(2, BLOCKS // 2, -1).mean(axis=1)
    noise = np.sqrt(2 * (np.diff(in_time, axis=0) ** 2).mean(axis=0) / BLOCKS)  # blind to a smooth trend
    if (np.abs(late - early) > _DRIFT * noise + precision * np.abs(mean).max()).any():
        last = in_time[-BLOCKS // 4 :].mean(axis=0)
        if any(isinstance(layer, Scheduled) for layer in runs[0].network.layers):
            error = np.hypot(error, last - mean)
        else:
            mean, error = last, np.hypot(2 * error, _DRIFT_TO_COME * (last - mean))
    return mean, np.hypot(error, precision * mean)  # the integrator errs even at rest


def largest_rate(run: Run) -> dict[str, float]:
    """Return the cells ``exponent`` and ``error`` of a run with one perturbation."""
    exponents, errors = rates(run)
    return {"exponent": float(exponents[0]), "error": float(errors[0])}
