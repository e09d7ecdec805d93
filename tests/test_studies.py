"""Every script in studies/ runs, in its rough version."""

import runpy
import sys
from pathlib import Path

import matplotlib as mpl
import pandas as pd
import pytest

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
