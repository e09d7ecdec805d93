import os
import subprocess
import sys
import textwrap
import time

import pytest

import graphdyn as gd
import topologies as tp


@pytest.fixture(scope="session")
def ring():
    """A `build` for blinking oscillators, whose rows depend on their seeds in start and switching."""

    def build(strength=1.0, size=4):
        layer = gd.Blinking(tp.ring(size), gd.couplings.sine(strength=strength), p=0.5, tau=0.25)
        return gd.Network(gd.models.kuramoto(omega=1), layer)

    return build


@pytest.fixture
def ran(monkeypatch):
    """The seed of every run that this process integrates for a sweep, but for those that check a store."""
    from graphdyn._sweeping import measuring
    from graphdyn._sweeping.checking.replay import Replay

    seeds, execute, replay = [], measuring.execute, Replay._cells

    def counting(ensembles, *args):
        seeds.extend(seed for each in ensembles for seed in each.seeds.tolist())
        return execute(ensembles, *args)

    def uncounted(*args):
        before, cells = len(seeds), replay(*args)
        del seeds[before:]
        return cells

    monkeypatch.setattr(Replay, "_cells", uncounted)
    monkeypatch.setattr(measuring, "execute", counting)
    return seeds


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return result

    return wait


@pytest.fixture
def launch(tmp_path):
    """Start a script in a process of its own, which ends with the test."""
    started = []

    def start(source, *arguments, **environment):
        script = tmp_path / f"script{len(started)}.py"
        script.write_text(textwrap.dedent(source))
        command = [sys.executable, script, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, env=os.environ | environment, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
        process.stderr.close()
