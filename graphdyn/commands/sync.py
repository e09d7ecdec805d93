"""``graphdyn sync``: which graphs synchronise, at what coupling, and whether theory agrees."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._errors import InputError
from . import _graphs
from ._reporting import Json, refuse_unused, report

if TYPE_CHECKING:
    from topologies import Topology

    from .. import Model

# The memristor is missing: it moves only under a voltage from outside.
MODELS = (
    "chua_circuit",
    "chua",
    "lorenz",
    "rossler",
    "hindmarsh_rose",
    "fitzhugh_nagumo",
    "stuart_landau",
    "kuramoto",
    "cnn_cell",
)


def sync(
    graphs: Annotated[list[str], typer.Argument(metavar="GRAPH", help=_graphs.GRAPH_HELP)],
    model: Annotated[str, typer.Option(metavar="NAME", help=f"{', '.join(MODELS)}.")] = MODELS[0],
    variable: Annotated[
        str | None, typer.Option(metavar="V", help="The variable to couple.  [default: the model's first]")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the model. May be repeated."),
    ] = None,
    trials: Annotated[
        int, typer.Option(metavar="N", help="The runs at each coupling; 0 for the prediction alone.")
    ] = 16,
    starts: Annotated[
        str | None,
        typer.Option(
            metavar="WHERE",
            help="near (to synchrony) or box (at random).  [default: box for the circuit at v1, else near]",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="S", help="Decides the starts. By default one is drawn and reported."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write sync.csv, with every trial, and sync.png there.")
    ] = None,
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
    """Predict and measure the coupling at which graphs synchronise.

    The prediction comes from the master stability function, and the measurement from a scan around
    it. By default the nodes are Chua's circuits, joined at v1 by resistors.
    """
    from . import _sync_files

    if trials == 0:
        refuse_unused({"--out": out, "--starts": starts}, "with --trials 0 nothing is simulated")
    if out is not None:
        _sync_files.check_folder(out, inputs=[Path(graph) for graph in graphs])
    node = _model(model, settings or [])
    variable = node.variables[0] if variable is None else variable
    names = {"source": source, "target": target, "time": time, "sheet": sheet}
    topologies = _read(
        graphs, unweighted, format=format, directed=directed, weight=weight, rows=rows, **names
    )

    from ..stability import compare
    from ._sync_text import text

    # The progress goes into a log too: a scan can take minutes.
    result = compare(topologies, node, variable, trials=trials, starts=starts, seed=seed, progress=True)
    if out is not None:
        _sync_files.write(out, result, f"{node.name}, coupled at {variable}")
        print(f"Wrote {' and '.join(str(out / name) for name in _sync_files.NAMES)}.", file=sys.stderr)
    shared = {"model": node.name, "variable": variable, "trials": trials}
    shared |= {name: getattr(result, name) for name in ("parameter", "starts", "wait", "seed")}
    records = [row | shared for row in result.summary.to_dict("records")]
    report(records, text(result, node, variable, trials), as_json)


def _model(name: str, settings: list[str]) -> "Model":
    from .. import _checks, models

    name = name.lower().replace("-", "_")
    _checks.known(name, MODELS, "a model that can synchronise")
    values = {}
    for setting in settings:
        parameter, _, value = (part.strip() for part in setting.partition("="))
        if parameter in values:
            raise InputError(f"--set gives {parameter} twice: keep one.")
        try:
            values[parameter] = float(value)
        except ValueError:
            raise InputError(f"--set {setting}: give a parameter and a number, as in --set c=9.") from None
    return getattr(models, name)(**values)


def _read(graphs: list[str], unweighted: bool, **options: Any) -> dict[str, "Topology"]:
    """Return each graph under its name as typed, which tells apart files in different folders."""
    if repeated := [graph for graph in graphs if graphs.count(graph) > 1]:
        raise InputError(f"{repeated[0]} is given twice: keep one.")
    files = [graph for graph in graphs if os.path.lexists(graph)]
    options["unweighted"] = unweighted
    return {  # beside a file, the reading options are not for a spec
        graph: _graphs.read_graph(graph, **options if graph in files or not files else {}).topology
        for graph in graphs
    }
