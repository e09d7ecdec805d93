"""``graphdyn info``: what a graph is, and what was made of its file."""

import math
from typing import Annotated, Any

import typer

from . import _graphs
from ._reporting import Json, in_command_terms, progress, report

_LABELS_SHOWN = 5


def info(
    graph: Annotated[str, typer.Argument(metavar="GRAPH", help=_graphs.GRAPH_HELP)],
    format: _graphs.Format = None,
    directed: _graphs.Directed = None,
    weight: _graphs.Weight = None,
    unweighted: _graphs.Unweighted = False,
    rows: _graphs.Rows = None,
    as_json: Json = False,
) -> None:
    """Describe a graph, and say how its file was read."""
    import topologies as tp

    reading = _graphs.read_graph(graph, format, directed, weight, unweighted, rows)
    progress(f"Measuring {len(reading.topology):,} nodes and {reading.topology.number_of_edges:,} edges...")
    result = {
        "graph": graph,
        "format": reading.format,
        **tp.describe({graph: reading.topology}).to_dict("records")[0],
        "first_labels": reading.topology.nodes[:_LABELS_SHOWN].tolist(),
        "notes": [in_command_terms(note) for note in reading.notes],
    }
    report(result, _lines(result), as_json)


def _figure(value: float, digits: int = 6) -> str:
    return (
        "not computed" if math.isnan(value) else "infinite" if math.isinf(value) else f"{value:,.{digits}g}"
    )


def _lines(result: dict[str, Any]) -> list[tuple[str, str]]:
    labels = ", ".join(map(repr, result["first_labels"])) + ", ..." * (result["nodes"] > _LABELS_SHOWN)
    path_length = _figure(result["path_length"], 4) if result["edges"] else "no paths"
    if result["path_length_error"] > 0:
        path_length += f" +/- {result['path_length_error']:.2g} (sampled)"
    real_part = " (real part)" * result["directed"]
    return [
        ("Graph", f"{result['graph']} ({result['format']})"),
        ("Nodes", f"{result['nodes']:,}: {labels}"),
        ("Edges", f"{result['edges']:,}, {'directed' if result['directed'] else 'undirected'}"),
        ("Total weight", _figure(result["total_weight"], 10)),
        ("Components", _figure(result["components"], 10) + " (ignoring direction)" * result["directed"]),
        (
            "In-degree" if result["directed"] else "Degree",
            f"{result['min_degree']:,} to {result['max_degree']:,}, mean {_figure(result['mean_degree'])}",
        ),
        ("Path length", path_length),
        ("Clustering", _figure(result["clustering"], 4)),
        *((name, _figure(result[name]) + real_part) for name in ("lambda2", "lambda_max")),
        ("Eigenratio", _figure(result["eigenratio"])),
        *(("" if k else "Notes", note) for k, note in enumerate(result["notes"])),
    ]
