import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

import graphdyn as gd
from graphdyn._pictures import read_picture

GREY = np.uint8([[0, 50, 100], [150, 200, 255]])


@pytest.fixture
def saved(tmp_path):
    def save_and_read(image, name, **options):
        image.save(tmp_path / name, **options)
        return read_picture(tmp_path / name)

    return save_and_read


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
def test_eight_bit_greys(saved, mode, name):
    levels, black, white = saved(Image.fromarray(GREY).convert(mode), name)
    assert (levels.tolist(), black, white) == (GREY.tolist(), 0, 255)


@pytest.mark.parametrize(("mode", "name"), [("RGB", "a.png"), ("CMYK", "a.tif")])
def test_colours_become_their_luma(saved, mode, name):
    primaries = Image.fromarray(255 * np.eye(3, dtype=np.uint8)[None]).convert(mode)
    assert saved(primaries, name).levels[0] == pytest.approx(255 * np.array([0.299, 0.587, 0.114]))


@pytest.mark.parametrize(
    ("levels", "name", "scale"),
    [
        (np.uint16([[300, 301, 65535]]), "a.png", (0, 65535)),
        (np.uint16([[300, 301, 65535]]).astype(">u2"), "a.tif", (0, 65535)),
        (np.int32([[-5, 2**30, 2**30 + 1]]), "a.tif", (-5, 2**30 + 1)),
        (np.int32([[0, 255]]), "a.tif", (0, 255)),
        (np.uint16([[0, 255]]), "a.pgm", (0, 65535)),
        (np.float32([[0.25, 0.5]]), "a.tif", (0, 1)),
        (np.float32([[-3.5, 900]]), "a.tif", (-3.5, 900)),
    ],
)
def test_deep_greys_are_kept_exactly(saved, levels, name, scale):
    picture = saved(Image.fromarray(levels), name)
    assert picture.levels.tolist() == levels.tolist() and picture[1:] == scale


def deep_png(pixels, colour_type):
    """Write one row of 16-bit pixels, which Pillow cannot."""
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", len(pixels), 1, 16, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(b"\0" + np.array(pixels, ">u2").tobytes()),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def tiff(pixels):
    """Write one row of pixels, with as many channels as they have."""
    _, channels = pixels.shape
    tags = {
        256: len(pixels),
        257: 1,
        258: 8 * pixels.itemsize,
        262: 1 + (channels == 3),
        273: 8,
        277: channels,
    }
    tags |= {279: pixels.nbytes, 339: 1 + (pixels.dtype.kind == "i")}
    entries = b"".join(struct.pack("<HHIHxx", tag, 3, 1, value) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + pixels.nbytes) + pixels.tobytes() + directory


@pytest.mark.parametrize(
    ("content", "levels"),
    [
        (deep_png([[1000, 0, 0], [0, 1001, 0]], 2), [299, 587.587]),
        (deep_png([[7, 7, 7, 65535], [0, 0, 0, 1]], 6), [7, 65534]),
        (deep_png([[300, 65535], [0, 258]], 4), [300, 65277]),
        (tiff(np.array([[1000, 0, 0], [0, 1001, 0]], "<u2")), [299, 587.587]),
        (tiff(np.array([[-3], [5]], "i1")), [-3, 5]),
        (tiff(np.array([[2**31], [5]], "<u4")), [2**31, 5]),
    ],
    ids=["RGB", "RGBA", "grey and alpha", "RGB TIFF", "signed bytes", "unsigned 32 bits"],
)
def test_no_bit_of_a_level_is_lost(tmp_path, content, levels):
    (tmp_path / "a").write_bytes(content)
    assert read_picture(tmp_path / "a").levels[0] == pytest.approx(levels, abs=1e-6)


def test_tiff_in_which_zero_is_white(saved):
    tags = {ExifTags.Base.PhotometricInterpretation: 0}
    picture = saved(Image.fromarray(np.uint16([[0, 65535]])), "a.tif", tiffinfo=tags)
    assert picture.levels.tolist() == [[65535, 0]]


def test_transparency_lies_over_white(saved):
    black = np.uint8([[[0, 0, 0, alpha] for alpha in (0, 51, 255)]])
    assert saved(Image.fromarray(black), "a.png").levels.tolist() == [[255, 204, 0]]
    for image in Image.fromarray(GREY).convert("P"), Image.fromarray(GREY.astype(np.uint16)):
        picture = saved(image, "b.png", transparency=0)
        assert picture.levels[0].tolist() == [picture.white, 50, 100]


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_rotation(saved, name):
    exif, stored = Image.Exif(), np.kron(GREY, np.ones((8, 8), np.uint8))
    exif[ExifTags.Base.Orientation] = 6  # turn clockwise to view
    assert saved(Image.fromarray(stored), name, exif=exif).levels == pytest.approx(
        np.rot90(stored, -1), abs=2
    )


def test_bad_pictures(saved, tmp_path):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8))
    with pytest.raises(gd.InputError, match="holds 2 pictures"):
        saved(noise, "stack.tif", save_all=True, append_images=[noise])
    with pytest.raises(gd.InputError, match="row 1, column 2"):
        saved(Image.fromarray(np.float32([[0, np.nan]])), "a.tif")
    noise.save(path := tmp_path / "cut.png")
    for content, message in [
        (path.read_bytes()[:2000], "cannot be read"),
        (b"1,2\n", "not a picture"),
        (b"P6 1 1 65535\n123456", "16-bit"),
    ]:
        path.write_bytes(content)
        with pytest.raises(gd.InputError, match=message):
            read_picture(path)
