"""The calls that find which of a layer's edges are on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks
from .._system.layers import Blinking
from .._system.timed_layers import Markov, Periodic, Scheduled
from .calls import Call, vectors
from .kernels import blinking, timed
from .kernels import control as c
from .kernels.lanes import WIDTH
from .kernels.randomness import draw
from .wiring import Wiring

_SWITCHING_STREAM = 1


def layer_keys(seeds: np.ndarray, position: int) -> np.ndarray:
    """Return the key of a layer's switching in each run, as the bits of a float."""
    return draw(draw(seeds, _SWITCHING_STREAM), position).view(np.float64)


def list_bytes(wiring: Wiring) -> int:
    """Return the memory that one lane's list of arcs takes."""
    return wiring.capacity * (8 + 12 * wiring.ways) if wiring.switches else 0


@dataclass(frozen=True)
class ArcList:
    """Arcs as the kernels read them: `length[0]` rows of sources, targets and arc numbers."""

    length: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    arcs: np.ndarray


class Switcher:
    """One switching layer's buffers, and the `calls` that bring them up to the time in `control`."""

    def __init__(self, wiring: Wiring, control: np.ndarray, clock: np.ndarray, lanes: int) -> None:
        self._wiring, self._control, self._clock, self._lanes = wiring, control, clock, lanes
        self.calls = (
            [Call(blinking.tick, control, clock)] if isinstance(wiring.layer, Blinking | Periodic) else []
        )
        if wiring.draws_masks:
            self.masks = vectors(-(-wiring.edges // 64), np.uint64, lanes)
            rows = (clock[row : row + 1].reshape(-1, lanes) for row in (c.CHANGED, c.STREAM, c.P_DIGITS))
            self.calls.append(Call(blinking.draw_masks, self.masks, len(self.masks), *rows))

    def add_list(self, capacity: int, spare: int) -> ArcList:
        """Add the calls that list the arcs that are on. Unused slots have targets from `spare` up."""
        wiring, lanes = self._wiring, self._lanes
        _checks.fits_in_memory(
            list_bytes(wiring) * lanes,
            "The list of edges that are on",
            "Lower p or use fewer nodes.",
        )
        rows = -(-capacity * wiring.ways * lanes // WIDTH)
        on = ArcList(np.zeros(1, np.int64), *(vectors(rows, np.int32) for _ in range(3)))
        on.targets[:] = spare + np.arange(WIDTH)
        ranks = self._clock, np.empty(capacity * lanes), np.zeros(lanes, np.int64), capacity
        self.calls.append(self._ranking(ranks))
        filled = np.zeros(lanes, np.int64)
        lists = *ranks, on.sources.ravel(), on.targets.ravel(), filled, on.length, wiring.ways, lanes, spare
        if wiring.listed:
            self.calls.append(
                Call(
                    blinking.list_arcs,
                    *lists,
                    on.arcs.ravel(),
                    *(ends[wiring.owners] for ends in wiring.ends()),
                )
            )
        else:
            self.calls.append(Call(blinking.list_unlisted_arcs, *lists, wiring.members, *wiring.ranking))
        return on

    def _ranking(self, ranks: tuple[Any, ...]) -> Call:
        layer, edges, lanes = self._wiring.layer, self._wiring.edges, self._lanes
        if isinstance(layer, Periodic):
            return Call(timed.rank_cycle, *ranks, lanes, layer.firsts, len(layer.firsts) - 1)
        if isinstance(layer, Scheduled):
            contacts = len(layer.starts), layer.starts, layer.ends, np.zeros(lanes, np.int64)
            return Call(timed.rank_contacts, self._control, *ranks, lanes, *contacts)
        if isinstance(layer, Markov):
            progress = np.zeros(edges * lanes), np.zeros(edges * lanes, np.int64)
            return Call(timed.rank_markov, self._control, *ranks, lanes, edges, *progress)
        if self._wiring.draws_masks:
            return Call(blinking.rank_masks, *ranks, edges, lanes, self.masks.ravel())
        return Call(blinking.rank_skips, *ranks, edges, lanes)
