"""Arcs with delays of their own, in the order in which a window visits them."""

from typing import NamedTuple

import numpy as np

from ..runtime.control import SAME_TIME

_TILE = 128  # targets, whose sums stay in the first cache
_SOURCE_TILE = 16  # sources, whose pasts in eight runs stay in the second


class Arcs(NamedTuple):
    """Some arcs, with their weights."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    def chosen(self, which: np.ndarray) -> "Arcs":
        """Return some of them."""
        return Arcs(*(each[which] for each in self))


class DelayedArcs(NamedTuple):
    """The arcs whose delay is not 0. On a grid of fixed steps, the last two are stage x arc."""

    arcs: Arcs
    delays: np.ndarray
    bounds: np.ndarray  # where those of each stride start
    backs: np.ndarray  # how many steps back lies the step that a stage reads
    fractions: np.ndarray  # and where within it


def by_delay(arcs: Arcs, delays: np.ndarray, strides: tuple[int, ...]) -> DelayedArcs:
    """Put the longest delay first, so that the past is read from one end to the other."""
    order = np.argsort(-delays, kind="stable")[: np.count_nonzero(delays)]
    bounds = np.array([0] * len(strides) + [len(order)])
    return DelayedArcs(arcs.chosen(order), delays[order], bounds, np.zeros(0, np.int32), np.zeros(0))


def by_stride(
    arcs: Arcs,
    delays: np.ndarray,
    strides: tuple[int, ...],
    dt: float,
    stages: tuple[float, ...],
    most_steps: int,
) -> DelayedArcs:
    """Give each arc the longest stride that its delay allows, and keep those of one source together."""
    steps, nodes, tiles = delays / dt, int(arcs.sources.max()) + 1, arcs.targets // _TILE
    halves = np.rint(2 * steps) / 2  # where a stage meets the end of a step
    steps = np.maximum(np.where(np.abs(steps - halves) <= SAME_TIME * steps, halves, steps), 1)
    levels = np.where(delays > 0, sum(steps >= stride for stride in strides[1:]), len(strides))
    keys = (levels * (int(tiles.max()) + 1) + tiles) * nodes + arcs.sources
    bounds = np.r_[0, np.bincount(levels, minlength=len(strides))[: len(strides)].cumsum()]
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")[: bounds[-1]]
    # The history may jump at 0, so a time between two steps is read from the side that its own step is on.
    ago = steps[order] - np.array(stages)[:, None]
    backs = np.array([np.floor(x) + 1 if stage else np.ceil(x) for stage, x in zip(stages, ago, strict=True)])
    reach = np.minimum(backs, most_steps).astype(np.int32)  # what lies further back is all before time 0
    return DelayedArcs(arcs.chosen(order), delays[order], bounds, reach, backs - ago)


def by_target(delayed: DelayedArcs) -> tuple[np.ndarray, np.ndarray]:
    """Return an order that groups the arcs of the longest stride by target, and where the groups start.

    The other arcs follow by falling stride, so each target's arcs come as they do in a window.
    """
    (sources, targets, _), bounds = delayed.arcs, delayed.bounds
    keys = (sources // _SOURCE_TILE * (targets.max() + np.int64(1)) + targets)[bounds[-2] :]
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    starts = np.r_[np.flatnonzero(np.diff(keys[order], prepend=-1)), len(order)]
    others = [np.arange(*bounds[level : level + 2]) for level in range(len(bounds) - 3, -1, -1)]
    return np.concatenate([bounds[-2] + order, *others]), starts
