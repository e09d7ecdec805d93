"""Compiling generated modules, and keeping them on disk.

A module's file is named by a hash of its text, the engine's source, Numba's version and the
processor, so a stale one can never be found.
"""

import atexit
import contextlib
import gc
import hashlib
import importlib.util
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import platformdirs

_SIGNATURE = numba.void(numba.types.CPointer(numba.int64))
_lock = threading.Lock()


@cache
def _environment() -> bytes:
    digest = hashlib.sha256()
    for path in sorted((Path(__file__).parent / "kernels").glob("*.py")):
        digest.update(path.read_bytes())
    settings = vars(numba.config)  # filled in at import, out of a type checker's sight
    processor = settings["CPU_NAME"], settings["CPU_FEATURES"], llvm.get_host_cpu_features().flatten()
    digest.update(repr((sys.version, numba.__version__, llvm.get_host_cpu_name(), processor)).encode())
    return digest.digest()


@cache
def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="graphdyn-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _write(folder: Path, name: str, source: str) -> Path:
    path = folder / f"{name}.py"
    if not path.exists() or path.read_bytes() != source.encode():
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.tmp")
        draft.write_bytes(source.encode())
        draft.replace(path)  # atomic, for processes that start together
    return path


def _compile_in(folder: Path, name: str, source: str) -> Any:
    spec = importlib.util.spec_from_file_location(name, _write(folder, name, source))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return numba.cfunc(_SIGNATURE, cache=True, error_model="numpy")(module.entry)


def _discard(folder: Path, name: str) -> None:
    """Remove what was compiled from a module, so that the next process writes it afresh."""
    with contextlib.suppress(OSError):
        for path in (folder / "__pycache__").glob(f"{name}.*"):
            path.unlink()


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Numba makes so many objects that looking for cycles among them takes a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def compiled(source: str) -> Any:
    """Return the module's function `entry(arguments)` as machine code."""
    name = "graphdyn_" + hashlib.sha256(_environment() + source.encode()).hexdigest()[:32]
    folder = Path(os.environ.get("GRAPHDYN_CACHE") or platformdirs.user_cache_dir("graphdyn"))
    with _lock, _collector_paused():
        try:
            return _compile_in(folder, name, source)
        except Exception:  # unpickling a damaged file can raise anything
            # The folder is read-only, full or damaged: that may cost time, but never the run.
            _discard(folder, name)
            return _compile_in(_temporary_folder(), name, source)
