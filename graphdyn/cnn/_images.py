"""Between images, whose levels run from -1 (white) to 1 (black), and what users and networks hold."""

import contextlib
import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .. import _checks
from .._errors import InputError
from .._pictures import Picture, as_picture, read_picture
from .._running.run import Run

_ROUNDING = 1e-6  # what scaling in single precision may leave beyond ±1


class Levels(np.ndarray):
    """An array that is known to run from -1 (white) to 1 (black), however dark it is.

    Its slices and copies are too. What arithmetic makes of it is a plain array.
    """

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def as_image(
    image: Any, name: str = "image", *, black: float | None = None, white: float | None = None
) -> np.ndarray:
    """Return an image as floats from -1 (white) to 1 (black).

    Parameters
    ----------
    image : array_like or PIL.Image.Image
        Row x column. In a boolean array, True is black. In a ``uint8`` or ``uint16`` array, 0 is black
        and 255 or 65535 is white. Any other numbers must already lie in [-1, 1]. A Pillow image is
        converted as by `read_image`. An array that lies within [0, 1] can be read in two ways, so it
        needs `black` and `white`, unless it is of one level or came from `graphdyn.cnn`.
    name : str
        What to call it in an error.
    black, white : float, optional
        The numbers that stand for these in the array, such as 0 and 1 for scikit-image's floats.

    Examples
    --------
    >>> gd.cnn.as_image([[True, False]])
    array([[ 1., -1.]])
    >>> gd.cnn.as_image(np.uint8([[0, 51, 255]]))
    array([[ 1. ,  0.6, -1. ]])
    >>> gd.cnn.as_image([[0, 0.2, 1]], black=0, white=1)
    array([[ 1. ,  0.6, -1. ]])
    """
    has_scale = black is not None or white is not None
    if isinstance(image, Image.Image) and not has_scale:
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
    if has_scale:
        return _on_scale(name, levels, _checks.number("black", black), _checks.number("white", white))
    if dtype.kind == "b":
        return (2 * levels - 1).view(Levels)
    if -_ROUNDING * high <= low < high <= 1 + _ROUNDING and not isinstance(image, Levels):
        _check_one_reading(name, levels, is_typed=isinstance(image, list | tuple))
    if dtype.kind == "u" and dtype.itemsize <= 2:
        return _darkness(Picture(levels, 0, np.iinfo(dtype).max))
    if max(-low, high) > 1 + _ROUNDING:
        raise InputError(
            f"{name} runs from {low:g} to {high:g}. Scale it to lie from -1 (white) to 1 (black), or say "
            f"which numbers those are, as in gd.cnn.as_image({name}, black=0, white=255)."
        )
    return np.clip(levels, -1, 1).view(Levels)


def _check_one_reading(name: str, levels: np.ndarray, is_typed: bool) -> None:
    """Refuse numbers within [0, 1] that may be a photograph or a mask. Nobody types out a photograph."""
    is_mask = bool(np.isin(levels, (0, 1)).all())
    if is_mask or not is_typed:
        raise InputError(
            f"{name} lies within [0, 1], which can be read in two ways. For a photograph, where 0 is black "
            f"and 1 is white, pass gd.cnn.as_image({name}, black=0, white=1). For levels from -1 (white) to "
            f"1 (black), pass gd.cnn.as_image({name}, black=1, white=-1)."
            + f" For a mask, where 1 is black, pass np.array({name}, bool)."
            * is_mask
        )


def _on_scale(name: str, levels: np.ndarray, black: float, white: float) -> np.ndarray:
    darkness = _darkness(Picture(levels, black, white))
    if black == white or np.abs(darkness).max() > 1 + _ROUNDING:
        raise InputError(
            f"{name} runs from {levels.min():g} to {levels.max():g}. Give black and white that differ and "
            f"span that range, not {black:g} and {white:g}."
        )
    return np.clip(darkness, -1, 1).view(Levels)


def _darkness(picture: Picture) -> np.ndarray:
    span = picture.white - picture.black or 1  # a flat picture on no standard scale
    return ((span - 2 * (picture.levels.astype(np.float64) - picture.black)) / span).view(Levels)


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
        return np.clip(states, -1, 1).reshape(len(states), rows, columns).view(Levels)
    raise InputError(
        f"shape must be the (rows, columns) of the run's {states.shape[1]:,} cells, not {shape!r}."
    )
