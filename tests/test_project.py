"""Rules that hold for the project as a whole."""

import ast
import importlib.util
import inspect
import pickle
import random
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp

# A module may import from its own level and from those above it in this list.
LEVELS = [
    {"topologies"},
    {"_errors", "_checks", "_limits", "_statistics", "_pictures"},
    {"_expressions"},
    {"_system"},
    {"models", "couplings"},
    {"_engine"},
    {"_storing"},
    {"_running"},
    {"_sweeping"},
    {"metrics", "stability", "plot"},
    {"wta", "cnn", "learning"},
    {"commands", "__main__"},
]
ROOT = Path(gd.__file__).parents[1]
SOURCES = sorted(path for package in ("graphdyn", "topologies") for path in (ROOT / package).rglob("*.py"))


def level(name):
    package, *inner = name.split(".")
    part = inner[0] if package == "graphdyn" and inner else package
    return next((k for k, parts in enumerate(LEVELS) if part in parts), None)


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


@cache
def imported_by(path):
    names = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = module_name(path).rpartition(".")[0]
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{origin}.{alias.name}" for alias in node.names]
    return names


def test_imports_run_one_way():
    backwards = []
    for path in SOURCES:
        if (name := module_name(path)) != "graphdyn.__init__":
            assert level(name) is not None, f"Give {name} a place in LEVELS."
            backwards += [(name, other) for other in imported_by(path) if (level(other) or 0) > level(name)]
    assert not backwards


@pytest.mark.parametrize(
    ("library", "home"), [("graphdyn", "graphdyn."), ("numba", ("graphdyn._engine.", "graphdyn.learning."))]
)
def test_library_is_imported_only_where_it_belongs(library, home):
    users = [path for path in SOURCES if any(name.split(".")[0] == library for name in imported_by(path))]
    assert users
    assert not [path for path in users if not module_name(path).startswith(home)]


def test_no_global_random_generator_is_touched():
    def generators():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    before = generators()
    for graph in (tp.erdos_renyi(9, 0.5), tp.watts_strogatz(9, 2, 0.5), tp.barabasi_albert(9, 2)):
        tp.spectrum(graph)
        layer = gd.Blinking(graph, gd.couplings.diffusive("x"), p=0.5, tau=0.1)
        network = gd.Network(gd.model(lambda x: 0), layer)
        gd.simulate(network, 1).active_edges(0)
        gd.sweep(network, t_end=1, trials=3)
    assert generators() == before


def public(module):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public(value)
        elif callable(value):
            yield f"{module.__name__}.{name}", value


@pytest.mark.parametrize("package", [gd, gd.learning, tp], ids=lambda package: package.__name__)
def test_every_public_name_has_a_docstring_with_an_example(package):
    def is_documented(value):
        text = value.__doc__ or ""
        # Errors and results take no arguments from users: the function that makes one has the example.
        is_result = inspect.isclass(value) and "Parameters\n" not in text
        is_written = text and not text.startswith(f"{getattr(value, '__name__', '')}(")
        return ">>>" in text or (is_result and is_written)

    assert not [name for name, value in public(package) if not is_documented(value)]
