"""How far the nodes are from each other."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import _checks
from .._running.run import Run
from .._running.run_batch import RunBatch
from ._arithmetic import GapSums, blocks, chords, gap_sums
from ._signal import Signal, per_run, signal, signals

_HOLD = 0.05  # of the samples; a shorter closing spell may be a chance crossing


class Spread(NamedTuple):
    """How a signal's values scatter, in one run or in each of a batch."""

    distances: np.ndarray  # at each sample, the RMS over pairs of nodes
    scale: Any  # the standard deviation over nodes and times; infinite at rest, so that ratios are 0


def spread(x: Signal, points: np.ndarray | None = None) -> Spread:
    """Measure the scatter in O(N) a sample: the mean over pairs is twice the variance across nodes.

    `points` are the `trajectories` of the last samples, if they are at hand. They spare angles their sines.
    """
    *runs, samples, count = x.values.shape
    known = points.shape[1] // 2 if x.is_angle and points is not None else 0
    # Differences from the first node lose nothing to an offset or to the common motion.
    early = x.values[..., : samples - known, :].reshape(-1, count)
    sums = gap_sums(early, early[:, :1], x.is_angle)
    if points is not None and known:
        parts = np.hstack([sums.parts, np.einsum("ij->j", points).reshape(2, known)])
        sums = GapSums(parts, 2 * parts[0])
    means, squares = sums.parts.reshape(2, *runs, samples) / count, sums.squares.reshape(*runs, samples)
    variances = np.maximum(squares / count - (means[0] ** 2 + means[1] ** 2), 0)
    drift = x.values[..., 0] - x.values[..., :1, 0]
    centres = np.exp(1j * drift) * (1 - means[0] + 1j * means[1]) if x.is_angle else drift + means[0]
    scale = np.sqrt(variances.mean(axis=-1) + centres.var(axis=-1))
    distances = np.sqrt(variances * (2 * count / max(count - 1, 1)))
    is_rest = x.is_rest(scale[..., None], x.values[..., -1, :1])[..., 0]
    is_locked = ~is_rest & bool(x.run.network.layers) & (distances.max(axis=-1) <= 2 * distances.min(axis=-1))
    if is_locked.any():
        scale = np.where(is_locked, np.maximum(scale, _least_scale(x)), scale)
    return Spread(distances, per_run(np.where(is_rest, math.inf, scale)))


def _least_scale(x: Signal) -> Any:
    """Return a yardstick for locked nodes. Without motion, the standard deviation is their own distance."""
    if x.is_angle:
        return 1  # as in a frame in which they turn
    last = x.values[..., -1, :]
    rests = x.is_rest(abs(x.values[..., 0, :] - last), last).all(axis=-1)
    if not rests.any():
        return 0
    rests &= x.is_rest(np.ptp(x.values, axis=-2), last).all(axis=-1)
    usual = np.maximum(np.nanstd(x.starts, axis=-1), np.ptp(x.start_range) / math.sqrt(12))
    return np.where(rests, np.minimum(usual, abs(last.mean(axis=-1))), 0)


def trajectories(x: Signal) -> np.ndarray:
    """Return a row for each node, such that the distance between rows is sqrt(samples) times the RMS one."""
    samples, count = x.values.shape
    points = np.empty((count, 1 + x.is_angle, samples))
    # A transposition in one go would miss the cache at every number.
    for times, nodes in blocks(x.values, x.is_angle, fewest_rows=64):
        values = x.values[times, nodes]
        for k, part in enumerate(chords(values - x.values[times, :1]) if x.is_angle else [values]):
            points[nodes, k, times] = part.T
    return points.reshape(count, -1)


def rms_distance(
    run: Run | RunBatch,
    variable: str | None = None,
    *,
    relative: bool = True,
    nodes: Iterable[Any] | None = None,
) -> Any:
    """Return the root mean square of x_i - x_j, over all pairs of nodes and all samples.

    Parameters
    ----------
    run : Run or RunBatch
        Every sample counts, so leave the approach to synchrony out with ``transient=``.
        A batch gives an array, with a value for each run.
    variable : str, optional
        By default, the model's first.
    relative : bool
        Divide by the standard deviation over all nodes and times. The result is then 0 for nodes
        that rest at one value to within the run's tolerance, and about 1.4 for unrelated nodes.
        Locked phases are measured in radians, and coupled nodes at rest against their starts' spread.
    nodes : sequence of labels, optional
        Measure only these.

    Examples
    --------
    >>> run = gd.simulate(gd.Network(gd.models.cnn_cell(), nodes=["a", "b"]), t_end=1, x0=[2, -2])
    >>> gd.metrics.rms_distance(run, "x"), gd.metrics.rms_distance(run, "x", relative=False)
    (2.0, 4.0)
    """
    distances, scale = spread(signals(run, variable, nodes))
    return per_run(np.sqrt(np.mean(distances**2, axis=-1)) / (scale if relative else 1))


def rms_distance_matrix(
    run: Run, variable: str | None = None, *, relative: bool = True, nodes: Iterable[Any] | None = None
) -> pd.DataFrame:
    """Return the RMS distance of each pair of nodes, as label x label.

    The arguments are those of `rms_distance`, which is the root mean square of the entries off the diagonal.

    Examples
    --------
    >>> run = gd.simulate(gd.Network(gd.models.cnn_cell(), nodes=["a", "b", "c"]), t_end=1, x0=[2, 2, -2])
    >>> gd.metrics.rms_distance_matrix(run, "x", relative=False)
         a    b    c
    a  0.0  0.0  4.0
    b  0.0  0.0  4.0
    c  4.0  4.0  0.0
    """
    from scipy.spatial.distance import pdist, squareform

    x = signal(run, variable, nodes)
    count = len(x.nodes)
    _checks.fits_in_memory(12 * count**2, f"The matrix of {count:,} nodes", "Choose fewer with nodes=.")
    points = trajectories(x)
    distances = pdist(points)
    distances /= math.sqrt(len(x.values)) * (spread(x, points).scale if relative else 1)
    return pd.DataFrame(squareform(distances), x.nodes, x.nodes.view(), copy=False)


def time_to_sync(
    run: Run | RunBatch,
    variable: str | None = None,
    *,
    tolerance: float = 0.01,
    relative: bool = True,
    nodes: Iterable[Any] | None = None,
) -> Any:
    """Return the time of the sample from which the RMS distance between nodes stays within `tolerance`.

    Parameters
    ----------
    run, variable, nodes
        As for `rms_distance`.
    tolerance : float
    relative : bool
        Whether `tolerance` is a fraction, or in the variable's unit. It is a fraction of the standard
        deviation over all nodes and times, or of the distance at the first sample if that is larger.

    Returns
    -------
    float
        Infinite if the nodes are not together throughout the last 5% of the samples. In a run that
        ``stop`` ended, the last sample is enough.

    Examples
    --------
    >>> pair = gd.Network(gd.models.kuramoto(), gd.Fixed(tp.path(2), gd.couplings.sine()))
    >>> round(gd.metrics.time_to_sync(gd.simulate(pair, t_end=10, x0=[0, 0.1])), 1)
    2.3
    >>> gd.metrics.time_to_sync(gd.simulate(pair, t_end=1, x0=[0, 0.1]))
    inf
    """
    tolerance = _checks.positive("tolerance", tolerance)
    distances, scale = spread(x := signals(run, variable, nodes))
    limit = tolerance * (np.maximum(scale, distances[..., 0])[..., None] if relative else 1)
    apart, samples = distances > limit, distances.shape[-1]
    first = (samples - apart[..., ::-1].argmax(axis=-1)) * apart.any(axis=-1)
    needed = 1 if x.run.status == "stopped" else math.ceil(_HOLD * samples)
    return per_run(np.where(samples - first >= needed, run.t.take(first, mode="clip"), math.inf))
