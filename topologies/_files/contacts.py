"""Recorded contacts: lines ``t i j``, as SocioPatterns publishes them."""

import math
from collections.abc import Hashable
from numbers import Real

import numpy as np
import pandas as pd

from .._checks import flag
from .._columns.evidence import are_numbers, are_row_numbers, are_timestamps
from .._errors import TopologyError
from .._keywords import Options, weight_name
from .names import checked_names, warn_of_doubts
from .opening import table_in
from .reading import Result, edges_result
from .recognition import binary_format
from .table import Table
from .text import FilePath, load, naming


def read_contacts(
    path: FilePath,
    duration: float,
    *,
    source: Hashable = None,
    target: Hashable = None,
    time: Hashable = None,
    sheet: str | None = None,
    from_zero: bool = False,
) -> pd.DataFrame:
    r"""Read a list of contacts, one line ``t i j`` for each.

    Parameters
    ----------
    path : str or os.PathLike
        A local file that holds a table. Further columns are ignored. A header such as
        ``source,target,time`` may put the three in any order.
    duration : float
        How long each contact lasts, in the units of ``t``. A line covers the time just *before* ``t``.
    source, target, time : str, optional
        The columns, by their headings or like ``"column 4"``.
    sheet : str, optional
        Which of several sheets or arrays to read.
    from_zero : bool
        Shift the times so that the first contact starts at 0, as a run does.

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
    flag("from_zero", from_zero)
    options = Options(weight=None, source=source, target=target, time=time, sheet=sheet)
    with naming(path):
        content = load(path)
        table, _ = table_in(content, binary_format(path, content), options)
        choice = table.columns.of_contacts(options)
        ends = table.labels(choice.source, choice.target)
        times = table.numbers([choice.time or 0])[:, 0]
    if isinstance(ends[0], pd.Series):  # spell the names as a graph read from the same file does
        names, doubts = checked_names(written := pd.Index(pd.concat(ends).unique()))
        warn_of_doubts(path, doubts, depth=1)
        ends = [names.take(written.get_indexer(end)) for end in ends]
    if from_zero:  # the shift comes first, as Unix times have few digits to spare
        times = times - times.min() + float(duration)
    return pd.DataFrame(
        {"source": ends[0], "target": ends[1], "start": times - float(duration), "end": times}
    )


def read_aggregate(table: Table, options: Options) -> Result:
    """Read contacts as a graph, whose weights count the contacts of each pair."""
    choice = table.columns.of_contacts(options)
    if not any(table.header or []):
        table.numbers([choice.time or 0])  # words in its place would mean that these are no contacts
    weight_name([], options.weight)  # there is no column to choose
    is_arc = bool(options.directed)
    sources, targets = table.labels(choice.source, choice.target)
    graph, _ = edges_result(sources, targets, None, options, is_arc=is_arc)
    if options.weight is None:
        graph = graph._reweighted(np.ones_like)
    notes = [
        f"Each row is a contact between columns {choice.source + 1} and {choice.target + 1}; "
        f"{len(table):,} of them join {graph.number_of_edges:,} pairs.",
        "Each pair counts 1, as asked." if options.weight is None else "A pair's weight counts its contacts.",
        "Directed, as asked." if is_arc else "Undirected, as a contact is mutual.",
    ]
    return graph, table.notes() + notes


def resembles_contacts(table: Table) -> bool:
    """Tell whether the first column runs forward like time, and the next two draw on one set of nodes."""
    times = table.integers(0) if table.width > 2 else None
    if times is None or (times[1:] < times[:-1]).any():
        return False
    has_more_numbers = any(are_numbers(table.cells(k)) for k in range(3, table.width))
    if sum([table.header is not None, are_row_numbers(table.cells(0)), has_more_numbers]) > 1:
        return False  # a list of edges, about whose columns there will be a question
    first, second = table.integers(1), table.integers(2)
    if first is None or second is None:
        return False
    # A sensor can record itself, but a weight equals an end by chance too.
    is_clock = np.gcd.reduce(np.diff(times)) > 1 or are_timestamps(table.cells(0))
    if np.count_nonzero(first == second) > is_clock * len(table) / 10:
        return False
    instants, firsts, seconds = (set(pd.unique(column).tolist()) for column in (times, first, second))
    nodes = firsts | seconds
    return 3 * len(firsts & seconds) >= len(nodes) and 2 * len(instants & nodes) < len(instants)
