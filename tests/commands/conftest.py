import json
from pathlib import Path

import pytest

from graphdyn.commands import run


class Command:
    """Runs a command line in this process, and checks how it ends."""

    def __init__(self, capsys):
        self._capsys = capsys

    def _run(self, arguments):
        return run([str(argument) for argument in arguments]), *self._capsys.readouterr()

    def text(self, *arguments):
        status, out, err = self._run(arguments)
        assert (status, err) == (0, "")
        return out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"), parse_constant=pytest.fail)

    def error(self, *arguments):
        status, out, err = self._run(arguments)
        assert status != 0 and out == ""
        assert err.startswith("graphdyn: error: ") and err.count("\n") == 1
        return err


@pytest.fixture
def graphdyn(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(capsys)


@pytest.fixture
def thesis():
    return Path(__file__).parents[2] / "studies" / "data" / "devoe-4x4.csv"
