import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import graphdyn as gd


def cell(result):
    return result["row"], result["column"], result["value"]


def test_thesis_matrices(graphdyn, thesis):
    assert cell(graphdyn.json("wta", thesis)) == (3, 2, 0.82)
    assert cell(graphdyn.json("wta", thesis.with_name("devoe-10x10.csv"))) == (6, 8, 0.9961)
    text = graphdyn.text("wta", thesis)
    assert all(part in text for part in ("all-to-all", "row 3, column 2, value 0.82\n", "count from 1"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("5\n", (1, 1, 5)),
        ("-30 -10 -20\n", (1, 2, -10)),
        ("1e300\n-1e300\n3e300\n", (3, 1, 3e300)),
        ("Rain\n;May;June\nBern;10,5;3\nThun;7;120,25\n", (2, 2, 120.25)),
        ("0.5\t0.500000000001\n0.1\t0.2\n", (1, 2, 0.500000000001)),
    ],
)
def test_tables(graphdyn, content, expected):
    Path("t.txt").write_text(content)
    assert cell(graphdyn.json("wta", "t.txt")) == expected


def test_the_winner_is_named_by_its_headings(graphdyn):
    Path("t.csv").write_text("Year,North,South\n2023,41,17\n2024,38,52\n2025,45,30\n")
    assert "row 2 (2024), column 2 (South), value 52" in graphdyn.text("wta", "t.csv")
    Path("t.csv").write_text("2023,41,17\n2024,38,52\n2025,45,30\n")
    assert "--headings rows" in graphdyn.error("wta", "t.csv")
    result = graphdyn.json("wta", "t.csv", "--headings", "rows")
    assert (*cell(result), result["row_heading"]) == (2, 2, 52, "2024")


def test_workbook(graphdyn):
    with pd.ExcelWriter("t.xlsx") as book:
        for name, largest in [("Rain", 9.5), ("Snow", 7)]:
            pd.DataFrame({"May": [1, 2], "June": [largest, 3]}, ["Bern", "Thun"]).to_excel(
                book, sheet_name=name
            )
    assert '--sheet "Rain"' in graphdyn.error("wta", "t.xlsx")
    assert "row 1 (Bern), column 2 (June), value 7" in graphdyn.text("wta", "t.xlsx", "--sheet", "Snow")


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (np.float32([0.1, 0.82, 0.3]), (1, 2, 0.82)),
        (np.uint8([[1, 2], [255, 0]]), (2, 1, 255)),
        (np.array([0, 2**60 + 1]), (1, 2, 2**60 + 1)),
        (np.asfortranarray([[1.0, 9, 3], [4, 5, 6]]), (1, 2, 9)),
        (np.array([False, True]), (1, 2, 1)),
    ],
)
def test_numpy_files(graphdyn, array, expected):
    np.save("a.npy", array)
    assert cell(graphdyn.json("wta", "a.npy")) == expected


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, 2], [np.nan, 0]]), "row 2, column 1"),
        (np.zeros((2, 2, 2)), "two dimensions"),
        (np.array([1j, 2]), "real numbers"),
        (np.array([{}]), "numbers"),
        (np.zeros((0, 3)), "a.npy"),
    ],
)
def test_bad_numpy_files(graphdyn, array, message):
    np.save("a.npy", array)
    assert message in graphdyn.error("wta", "a.npy")


def test_blinking_run_is_the_library_s_and_replays_from_its_seed(graphdyn, thesis):
    options = ["--tau", 0.01, "--p", 0.2, "--centred", "--directed", "--trials", 40]
    result = graphdyn.json("wta", thesis, *options)
    assert graphdyn.json("wta", thesis, *options, "--seed", result["seed"]) == result
    values = np.loadtxt(thesis, delimiter=",")
    settings = {"p": 0.2, "centred": True, "directed": True, "seed": result["seed"]}
    assert gd.wta.find(values, 0.01, **settings).run.t[-1] == result["time"]
    assert gd.wta.misclassification(values, 0.01, 40, **settings)["errors"].item() == result["errors"]
    interval = stats.binomtest(result["errors"], 40).proportion_ci(method="wilson")
    assert (result["low"], result["high"]) == pytest.approx(interval)


def test_a_wrong_winner_is_called_wrong(graphdyn, thesis):
    results = (graphdyn.json("wta", thesis, "--tau", 0.01, "--seed", seed) for seed in range(20))
    wrong = next(result for result in results if cell(result) != (3, 2, 0.82))
    assert not wrong["correct"] and cell(wrong["best"]) == (3, 2, 0.82)
    assert "WRONG" in graphdyn.text("wta", thesis, "--tau", 0.01, "--seed", wrong["seed"])


def test_no_winner_without_shortcuts(graphdyn, thesis):
    result = graphdyn.json("wta", thesis, "--tau", 0.01, "--p", 0)
    assert cell(result) == (None, None, None) and not result["settled"]
    assert "never settled" in graphdyn.text("wta", thesis, "--tau", 0.01, "--p", 0, "--plot", "none.svg")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1.0,9.5\n9.5,2.0\n", "row 1, column 2; row 2, column 1 (counted from 1)"),
        ("1e-30,2e-30,0\n", "rounding"),
        ("1 2 3\n4 5\n", "row 2"),
        ("1.5,2.5\n3.5,nan\n", "row 2, column 2"),
        ("", "no data"),
    ],
)
def test_bad_tables(graphdyn, content, message):
    Path("t.csv").write_text(content)
    assert message in graphdyn.error("wta", "t.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--tau 0", "--tau must be positive"),
        ("--tau nan", "--tau must be a finite"),
        ("--tau fast", "--tau"),
        ("--tau 0.1 --p 2", "--p is a probability"),
        ("--tau 0.1 --trials 0", "--trials must"),
        ("--tau 0.1 --seed -1", "--seed must be a whole number"),
        ("--tau 0.1 --p 0 --centred", "--centred would have no effect"),
        *(
            (option, "without --tau")
            for option in ("--p 0", "--centred", "--directed", "--trials 9", "--seed 0")
        ),
        ("--grid 2x2", "not a picture"),
        ("--brightest", "not a picture"),
        ("--colour", "--colour"),
    ],
)
def test_bad_options(graphdyn, thesis, options, message):
    assert message in graphdyn.error("wta", thesis, *options.split())


def spotted(name, height=47, width=83):
    """Save a noisy picture, with a dark spot in the upper right and a bright one in the lower left."""
    levels = np.random.default_rng(0).integers(100, 160, (height, width), np.uint8)
    levels[5:9, 67:73], levels[38:42, 9:15] = 0, 255
    Image.fromarray(levels).save(name, format="PNG")
    return levels


def test_picture_patches(graphdyn):
    levels = spotted("no-suffix")
    for options, expected in [([], (2, 9)), (["--brightest"], (9, 2)), (["--grid", "2x3"], (1, 3))]:
        result = graphdyn.json("wta", "no-suffix", *options)
        (top, bottom), (left, right) = result["pixels"]["rows"], result["pixels"]["columns"]
        assert cell(result) == (*expected, pytest.approx(levels[top - 1 : bottom, left - 1 : right].mean()))
    assert "pixel rows 5 to 9, columns 67 to 74" in graphdyn.text("wta", "no-suffix")
    assert "--grid" in graphdyn.error("wta", "no-suffix", "--grid", "0x3")


def test_grid_is_capped_at_the_picture(graphdyn):
    Image.fromarray(np.uint8([[9, 8, 7], [6, 1, 5]])).save("tiny.png")
    result = graphdyn.json("wta", "tiny.png")
    assert result["shape"] == [2, 3] and cell(result) == (2, 2, 1)


def test_rounding_picks_no_winner_in_a_flat_picture(graphdyn):
    Image.new("RGB", (1237, 911), (201, 17, 93)).save("flat.png")
    assert "100 cells tie for darkest" in graphdyn.error("wta", "flat.png")


def test_plot(graphdyn):
    spotted("in.png")
    graphdyn.text("wta", "in.png", "--plot", "out.PNG")
    with Image.open("out.PNG") as figure:
        assert np.ptp(figure.convert("L")) > 200
    assert sorted(path.name for path in Path().iterdir()) == ["in.png", "out.PNG"]


@pytest.mark.parametrize("path", ["missing/out.png", "out.doc", "out", ".", "in.png"])
def test_bad_plot_path_is_refused_before_the_input_is_read(graphdyn, path):
    Path("in.png").write_text("damaged")
    assert "--plot" in graphdyn.error("wta", "in.png", "--plot", path)


def test_full_disk_keeps_the_old_plot(graphdyn, thesis, monkeypatch):
    def write_half(descriptor):
        os.ftruncate(descriptor, 4)
        raise OSError(28, "No space left on device")

    graphdyn.text("wta", thesis)  # compile while there is room
    Path("out.svg").write_text("old")
    monkeypatch.setattr(os, "fsync", write_half)
    assert "No space" in graphdyn.error("wta", thesis, "--plot", "out.svg")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]
