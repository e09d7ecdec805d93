"""``graphdyn cnn``: run a cellular neural network's template on a picture."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._errors import InputError
from ._outputs import check_output, write_output
from ._reporting import Json, UsageError, headed, progress, refuse_unused, report

if TYPE_CHECKING:
    from ..cnn import Template

_SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg")


def cnn(
    name: Annotated[
        str | None, typer.Argument(metavar="TEMPLATE", help="A name that --list shows, or a TOML file.")
    ] = None,
    source: Annotated[Path | None, typer.Argument(metavar="IN", help="A picture: PNG, JPEG or TIFF.")] = None,
    target: Annotated[
        Path | None, typer.Argument(metavar="OUT", help="The picture to write: PNG, TIFF or JPEG.")
    ] = None,
    initial: Annotated[
        str | None,
        typer.Option(metavar="START", help="Start from a second picture, a level, or 'image' for IN itself."),
    ] = None,
    boundary: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="What lies outside the picture: a level, zero-flux or periodic."),
    ] = None,
    bias: Annotated[float | None, typer.Option(metavar="Z", help="Replace the template's bias.")] = None,
    t_max: Annotated[
        float | None,
        typer.Option(metavar="T", help="Wait until this time for the network to settle, and no longer."),
    ] = None,
    show_list: Annotated[bool, typer.Option("--list", help="Describe the built-in templates.")] = False,
    as_json: Json = False,
) -> None:
    """Apply a cellular neural network's template to a picture.

    The network runs until it has settled. Levels go from -1 (white) to 1 (black).
    """
    if show_list:
        options = {"--initial": initial, "--boundary": boundary, "--bias": bias, "--t-max": t_max}
        refuse_unused({"TEMPLATE": name, **options}, "--list only describes the templates")
        return _list_templates(as_json)
    if name is None or source is None or target is None:
        missing = "TEMPLATE" if name is None else "IN" if source is None else "OUT"
        raise UsageError(f"{missing} is missing. Give TEMPLATE IN OUT, or --list")
    check_output("OUT", target, _SUFFIXES, inputs=[Path(each) for each in (name, source, initial) if each])

    from .._pictures import encode_picture
    from ..cnn import read_image, settle

    template = _template(name) if bias is None else _template(name).replace(bias=bias)
    image, start = read_image(source), _level_or_text(initial)
    if isinstance(start, str) and start != "image":
        start = read_image(start)
    progress(f"Running {image.size:,} cells...")
    settled = settle(template, image, start, _level_or_text(boundary), t_max=t_max)
    write_output(target, encode_picture((1 - settled.output) / 2, target.suffix))

    black, white = int((settled.output == 1).sum()), int((settled.output == -1).sum())
    result: dict[str, Any] = {
        "template": name,
        "input": str(source),
        "output": str(target),
        "shape": image.shape,
    }
    result |= {"time": settled.time, "black": black, "white": white, "grey": image.size - black - white}
    lines = [
        ("Template", f"{name}: {template.description}".removesuffix(": ")),
        ("Input", "{}: {} pixels high and {} wide".format(source, *image.shape)),
        ("Settled", f"by t = {settled.time:g}" if settled.time else "at once"),
        ("Output", "{output}: {black:,} black, {white:,} white and {grey:,} grey pixels".format(**result)),
    ]
    return report(result, headed(lines), as_json)


def _level_or_text(text: str | None) -> Any:
    with contextlib.suppress(TypeError, ValueError):
        return float(text)  # type: ignore[arg-type]
    return text


def _template(name: str) -> "Template":
    from .. import _checks
    from ..cnn import read_template, templates

    if (key := name.replace("-", "_")) in templates:
        return templates[key]
    if Path(name).suffix.lower() in _SUFFIXES:
        raise InputError(f"TEMPLATE is a picture, {name}. The order is TEMPLATE IN OUT.")
    if not Path(name).suffix and not Path(name).exists():
        _checks.known(name, templates, "a built-in template or a file")
    return read_template(name)


def _list_templates(as_json: bool) -> None:
    from ..cnn import templates

    lines = [
        (name, template.description + " (needs --initial)" * (template.initial == "required"))
        for name, template in templates.items()
    ]
    report({name: template.to_dict() for name, template in templates.items()}, headed(lines), as_json)
