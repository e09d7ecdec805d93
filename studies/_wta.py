"""What the winner-take-all studies share: the inputs and figures of Devoe (2012)."""

from typing import Any

from _study import HERE

import topologies as tp

VALUES = {size: tp.read_numbers(HERE / "data" / f"devoe-{size}.csv") for size in ("4x4", "10x10")}
T_END = {"4x4": 10, "10x10": 5}
PUBLISHED = {("4x4", 1e-3): 0.15, ("4x4", 1e-4): 0.02, ("10x10", 1e-4): 0.07}  # each from 100 trials
NETWORKS = {"thesis": False, "centred": True}  # name: centred
COLOURS = {"thesis": "r", "centred": "b"}


def stepping(tau: float) -> dict[str, Any]:
    """Return a fixed step that is cheaper than error control, and gives the same rates."""
    return {"method": "heun", "dt": min(tau, 1e-3)}
