"""A Sphinx extension that writes the API reference from each public module's ``__all__``."""

import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode

import graphdyn as gd
import topologies as tp

_ALIASES = {"gd": "graphdyn", "tp": "topologies"}
_LAYER_INTERNALS = ("dwell", "is_random")  # what the engine asks of a layer


def _entry(name: str, value: Any) -> str:
    if isinstance(value, Mapping):
        items = "".join(f"   ``{key}``\n      {item.description}\n" for key, item in value.items())
        return f".. py:data:: {name}\n\n   A read-only mapping with these keys.\n\n{items}"
    if isinstance(value, gd.Model):
        return f".. autofunction:: {value!r}"
    if not inspect.isclass(value):
        return f".. autofunction:: {name}"
    kind = "autoexception" if issubclass(value, Exception) else "autoclass"
    options = ":show-inheritance:" if kind == "autoexception" else ":special-members: __getitem__"
    return f".. {kind}:: {name}\n   :members:\n   {options}"


def _page(module: ModuleType) -> str:
    members = {name: getattr(module, name) for name in module.__all__}
    members = {name: value for name, value in members.items() if not inspect.ismodule(value)}
    errors = {name for name, x in members.items() if inspect.isclass(x) and issubclass(x, Exception)}
    names = sorted(members, key=lambda name: (name in errors, name[0].isupper(), name))
    parts = [
        f"{module.__name__}\n{'=' * len(module.__name__)}",
        f".. automodule:: {module.__name__}",
        ".. autosummary::\n   :nosignatures:",
        "\n".join(f"   {name}" for name in names if callable(members[name])),
        *(_entry(name, members[name]) for name in names),
    ]
    return "\n\n".join(parts) + "\n"


def _write_pages(app: Sphinx) -> None:
    folder = Path(app.srcdir, "reference")
    folder.mkdir(exist_ok=True)
    inner = filter(inspect.ismodule, (getattr(gd, name) for name in gd.__all__))
    pages = {folder / f"{module.__name__}.rst": _page(module) for module in (gd, *inner, gd.learning, tp)}
    for stale in set(folder.iterdir()) - pages.keys():
        stale.unlink()
    for path, text in pages.items():
        path.write_text(text, encoding="utf-8")


def _skip(app: Sphinx, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """Leave out what users do not call: scikit-learn's generated methods, and a named tuple's aliases."""
    is_generated = name.startswith("set_") and name.endswith("_request")
    is_alias = (getattr(member, "__doc__", None) or "").startswith("Alias for field")
    return True if is_generated or is_alias or name in _LAYER_INTERNALS else None


def _signature(app: Sphinx, what: str, name: str, value: Any, *_: Any) -> tuple[str, None] | None:
    """Show no arguments for a class that only the library makes, such as a result."""
    return ("", None) if what == "class" and "Parameters\n" not in (value.__doc__ or "") else None


def _keep_colons(app: Sphinx, what: str, name: str, value: Any, options: Any, lines: list[str]) -> None:
    """Open a property's docstring with a comment, or Napoleon reads its first line as "type: text"."""
    if what == "property":
        lines[:0] = ["..", ""]


def _link_names(app: Sphinx, tree: nodes.document, page: str) -> None:
    """Link code such as ``gd.simulate``, and the types of results, to their entries.

    The pages are plain Markdown and the docstrings plain text, so neither spells out such a link.
    """
    known, module = app.env.get_domain("py").objects, page.removeprefix("reference/")
    for text in list(tree.findall(lambda node: isinstance(node, nodes.literal | nodes.emphasis))):
        name = text.astext().partition("(")[0]
        if name.islower() and "." not in name:
            continue  # it may be an argument
        name = re.sub(r"^(gd|tp)\.", lambda alias: f"{_ALIASES[alias[1]]}.", name)
        paths = [name, *(f"{home}.{name}" for home in (module, *_ALIASES.values()))]
        entry = next((known[path] for path in paths if path in known), None)
        if entry and not isinstance(text.parent, nodes.reference | nodes.title):
            text.replace_self(make_refnode(app.builder, page, entry.docname, entry.node_id, text.deepcopy()))


def setup(app: Sphinx) -> None:
    """Register the extension."""
    app.connect("builder-inited", _write_pages)
    app.connect("autodoc-skip-member", _skip)
    app.connect("autodoc-process-signature", _signature)
    app.connect("autodoc-process-docstring", _keep_colons, priority=0)
    app.connect("doctree-resolved", _link_names)
