from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from scipy import ndimage

import graphdyn as gd

FRAME = np.pad(np.pad(np.zeros((3, 5), bool), 2, constant_values=True), [(1, 4), (2, 9)])


def black(name):
    return np.asarray(Image.open(name)) < 128


@pytest.fixture(autouse=True)
def picture(graphdyn):
    image = Image.fromarray(~FRAME).convert("L")
    image.save("in.png")
    return image


@pytest.mark.parametrize("suffix", ["png", "tif", "JPG"])
def test_formats_in_colour_and_turned_by_exif(graphdyn, picture, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    ImageOps.colorize(picture, "navy", "ivory").rotate(90, expand=True).save(f"side.{suffix}", exif=exif)
    graphdyn.text("cnn", "hole-filling", f"side.{suffix}", f"out.{suffix}")
    assert np.array_equal(black(f"out.{suffix}"), ndimage.binary_fill_holes(FRAME))


def test_transparency_is_white(graphdyn):
    Image.fromarray(np.uint8(np.dstack([0 * FRAME, 255 * FRAME]))).save("clear.png")
    result = graphdyn.json("cnn", "not", "clear.png", "out.png")
    assert np.array_equal(black("out.png"), ~FRAME)
    assert (result["shape"], result["white"], result["grey"]) == (list(FRAME.shape), FRAME.sum(), 0)


def test_options(graphdyn):
    Image.fromarray(~FRAME[::-1]).save("second.png")
    graphdyn.text("cnn", "and", "in.png", "out.png", "--initial", "second.png")
    assert np.array_equal(black("out.png"), FRAME & FRAME[::-1])
    for options in ["shadow", "--boundary", "1"], ["or", "--initial", "1"], ["threshold", "--bias", "2"]:
        assert graphdyn.json("cnn", *options, "in.png", "out.png")["black"] == FRAME.size


def test_own_template_keeps_greys(graphdyn):
    Path("shift.toml").write_text('control = [[0, 0, 1]]\nboundary = "periodic"')
    greys = np.arange(256, dtype=np.uint8)[None]
    Image.fromarray(greys).save("greys.png")
    assert "254 grey" in graphdyn.text("cnn", "shift.toml", "greys.png", "out.png")
    assert np.array_equal(Image.open("out.png"), np.roll(greys, -1))


def test_list(graphdyn):
    assert [line.split()[0] for line in graphdyn.text("cnn", "--list").splitlines()] == list(gd.cnn.templates)
    assert gd.cnn.Template(**graphdyn.json("cnn", "--list")["recall"]) == gd.cnn.templates["recall"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("edge in.png", "OUT is missing"),
        ("edge --list", "no effect"),
        ("egde in.png out.png", "Did you mean 'edge'"),
        ("in.png edge out.png", "The order is"),
        ("none.toml in.png out.png", "none.toml: No such file"),
        ("edge none.png out.png", "none.png: No such file"),
        ("edge cut.png out.png", "cannot be read"),
        ("edge in.png in.png", "overwrite the input"),
        ("edge in.png out.txt", "must end in"),
        ("and in.png out.png", "give it as --initial."),
        ("edge in.png out.png --boundary wrap", "--boundary must be"),
        ("edge in.png out.png --bias nan", "--bias must be"),
        ("edge in.png out.png --t-max 0", "--t-max must be"),
        ("connected_components in.png out.png --boundary periodic --t-max 9", "Raise --t-max,"),
    ],
)
def test_an_error_leaves_the_output_alone(graphdyn, line, message):
    Path("out.png").write_text("before")
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:50])
    assert message in graphdyn.error("cnn", *line.split())
    assert Path("out.png").read_text() == "before" and len(list(Path().iterdir())) == 3
