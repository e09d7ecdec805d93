"""The GRAPH argument: a file with its reading options, or a spec such as ring:8."""

import inspect
import os
import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._errors import InputError
from ._reporting import refuse_unused

if TYPE_CHECKING:
    from topologies import Reading

# Each builder's name, with the arguments of an example.
BUILDERS = {
    "ring": "8",
    "path": "8",
    "star": "8",
    "wheel": "8",
    "complete": "8",
    "empty": "8",
    "ladder": "8",
    "prism": "8",
    "tree": "15",
    "lattice": "4x4",
    "erdos_renyi": "100,0.1",
    "watts_strogatz": "100,4,0.1",
    "barabasi_albert": "100,2",
}
GRAPH_HELP = f"A file, or a spec such as ring:8, ring:8,k=2 or lattice:4x4. Specs: {', '.join(BUILDERS)}."

Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="edgelist, matrix or contacts for a table; or gml, pajek, mtx, json, graphml, gexf, "
        "npy, npz, mat, xlsx or tvb. By default it is recognised.",
    ),
]
Directed = Annotated[
    bool | None, typer.Option("--directed/--undirected", help="Overrule the direction that the file implies.")
]
Weight = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The column, attribute, array or sheet that holds the weights."),
]
Unweighted = Annotated[bool, typer.Option("--unweighted", help="Drop the weights.")]
Rows = Annotated[
    str | None,
    typer.Option(metavar="END", help="What the rows of a matrix are: source (the default) or target."),
]
Source = Annotated[str | None, typer.Option(metavar="NAME", help="The column that holds each edge's source.")]
Target = Annotated[str | None, typer.Option(metavar="NAME", help="The column that holds each edge's target.")]
Time = Annotated[str | None, typer.Option(metavar="NAME", help="The column that says when each edge occurs.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet or array to read.")]


def read_graph(graph: str, unweighted: bool = False, **given: Any) -> "Reading":
    """Read the file of that name or, if there is none, build the spec. `given` are keywords of `tp.read`."""
    import topologies as tp

    if not os.path.lexists(graph) and (spec := re.fullmatch(r"([A-Za-z][\w-]+):([^/\\]*)", graph)):
        options = {f"--{name}": value for name, value in given.items()}
        options |= {"--unweighted": unweighted, "--undirected": given.get("directed") is False}
        refuse_unused(options, f"{graph} is a spec, not a file")
        return _build(graph, spec[1].lower().replace("-", "_"), spec[2])
    if not os.path.lexists(graph) and graph in BUILDERS:
        raise InputError(f"{graph}: there is no such file. A spec needs a size: {graph}:{BUILDERS[graph]}.")
    if unweighted:
        refuse_unused({"--weight": given.get("weight")}, "--unweighted drops the weights")
    keywords = {name: value for name, value in given.items() if value is not None}
    return tp.inspect(graph, **keywords | ({"weight": None} if unweighted else {}))


def _build(spec: str, name: str, text: str) -> "Reading":
    import topologies as tp

    if name not in BUILDERS:
        raise InputError(f"{spec}: there is no such file, and the specs are {', '.join(BUILDERS)}.")
    builder = getattr(tp, name)
    signature = inspect.signature(builder)
    parts = re.split(r"[,:]|(?<=\d)[x×](?=\d)" if name == "lattice" else "[,:]", text.lower())
    try:
        pairs = [part.split("=") for part in parts if "=" in part]
        keywords: dict[str, Any] = {key.strip(): _value(value) for key, value in pairs}
        if len(keywords) < len(pairs):
            raise ValueError
        arguments = signature.bind(*(_value(part) for part in parts if "=" not in part), **keywords).arguments
    except (TypeError, ValueError):
        raise InputError(
            f"{spec}: {name} takes {', '.join(signature.parameters)}, as in {name}:{BUILDERS[name]}."
        ) from None
    if "seed" in signature.parameters:
        arguments.setdefault("seed", 0)  # a spec names one graph, the same in every command
    try:
        topology = builder(**arguments)
    except tp.TopologyError as error:
        raise InputError(f"{spec}: {error}") from None
    settings = ", ".join(f"{key} = {value}" for key, value in arguments.items())
    return tp.Reading(topology, "spec", (f"Built as {name} with {settings}.",))


def _value(text: str) -> bool | int | float:
    word = text.strip()
    return word == "true" if word in ("true", "false") else int(word) if word.isdigit() else float(word)
