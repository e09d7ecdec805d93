"""What the commands say: results on standard output; progress, warnings and errors on standard error."""

import json
import math
import re
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from .._errors import GraphdynError, InputError

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

UsageError: Any = typer.BadParameter.__base__  # its home differs between versions of Typer

# The libraries' advice names Python keywords.
_SPELLINGS = {
    r'\b(format|rows|headings)="(\w+)"': r"--\1 \2",
    r"\bdirected=True\b": "--directed",
    r"\bweight=None\b": "--unweighted",
    r'(?<="), (?=(?:target|time)=")': " ",
    r"\b(weight|source|target|time|sheet|headings)=(?=['\"])": r"--\1 ",
    r"\b(source|target)=(?=[ .])": r"--\1",
    r"^(tau|p|trials|seed|format|rows|headings) (?=must |is )": r"--\1 ",
    r"^(initial|boundary|bias) (?=must |has )": r"--\1 ",
    r"\binitial=(?=\.)": "--initial",
    r"\bt_max=|^t_max(?= must )": "--t-max",
    r"\bNone or ": "",
    r" to reach t_end(,.*) tau or a smaller t_end": r"\1 --tau",
    r"Sweep fewer points or trials": "Ask for fewer trials",
    r"pass the result to tp\.as_topology or ": "",
    r"\btp\.spectrum\b": "this command",
}


def in_command_terms(message: object) -> str:
    """Return a library's message on one line, with options in place of keywords."""
    text = " ".join(str(message).splitlines())
    for keyword, option in _SPELLINGS.items():
        text = re.sub(keyword, option, text)
    return text


def refuse_unused(options: Mapping[str, Any], reason: str) -> None:
    """Refuse those of the options that were given, as they would have no effect."""
    if given := [name for name, value in options.items() if value is not None and value is not False]:
        raise InputError(f"{' and '.join(given)} would have no effect: {reason}.")


def progress(message: str) -> None:
    """Tell someone at a terminal what is taking the time."""
    if sys.stderr.isatty():
        print(message, file=sys.stderr)


def figure(value: float, spec: str) -> str:
    """Return a number in a format, or a word if it is not finite."""
    return "not computed" if math.isnan(value) else "infinite" if math.isinf(value) else format(value, spec)


def headed(lines: list[tuple[str, str]]) -> str:
    """Return lines of text, each behind its heading."""
    width = max(len(heading) for heading, _ in lines) + 2
    return "\n".join(f"{heading:{width}}{text}" for heading, text in lines)


def report(result: Any, text: str, as_json: bool) -> None:
    """Print a result as JSON, or else its text."""
    typer.echo(json.dumps(_plain(result), indent=2, allow_nan=False) if as_json else text)


def _plain(value: Any) -> Any:
    """Return what JSON can hold: Python's own types, and None for NaN and infinity."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _say(kind: str, message: object) -> None:
    print(f"graphdyn: {kind}: {message}", file=sys.stderr)


def reporting_errors(work: Callable[[], int | None]) -> int:
    """Do the work, with one line for each warning and for bad input, and return the exit status."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _say("warning", in_command_terms(message))
        try:
            return work() or 0
        except UsageError as error:
            _say("error", f"{error.format_message().rstrip('.')}. See --help.")
            return 2
        except OSError as error:
            _say("error", f"{error.filename}: {error.strerror}." if error.filename else error)
        except MemoryError:
            _say("error", "the machine ran out of memory. Use a smaller input.")
        except Exception as error:
            from topologies import TopologyError

            if not isinstance(error, GraphdynError | TopologyError):
                raise  # a fault of ours, whose traceback is worth having
            _say("error", in_command_terms(error))
    return 1
