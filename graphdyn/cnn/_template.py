"""A template, and the TOML file that holds one."""

import os
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from .. import _checks
from .._errors import InputError

_LARGEST_WEIGHT = 1e6  # the steps shrink in proportion
_BOUNDARIES = {"fixed": -1.0, "zero-flux": "zero-flux", "zero_flux": "zero-flux", "periodic": "periodic"}


@dataclass(frozen=True, eq=False, init=False)
class Template:
    """The weights of ``x' = -x + A*y + B*u + z``.

    Here ``y = clip(x, -1, 1)``, u is the image, and ``*`` is a correlation.

    Parameters
    ----------
    feedback, control : array_like
        A and B, each with an odd number of rows and of columns. A bare number is a centre alone. The
        entry to the right of the centre weighs the neighbour on the right.
    bias : float
        z.
    initial : float, "image" or "required"
        Where the cells start unless `apply` is told otherwise: at a level from -1 to 1, at the image,
        or at a second image that must be given.
    boundary : float, "zero-flux" or "periodic"
        What lies outside the image unless `apply` is told otherwise: a fixed level from -1 to 1, the
        nearest cell, or the opposite side. "fixed" is -1.
    description : str

    Examples
    --------
    >>> shift = gd.cnn.Template(feedback=0, control=[[0, 0, 1]], bias=0)
    >>> gd.cnn.apply(shift, [[-1, 0.5, 1]])
    array([[ 0.5,  1. , -1. ]])
    >>> gd.cnn.apply(shift.replace(boundary="periodic"), [[0.25, 0.5, 1]])
    array([[0.5 , 1.  , 0.25]])
    """

    feedback: np.ndarray
    control: np.ndarray
    bias: float
    initial: float | str
    boundary: float | str
    description: str

    def __init__(
        self,
        feedback: Any = 0,
        control: Any = 0,
        bias: float = 0,
        *,
        initial: float | str = 0,
        boundary: float | str = -1,
        description: str = "",
    ) -> None:
        if not isinstance(description, str):
            raise InputError(f"description must be text, not {description!r}.")
        for name, value in {"feedback": feedback, "control": control, "bias": bias}.items():
            if isinstance(value, bool):
                raise InputError(f"{name} is a weight, not a switch: give a number in place of {value}.")
        vars(self).update(
            feedback=_weights("feedback", feedback),
            control=_weights("control", control),
            bias=_checks.number("bias", bias),
            initial=_level_or_word("initial", initial, {"image": "image", "required": "required"}),
            boundary=_level_or_word("boundary", boundary, _BOUNDARIES),
            description=description,
        )

    def replace(self, **changes: Any) -> "Template":
        """Return a copy with some of the parameters changed."""
        return _from_parts(vars(self) | changes)

    def to_dict(self) -> dict[str, Any]:
        """Return the parameters as plain numbers, lists and text."""
        return vars(self) | {"feedback": self.feedback.tolist(), "control": self.control.tolist()}

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Template) else NotImplemented

    def __hash__(self) -> int:
        return hash((*self.feedback.flat, *self.control.flat, self.bias))

    def __repr__(self) -> str:
        return f"Template({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


def _from_parts(parts: dict[str, Any]) -> Template:
    for name in parts:
        _checks.known(name, [field.name for field in fields(Template)], "a part of a template")
    return Template(**parts)


def _weights(name: str, value: Any) -> np.ndarray:
    weights = _checks.finite_array(name, value)
    weights = weights.reshape(1, 1) if weights.ndim == 0 else weights
    # A flat list is refused, since nine numbers could be one row or three.
    if weights.ndim != 2 or weights.size % 2 == 0:
        raise InputError(
            f"{name} has shape {weights.shape}. Give one number, or an odd number of rows of one odd "
            "length, such as [[0, 1, 0], [1, 2, 1], [0, 1, 0]] or [[1, 2, -1]]."
        )
    if np.abs(weights).max() > _LARGEST_WEIGHT:
        raise InputError(f"{name} has a weight beyond ±{_LARGEST_WEIGHT:,.0f}. Scale the template down.")
    return weights


def _level_or_word(name: str, value: Any, words: dict[str, Any]) -> float | str:
    if isinstance(value, str) and value in words:
        return words[value]
    if isinstance(value, str | bool) or abs(level := _checks.number(name, value)) > 1:
        choices = " or ".join(repr(word) for word, meaning in words.items() if word == meaning)
        raise InputError(f"{name} must be a level from -1 (white) to 1 (black), {choices}, not {value!r}.")
    return level


def read_template(path: str | os.PathLike[str]) -> Template:
    """Read a template from a TOML file whose keys are the parameters of `Template`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "shift.toml")
    ...     _ = path.write_text("control = [[0, 0, 1]]")
    ...     gd.cnn.read_template(path).control
    array([[0., 0., 1.]])
    """
    try:
        parts = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        template = _from_parts(parts)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path}: this is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: this is not TOML: {error}. Write lines like control = [[0, 0.5, 1]]."
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not parts.keys() & {"feedback", "control"}:
        raise InputError(f"{path}: the file sets neither feedback nor control. Add a line like feedback = 2.")
    return template
