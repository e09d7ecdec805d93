"""``graphdyn wta``: let a winner-take-all network find the largest number, or a picture's darkest spot."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._errors import InputError
from ._graphs import Sheet
from ._outputs import check_output, write_figure
from ._reporting import Json, progress, refuse_unused, report

if TYPE_CHECKING:
    from ..wta import Found
    from ._wta_input import Table

_DEFAULT_P = 0.1
_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_TIED_CELLS_SHOWN = 5


def wta(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A table of numbers (text, .xlsx, .npy, .npz, .mat) or a picture (PNG, JPEG, TIFF).",
        ),
    ],
    tau: Annotated[
        float | None,
        typer.Option(
            metavar="T", help="Use a lattice with shortcuts that blink at this interval, such as 0.0001."
        ),
    ] = None,
    p: Annotated[
        float | None,
        typer.Option(
            "--p", metavar="P", help=f"The probability that a shortcut is on.  [default: {_DEFAULT_P}]"
        ),
    ] = None,
    centred: Annotated[
        bool, typer.Option("--centred", help="Keep cells that have lost silent, which errs far less.")
    ] = False,
    directed: Annotated[
        bool, typer.Option("--directed", help="Switch the two directions of a shortcut separately.")
    ] = False,
    trials: Annotated[
        int | None,
        typer.Option(metavar="N", help="Estimate the error rate from this many switching sequences."),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="S", help="Decides the switching. By default one is drawn and reported."),
    ] = None,
    grid: Annotated[
        str | None,
        typer.Option(metavar="ROWSxCOLUMNS", help="The patches to cut a picture into.  [default: 10x10]"),
    ] = None,
    brightest: Annotated[
        bool, typer.Option("--brightest", help="Find a picture's brightest patch, not its darkest.")
    ] = False,
    headings: Annotated[
        str | None,
        typer.Option(
            metavar="WHICH", help="What is headed by numbers, such as years: rows, columns, both or none."
        ),
    ] = None,
    sheet: Sheet = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw the result, as PNG, PDF, SVG or JPEG.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find a table's largest number, or a picture's darkest spot.

    A winner-take-all network does the finding. It is all-to-all, and always right, unless --tau is
    given. Rows and columns count from 1.
    """
    shortcuts = {"--centred": centred, "--directed": directed}
    if tau is None:
        blinking = {"--p": p, **shortcuts, "--trials": trials, "--seed": seed}
        refuse_unused(blinking, "without --tau the network is all-to-all and nothing blinks")
    if p == 0:
        refuse_unused(shortcuts, "with --p 0 there are no shortcuts")
    if plot is not None:
        check_output("--plot", plot, _SUFFIXES, inputs=[file])

    from .. import _checks
    from ..wta import misclassification
    from ._wta_input import read_cells
    from ._wta_text import network_text, text

    trials = None if trials is None else _checks.count("trials", trials)
    cells = read_cells(file, grid, brightest, headings, sheet)
    settings: dict[str, Any] = {"tau": tau, "p": None, "centred": centred, "directed": directed, "seed": None}
    if tau is not None:
        settings |= {"p": _DEFAULT_P if p is None else p, "seed": _checks.seed(seed)}
    keywords = {name: value for name, value in settings.items() if value is not None}

    progress(f"Running {cells.values.size:,} cells...")
    found = _find(file, cells, keywords)
    result = {
        "file": str(file),
        "shape": cells.values.shape,
        "network": "all-to-all" if tau is None else "local" if p == 0 else "blinking",
        **settings,
        "counted_from": 1,
        **(dict.fromkeys(cells.cell(cells.best)) if found.winner is None else cells.cell(found.winner)),
        "settled": found.winner is not None,
        "time": found.run.t[-1],
        "correct": found.correct,
        "goal": cells.goal,
        "best": cells.cell(cells.best),
    }
    if trials is not None:
        rates = misclassification(cells.scores, trials=trials, **keywords).to_dict("records")[0]
        result |= {name: rates[name] for name in ("trials", "errors", "undecided", "rate", "low", "high")}
    if plot is not None:
        from ._wta_figure import draw

        write_figure(plot, draw(cells, found, f"Winner-take-all: {network_text(result)}"))
    report(result, text(result, cells), as_json)


def _find(file: Path, cells: "Table", keywords: dict[str, Any]) -> "Found":
    """Run the network, and word a tie in rows and columns that count from 1."""
    from ..wta import TieError, find

    try:
        return find(cells.scores, **keywords)
    except TieError as tie:
        places = [f"row {row + 1}, column {column + 1}" for row, column in tie.cells[:_TIED_CELLS_SHOWN]]
        more = "; ..." * (len(tie.cells) > _TIED_CELLS_SHOWN)
        exact = len({cells.scores[cell] for cell in tie.cells}) == 1
        raise InputError(
            f"{file}: {len(tie.cells):,} cells tie for {cells.goal}{'' if exact else ' to within rounding'}, "
            f"so none can win: {'; '.join(places)}{more} (counted from 1). {cells.tie_advice}"
        ) from None
