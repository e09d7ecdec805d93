"""Stability of trajectories and of synchrony, from exact tangent equations on the simulator's own engine."""

from ._basin import BasinStability, basin_stability
from ._comparing.compare import Comparison, compare
from ._lyapunov import Spectrum, lyapunov
from ._master.function import MasterStability, msf
from ._symmetry import symmetry_clusters
from ._transverse import Transverse, transverse_exponent

__all__ = [
    "BasinStability",
    "Comparison",
    "MasterStability",
    "Spectrum",
    "Transverse",
    "basin_stability",
    "compare",
    "lyapunov",
    "msf",
    "symmetry_clusters",
    "transverse_exponent",
]
