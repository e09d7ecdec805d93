"""Eigenvalues that a plain dense solver gets wrong: the defective, the ill-conditioned and the tiny."""

import numpy as np
from scipy import sparse

from ._balance import log_scales
from ._errors import TopologyError

_SHARP, _PASSABLE = 1e-9, 1e-4  # How far two solutions may differ, relative to the largest eigenvalue.


def unsymmetric_eigenvalues(matrix: sparse.csr_array, ends_only: bool) -> np.ndarray:
    """Return a strongly connected block's eigenvalues, or refuse if rounding decides them.

    With `ends_only`, only the least and the greatest real part must be sure.
    """
    entries, scales = matrix.tocoo(copy=True), log_scales(matrix, np.zeros(matrix.shape[0], int))
    entries.data *= np.exp(scales[entries.col] - scales[entries.row])
    values, again = _solved_twice(entries.toarray())
    values, again = _regathered(values, again), _regathered(again, values)
    doubt = _distances(values, again).max()
    if ends_only:
        doubt = max(abs(end(values.real) - end(again.real)) for end in (np.min, np.max))
    if doubt > _PASSABLE * abs(values).max():
        raise TopologyError(
            f"Rounding moves the eigenvalues of this directed graph by {doubt:.1g} or more, so they cannot "
            "be computed. A long chain whose edges lean one way does that: use fewer nodes."
        )
    return values


def _solved_twice(dense: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve in two orders of the nodes, which round differently."""
    order = np.random.default_rng(0).permutation(len(dense))
    return np.linalg.eigvals(dense) + 0j, np.linalg.eigvals(dense.T[order][:, order]) + 0j


def _points(values: np.ndarray) -> np.ndarray:
    return np.column_stack([values.real, values.imag])


def _distances(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return how far each value is from the nearest of the others."""
    from scipy.spatial import KDTree

    return KDTree(_points(others)).query(_points(values))[0]


def _regathered(values: np.ndarray, again: np.ndarray) -> np.ndarray:
    """Replace each ring into which rounding has scattered a repeated eigenvalue by its centre.

    Sums of powers are as exact as the matrix, and about the centre of such a ring they vanish.
    """
    from scipy.cluster import hierarchy

    values, scale = values.copy(), abs(values).max()
    unsure = np.flatnonzero(_distances(values, again) > _SHARP * scale)
    clusters = [hierarchy.to_tree(hierarchy.linkage(_points(values[unsure])))] if len(unsure) > 2 else []
    while clusters:
        cluster = clusters.pop()
        members = unsure[cluster.pre_order()]
        offsets = (values[members] - values[members].mean()) / scale
        powers = range(2, min(len(members), 5))
        if powers and all(abs((offsets**k).sum()) < 1e-7 * (abs(offsets) ** k).sum() + 1e-13 for k in powers):
            values[members] = values[members].mean()
        elif powers:
            clusters += [cluster.left, cluster.right]
    return values


def smallest_eigenvalues(weights: np.ndarray, outside: np.ndarray, count: int) -> np.ndarray:
    """Return the eigenvalues nearest 0, however tiny, as the inverses of the inverse's largest.

    `weights` are those within a strongly connected block, as target x source, and `outside` is each node's
    summed input from elsewhere. None is negative. The 0 of a block without such input is left out.
    """
    with np.errstate(all="ignore"):
        if outside.any():
            inverse = _inverse(weights, outside)
        else:
            # Holding a node of little influence would leave the answer to a small difference.
            inverse = _with_node_held(weights, int(_with_node_held(weights, 0)[1].argmax()))[0]
    if not np.isfinite(inverse).all():
        raise TopologyError("lambda2 is positive, but too small for a floating-point number.")
    values = np.linalg.eigvals(inverse)
    values = values[np.argsort(-abs(values))[:count]]
    return 1 / np.where(abs(values) > 1e-14 * abs(values[0]), values, 1e-14 * abs(values[0]))


def _with_node_held(weights: np.ndarray, node: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the inverse that acts on differences from one node, and each node's share in a consensus."""
    rest = np.arange(len(weights)) != node
    inverse = _inverse(weights[rest][:, rest], weights[rest, node])
    influence = np.insert(weights[node, rest] @ inverse, node, 1)
    influence /= influence.sum()
    return inverse - np.outer(inverse.sum(axis=1), influence[rest]), influence


def _inverse(weights: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Invert a Laplacian block by halves. Nothing is subtracted, so every entry keeps all its digits."""
    if len(weights) == 1:
        return 1 / outside[:, None]
    a, b = slice(len(weights) // 2), slice(len(weights) // 2, None)
    first = _inverse(weights[a, a], outside[a] + weights[a, b].sum(axis=1))
    into, out_of = first @ weights[a, b], weights[b, a] @ first
    second = _inverse(weights[b, b] + weights[b, a] @ into, outside[b] + out_of @ outside[a])
    corner = into @ second
    return np.block([[first + corner @ out_of, corner], [second @ out_of, second]])
