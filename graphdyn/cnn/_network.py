"""A template on an image, as an ordinary network."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, sparse

import topologies as tp

from .. import _checks, couplings, models
from .._errors import InputError
from .._running.network import Network
from .._system.layers import Blinking, Fixed
from ._images import as_image
from ._library import as_template
from ._template import Template

_BYTES_PER_ARC = 80


def split_feedback(template: Template) -> tuple[float, np.ndarray]:
    """Return the centre of the feedback, which is the cell's own, and the rest, which are its links."""
    links = template.feedback.copy()
    middle = links.shape[0] // 2, links.shape[1] // 2
    centre, links[middle] = float(links[middle]), 0
    return centre, links


def cell_bias(template: Template, image: np.ndarray) -> np.ndarray:
    """Return what is constant in each cell's input: B*u + z, and the feedback from a fixed boundary."""
    if isinstance(template.boundary, str):
        mode = "wrap" if template.boundary == "periodic" else "nearest"
        return (ndimage.correlate(image, template.control, mode=mode) + template.bias).ravel()
    fixed = {"mode": "constant", "cval": template.boundary}
    from_outside = ndimage.correlate(np.zeros(image.shape), template.feedback, **fixed)
    return (ndimage.correlate(image, template.control, **fixed) + from_outside + template.bias).ravel()


def _graph(links: np.ndarray, shape: tuple[int, ...], boundary: float | str) -> tp.Topology:
    cells, weights = shape[0] * shape[1], links[links != 0]
    what = f"A template with {len(weights):,} links on {cells:,} pixels"
    _checks.fits_in_memory(_BYTES_PER_ARC * cells * len(weights), what, "Scale the image down.")
    labels, margins = np.arange(cells, dtype=np.int32).reshape(shape), [(n // 2,) * 2 for n in links.shape]
    if isinstance(boundary, str):
        padded = np.pad(labels, margins, "wrap" if boundary == "periodic" else "edge")
    else:
        padded = np.pad(labels, margins, constant_values=cells)  # one more source, dropped below
    sources = sliding_window_view(padded, links.shape)[:, :, links != 0].ravel()
    by_target = np.tile(weights, cells), sources, np.arange(cells + 1) * len(weights)
    # Transposing a sparse matrix sorts the arcs by source in linear time.
    matrix = sparse.csc_array(by_target, shape=(cells + 1, cells)).tocsr()
    matrix.resize(cells, cells)
    arcs = matrix.tocoo(copy=False)
    return tp.Topology(cells, arcs.row, arcs.col, arcs.data, directed=True)


def network(
    template: Template | str,
    image: Any,
    boundary: float | str | None = None,
    *,
    tau: float | None = None,
    p: float = 0.5,
) -> Network:
    """Return the network of a template on an image, with a cell for each pixel, labelled row by row.

    Parameters
    ----------
    template : Template or str
        A template, or a name in `templates`.
    image : array_like
        Anything that `as_image` takes.
    boundary : float, "zero-flux" or "periodic", optional
        By default, the template's own.
    tau : float, optional
        The switching time of the feedback links between cells. By default they are fixed.
    p : float
        With `tau`, the probability that a link is on. Its weight is divided by p, so the averaged
        network is the fixed one.

    Returns
    -------
    Network
        `models.cnn_cell` under one layer of `couplings.saturated`. Simulate it from `start`, and read
        the run with `outputs`.

    Examples
    --------
    >>> gd.cnn.network("hole_filling", np.eye(4, dtype=bool), tau=0.01)
    <Network: cnn_cell on 16 nodes, layers: Blinking saturated>
    """
    template, image = as_template(template, boundary), as_image(image)
    p = _checks.positive("p", _checks.probability("p", p))
    centre, links = split_feedback(template)
    cell, output = models.cnn_cell(feedback=centre, bias=cell_bias(template, image)), couplings.saturated
    graph = _graph(links, image.shape, template.boundary)
    if tau is None:
        return Network(cell, Fixed(graph, output()))
    return Network(cell, Blinking(graph, output(strength=1 / p), p=p, tau=tau))


def start(template: Template | str, image: Any, initial: Any = None) -> np.ndarray:
    """Return the state from which `apply` starts, as the ``x0`` of `network`.

    The arguments are those of `apply`.

    Examples
    --------
    >>> gd.cnn.start("threshold", [[0.5, -1], [0, 1]])
    array([ 0.5, -1. ,  0. ,  1. ])
    """
    template, image = as_template(template), as_image(image)
    if initial is None or np.isscalar(initial):
        initial = (template if initial is None else template.replace(initial=initial)).initial
        if initial == "required":
            raise InputError("This template starts from a second image: give it as initial=.")
        return np.asarray(image).ravel() if initial == "image" else np.full(image.size, initial)
    initial = as_image(initial, "initial")
    if initial.shape != image.shape:
        raise InputError(
            "initial has {} rows and {} columns, but the image has {} and {}. Give two of one size.".format(
                *initial.shape, *image.shape
            )
        )
    return np.asarray(initial).ravel()
