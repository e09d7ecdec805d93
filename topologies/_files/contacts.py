"""Recorded contacts: lines ``t i j``, as SocioPatterns publishes them."""

import math
from numbers import Real

import numpy as np
import pandas as pd

from .._errors import TopologyError
from .._keywords import weight_name
from .headings import end_columns, plain
from .reading import Options, Result, edges_result
from .table import Table
from .text import FilePath, decode, load, naming

_TIME_HEADINGS = ("t", "time", "timestamp", "contacttime")


def read_contacts(path: FilePath, duration: float) -> pd.DataFrame:
    r"""Read a list of contacts, one line ``t i j`` for each.

    Parameters
    ----------
    path : str or os.PathLike
        A local text file, gzipped or not. Further columns are ignored. A header such as
        ``source,target,time`` may put the three in any order.
    duration : float
        How long each contact lasts, in the units of ``t``. A line covers the time just *before* ``t``.

    Returns
    -------
    pandas.DataFrame
        The columns ``source, target, start, end``, with a row for each line.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import topologies as tp
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "contacts.dat")
    ...     _ = path.write_text("20 7 9\n60 9 4\n")
    ...     tp.read_contacts(path, duration=20)
       source  target  start   end
    0       7       9    0.0  20.0
    1       9       4   40.0  60.0
    """
    if isinstance(duration, bool) or not isinstance(duration, Real) or not 0 < float(duration) < math.inf:
        raise TopologyError(
            f"duration must be a positive number in the file's unit of time, not {duration!r}."
        )
    with naming(path):
        contacts = _contacts(Table(decode(load(path))))
    contacts.insert(2, "start", contacts["end"] - float(duration))
    return contacts


def read_aggregate(table: Table, options: Options) -> Result:
    """Read contacts as a graph, whose weights count the contacts of each pair."""
    contacts = _contacts(table)
    weight_name([], options.weight)  # there is no column to choose
    is_arc = bool(options.directed)
    graph, _ = edges_result(contacts["source"], contacts["target"], None, options, is_arc=is_arc)
    if options.weight is None:
        graph = graph._reweighted(np.ones_like)
    notes = [
        f"Each row is a contact 't i j'; {len(contacts):,} of them join {graph.number_of_edges:,} pairs.",
        "Each pair counts 1, as asked." if options.weight is None else "A pair's weight counts its contacts.",
        "Directed, as asked." if is_arc else "Undirected, as a contact is mutual.",
    ]
    return graph, table.notes() + notes


def resembles_contacts(table: Table) -> bool:
    """Tell whether the first column runs forward like time, and the next two draw on one set of nodes."""
    times = table.integers(0) if table.width > 2 else None
    if times is None or (times[1:] < times[:-1]).any():
        return False
    first, second = table.integers(1), table.integers(2)
    if first is None or second is None or (first == second).any():
        return False
    instants, firsts, seconds = (set(pd.unique(column).tolist()) for column in (times, first, second))
    nodes = firsts | seconds
    return 3 * len(firsts & seconds) >= len(nodes) and 2 * len(instants & nodes) < len(instants)


def _contacts(table: Table) -> pd.DataFrame:
    if table.width < 3:
        raise TopologyError(f"a contact needs the three columns 't i j', but there are {table.width}.")
    names = [plain(heading) for heading in table.header or []]
    time = next((names.index(name) for name in _TIME_HEADINGS if name in names), None)
    ends = end_columns(table.header or [])
    if time is None:
        time = 0
        if ends and time in ends:
            raise TopologyError(f"the header {table.header} names no time. Head that column 'time'.")
    sources, targets = table.labels(*(ends or [k for k in range(3) if k != time][:2]))
    return pd.DataFrame({"source": sources, "target": targets, "end": table.numbers([time])[:, 0]})
