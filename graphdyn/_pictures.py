"""Pictures as grey levels."""

import io
import sys
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps

from ._errors import InputError

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pbm", ".pgm", ".ppm"}
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")  # those that no table can begin with
_LUMA = (0.299, 0.587, 0.114)
# For each layout of pixels, the one by which Pillow keeps the bytes that it otherwise drops.
_LOW_BYTES = {"LA;16B": "RGBA"} | {
    f"{mode};16{own}": f"{mode};16{other}" for mode in ("RGB", "RGBA", "RGBX") for own, other in ("BL", "LB")
}
_PLANES = ExifTags.Base.PlanarConfiguration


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
            picture = _deep_colour(image, file) if _has_deep_colour(image) else as_picture(image)
        except Image.UnidentifiedImageError:
            raise InputError(f"{path}: this is not a picture. Save it as PNG, JPEG or TIFF.") from None
        except Image.DecompressionBombError:
            raise InputError(f"{path}: the picture has too many pixels. Scale it down.") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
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
    tags = getattr(image, "tag_v2", {})
    zero_is_white = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
    # Pillow takes a TIFF's bytes for unsigned, and its 32 bits for signed, whatever the file says.
    kind: Any = (
        image.mode,
        *tags.get(ExifTags.Base.SampleFormat, [1]),
        *tags.get(ExifTags.Base.BitsPerSample, []),
    )
    dtype = {("L", 2, 8): np.int8, ("I", 1, 32): np.uint32}.get(kind)
    has_scale = not dtype and (image.mode != "I" or image.format in ("PNG", "PPM"))  # 16 bits, held in 32
    image = ImageOps.exif_transpose(image)
    if not dtype and image.mode[0] not in "IF":
        return _eight_bit(image)
    levels = np.array(image).view(dtype) if dtype else np.array(image)
    black, white = 0.0, 1.0 if image.mode == "F" else 4095.0 if kind[2:] == (12,) else 65535.0
    if not has_scale or levels.min() < black or levels.max() > white:  # measurements, or labels
        black, white = float(levels.min()), float(levels.max())
    if "transparency" in image.info:
        levels[levels == image.info["transparency"]] = white
    return Picture(black + white - levels if zero_is_white else levels, black, white)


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


def _has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Tell whether a file has channels of 16 bits, of which Pillow would keep only 8."""
    if image.mode[0] in "IF1" or image.format not in ("PNG", "TIFF", "PPM"):
        return False
    if image.format == "TIFF":
        return 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, [])  # type: ignore[attr-defined]
    decoding: Any = image.tile[0].args
    if image.format == "PPM":
        return isinstance(decoding, tuple) and decoding[-1] > 255  # its greatest level
    return ";16" in str(decoding)


def _deep_colour(image: ImageFile.ImageFile, file: BinaryIO) -> Picture:
    """Decode the file a second time, for the low byte of each channel."""
    again = Image.open(file, formats=_FORMATS)
    for k, tile in enumerate(again.tile):
        layout, *rest = [tile.args] if isinstance(tile.args, str) else tile.args or [""]
        layout = layout.replace(";16N", ";16" + sys.byteorder[0].upper())
        if layout not in _LOW_BYTES or getattr(image, "tag_v2", {}).get(_PLANES) == 2:
            raise InputError("its 16-bit channels cannot be read exactly. Save it as PNG.")
        again.tile[k] = tile._replace(args=(_LOW_BYTES[layout], *rest))
    high, low = (np.asarray(ImageOps.exif_transpose(half), float) for half in (image, again))
    channels = 256 * high + (low[..., [1, 1, 1, 3]] if layout == "LA;16B" else low)
    opacity = channels[..., 3] / 65535 if image.mode == "RGBA" else 1.0
    if "transparency" in image.info:
        opacity = (channels != image.info["transparency"]).any(axis=-1)
    return Picture(opacity * (channels[..., :3] @ _LUMA) + (1 - opacity) * 65535.0, 0, 65535)
