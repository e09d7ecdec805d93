"""What the winner-take-all studies share: the inputs and figures of Devoe (2012), options and output."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

import topologies as tp

HERE = Path(__file__).parent
SEED = 1
VALUES = {size: tp.read_numbers(HERE / "data" / f"devoe-{size}.csv") for size in ("4x4", "10x10")}
T_END = {"4x4": 10, "10x10": 5}
PUBLISHED = {("4x4", 1e-3): 0.15, ("4x4", 1e-4): 0.02, ("10x10", 1e-4): 0.07}  # each from 100 trials
NETWORKS = {"thesis": False, "centred": True}  # name: centred
COLOURS = {"thesis": "tab:red", "centred": "tab:blue"}

sns.set_theme(style="ticks")


def stepping(tau: float) -> dict[str, Any]:
    """Return a fixed step that is cheaper than error control, and gives the same rates."""
    return {"method": "heun", "dt": min(tau, 1e-3)}


def options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default=HERE / "results", help="the folder to write to")
    parser.add_argument("--quick", action="store_true", help="a rough version, in a few seconds")
    chosen = parser.parse_args()
    if chosen.quick and chosen.out == HERE / "results":
        parser.error("--quick would overwrite the full results: give --out too")
    chosen.out.mkdir(parents=True, exist_ok=True)
    return chosen


def save(stem: Path, table: pd.DataFrame, figure: Figure) -> None:
    table.to_csv(stem.with_suffix(".csv"), index=False, float_format="%.4g")
    sns.despine(figure)
    figure.savefig(stem.with_suffix(".png"), dpi=90)
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep="", max_rows=40))
    print(f"\nWrote {stem}.csv and {stem}.png")
