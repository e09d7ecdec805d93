import pickle

import numpy as np
import pytest
from PIL import Image

import graphdyn as gd
from graphdyn.cnn import Template, apply, as_image, read_template

DOT = np.array([[True, False]])


@pytest.mark.parametrize(
    "image",
    [
        DOT,
        [[1, -1]],
        np.float32([[1.0000001, -1]]),
        np.uint8([[0, 255]]),
        np.array([[0, 65535]], ">u2"),
        Image.fromarray(~DOT),  # in Pillow, True is white
        Image.fromarray(np.uint8([[[0, 0, 0, 255], [0, 0, 0, 0]]])),
    ],
)
def test_black_is_one(image):
    assert as_image(image).tolist() == [[1, -1]]


@pytest.mark.parametrize("kind", [np.uint8, int, float])
def test_a_mask_of_numbers_is_refused(kind):
    for mask in DOT.astype(kind), DOT.astype(kind).tolist():
        with pytest.raises(gd.InputError, match="For a mask"):
            as_image(mask)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("brightest", [100, 255])
def test_a_float_photograph_needs_a_reading(kind, brightest):
    grey = np.uint8([[0, 30, brightest], [brightest, 70, 5]])
    photograph = (grey / 255).astype(kind)
    for call in apply, gd.cnn.network, gd.cnn.start, lambda name, image: apply(name, grey, image):
        with pytest.raises(gd.InputError, match=r"black=0, white=1\).*black=1, white=-1\)"):
            call("threshold", photograph)
    result = apply("threshold", as_image(photograph, black=0, white=1))
    assert np.array_equal(result > 0, grey < 128)
    np.testing.assert_allclose(as_image(photograph, black=1, white=-1), photograph)


@pytest.mark.parametrize("scale", [{"black": 0}, {"black": 0, "white": 0.5}, {"black": 1, "white": 1}])
def test_a_scale_must_span_the_picture(scale):
    with pytest.raises(gd.InputError, match="white"):
        as_image([[0.0, 1.0]], **scale)


def test_dark_results_are_taken_back(tmp_path):
    Image.fromarray(dark := np.uint8([[0, 51, 102]])).save(tmp_path / "dark.png")
    half, levels = Template(control=0.5), np.array([[1, 0.6, 0.2]])
    run = gd.simulate(gd.cnn.network(half, dark), t_end=30, x0=gd.cnn.start(half, dark))
    read, result = gd.cnn.read_image(tmp_path / "dark.png"), apply(half, dark)
    np.testing.assert_allclose(apply(half, read), levels / 2)
    for own in result, result.T.copy().T, pickle.loads(pickle.dumps(result)), gd.cnn.outputs(run, (1, 3))[-1]:
        np.testing.assert_allclose(apply(half, own), levels / 4, rtol=1e-5)
    assert type(result.max()) is np.float64
    assert apply("not", np.ones((1, 2))).tolist() == [[-1, -1]]
    with pytest.raises(gd.InputError, match="two ways"):
        apply(half, (1 - result) / 2)


def test_a_template_is_an_immutable_value():
    edge = gd.cnn.templates["edge"]
    assert pickle.loads(pickle.dumps(edge)) in {edge} and edge.replace(bias=0) != edge
    assert eval(repr(edge)) == edge
    with pytest.raises(ValueError, match="read-only"):
        edge.control[0, 0] = 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Template(np.ones((2, 3))), "feedback has shape"),
        (lambda: Template(0, [1] * 9), "control has shape"),
        (lambda: Template([[1, 2, 3], [1]]), "feedback must be real numbers"),
        (lambda: Template(np.nan), "feedback is nan"),
        (lambda: Template(1e300), "feedback has a weight beyond"),
        (lambda: Template(1, 1, "1"), "bias must be"),
        (lambda: Template().replace(A=1), "'A' is not a part"),
        (lambda: apply("edges", DOT), "Did you mean 'edge'"),
        (lambda: apply(np.ones((3, 3)), DOT), "template must be"),
        (lambda: apply("edge", "cat.png"), "read_image"),
        (lambda: apply("edge", [[0, 255]]), "image runs from 0 to 255"),
        (lambda: apply("edge", [[np.nan]]), "image is nan"),
        (lambda: apply("edge", np.zeros((0, 3))), "image has shape"),
        (lambda: apply("edge", np.zeros((2, 2, 3), np.uint8)), "For colour"),
        (lambda: apply("edge", DOT, boundary="wrap"), "boundary must be.*periodic"),
        (lambda: apply("edge", DOT, boundary=2), "boundary must be"),
        (lambda: apply("edge", DOT, t_max=0), "t_max must be positive"),
        (lambda: apply("and", DOT), "second image.*initial="),
        (lambda: apply("and", DOT, DOT.T), "initial has 2 rows"),
        (lambda: apply("and", DOT, 3), "initial must be"),
        (lambda: gd.cnn.network("shadow", DOT, tau=1, p=0), "p must be positive"),
        (lambda: gd.cnn.outputs(gd.simulate(gd.cnn.network("shadow", DOT), 1), (3, 3)), "shape must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(gd.InputError, match=message):
        call()


def test_template_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b'\xef\xbb\xbffeedback = [[1, 2.5, -1]]\r\nbias = -1\r\nboundary = "periodic"\r\n')
    assert read_template(path) == Template([[1, 2.5, -1]], 0, -1, boundary="periodic")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "neither feedback nor control"),
        (b"feedback = 0,5", "not TOML.*line 1"),
        (b"feedback = true", "feedback is a weight, not a switch"),
        (b"feedbak = 1", "Did you mean 'feedback'"),
        (b"feedback = [[1, 2]]", "feedback has shape"),
        ("feedback = 1".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_bad_template_file(tmp_path, content, message):
    (path := tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(gd.InputError, match=f"mine.toml: .*{message}"):
        read_template(path)


def test_an_array_is_no_path_and_another_models_run_is_no_picture():
    with pytest.raises(gd.InputError, match="as_image"):
        gd.cnn.read_image(np.eye(2))
    with pytest.raises(gd.InputError, match="one variable"):
        gd.cnn.outputs(gd.simulate(gd.models.lorenz(), t_end=1, seed=1), (1, 3))
