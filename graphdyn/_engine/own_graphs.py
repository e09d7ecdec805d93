"""A fixed layer whose graph or per-edge data differs from lane to lane.

The lanes' graphs are joined into one, in which node i of lane k is number i * WIDTH + k.
"""

from collections.abc import Sequence

import numpy as np

from .calls import vectors
from .kernels.lanes import WIDTH
from .layout import Layout, lay_out
from .problem import Problem
from .switching import ArcList


def _arcs(problems: Sequence[Problem], position: int) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Return the sources and targets of one lane after another, and how many each lane has."""
    ends = [problem.wirings[position].ends() for problem in problems]
    counts = [len(sources) for sources, _ in ends]
    lanes = np.arange(len(counts), dtype=np.int32).repeat(counts)
    sources, targets = (np.concatenate(each) * WIDTH + lanes for each in zip(*ends, strict=True))
    return sources, targets, counts


def weights(problems: Sequence[Problem], position: int) -> np.ndarray | None:
    """Return the arcs' weights, one lane after another; None if all are 1."""
    own = [(problem.weights(position), problem.wirings[position]) for problem in problems]
    if all(given is None for given, _ in own):
        return None
    return np.concatenate([np.ones(x.edges * x.ways) if given is None else given for given, x in own])


def layout(problems: Sequence[Problem], position: int, weights: np.ndarray | None) -> Layout:
    """Lay the joined graph out for summing."""
    sources, targets, _ = _arcs(problems, position)
    return lay_out(problems[0].nodes * WIDTH, sources, targets, weights, with_stencils=False)


def arc_list(problems: Sequence[Problem], position: int, spare: int) -> ArcList:
    """List the arcs for an edge kernel, each in its own lane. Unused slots have targets from `spare` up."""
    sources, targets, counts = _arcs(problems, position)
    columns = [vectors(max(counts), np.int32) for _ in range(3)]
    columns[1][:] = spare + np.arange(WIDTH)
    used = np.arange(max(counts)) < np.array(counts)[:, None]
    for column, values in zip(columns, [sources, targets, np.arange(len(sources))], strict=True):
        column.T[: len(counts)][used] = values
    return ArcList(np.array([max(counts)]), *columns)
