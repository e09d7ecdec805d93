"""The master stability function (Pecora and Carroll, 1998), and what it says of a graph."""

import math
import warnings
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

import topologies as tp

from ... import _checks
from ..._errors import InputError
from ..._running.network import Network
from ..._system.layers import Fixed
from ..._system.parts import Coupling, Model
from .._synchrony import checked_model, common_strength
from .modes import Modes
from .scan import Exponents, Scanner
from .signs import Interval, Scan, intersect
from .worst import Contest, distinct

_LOWEST, _HIGHEST = 1e-3, 1e2  # the range of K, in units where the coupling is as fast as the node
_GAP = 30  # between the sizes of eigenvalues that are scanned apart
_MOST_SCOUTED = 3  # modes


def _is_plainly_real(graph: tp.Topology) -> bool:
    """Return whether the graph is undirected, or is so but for dividing each node's inputs by its degree."""
    if not graph.directed or graph.missing is not None:
        return not (graph if graph.missing is None else graph.missing).directed
    whole = graph.adjacency() * graph.degree.to_numpy()
    return bool(abs(whole - whole.T).max() <= 1e-12 * abs(whole).max())


def _spans(intervals: list[Interval]) -> str:
    return ", ".join(f"{low:.3g} to {high:.3g}" for low, high in intervals)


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
        low, high = _LOWEST * modes.unit, _HIGHEST * modes.unit
        if modes.rest:
            return modes.rest.scan(1, low, high)
        return self._sampled(lambda K, effort: modes.exponents(K, weight, effort), low, high, "K", True)

    def _sampled(self, exponents: Exponents, low: float, high: float, name: str, scouts: bool) -> Scan:
        scanner = Scanner(exponents, self._modes.negligible)
        found = scanner.scan(low, high, lengthens=not self._modes.t_end, scouts=scouts)
        if found.undecided:
            warnings.warn(
                f"The sign of the exponent is not known for {name} from {_spans(found.undecided)}, so that "
                "does not count as stable. .at(K) gives the exponent there; a longer t_end may settle it.",
                stacklevel=2,
            )
        return found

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

    @property
    def undecided(self) -> list[Interval]:
        """The intervals of real K in which even the longest runs left the sign unknown. Usually none."""
        return list(self._scan.undecided)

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
        exponents, errors = self._modes.exponents(
            strengths, self._input_weight(), 1 if self._modes.t_end else 5
        )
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
        values = distinct(tp.eigenvalues(graph))
        if values[0] == 0:
            return []
        if not self._modes.vanishing:
            return self._for_coupled_modes(values, weight)
        is_real = (values.imag == 0) & (values.real > 0)
        found, others = self._for_real_modes(values[is_real].real), values[~is_real]
        # Modes of very different sizes change sign at very different factors.
        gaps = 1 + np.flatnonzero(np.abs(others[1:]) > _GAP * np.abs(others[:-1]))
        for group in np.split(others, gaps):
            if found and len(group):
                found = intersect(found, self._for_complex_modes(group))
        return found

    def _for_real_modes(self, values: np.ndarray) -> list[Interval]:
        each = ([(low / value, high / value) for low, high in self.stable] for value in values.tolist())
        return reduce(intersect, each, [(0.0, math.inf)])

    def _for_complex_modes(self, values: np.ndarray) -> list[Interval]:
        """Scan the factor itself, until the smallest mode is as far out as the real curve had to go."""
        modes, sizes = self._modes, np.abs(values)
        low, top = _LOWEST * modes.unit / sizes[-1], self._scan.curve["K"].iloc[-1]
        if modes.rest:
            return reduce(intersect, (modes.rest.scan(value, low, 10 * low).stable for value in values))
        exponents = Contest(modes, values, 0.0, top).exponents
        return self._sampled(exponents, low, top / sizes[0], "a factor", len(values) <= _MOST_SCOUTED).stable

    def _for_coupled_modes(self, values: np.ndarray, weight: float) -> list[Interval]:
        """Scan the factor itself, on which the synchronous solution depends too."""
        sizes, unit = np.abs(values), self._modes.unit
        low = _LOWEST * unit / sizes[-1]
        high = unit * max(_HIGHEST / sizes[-1], min(3 / sizes[0], 10 * _HIGHEST / sizes[-1]))
        exponents = Contest(self._modes, values, weight).exponents
        return self._sampled(exponents, low, high, "a factor", len(values) <= _MOST_SCOUTED).stable

    def __repr__(self) -> str:
        if self._degree is None and not self._modes.vanishing:
            return "<MasterStability>"
        stable = f"K from {_spans(self.stable)}" if self.stable else "no K"
        undecided = f"; undecided from {_spans(self.undecided)}" if self.undecided else ""
        return f"<MasterStability: stable for {stable}{undecided}>"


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
    fast as the node, and then more finely and for longer wherever the sign changes, is unclear or may
    have been missed. For a node that comes to rest, the function and all its zeros come from eigenvalues.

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
        Where a sign is in doubt, runs are up to 125 times as long in either case.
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
