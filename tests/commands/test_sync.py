import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphdyn.commands import run

PHASES = ["--model", "kuramoto", "--trials", "2", "--seed", "1"]


@pytest.fixture
def sync(graphdyn, capsys):
    """Return the standard output of a command that succeeds; its progress is not silent."""

    def output(*arguments):
        status, (out, err) = run(["sync", *arguments]), capsys.readouterr()
        assert status == 0 and "master stability function" in err and "graphdyn:" not in err
        return json.loads(out, parse_constant=pytest.fail) if "--json" in arguments else out

    return output


def test_the_default_is_the_circuit_in_ohms(sync):
    (row,) = sync("path:2", "--trials", "4", "--out", "new/folder", "--seed", "1", "--json")
    assert (row["topology"], row["lambda2"]) == ("path:2", pytest.approx(2))
    assert row["predicted"] == pytest.approx(2 * 4025, rel=0.03)
    assert row["measured"] == pytest.approx(2 * 4025, rel=0.1)
    table = pd.read_csv("new/folder/sync.csv")
    assert table.query("amplitude > 5.5")["outcome"].isin(["other attractor", "apart"]).all()
    assert table["outcome"].eq("other attractor").sum() == row["other_attractor"] > 0
    assert sorted(path.name for path in Path("new/folder").iterdir()) == ["sync.csv", "sync.png"]


def test_a_window_that_is_open_and_one_that_has_closed(sync):
    text = sync("ring:4", "ring:32", "--model", "rossler", "--set", "c=9", "--trials", "0", "--seed", "1")
    small, large = (line.split() for line in text.splitlines()[-2:])
    assert small[:3] == ["ring:4", "2", "2"] and large[-1] == "never"
    np.testing.assert_allclose([float(small[3]), float(small[5])], [0.188 / 2, 4.61 / 4], rtol=0.05)


def test_files_keep_their_names_and_their_options(sync):
    names = ["a/g.txt", "b/g.txt", "=$x_$.txt"]
    for name, edges in zip(names, ["s t 2\nt u 2\n", "s t\nu t\n", "s t\nt s\n"], strict=True):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(edges)
    rows = sync(*names, "path:2", "--directed", "--out", ".", "--json", *PHASES)
    assert [row["topology"] for row in rows] == [*names, "path:2"]
    assert [row["lambda2"] for row in rows] == pytest.approx([2, 0, 2, 2])
    assert [row["predicted"] for row in rows] == [0, None, 0, 0]  # two leaders never agree
    assert [row["predicted_range"] for row in rows[:2]] == [[[0, None]], []]
    assert pd.read_csv("sync.csv")["topology"].unique().tolist() == [*names[:2], "'=$x_$.txt", "path:2"]


def test_the_text_says_what_was_not_found(sync):
    text = " ".join(sync("empty:2", "path:2", *PHASES).split())
    assert "empty:2 0 infinite never none found" in text and "path:2 2 1 always all tried" in text
    assert "No node reaches all the others" in text and "undecided." in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ring:4 --model memristor", "not a model that can synchronise"),
        ("ring:4 --variable x", "not a variable of chua_circuit"),
        ("ring:4 --set R", "give a parameter and a number"),
        ("ring:4 --set R=1 --set R=2", "gives R twice"),
        ("ring:4 --set Q=1", "not a parameter"),
        ("ring:4 --set R=nan", "finite"),
        ("ring:4 --trials -1", "--trials must be"),
        ("ring:4 --trials 0 --out o", "--out would have no effect"),
        ("ring:4 --starts far", "not a kind of start"),
        ("ring:4 --directed", "is a spec, not a file"),
        ("ring:4 ring:4", "given twice"),
        ("empty:1 --out o", "at least two nodes"),
        ("missing.txt --out o", "missing.txt"),
        ("ring:4 --out sync.csv", "is not a folder"),
        ("ring:4 --out sync.csv/deeper", "is not a folder"),
        ("sync.csv --out .", "would overwrite the input"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(graphdyn, arguments, message):
    Path("sync.csv").write_text("a,b\nb,c\n")
    assert message in graphdyn.error("sync", *arguments.split())
    assert [path.name for path in Path().iterdir()] == ["sync.csv"]
