"""Starting a tangent run, and reading growth rates with their errors off its samples."""

from typing import Any

import numpy as np

from .. import _checks
from .._running.network import Network
from .._running.run import Run

BLOCKS = 20  # stretches of the run, whose scatter gives the error
_TRANSIENT = 0.1  # of the run, in which the perturbation turns towards the fastest direction


def sampling(t_end: float, transient: float | None = None) -> dict[str, Any]:
    """Return the options of a tangent run that say when it is sampled."""
    t_end = _checks.positive("t_end", t_end)
    return {
        "t_end": t_end,
        "transient": _TRANSIENT * t_end if transient is None else transient,
        "samples": BLOCKS + 1,
    }


def start(network: Network, base: np.ndarray, seed: int) -> np.ndarray:
    """Return x0 for a tangent network: `base` (variable x node) with random orthonormal perturbations."""
    tangents, nodes = network._system.tangents, len(network.nodes)
    assert tangents is not None
    state = np.zeros((tangents.copies, len(network.variables) // tangents.copies, nodes))
    state[:, : tangents.base] = base
    vectors = np.random.default_rng(seed).standard_normal(state[:, tangents.base : -1].shape)
    state[:, tangents.base : -1] = _factorise(vectors, tangents.transverse)[0].T.reshape(vectors.shape)
    return state.reshape(-1, nodes).T


def _factorise(vectors: np.ndarray, transverse: bool) -> Any:
    """Return the QR factors of perturbations shaped ... x copy x variable x node."""
    if transverse:
        vectors = vectors - vectors.mean(axis=-1, keepdims=True)
    return np.linalg.qr(vectors.reshape(*vectors.shape[:-2], -1).swapaxes(-1, -2))


def _by_block(run: Run) -> np.ndarray:
    tangents = run.network._system.tangents
    assert tangents is not None
    samples = run._samples.reshape(BLOCKS + 1, tangents.copies, -1, len(run.network.nodes))
    # The engine has added up the growth until a few steps before each sample; QR gives the rest.
    rest = _factorise(samples[:, :, tangents.base : -1], tangents.transverse)[1]
    logs = samples[:, :, -1, 0] + np.log(np.abs(np.diagonal(rest, axis1=1, axis2=2)))
    return np.diff(logs, axis=0) / np.diff(run.t)[:, None]


def rates(*runs: Run) -> tuple[np.ndarray, np.ndarray]:
    """Return each perturbation's mean rate of growth over runs of equal length, and its standard error."""
    blocks = np.concatenate([_by_block(run) for run in runs]).reshape(BLOCKS, len(runs), -1).mean(axis=1)
    mean, scatter = blocks.mean(axis=0), blocks.std(axis=0, ddof=1) / np.sqrt(BLOCKS)
    return mean, np.hypot(scatter, 10 * runs[0].options["rtol"] * mean)  # the integrator errs even at rest


def largest_rate(run: Run) -> dict[str, float]:
    """Return the cells ``exponent`` and ``error`` of a run with one perturbation."""
    exponents, errors = rates(run)
    return {"exponent": float(exponents[0]), "error": float(errors[0])}
