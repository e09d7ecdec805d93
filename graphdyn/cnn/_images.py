"""Between images, whose levels run from -1 (white) to 1 (black), and what users and networks hold."""

import contextlib
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .. import _checks
from .._errors import InputError
from .._pictures import Picture, as_picture, read_picture
from .._running.run import Run

_ROUNDING = 1e-6  # what scaling in single precision may leave beyond ±1


def as_image(image: Any, name: str = "image") -> np.ndarray:
    """Return an image as floats from -1 (white) to 1 (black).

    Parameters
    ----------
    image : array_like or PIL.Image.Image
        Row x column. In a boolean array, True is black. In a ``uint8`` or ``uint16`` array, 0 is black
        and 255 or 65535 is white. Any other numbers must already lie in [-1, 1]. A Pillow image is
        converted as by `read_image`.
    name : str
        What to call it in an error.

    Examples
    --------
    >>> gd.cnn.as_image([[True, False]])
    array([[ 1., -1.]])
    >>> gd.cnn.as_image(np.uint8([[0, 51, 255]]))
    array([[ 1. ,  0.6, -1. ]])
    """
    if isinstance(image, Image.Image):
        return _darkness(as_picture(image))
    if isinstance(image, str | os.PathLike):
        raise InputError(f"{name} must be an array, not text or a path. Read a file with gd.cnn.read_image.")
    levels, dtype = _checks.finite_array(name, image), np.asarray(image).dtype
    if levels.ndim != 2 or not levels.size:
        raise InputError(
            f"{name} has shape {levels.shape}, but needs rows and columns, at least one of each."
            + " For colour, pass PIL.Image.fromarray(array)." * (levels.ndim == 3)
        )
    low, high = levels.min(), levels.max()
    if dtype.kind == "b":
        return 2 * levels - 1
    if dtype.kind in "iu" and (low, high) == (0, 1):
        warnings.warn(
            f"{name} holds the integers 0 and 1, which are not white and black. Convert a mask with "
            ".astype(bool), or levels with .astype(float).",
            stacklevel=2,
        )
    if dtype.kind == "u" and dtype.itemsize <= 2:
        return _darkness(Picture(levels, 0, np.iinfo(dtype).max))
    if max(-low, high) > 1 + _ROUNDING:
        raise InputError(
            f"{name} runs from {low:g} to {high:g}. Scale it to lie from -1 (white) to 1 (black), or give "
            "it as uint8 or uint16, where 0 is black."
        )
    return np.clip(levels, -1, 1)


def _darkness(picture: Picture) -> np.ndarray:
    span = picture.white - picture.black or 1  # a flat picture on no standard scale
    return (span - 2 * (picture.levels.astype(np.float64) - picture.black)) / span


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a picture file as levels from -1 (white) to 1 (black).

    The picture is turned upright by its EXIF tag and laid over white, and a colour counts as its luma.

    Examples
    --------
    >>> import tempfile, PIL.Image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     PIL.Image.new("RGB", (2, 1), "black").save(f"{folder}/dark.png")
    ...     gd.cnn.read_image(f"{folder}/dark.png")
    array([[1., 1.]])
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must name a file, not be a {type(path).__name__}. Use gd.cnn.as_image.")
    try:
        return _darkness(read_picture(Path(path)))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def outputs(run: Run, shape: tuple[int, int]) -> np.ndarray:
    """Return the outputs clip(x, -1, 1) of a run of `network`, as time x row x column.

    Examples
    --------
    >>> image = np.array([[False, True, False]])
    >>> run = gd.simulate(gd.cnn.network("shadow", image), t_end=10, x0=gd.cnn.start("shadow", image))
    >>> gd.cnn.outputs(run, image.shape)[-1]
    array([[ 1.,  1., -1.]])
    """
    if not isinstance(run, Run):
        raise InputError(f"run must be a gd.Run, not a {type(run).__name__}.")
    if len(run.network.variables) > 1:
        raise InputError(f"run must be of a gd.cnn.network, whose cells have one variable, not {run!r}.")
    states = run.states
    with contextlib.suppress(TypeError, ValueError):
        rows, columns = shape
        return np.clip(states, -1, 1).reshape(len(states), rows, columns)
    raise InputError(
        f"shape must be the (rows, columns) of the run's {states.shape[1]:,} cells, not {shape!r}."
    )
