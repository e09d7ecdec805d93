"""Pictures as grey levels."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps

from ._errors import InputError

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pbm", ".pgm", ".ppm"}
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")  # those that no table can begin with


class Picture(NamedTuple):
    """Grey levels on the file's own scale, row x column, and the levels that stand for black and white."""

    levels: np.ndarray
    black: float
    white: float


def is_picture(path: Path) -> bool:
    """Tell by a file's name or its first bytes whether it is a picture."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return file.read(4).startswith(_SIGNATURES)


def read_picture(path: Path) -> Picture:
    """Read a picture as a viewer shows it: upright, over white, and with colours as their luma."""
    with path.open("rb") as file:
        try:
            image = Image.open(file, formats=_FORMATS)
            # An MPO is a camera's JPEG, whose further frames are previews.
            frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
            picture = as_picture(image)
        except Image.UnidentifiedImageError:
            raise InputError(f"{path}: this is not a picture. Save it as PNG, JPEG or TIFF.") from None
        except Image.DecompressionBombError:
            raise InputError(f"{path}: the picture has too many pixels. Scale it down.") from None
        except (OSError, SyntaxError, ValueError, TypeError) as error:
            raise InputError(f"{path}: the picture cannot be read ({error}). Save it again.") from None
    if frames > 1:
        raise InputError(f"{path}: the file holds {frames} pictures. Save the one that you want by itself.")
    if not np.isfinite(picture.levels).all():
        row, column = np.argwhere(~np.isfinite(picture.levels))[0] + 1
        raise InputError(f"{path}: the pixel in row {row}, column {column} (from 1) needs a finite level.")
    return picture


def as_picture(image: Image.Image) -> Picture:
    """Return the grey levels of an image that Pillow holds."""
    zero_is_white = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
    has_scale = image.mode != "I" or image.format in ("PNG", "PPM")  # Pillow widens their 16 bits to 32
    image = ImageOps.exif_transpose(image)
    return _deep_grey(image, zero_is_white, has_scale) if image.mode[0] in "IF" else _eight_bit(image)


def encode_picture(brightness: np.ndarray, suffix: str) -> bytes:
    """Return an 8-bit grey file, in the format that `suffix` names, of levels from 0 (black) to 1 (white)."""
    content, kind = io.BytesIO(), Image.registered_extensions()[suffix.lower()]
    options = {"quality": 95} if kind == "JPEG" else {}
    Image.fromarray(np.rint(255 * brightness).astype(np.uint8)).save(content, kind, **options)
    return content.getvalue()


def _eight_bit(image: Image.Image) -> Picture:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return Picture(np.asarray(image.convert("RGB").convert("F")), 0, 255)  # "L" would round the luma


def _deep_grey(image: Image.Image, zero_is_white: bool, has_scale: bool) -> Picture:
    """Read 16-bit, 32-bit or float levels, which Pillow's conversions would clip at 255."""
    levels = np.array(image)
    black, white = 0.0, 1.0 if image.mode == "F" else 65535.0
    if not has_scale or levels.min() < black or levels.max() > white:  # measurements, or labels
        black, white = float(levels.min()), float(levels.max())
    if "transparency" in image.info:
        levels[levels == image.info["transparency"]] = white
    return Picture(black + white - levels if zero_is_white else levels, black, white)
