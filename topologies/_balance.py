"""Scaling the nodes so that as much flows into each as out of it.

That leaves the eigenvalues as they are, and can make them far less sensitive to rounding. LAPACK's own
balancing looks at one node at a time, and so sees nothing wrong with a long chain that leans one way.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ._convert import as_topology

if TYPE_CHECKING:
    from scipy import sparse

_MOST_STEPS = 200
_CLOSE_ENOUGH = 0.01  # The largest change in the logarithm of a weight, in the last step.


def balance(graph: Any) -> pd.DataFrame:
    """Return the strongly connected components, and the scales that bring each closest to a normal matrix.

    With s = exp(log_scale), the weights within a component, each times s[source] / s[target], have the
    least sum of squares. A small scale marks a node that drives the others more than it follows them.

    Parameters
    ----------
    graph : object
        Anything that `as_topology` takes.

    Returns
    -------
    DataFrame
        A row for each node: the number of its ``component``, whether that ``is_root`` (nothing outside acts
        on it), and its ``log_scale``, whose mean in each component is 0.

    Examples
    --------
    >>> import topologies as tp
    >>> graph = tp.Topology(3, [0, 1, 1], [1, 0, 2], [100, 1, 1], directed=True)
    >>> tp.balance(graph)[["is_root", "log_scale"]].round(1)
       is_root  log_scale
    0     True       -1.2
    1     True        1.2
    2    False        0.0
    """
    graph = as_topology(graph)
    laplacian = graph.laplacian()
    component, is_root = components(laplacian)
    columns = {"component": component, "is_root": is_root[component]}
    return pd.DataFrame(columns | {"log_scale": log_scales(laplacian, component)}, graph.nodes)


def components(laplacian: "sparse.csr_array") -> tuple[np.ndarray, np.ndarray]:
    """Return each node's strongly connected component, and for each component whether it is a root."""
    from scipy.sparse import csgraph

    count, component = csgraph.connected_components(laplacian, connection="strong")
    targets, sources = laplacian.nonzero()
    is_root = np.ones(count, dtype=bool)
    is_root[component[targets][component[targets] != component[sources]]] = False
    return component, is_root


def log_scales(laplacian: "sparse.csr_array", component: np.ndarray) -> np.ndarray:
    """Minimise the sum of squares, which is convex in the scales' logarithms, by Newton's method."""
    from scipy import sparse
    from scipy.sparse import linalg

    entries, size = laplacian.tocoo(), len(component)
    inside = (entries.row != entries.col) & (component[entries.row] == component[entries.col])
    targets, sources, weights = entries.row[inside], entries.col[inside], abs(entries.data[inside])
    ends = np.tile(np.arange(len(weights)), 2), np.concatenate([sources, targets])
    drops = sparse.csr_array((np.repeat([1.0, -1.0], len(weights)), ends), shape=(len(weights), size))
    heaviest, scales = np.zeros(component.max() + 1), np.zeros(size)
    np.maximum.at(heaviest, component[targets], weights)
    logs = np.log(weights) - np.log(heaviest[component[targets]])
    for _ in range(_MOST_STEPS if len(weights) else 0):
        squares = np.exp(2 * (logs + drops @ scales))
        hessian = drops.T @ sparse.diags_array(2 * squares) @ drops
        diagonal = hessian.diagonal() + 1e-200
        step = linalg.cg(
            hessian + sparse.diags_array(1e-11 * diagonal),  # A common factor changes nothing.
            -(drops.T @ squares),
            rtol=1e-6,
            atol=1e-13 * squares.max(),
            maxiter=2_000,
            M=sparse.diags_array(1 / diagonal),
        )[0]
        changes = drops @ step
        # A longer step could raise the sum. A weight that is lost in rounding may rise to where it tells.
        room = np.maximum(0.5, (np.log(squares.max()) - 2 * (logs + drops @ scales)) / 2 - 3)
        scales += step / max(1, (changes / room).max())
        if abs(changes).max() < _CLOSE_ENOUGH:
            break
    return scales - (np.bincount(component, scales) / np.bincount(component))[component]
