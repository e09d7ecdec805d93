"""Every script in studies/ runs, in its rough version."""

import runpy
import sys
from pathlib import Path

import matplotlib as mpl
import pandas as pd
import pytest

import graphdyn as gd

STUDIES = Path(__file__).parents[1] / "studies"
NAMES = sorted(path.stem for path in STUDIES.glob("[!_]*.py"))


@pytest.mark.parametrize("name", NAMES)
def test_quick_study_has_the_columns_of_the_committed_one(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(STUDIES)
    monkeypatch.setattr(sys, "argv", [name, "--quick", "--out", str(tmp_path)])
    with mpl.rc_context():
        runpy.run_path(str(STUDIES / f"{name}.py"), run_name="__main__")
    quick, full = (pd.read_csv(folder / f"{name}.csv") for folder in (tmp_path, STUDIES / "results"))
    assert list(quick) == list(full) and len(quick)
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_gallery_shows_every_study_and_every_plot():
    page = (STUDIES.parent / "docs" / "gallery.md").read_text(encoding="utf-8")
    assert not [name for name in NAMES if f"/{name}.py)" not in page or f"/{name}.png)" not in page]
    drawn = pd.read_csv(STUDIES / "results" / "plot_gallery.csv")
    assert sorted(drawn["function"]) == sorted(gd.plot.__all__)
    assert not [file for file in drawn["file"] if f"/{file})" not in page]
