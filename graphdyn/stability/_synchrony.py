"""Whether a network has a synchronous solution, and how one node moves on it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import topologies as tp

from .._engine.starts import draw_starts
from .._errors import InputError
from .._expressions.evaluation import evaluator
from .._expressions.expression import Symbol
from .._running.network import Network
from .._system.layers import Fixed
from .._system.parts import Model
from .._system.support import check_supported
from .._system.system import System
from ._linearise import at_synchrony, input_strength, synchronous
from ._pilot import lone_node
from ._probes import sample_values


def with_identical_nodes(system: System) -> System:
    """Return the system with one value for each node parameter, or refuse it."""
    values = {p: _one_value(system.name_of(p), system.values[p]) for p in system.equations.parameters}
    return replace(system, values=system.values | values)


def checked_model(model: Any) -> Model:
    """Return one node's model with a single value for each parameter, or refuse it."""
    if not isinstance(model, Model):
        raise InputError(
            f"model must be a node model, such as gd.models.lorenz(), not {model!r}."
            + " For a whole network, use gd.stability.transverse_exponent." * isinstance(model, Network)
        )
    return model(**{name: _one_value(name, v) for name, v in model.parameters.items() if np.ndim(v)})


def _one_value(parameter: str, values: Any) -> float:
    if np.ptp(np.asarray(values)) > 0:
        raise InputError(
            f"The nodes differ in {parameter!r}, and only identical nodes have a synchronous solution. "
            f"Give {parameter} one value, or simulate the network and use gd.metrics.rms_distance."
        )
    return float(np.ravel(values)[0])


def vanishing_layers(system: System) -> tuple[bool, ...]:
    """Return for each layer whether its coupling is zero between nodes in the same state."""
    check_supported("Linear stability", system)
    states = draw_starts(replace(system, nodes=system.nodes[:1]), np.arange(64, dtype=np.uint64))
    values = sample_values(system, states, np.random.default_rng(0))
    with np.errstate(all="ignore"):
        return tuple(
            all(
                np.nanmax(np.abs(evaluator(alike)(values)), initial=0)
                <= 1e-12 * np.nanmax(np.abs(evaluator(apart)(values)), initial=0)
                for alike, (_, apart) in zip(
                    at_synchrony(system.equations, link).values(), link.inputs, strict=True
                )
            )
            for link in system.equations.links
        )


def no_synchrony(coupling: str, cause: str) -> InputError:
    """Return the error for a coupling that pushes identical nodes apart."""
    return InputError(
        f"The coupling {coupling} does not vanish between nodes in the same state, and {cause}. The nodes "
        "get unequal inputs, so there is no synchronous solution. Use a coupling of differences, or a "
        "fixed graph whose nodes have equal summed input weights, such as graph.normalised()."
    )


def common_strength(graph: tp.Topology, coupling: str) -> float:
    """Return the summed input weight that all nodes share, or refuse the graph."""
    strengths = graph.strength.to_numpy()
    if np.ptp(strengths) > 1e-9 * np.abs(strengths).max():
        raise no_synchrony(coupling, "the graph's in-degrees are unequal")
    return float(strengths.mean())


@dataclass(frozen=True)
class Synchrony:
    """A network of identical nodes, which layers vanish at synchrony, and the input weight of the others."""

    system: System
    vanishing: tuple[bool, ...]
    strengths: dict[Symbol, float]

    @classmethod
    def of(cls, network: Network) -> "Synchrony":
        """Check that the network has a synchronous solution."""
        system = with_identical_nodes(network._system)
        vanishing, strengths = vanishing_layers(system), {}
        for position, (layer, link) in enumerate(zip(system.layers, system.equations.links, strict=True)):
            if vanishing[position]:
                continue
            per_edge = any(np.ndim(system.values[symbol]) for symbol in link.parameters)
            if not isinstance(layer, Fixed) or per_edge or len(layer.graph) < len(system.nodes):
                raise no_synchrony(
                    layer.coupling.name, "its layer switches, has per-edge data or lacks some nodes"
                )
            strengths[input_strength(position)] = common_strength(layer.graph, layer.coupling.name)
        return cls(system, vanishing, strengths)

    @property
    def node(self) -> Network:
        """One node that moves as all do at synchrony."""
        return lone_node(self.system, synchronous(self.system.equations, self.vanishing)[0], self.strengths)
