"""Ring, star and lattice as they grow: where Chua's circuits and Rössler oscillators synchronise.

The circuit needs only enough coupling, so lambda2 decides. The Rössler oscillator also fails under too
much, so its window closes once the eigenratio is too large.
"""

import math

import numpy as np
import pandas as pd
import seaborn as sns
from _study import SEED, options, save
from matplotlib.figure import Figure

import graphdyn as gd
import topologies as tp

FAMILIES = {"ring": tp.ring, "star": tp.star, "lattice": lambda n: tp.lattice(math.isqrt(n), math.isqrt(n))}
MODELS = {"Chua's circuit at v1": gd.models.chua_circuit(), "Rössler (c = 9) at x": gd.models.rossler(c=9)}
SIMULATED, PREDICTED = [4, 9, 16, 25], [36, 64, 144, 400]


def main() -> None:
    chosen = options(__doc__)
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    plans = [([4], 1)] if chosen.quick else [(SIMULATED, 8), (PREDICTED, 0)]
    models, rows = list(MODELS.items())[: 1 if chosen.quick else None], []
    for (name, model), ax in zip(models, figure.subplots(1, 2), strict=False):
        for sizes, trials in plans:
            graphs = {(family, n): build(n) for family, build in FAMILIES.items() for n in sizes}
            result = gd.stability.compare(graphs, model, trials=trials, seed=SEED)
            for row in result.summary.itertuples():
                ends = [
                    (ranges or [(np.nan, np.nan)])[0] for ranges in (row.predicted_range, row.measured_range)
                ]
                rows.append([name, *row.topology, row.lambda2, row.eigenratio, *np.ravel(ends), row.agrees])
        columns = ["model", "family", "nodes", "lambda2", "eigenratio", "low", "high"]
        table = pd.DataFrame(rows, columns=[*columns, "measured_low", "measured_high", "agrees"])
        for family, colour in zip(FAMILIES, sns.color_palette(), strict=False):
            part = table[(table["model"] == name) & (table["family"] == family)]
            ax.plot(part["nodes"], part["high"], color=colour, label=family)
            ax.plot(part["nodes"], part["low"].where(part["low"] > 0), "--", color=colour)
            ax.plot(
                part["nodes"], part[["measured_low", "measured_high"]], "o", color=colour, fillstyle="none"
            )
        label = result.parameter + f" ({result.unit})" * bool(result.unit)
        ax.set(xscale="log", yscale="log", xlabel="nodes", ylabel=label, title=name)
        ax.set_xticks(ticks := table["nodes"].unique(), map(str, ticks))
        ax.set_xticks([], minor=True)
        ax.legend()
    figure.suptitle("Synchrony is predicted below a solid line and above a dashed one. Circles are measured.")
    save(chosen.out / "sync_scaling", table, figure)


if __name__ == "__main__":
    main()
