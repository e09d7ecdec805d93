"""Ring, star, tree and lattice as the fixed links of the blinking network, on the 4x4 input.

A graph may happen to suit where the large values lie, so they are also shuffled afresh in each trial.
"""

import numpy as np
from _study import SEED, options, save
from _wta import COLOURS, NETWORKS, VALUES, stepping
from matplotlib.figure import Figure
from scipy import stats

import graphdyn as gd
import topologies as tp

TAU = 1e-3
GRAPHS = {"ring": tp.ring(16), "star": tp.star(16), "tree": tp.tree(16), "lattice": tp.lattice(4, 4)}


def main() -> None:
    chosen = options(__doc__)
    values, count = VALUES["4x4"].ravel(), 8 if chosen.quick else 1000
    trials = gd.sweep(
        lambda graph, network: gd.wta.network(graph, TAU, centred=network),
        {"placement": ["row by row", "shuffled"], "network": NETWORKS, "graph": GRAPHS},
        trials=count,
        x0=lambda placement, rng: rng.permutation(values) if placement == "shuffled" else values,
        t_end=10,
        samples=2,
        seed=SEED,
        measure={"errors": lambda run: run.states[0].argmax() != run.states[-1].argmax()},
        **stepping(TAU),
    )
    groups = trials.groupby(["placement", "network", "graph"], sort=False, observed=True)
    table = groups["errors"].agg(trials="size", errors="sum", rate="mean").reset_index()
    table[["low", "high"]] = [
        stats.binomtest(k, count).proportion_ci(method="wilson") for k in table["errors"]
    ]
    table["links"] = [GRAPHS[name].number_of_edges for name in table["graph"]]
    table["traffic"] = [gd.wta.traffic(gd.wta.network(GRAPHS[name], TAU)) for name in table["graph"]]

    figure = Figure(figsize=(10, 4.5), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for ax, (placement, part) in zip(panels, table.groupby("placement", observed=True), strict=True):
        for network, rows in part.groupby("network", sort=False, observed=True):
            bars = np.abs([rows["rate"] - rows["low"], rows["high"] - rows["rate"]])
            ax.errorbar(rows["graph"], rows["rate"], bars, fmt="o", color=COLOURS[network], label=network)
        ax.set(title=f"values {placement}, τ = {TAU:g}", xlabel="local graph", ylim=(0, 1), xmargin=0.15)
    panels[0].set_ylabel("error rate, with 95% interval")
    panels[0].legend(title="network", ncols=2)
    save(chosen.out / "wta_local_graphs", table, figure)


if __name__ == "__main__":
    main()
