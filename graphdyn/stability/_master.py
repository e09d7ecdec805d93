"""The master stability function (Pecora and Carroll, 1998), and what it says of a graph."""

import math
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

import topologies as tp

from .. import _checks
from .._errors import InputError
from .._running.network import Network
from .._system.layers import Fixed
from .._system.parts import Coupling, Model
from ._modes import Modes
from ._scan import Interval, Scan, intersect, scan
from ._synchrony import checked_model, common_strength

_LOWEST, _HIGHEST = 1e-3, 1e2  # the range of K, in units where the coupling is as fast as the node
_RESOLUTION = 0.03  # eigenvalues this close in log size and angle count as one
_FINALISTS = 3


def _is_plainly_real(graph: tp.Topology) -> bool:
    """Return whether the graph is undirected, or is so but for dividing each node's inputs by its degree."""
    if not graph.directed or graph.missing is not None:
        return not (graph if graph.missing is None else graph.missing).directed
    whole = graph.adjacency() * graph.degree.to_numpy()
    return bool(abs(whole - whole.T).max() <= 1e-12 * abs(whole).max())


def _real_if_nearly(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values.imag) > 1e-6 * np.abs(values), values, values.real)


class MasterStability:
    """The outcome of `msf`. Each part is computed when it is first read.

    K is a factor on the coupling as it was given, times a Laplacian eigenvalue.

    Attributes
    ----------
    seed : int
    """

    def __init__(self, modes: Modes, coupling: Coupling, degree: float | None, seed: int) -> None:
        self._modes, self._coupling, self._degree, self.seed = modes, coupling, degree, seed

    def _input_weight(self) -> float:
        if self._degree is None and not self._modes.vanishing:
            raise InputError(
                f"The coupling {self._coupling.name} does not vanish between nodes in the same state, so the "
                "synchronous solution depends on each node's summed input weight. Give it as "
                "msf(..., degree=), or call .sync_range(graph) on a graph whose in-degrees are equal."
            )
        return self._degree or 0.0

    @cached_property
    def _scan(self) -> Scan:
        modes, weight = self._modes, self._input_weight()
        return scan(
            lambda K, effort: modes.exponents(K, weight, effort), _LOWEST * modes.unit, _HIGHEST * modes.unit
        )

    @property
    def curve(self) -> pd.DataFrame:
        """The largest transverse exponent for real K, in the columns ``K``, ``exponent`` and ``error``."""
        return self._scan.curve.copy()

    @property
    def zeros(self) -> pd.DataFrame:
        """Where the curve changes sign, in the columns ``K`` and ``error``."""
        return self._scan.zeros.copy()

    @property
    def stable(self) -> list[Interval]:
        """The intervals (low, high) of real K in which synchrony is stable; high may be infinite."""
        return list(self._scan.stable)

    def at(self, K: Any) -> pd.DataFrame:
        """Return the columns of `curve` at any real or complex values of K.

        Examples
        --------
        >>> result = gd.stability.msf(gd.models.kuramoto(), gd.couplings.sine(), seed=1)
        >>> result.at([1, 2 + 1j])["exponent"].round(3).tolist()
        [-1.0, -2.0]
        """
        strengths = np.ravel(_checks.finite_array("K", np.real(K)))
        if np.iscomplexobj(K):
            strengths = strengths + 1j * np.ravel(_checks.finite_array("K", np.imag(K)))
        if not len(strengths):
            raise InputError("K is empty: give at least one value.")
        exponents, errors = self._modes.exponents(strengths, self._input_weight(), 5)
        return pd.DataFrame({"K": strengths, "exponent": exponents, "error": errors})

    def sync_range(self, graph: Any) -> list[Interval]:
        """Return the intervals of the factor on the coupling in which a graph synchronises.

        Parameters
        ----------
        graph : graph-like
            Directed or not. If no node can reach all the others, the list is empty.

        Returns
        -------
        list of (low, high)

        Examples
        --------
        >>> result = gd.stability.msf(gd.models.rossler(c=9), gd.couplings.diffusive("x"), seed=1)
        >>> np.round(result.sync_range(tp.ring(8)), 1).tolist(), result.sync_range(tp.ring(32))
        ([[0.3, 1.2]], [])
        """
        graph = tp.as_topology(graph)
        if len(graph) < 2:
            raise InputError("graph needs at least two nodes to synchronise.")
        weight = 0.0 if self._modes.vanishing else common_strength(graph, self._coupling.name)
        if self._modes.vanishing and _is_plainly_real(graph) and len(self.stable) <= 1:
            extremes = tp.spectrum(graph)  # they settle it, and are cheap for a graph of any size
            if extremes.lambda2 > 0:
                return self._for_real_modes(np.array([extremes.lambda2, extremes.lambda_max]))
            if extremes.lambda2 == 0:
                return []
        values = np.asarray(tp.eigenvalues(graph), complex)
        values = values[np.argsort(np.abs(values))][1:]  # the zero is synchrony itself
        if abs(values[0]) <= 1e-12 * abs(values[-1]):
            return []
        values = _real_if_nearly(values)
        if self._modes.vanishing and not values.imag.any() and (values.real > 0).all():
            return self._for_real_modes(values.real)
        return self._for_any_modes(values, weight)

    def _for_real_modes(self, values: np.ndarray) -> list[Interval]:
        each = ([(low / value, high / value) for low, high in self.stable] for value in values.tolist())
        return reduce(intersect, each, [(0.0, math.inf)])

    def _for_any_modes(self, values: np.ndarray, weight: float) -> list[Interval]:
        """Scan the factor itself. A brief run of every mode picks those worth a long one."""
        logs = np.log(values.real + 1j * np.abs(values.imag))  # a conjugate has the same exponent
        values = _real_if_nearly(np.exp(logs[np.unique(np.round(logs / _RESOLUTION), return_index=True)[1]]))

        def of_modes(factors: np.ndarray, modes: np.ndarray, effort: float) -> np.ndarray:
            strengths = factors[:, None] * modes
            inputs = np.repeat(factors * weight, strengths.shape[1])
            return np.reshape(self._modes.exponents(strengths.ravel(), inputs, effort), (2, *strengths.shape))

        def worst(factors: np.ndarray, effort: float) -> tuple[np.ndarray, np.ndarray]:
            modes = values
            if len(values) > _FINALISTS:
                modes = values[np.argsort(of_modes(factors, values, effort**0.5 / 25)[0])[:, -_FINALISTS:]]
            results = of_modes(factors, modes, effort)
            exponents, errors = results[:, np.arange(len(factors)), results[0].argmax(axis=1)]
            return exponents, errors

        sizes, unit = np.abs(values), self._modes.unit
        highest = max(_HIGHEST / sizes.max(), min(3 / sizes.min(), 10 * _HIGHEST / sizes.max()))
        return scan(worst, _LOWEST * unit / sizes.max(), highest * unit).stable

    def __repr__(self) -> str:
        if self._degree is None and not self._modes.vanishing:
            return "<MasterStability>"
        spans = ", ".join(f"{low:.3g} to {high:.3g}" for low, high in self.stable)
        return f"<MasterStability: stable for {'K from ' + spans if spans else 'no K'}>"


def msf(
    model: Model,
    coupling: Coupling,
    *,
    degree: float | None = None,
    t_end: float | None = None,
    x0: Any = None,
    seed: int | np.random.Generator | None = None,
    rtol: float = 1e-6,
    atol: float = 1e-9,
    workers: int | None = None,
) -> MasterStability:
    """Return the master stability function: for which coupling strengths identical nodes synchronise.

    K is sampled twelve times a decade, from 0.001 to 100 times the value at which the coupling is as
    fast as the node, and then more finely and for longer around each change of sign.

    Parameters
    ----------
    model : Model
    coupling : Coupling
        K is a factor on it as given.
    degree : float, optional
        Each node's summed input weight. Only the curve of a coupling that does not vanish between
        nodes in the same state needs it.
    t_end : float, optional
        The length of each run. The default suits the model's time scale, and is longer near a zero.
    x0 : array_like or mapping, optional
        The start of the synchronous solution, for a model with several attractors.
    seed, rtol, atol, workers
        As for `graphdyn.sweep`.

    Returns
    -------
    MasterStability

    Raises
    ------
    InputError
        If a lone node escapes to infinity, or the equations jump.

    Examples
    --------
    >>> result = gd.stability.msf(gd.models.rossler(c=9), gd.couplings.diffusive("x"), seed=1)
    >>> np.round(result.stable, 1).tolist()
    [[0.2, 4.6]]
    """
    model, layer, seed = checked_model(model), Fixed(tp.empty(1), coupling), _checks.seed(seed)
    if per_edge := [name for name, value in coupling.parameters.items() if np.ndim(value)]:
        raise InputError(
            f"{per_edge[0]} is per-edge data. Give it one value, and put the weights in the graph."
        )
    t_end = None if t_end is None else _checks.positive("t_end", t_end)
    options = {"rtol": _checks.number("rtol", rtol), "atol": atol, "workers": workers}
    modes = Modes(Network(model, layer)._system, t_end, x0, seed, options)
    return MasterStability(
        modes, coupling, None if degree is None else _checks.number("degree", degree), seed
    )
