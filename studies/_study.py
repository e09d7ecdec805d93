"""What every study shares: its seed, its command line, and the table and figure that it writes."""

import argparse
from pathlib import Path

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

HERE = Path(__file__).parent
SEED, DPI = 1, 90

sns.set_theme(style="ticks")  # which also makes "r", "g" and "b" the colours of gd.plot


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
    figure.savefig(stem.with_suffix(".png"), dpi=DPI)
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep="", max_rows=40))
    print(f"\nWrote {stem}.csv and {stem}.png")
