"""The built-in templates, with the values of Chua and Roska's library."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from .. import _checks
from .._errors import InputError
from ._template import Template


def _square(centre: float, side: float, corner: float) -> list[list[float]]:
    return [[corner, side, corner], [side, centre, side], [corner, side, corner]]


def _row(left: float, centre: float, right: float) -> list[list[float]]:
    return [[0, 0, 0], [left, centre, right], [0, 0, 0]]


# feedback, control, bias, initial, description
_TABLE: dict[str, tuple[Any, Any, float, float | str, str]] = {
    "edge": (1, _square(8, -1, -1), -1, 0, "black pixels that have a white neighbour"),
    "grey_edge": (2, _square(8, -1, -1), -0.5, 0, "the darker side of the edges in a grey image"),
    "corner": (1, _square(4, -1, -1), -5, 0, "black pixels that have at most 3 black neighbours"),
    "threshold": (2, 0, 0, "image", "black where the level is above minus the bias"),
    "hole_filling": (_square(3, 1, 0), 4, -1, 1, "fills the white regions that do not reach the border"),
    "connected_components": (_row(1, 2, -1), 0, 0, "image", "a pixel for each run in a row, on the right"),
    "shadow": (_row(0, 2, 2), 2, 0, 1, "casts the shadows of a light on the right"),
    "dilation": (0, _square(1, 1, 0), 4, 0, "grows black by a pixel up, down, left and right"),
    "erosion": (0, _square(1, 1, 0), -4, 0, "shrinks black by a pixel up, down, left and right"),
    "and": (2, 1, -1, "required", "black where both the image and the initial image are"),
    "or": (2, 1, 1, "required", "black where either the image or the initial image is"),
    "not": (1, -2, 0, 0, "swaps black and white"),
    "remove_isolated": (1, _square(8, 1, 1), -1, 0, "black pixels that have a black neighbour"),
    "recall": (_square(4, 0.5, 0.5), 4, 2.5, "required", "the objects that the initial image marks"),
}

templates: Mapping[str, Template] = MappingProxyType(
    {name: Template(a, b, z, initial=x, description=text) for name, (a, b, z, x, text) in _TABLE.items()}
    | {
        "halftone": Template(
            _square(1.03, -0.1, -0.07),
            _square(0.32, 0.1, 0.07),
            initial="image",
            boundary=0,
            description="black and white dots whose local mean follows the grey",
        )
    }
)


def as_template(template: Any, boundary: float | str | None = None) -> Template:
    """Return a template, or the built-in one of that name, with `boundary` in place of its own if given."""
    if isinstance(template, str):
        _checks.known(template, templates, "a built-in template")
        template = templates[template]
    if not isinstance(template, Template):
        raise InputError(
            f"template must be a gd.cnn.Template or a name in gd.cnn.templates, not a "
            f"{type(template).__name__}. For a file, use gd.cnn.read_template."
        )
    return template if boundary is None else template.replace(boundary=boundary)
