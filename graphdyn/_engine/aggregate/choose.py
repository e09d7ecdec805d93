"""The way to sum over each layer."""

from .active_list import ActiveList
from .all_but import AllBut
from .base import Aggregator, Site
from .delayed_sums import DelayedSums
from .dense import Dense, is_dense
from .edge_by_edge import EdgeByEdge
from .fixed_rows import FixedRows
from .fourier import Fourier
from .masked import Masked
from .windows import Windows


def choose_aggregator(site: Site) -> Aggregator:
    """Return the quickest way that suits a layer."""
    wiring = site.wiring
    if site.plan.sources_alone:
        return DelayedSums(site)
    if site.plan.formulas:
        return EdgeByEdge(site)
    if wiring.switches:
        return Masked(site) if wiring.draws_masks and site.lanes > 1 else ActiveList(site)
    if not wiring.listed:
        return AllBut(site)
    if circulant := wiring.circulant:
        return Windows(site, circulant) if circulant.bands else Fourier(site, circulant)
    if not site.lane_graphs and is_dense(site.problem, site.position, site.lanes):
        return Dense(site)
    return FixedRows(site)
