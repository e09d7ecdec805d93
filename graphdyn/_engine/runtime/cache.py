"""Compiling generated modules, and keeping them on disk.

A module's file is named by a hash of its text, the engine's source, Numba's version and the
processor, so a stale one can never be found.
"""

import contextlib
import gc
import hashlib
import os
import pickle
import secrets
import sys
import threading
import types
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import platformdirs
from numba.core import caching, serialize
from numba.core.ccallback import CFunc

_SIGNATURE = (numba.types.CPointer(numba.int64),), numba.void
_lock = threading.Lock()


@cache
def _environment() -> bytes:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    settings = vars(numba.config)  # filled in at import, out of a type checker's sight
    processor = settings["CPU_NAME"], settings["CPU_FEATURES"], llvm.get_host_cpu_features().flatten()
    digest.update(repr((sys.version, numba.__version__, llvm.get_host_cpu_name(), processor)).encode())
    return digest.digest()


class _Sealed(caching.CompileResultCacheImpl):
    """Machine code with a checksum. Numba keeps none, and would run whatever its file holds."""

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return hashlib.sha256(data).digest(), data

    def rebuild(self, context: Any, sealed: tuple[bytes, bytes]) -> Any:
        checksum, data = sealed
        if hashlib.sha256(data).digest() != checksum:
            raise ValueError("The compiled code is damaged.")
        return super().rebuild(context, pickle.loads(data))


class _Cache(caching.FunctionCache):
    """A folder that is full or damaged may cost time, but never the run."""

    _impl_class = _Sealed

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling a damaged file can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with contextlib.suppress(Exception):  # it reads the index too
            super().save_overload(*arguments)


def kept_on_disk(function: Any) -> Any:
    """Let a Numba function that is not yet compiled keep its code, if there is anywhere to write."""
    with contextlib.suppress(RuntimeError, OSError):
        function._cache = _Cache(function.__wrapped__)
    return function


def _write(path: Path, source: str) -> None:
    """Give a module the file beside which Numba keeps its code, if that can be done."""
    draft = path.with_suffix(f".{secrets.token_hex(8)}.tmp")
    with contextlib.suppress(OSError):
        if not path.exists() or path.read_bytes() != source.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(source.encode())
                draft.replace(path)  # atomic, for processes that start together
            finally:
                draft.unlink(missing_ok=True)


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
        _write(path := folder / f"{name}.py", source)
        module = sys.modules[name] = types.ModuleType(name)
        exec(compile(source, path, "exec"), vars(module))  # an import would trust a .pyc file
        entry = kept_on_disk(CFunc(module.entry, _SIGNATURE, {}, {"error_model": "numpy"}))
        entry.compile()
        return entry
