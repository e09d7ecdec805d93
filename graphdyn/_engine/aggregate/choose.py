"""The way to sum over each layer."""

from .active_list import ActiveList
from .all_but import AllBut
from .base import Aggregator, Site
from .edge_by_edge import EdgeByEdge
from .fixed_rows import FixedRows
from .masked import Masked


def choose_aggregator(site: Site) -> Aggregator:
    """Return the quickest way that suits a layer."""
    wiring = site.wiring
    if site.plan.formulas:
        return EdgeByEdge(site)
    if wiring.switches:
        return Masked(site) if wiring.draws_masks and site.lanes > 1 else ActiveList(site)
    return FixedRows(site) if wiring.listed else AllBut(site)
