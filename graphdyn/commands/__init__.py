"""The ``graphdyn`` command. Each subcommand has a module, and imports the heavy libraries only when run."""

import gc
import signal
import sys
from typing import Annotated

import typer

from .. import __version__
from ._reporting import reporting_errors
from .cnn import cnn
from .info import info
from .sync import sync
from .wta import wta

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (wta, sync, cnn, info):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"graphdyn {__version__}")
        raise typer.Exit


@app.callback()
def _graphdyn(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Dynamical systems on fixed and blinking graphs."""


def run(arguments: list[str]) -> int:
    """Carry out a command line, and return its exit status."""
    return reporting_errors(lambda: app(arguments or ["--help"], prog_name="graphdyn", standalone_mode=False))


def main() -> None:
    """Run as the ``graphdyn`` program."""
    # Python's own handler would wait for the compiler or an eigenvalue solver to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Numba and pandas load a great many objects that never die. Searching them for garbage, during
    # the imports and again at exit, would take a large part of a short command's time.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
