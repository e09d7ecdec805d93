"""``graphdyn info``: what a graph is, and what was made of its file."""

from typing import Annotated, Any

import typer

from . import _graphs
from ._reporting import Json, figure, headed, in_command_terms, progress, report

_LABELS_SHOWN = 5


def info(
    graph: Annotated[str, typer.Argument(metavar="GRAPH", help=_graphs.GRAPH_HELP)],
    format: _graphs.Format = None,
    directed: _graphs.Directed = None,
    weight: _graphs.Weight = None,
    unweighted: _graphs.Unweighted = False,
    rows: _graphs.Rows = None,
    source: _graphs.Source = None,
    target: _graphs.Target = None,
    time: _graphs.Time = None,
    sheet: _graphs.Sheet = None,
    as_json: Json = False,
) -> None:
    """Describe a graph, and say how its file was read."""
    import topologies as tp

    names = {"source": source, "target": target, "time": time, "sheet": sheet}
    reading = _graphs.read_graph(
        graph, unweighted, format=format, directed=directed, weight=weight, rows=rows, **names
    )
    progress(f"Measuring {len(reading.topology):,} nodes and {reading.topology.number_of_edges:,} edges...")
    result = {
        "graph": graph,
        "format": reading.format,
        **tp.describe({graph: reading.topology}).to_dict("records")[0],
        "first_labels": reading.topology.nodes[:_LABELS_SHOWN].tolist(),
        "notes": [in_command_terms(note) for note in reading.notes],
    }
    report(result, headed(_lines(result)), as_json)


def _lines(result: dict[str, Any]) -> list[tuple[str, str]]:
    labels = ", ".join(map(repr, result["first_labels"])) + ", ..." * (result["nodes"] > _LABELS_SHOWN)
    path_length = figure(result["path_length"], ",.4g") if result["edges"] else "no paths"
    if result["path_length_error"] > 0:
        path_length += f" +/- {result['path_length_error']:.2g} (sampled)"
    degrees = "{min_degree:,} to {max_degree:,}, mean {mean_degree:,.6g}".format(**result)
    real_part = " (real part)" * result["directed"]
    return [
        ("Graph", f"{result['graph']} ({result['format']})"),
        ("Nodes", f"{result['nodes']:,}: {labels}"),
        ("Edges", f"{result['edges']:,}, {'directed' if result['directed'] else 'undirected'}"),
        ("Total weight", figure(result["total_weight"], ",.10g")),
        ("Components", figure(result["components"], ",.10g") + " (ignoring direction)" * result["directed"]),
        ("In-degree" if result["directed"] else "Degree", degrees),
        ("Path length", path_length),
        ("Clustering", figure(result["clustering"], ",.4g")),
        *((name, figure(result[name], ",.6g") + real_part) for name in ("lambda2", "lambda_max")),
        ("Eigenratio", figure(result["eigenratio"], ",.6g")),
        *(("" if k else "Notes", note) for k, note in enumerate(result["notes"])),
    ]
