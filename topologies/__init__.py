"""Graphs for dynamical systems: builders, conversion, file readers and Laplacian spectra."""

from ._balance import balance
from ._complement import complement
from ._convert import as_topology
from ._describe import describe
from ._errors import TopologyError
from ._files import Reading, inspect, read, read_contacts, read_numbers, read_table
from ._pinned import pinned
from ._random import barabasi_albert, erdos_renyi, watts_strogatz
from ._regular import complete, empty, ladder, lattice, path, prism, ring, star, tree, wheel
from ._ring import Ring
from ._spectrum import Spectrum, eigenvalues, spectrum
from ._topology import Topology

__all__ = [
    "Reading",
    "Ring",
    "Spectrum",
    "Topology",
    "TopologyError",
    "as_topology",
    "balance",
    "barabasi_albert",
    "complement",
    "complete",
    "describe",
    "eigenvalues",
    "empty",
    "erdos_renyi",
    "inspect",
    "ladder",
    "lattice",
    "path",
    "pinned",
    "prism",
    "read",
    "read_contacts",
    "read_numbers",
    "read_table",
    "ring",
    "spectrum",
    "star",
    "tree",
    "watts_strogatz",
    "wheel",
]
