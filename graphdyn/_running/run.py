"""The result of a run."""

import math
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import _checks
from .._engine.dynamics.delays import Past
from .._engine.runtime.control import SAME_TIME
from .._engine.schedule import Schedule
from .._engine.switching import replay
from .._errors import InputError
from .._storing.run_file import read_run, write_run
from .._system.data import arcs
from .._system.layers import Blinking
from .._system.timed_layers import Periodic
from .network import Network, from_system, state_frame

if TYPE_CHECKING:
    import xarray


@dataclass(eq=False, repr=False)
class Run:
    """The samples of one simulation, with all that is needed to repeat or continue it.

    Attributes
    ----------
    network : Network
    seed : int
        Drawn and recorded if none was given.
    status : str
        ``"ok"``, or ``"stopped"`` if `stop` or an event ended the run.
    point : mapping
        The swept values, for a run in a sweep.

    Examples
    --------
    >>> run = gd.simulate(gd.models.lorenz(), t_end=1, x0=[1, 1, 1], samples=11)
    >>> run.states.shape
    (11, 1, 3)
    >>> run.final.round(2)
          x     y      z
    0 -9.38 -8.36  29.36
    """

    network: Network
    seed: int
    status: str
    point: Mapping[Any, Any]
    _schedule: Schedule
    _samples: np.ndarray  # time x variable x node
    _offset: int  # the number of the first sample, which is not 0 in the later parts of a stream
    _start: np.ndarray  # variable x node
    _links: np.ndarray | None = None  # time x the numbers of all link variables
    _past: Past | None = None
    _events: np.ndarray | None = None  # rows of event, time, node and its variables
    _event_names: tuple[Any, ...] = ()

    @property
    def t(self) -> np.ndarray:
        """The times of the samples."""
        return self._schedule.times(self._offset, self._offset + len(self._samples))

    @property
    def states(self) -> np.ndarray:
        """The samples, as time x node x variable."""
        return self._samples.transpose(0, 2, 1)

    @property
    def final(self) -> pd.DataFrame:
        """The last sample, as label x variable."""
        return state_frame(self._samples[-1], self.network)

    @property
    def x0(self) -> pd.DataFrame:
        """The state that the run started from, as label x variable."""
        return state_frame(self._start, self.network)

    @property
    def options(self) -> dict[str, Any]:
        """The ``method``, ``dt``, ``rtol`` and ``atol`` that were used."""
        schedule = self._schedule
        atol = dict[Any, float]([*schedule.atols, (..., schedule.atol)]) if schedule.atols else schedule.atol
        return {"method": schedule.method, "dt": schedule.dt, "rtol": schedule.rtol, "atol": atol}

    def __getitem__(self, variable: str) -> pd.DataFrame:
        """Return one variable's samples, as time x label; those of a link variable are as for `links`."""
        if len(owners := [k for k, name in self.network._system.link_rows if name == variable]) == 1:
            return self.links(owners[0], variable)
        if owners:
            raise InputError(
                f"The layers {owners} each have {variable!r}: use run.links(layer, {variable!r})."
            )
        _checks.known(variable, self.network.variables, f"a variable of {self.network.node.name}")
        samples = self._samples[:, self.network.variables.index(variable)]
        return pd.DataFrame(samples.copy(), pd.Index(self.t, name="t"), self.network.nodes, copy=False)

    __iter__ = None  # indexing is by variable, which Python would mistake for a sequence

    def links(self, layer: int, variable: str | None = None) -> pd.DataFrame:
        """Return the samples of a link variable, as time x (source, target).

        Parameters
        ----------
        layer : int
            The layer's position in ``network.layers``.
        variable : str, optional
            By default, the coupling's first.

        Examples
        --------
        >>> coil = gd.couplings.inductor("v1", inductance=0.1, resistance=500)
        >>> run = gd.simulate(gd.Network(gd.models.chua_circuit(), gd.Fixed(tp.path(2), coil)), t_end=0.01)
        >>> run.links(0).columns.tolist()
        [(0, 1), (1, 0)]
        """
        system = self.network._system
        position = self._position(layer, {k for k, _ in system.link_rows}, "whose links have a state")
        graph, coupling = system.layers[position].graph, system.layers[position].coupling
        _checks.known(
            variable or coupling.variables[0], coupling.variables, f"a link variable of {coupling.name}"
        )
        assert self._links is not None
        samples = self._links[:, system.link_rows[position, variable or coupling.variables[0]]]
        sources, targets, weights = arcs(graph)
        real = weights != 0  # a self-loop once
        ends = pd.MultiIndex([graph.nodes] * 2, [sources[real], targets[real]], names=["source", "target"])
        return pd.DataFrame(samples[:, real], pd.Index(self.t, name="t"), ends, copy=False)

    @property
    def events(self) -> pd.DataFrame:
        """The crossings after the transient: ``event``, ``t``, ``node`` and that node's variables."""
        variables = self.network.variables
        rows = np.empty((0, 3 + len(variables))) if self._events is None else self._events
        numbers, times, nodes, *states = rows.T
        names = pd.Index(self._event_names, tupleize_cols=False)
        table = {
            "event": names[numbers.astype(int)],
            "t": times,
            "node": self.network.nodes[nodes.astype(int)],
        }
        if clashes := [name for name in variables if name in table]:
            raise InputError(f"A variable named {clashes[0]!r} clashes with a column of events: rename it.")
        if (absent := self.network._system.absent) is not None:
            states = list(np.where(absent[:, nodes.astype(int)], np.nan, states))
        return pd.DataFrame(table | dict(zip(variables, states, strict=True)))

    def _position(self, layer: Any, choices: Collection[int], kind: str) -> int:
        position = (
            layer + len(self.network.layers) if isinstance(layer, int | np.integer) and layer < 0 else layer
        )
        if position not in choices:
            advice = f"Choose from {sorted(choices)}." if choices else "This network has none."
            raise InputError(f"layer must be the position of a layer {kind}, not {layer!r}. {advice}")
        return int(position)

    def to_frame(self) -> pd.DataFrame:
        """Return a tidy table: the columns ``t`` and ``node``, and one for each variable.

        Examples
        --------
        >>> gd.simulate(gd.models.kuramoto(omega=2), t_end=1, x0=[0], samples=2).to_frame()
             t  node  theta
        0  0.0     0    0.0
        1  1.0     0    2.0
        """
        times, nodes = self.t, self.network.nodes
        is_integer = nodes.dtype.kind == "i"  # then the labels need no looking up
        tiled = np.tile(nodes.to_numpy() if is_integer else np.arange(len(nodes)), len(times))
        table = {"t": times.repeat(len(nodes)), "node": tiled if is_integer else nodes.take(tiled)}
        if "node" in self.network.variables:
            raise InputError("A variable named 'node' clashes with the column of labels: rename it.")
        table |= {name: self._samples[:, k].flatten() for k, name in enumerate(self.network.variables)}
        return pd.DataFrame(table, copy=False)

    def to_xarray(self) -> "xarray.DataArray":
        """Return the samples with the dimensions ``t``, ``node`` and ``variable``. This needs xarray.

        Examples
        --------
        >>> gd.simulate(gd.models.lorenz(), t_end=1, samples=5).to_xarray().sel(variable="z").shape
        (5, 1)
        """
        import xarray

        axes = {"t": self.t, "node": self.network.nodes.to_numpy(), "variable": list(self.network.variables)}
        return xarray.DataArray(
            self.states, axes, list(axes), attrs={"seed": self.seed, "status": self.status}
        )

    def active_edges(self, layer: int) -> pd.DataFrame:
        """Return the edges of a switching layer that were on, regenerated from the seed.

        Parameters
        ----------
        layer : int
            The layer's position in ``network.layers``.

        Returns
        -------
        DataFrame
            The columns ``interval``, ``source`` and ``target``, from the run's start to its last
            sample. Interval k is [k tau, (k + 1) tau). An undirected edge is listed once.
            A `Markov` or `Scheduled` layer gives ``source``, ``target``, ``start`` and ``end`` instead.

        Examples
        --------
        >>> blinking = gd.Blinking(tp.path(2), gd.couplings.sine(), p=1, tau=0.5)
        >>> gd.simulate(gd.Network(gd.models.kuramoto(), blinking), t_end=1).active_edges(0)
           interval  source  target
        0         0       0       1
        1         1       0       1
        """
        system, nodes, schedule = self.network._system, self.network.nodes, self._schedule
        position = self._position(layer, system.switching, "that switches")
        began = schedule.times(self._offset - 1, self._offset)[0] if self._offset else schedule.t_start
        switching = system.layers[position]
        if not isinstance(switching, Blinking | Periodic):
            problem = self.network._problem
            sources, targets, starts, ends = replay.contacts(problem, position, self.seed, began, self.t[-1])
            return pd.DataFrame(
                {"source": nodes[sources], "target": nodes[targets], "start": starts, "end": ends}
            )
        first, last = began * (1 + SAME_TIME) / switching.tau, self.t[-1] * (1 - SAME_TIME) / switching.tau
        numbers, sources, targets = self._replayed(position, range(int(first), math.ceil(last)))
        return pd.DataFrame({"interval": numbers, "source": nodes[sources], "target": nodes[targets]})

    def _replayed(self, position: int, intervals: range) -> np.ndarray:
        """Return the rows interval, source and target, by position, of a blinking or periodic layer."""
        return replay.by_interval(self.network._problem, position, self.seed, intervals)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the run, with its network, to one file that `load` opens. It holds no pickle.

        Parameters
        ----------
        path : path-like
            Used as given; ``.npz`` is a fitting suffix. An existing file is replaced only once the
            new one is complete.

        Examples
        --------
        >>> import tempfile
        >>> run = gd.simulate(gd.models.lorenz(), t_end=1)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     run.save(f"{folder}/lorenz.npz")
        ...     gd.load(f"{folder}/lorenz.npz").final.equals(run.final)
        True
        """
        write_run(path, self, self.network._system)

    def __repr__(self) -> str:
        times = self.t
        span = f"{len(times):,} samples from t = {times[0]:g} to {times[-1]:g}"
        return f"<Run: {self.network._title}, {span}, seed {self.seed}, {self.status}>"


def load(path: str | os.PathLike[str]) -> Run:
    """Open a file that `Run.save` wrote. No code from the file is run.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    Run
        With a working network, so that it can be repeated or continued bit for bit.

    Raises
    ------
    InputError
        If the file is missing, damaged, not a run, or from a later version of the format.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gd.simulate(gd.models.lorenz(), t_end=1).save(f"{folder}/lorenz.npz")
    ...     run = gd.load(f"{folder}/lorenz.npz")
    >>> float(gd.simulate(run.network, t_end=2, x0=run).t[0])
    1.0
    """
    return read_run(path, Run, from_system)
