"""Each built-in template against SciPy or logic, on every pixel."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

import graphdyn as gd

SQUARE = np.ones((3, 3), bool)


def neighbours(image):
    return ndimage.correlate(image.astype(int), SQUARE, mode="constant") - image


def packed_runs(image):
    runs = (np.diff(image.astype(int), prepend=0) == 1).sum(axis=1, keepdims=True)
    from_right = np.arange(image.shape[1])[::-1]
    return (from_right % 2 == 0) & (from_right < 2 * runs)


REFERENCES = {
    "edge": lambda a, b: a & ~ndimage.binary_erosion(a, SQUARE),
    "grey_edge": lambda a, b: a & (neighbours(a) < 8),
    "corner": lambda a, b: a & (neighbours(a) <= 3),
    "threshold": lambda a, b: a,
    "hole_filling": lambda a, b: ndimage.binary_fill_holes(a),
    "connected_components": lambda a, b: packed_runs(a),
    "shadow": lambda a, b: np.maximum.accumulate(a[:, ::-1], axis=1)[:, ::-1],
    "dilation": lambda a, b: ndimage.binary_dilation(a),
    "erosion": lambda a, b: ndimage.binary_erosion(a),
    "and": np.logical_and,
    "or": np.logical_or,
    "not": lambda a, b: ~a,
    "remove_isolated": lambda a, b: a & (neighbours(a) > 0),
    "recall": lambda a, b: ndimage.binary_propagation(a & b, SQUARE, mask=a),
}


def check(name, image, second):
    initial = {"and": second, "or": second, "recall": image & second}.get(name)
    expected = np.where(REFERENCES[name](image, second), 1.0, -1.0)
    np.testing.assert_array_equal(gd.cnn.apply(name, image, initial), expected, strict=True)


def test_every_template_has_a_reference():
    assert set(gd.cnn.templates) == {*REFERENCES, "halftone"}


@pytest.mark.parametrize("name", REFERENCES)
def test_random_images(name):
    rng = np.random.default_rng(0)
    for shape in (1, 1), (1, 9), (8, 1), (2, 2), (31, 44):
        for density in 0, 0.4, 0.7, 1:
            check(name, rng.random(shape) < density, rng.random(shape) < 0.1)


@pytest.mark.parametrize("name", ["hole_filling", "recall", "shadow", "connected_components"])
def test_waves_on_an_image_large_enough_for_tiles_and_rare_looks(name):
    rng = np.random.default_rng(1)
    check(name, rng.random((250, 301)) < 0.4, rng.random((250, 301)) < 0.001)


@given(st.sampled_from(list(REFERENCES)), arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_any_image(name, image):
    check(name, image, image[::-1, ::-1])


def test_connected_components_on_every_short_row_and_long_ones():
    check("connected_components", (np.arange(2**10)[:, None] >> np.arange(10) & 1).astype(bool), False)
    check("connected_components", np.array([[True, False] * 350 + [False] * 700]), False)


def spiral(side):
    """Return black walls around one white corridor, which enters at the top left."""
    walls, place, heading = np.ones((side, side), bool), np.array([1, 0]), np.array([0, 1])
    for length in [side - 2, side - 3, *np.repeat(np.arange(side - 3, 0, -2), 2)[1:]]:
        for _ in range(length):
            walls[*place], place = False, place + heading
        heading = np.array([heading[1], -heading[0]])
    return walls


def test_a_wave_crosses_a_whole_maze():
    maze = spiral(101)
    settled = gd.cnn.settle("hole_filling", maze)
    assert settled.time > 4000 and np.array_equal(settled.output > 0, maze)
    maze[1, 0] = True
    assert (gd.cnn.apply("hole_filling", maze) == 1).all()


def test_grey_images():
    grey = np.random.default_rng(0).uniform(-1, 1, (20, 30))
    grey[0, :3] = 0.25, 0.25 + 1e-12, 0.25 - 1e-12
    threshold = gd.cnn.templates["threshold"].replace(bias=-0.25)
    assert np.array_equal(gd.cnn.apply(threshold, grey), np.where(grey > 0.25, 1, -1))
    contrast = ndimage.correlate(grey, gd.cnn.templates["grey_edge"].control, mode="constant", cval=-1)
    assert np.array_equal(gd.cnn.apply("grey_edge", grey), np.where(contrast > 0.5, 1, -1))


def test_halftone_follows_the_grey():
    grey = np.tile(np.linspace(-0.8, 0.8, 48), (24, 1))
    dots = gd.cnn.apply("halftone", grey)
    assert set(dots.flat) == {-1, 1}
    assert np.abs(ndimage.uniform_filter(dots - grey, 8)[4:-4, 4:-4]).max() < 0.25
