"""A long table is parsed in pieces, which must make no difference."""

import numpy as np
import pytest

import topologies as tp
from topologies._files import cells, layout

ROWS = "".join(f"{k},{k + 1},1\n" for k in range(80))


@pytest.fixture(autouse=True)
def _short_pieces(monkeypatch):
    monkeypatch.setattr(cells, "_PIECE", 40)
    monkeypatch.setattr(layout, "_TOP", 40)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (" ", "."), (";", ",")])
def test_weights_are_those_of_pythons_float(saved, separator, mark):
    rng = np.random.default_rng(0)
    written = ["3"] * 30 + [f"{x:.{rng.integers(25)}e}" for x in np.exp(rng.normal(0, 50, 200))]
    rows = [separator.join([str(k), str(k + 1), text.replace(".", mark)]) for k, text in enumerate(written)]
    graph = tp.read(saved("\r\n".join([*rows[:99], "", "# halfway", *rows[99:]])))
    assert graph.edge_arrays()[2].tolist() == list(map(float, written))


def test_a_cut_inside_quotes(saved):
    remark = '"' + "7,8,9\n" * 100 + '"'
    assert tp.read(saved(f"source,target,remark\n0,1,new\n1,2,{remark}\n2,3,old\n"), weight=None) == tp.path(
        4
    )


@pytest.mark.parametrize(
    ("last", "message"),
    [("5,6,7,8", "row 82 ends at column 4"), ("5,6,x", "row 82, column 3"), ("5,6,inf", "row 82, column 3")],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_fault_far_down_is_placed(saved, last, message, line_end):
    with pytest.raises(tp.TopologyError, match=message):
        tp.read(saved(f"{ROWS}\n{last}\n".replace("\n", line_end)))
