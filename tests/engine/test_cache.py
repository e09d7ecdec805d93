"""Compiled code on disk, as separate processes see it."""

import os
import shutil
import subprocess
import sys

import pytest

SCRIPT = """
import graphdyn as gd
from helper import rate
print(gd.Network(gd.model(lambda x: rate(x))).rhs(0, [1])[0])
"""


def write_helper(folder, factor):
    (folder / "helper.py").write_text(f"def rate(x):\n    return {factor} * x\n")
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)


def start(folder, prelude=""):
    environment = os.environ | {"GRAPHDYN_CACHE": str(folder / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, "-c", prelude + SCRIPT]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def result(process):
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 0
    return float(output)


def machine_code(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.nbc")}


@pytest.fixture(scope="module")
def first_use(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    write_helper(folder, 2)
    processes = [start(folder), start(folder)]
    return folder, [result(process) for process in processes]


@pytest.fixture
def used(first_use, tmp_path):
    return shutil.copytree(first_use[0], tmp_path / "copy")


def test_processes_may_start_together_on_an_empty_cache(first_use):
    folder, results = first_use
    assert results == [2, 2]
    assert machine_code(folder)


def test_an_edited_helper_never_meets_stale_code(used):
    before = machine_code(used)
    write_helper(used, 3)
    assert result(start(used)) == 3
    assert machine_code(used) == before  # a number is data


def test_damaged_files_are_survived_and_cleared_away(used):
    damage = b"cno_such_module\nname\n."
    for path in (used / "cache").rglob("*.*"):
        path.write_bytes(damage)
    assert result(start(used)) == 2
    assert damage not in [path.read_bytes() for path in machine_code(used)]


def test_zeroed_blocks_are_compiled_again_once(used):
    for path in machine_code(used):
        data = bytearray(path.read_bytes())
        for at in range(
            len(data) // 8, len(data) // 2, 2048
        ):  # in the machine code, and clear of its wrapping
            data[at : at + 512] = bytes(512)
        path.write_bytes(data)
    damaged = machine_code(used)
    assert result(start(used)) == 2
    mended = machine_code(used)
    assert not mended.items() & damaged.items()
    assert result(start(used)) == 2 and machine_code(used) == mended


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_no_room_for_any_file_costs_only_time(tmp_path):
    write_helper(tmp_path, 2)
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert result(start(tmp_path, prelude)) == 2
    assert not [*tmp_path.rglob("*tmp*")]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    write_helper(tmp_path, 2)
    (tmp_path / "cache").write_text("A file in the folder's place stops even the superuser.")
    assert result(start(tmp_path)) == 2
