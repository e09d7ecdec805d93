"""What only a process of its own can show."""

import os
import signal
import subprocess
import sys

import pytest


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "graphdyn", "wta", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "--tau" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "numba", "matplotlib", "PIL", "topologies"}


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_ctrl_c_ends_a_long_run_quietly(thesis, tmp_path):
    screen, terminal = os.openpty()
    options = ["--tau", "1e-6", "--trials", "1000", "--plot", tmp_path / "out.png"]
    with subprocess.Popen(
        [sys.executable, "-m", "graphdyn", "wta", thesis, *options],
        stdout=subprocess.PIPE,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        os.close(terminal)
        try:
            assert b"Running 16 cells" in os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[0] == b""
        finally:
            process.kill()
            os.close(screen)
    assert process.returncode == -signal.SIGINT
    assert not list(tmp_path.iterdir())
