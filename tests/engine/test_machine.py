"""A job's own limits, and a machine that others use too."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp
from graphdyn import _limits
from graphdyn._engine.runtime import crowding
from graphdyn._engine.runtime.threads import Threads, available_cores

MB = 2**20


@pytest.fixture
def job(tmp_path, monkeypatch):
    """Describe this process's control groups by files, on a machine of 64 cores."""

    def describe(membership, files, environment):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(os, "environ", environment)

    monkeypatch.setattr(_limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(_limits, "_GROUPS", tmp_path)
    for name in ("NUMBA_NUM_THREADS", "NUMBA_DEFAULT_NUM_THREADS"):
        monkeypatch.setattr(f"numba.config.{name}", 64)
    _limits.granted_cores.cache_clear()
    yield describe
    _limits.granted_cores.cache_clear()


def version_2(folder):
    files = {
        "memory.max": 300 * MB,
        "memory.high": "max",
        "memory.current": 250 * MB,
        "cpu.max": "250000 100000",
    }
    files["memory.stat"] = f"anon {200 * MB}\nactive_file {20 * MB}\ninactive_file {30 * MB}"
    return {f"{folder}/{name}": text for name, text in files.items()}


VERSION_1 = {
    "memory/memory.limit_in_bytes": 300 * MB,
    "memory/memory.usage_in_bytes": 250 * MB,
    "memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {50 * MB}",
    "cpu,cpuacct/cpu.cfs_quota_us": 300000,
    "cpu,cpuacct/cpu.cfs_period_us": 100000,
    "cpu,cpuacct/docker/cpu.cfs_quota_us": -1,
    "cpu,cpuacct/docker/cpu.cfs_period_us": 100000,
}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", version_2(".")),
        ("0::/slurm/job_7/step_0", version_2("slurm/job_7") | {"slurm/job_7/step_0/cpu.max": "max 100000"}),
        ("5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n1:name=systemd:/docker/a", VERSION_1),
    ],
)
def test_control_groups_limit_memory_and_cores(job, membership, files):
    job(membership, files, {})
    assert (_limits.free_memory(), available_cores()) == (100 * MB, 3)
    with pytest.raises(gd.InputError, match=r"needs 0\.2 GB, and 0\.1 GB is free"):
        gd.simulate(gd.models.lorenz(), t_end=1, samples=10**7)


@pytest.mark.parametrize(
    ("variables", "cores"),
    [
        ({"MEM_PER_NODE": "1", "CPUS_PER_TASK": "2", "CPUS_ON_NODE": "8"}, 2),
        ({"MEM_PER_CPU": "1", "CPUS_ON_NODE": "8"}, 8),
    ],
)
def test_slurm_without_control_groups(job, variables, cores):
    job("0::/", {}, {f"SLURM_{name}": text for name, text in variables.items()})
    assert (_limits.free_memory(), available_cores()) == (0, cores)


def test_no_limit_leaves_the_machine(job):
    job("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, {"SLURM_MEM_PER_NODE": "0"})
    assert _limits.free_memory() > 0 and available_cores() == 64


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce it")
def test_a_limit_on_the_address_space_counts():
    script = (
        "import psutil; from graphdyn._limits import free_memory; process = psutil.Process(); "
        "process.rlimit(psutil.RLIMIT_AS, [process.memory_info().vms + 2**26] * 2); print(free_memory())"
    )
    assert 2**25 < int(subprocess.check_output([sys.executable, "-c", script])) <= 2**26


@pytest.fixture
def machine(monkeypatch):
    """Replace the clocks: each look at them takes 10 ms, of which a thread gets its share on a core."""
    shares, own = {"main": 1.0, "helper": 1.0, "now": 1000.0}, threading.current_thread()

    def lap(watch):
        return 0.01, 0.01 * shares["main" if threading.current_thread() is own else "helper"]

    monkeypatch.setattr(crowding.Stopwatch, "lap", lap)
    monkeypatch.setattr(crowding, "perf_counter", lambda: shares["now"])
    monkeypatch.setattr(crowding, "seats", type(crowding.seats)(crowding.Seat))
    return shares


@pytest.mark.parametrize(("crowded", "left"), [(None, 2), ("helper", 0), ("main", 0)])
def test_threads_that_get_no_core_step_back_and_return(machine, crowded, left, monkeypatch):
    def run(threads):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        return gd.simulate(network, t_end=1, dt=0.01, samples=2, seed=1).states

    network = gd.Network(gd.models.kuramoto(), gd.Fixed(tp.ring(2**16), gd.couplings.sine()))
    machine[crowded], alone = 0.1, run(1)
    for _ in range(200 if crowded else 4):
        assert np.array_equal(run(3), alone)
        if not crowding.helping(3):
            break
    assert len(crowding.helping(3)) == left
    machine["now"] += 1
    assert len(crowding.helping(3)) == 2


def test_tries_on_a_machine_that_stays_busy_grow_rare(machine):
    machine["main"], team, tries = 0.5, Threads(2, 2**16, 8), 0
    for _ in range(6000):  # a minute
        machine["now"] += 0.01
        tries += len(crowding.helping(2))
        with team.assisting():
            pass
    assert 0 < tries < 180
