"""The outcome of ``graphdyn wta``, for people."""

from typing import Any

from ._reporting import headed
from ._wta_input import Table


def network_text(result: dict[str, Any]) -> str:
    """Say which network ran."""
    if result["network"] != "blinking":
        return "all-to-all" if result["tau"] is None else "local lattice links alone, as p = 0"
    kind = "centred " * result["centred"] + "directed " * result["directed"]
    return f"lattice with blinking {kind}shortcuts, tau = {result['tau']:g}, p = {result['p']:g}"


def _cell_text(cell: dict[str, Any]) -> str:
    place = ", ".join(
        f"{axis} {cell[axis]}" + (f" ({heading})" if (heading := cell.get(f"{axis}_heading")) else "")
        for axis in ("row", "column")
    )
    if "pixels" not in cell:
        return f"{place}, value {str(cell['value']).removesuffix('.0')}"
    pixels = "pixel rows {} to {}, columns {} to {}".format(
        *cell["pixels"]["rows"], *cell["pixels"]["columns"]
    )
    return f"{place}, value {cell['value']:.7g} ({pixels})"


def text(result: dict[str, Any], cells: Table) -> str:
    """Return the input, the winner and the verdict, with advice if it is wrong."""
    lines = [("Input", f"{result['file']}: {cells.summary()}"), ("Network", network_text(result))]
    if result["seed"] is not None:
        lines.append(("Seed", str(result["seed"])))
    if result["settled"]:
        lines.append(("Winner", _cell_text(result)))
        verdict = f"{'the' if result['correct'] else 'WRONG: not the'} {cells.goal} cell"
        lines.append(("Outcome", f"{verdict}, settled at t = {result['time']:g}"))
    else:
        lines.append(("Winner", f"none: the network never settled on one cell, up to t = {result['time']:g}"))
    if not result["correct"]:
        lines.append((cells.goal.capitalize(), _cell_text(result["best"])))
        centring = ", add --centred" * (not result["centred"])
        remedy = "Raise --p" if result["network"] == "local" else f"Lower --tau{centring}"
        lines.append(("Advice", f"{remedy}, or use the all-to-all network, which is always right."))
    if "trials" in result:
        rate = "{rate:.4g} (95% interval {low:.4g} to {high:.4g})".format(**result)
        counts = "{errors:,} wrong and {undecided:,} undecided in {trials:,} trials".format(**result)
        lines.append(("Error rate", f"{rate}: {counts}"))
    headings = ", leaving out any headings" * ("pixels" not in result)
    return headed([*lines, ("Note", f"Rows and columns count from 1{headings}.")])
