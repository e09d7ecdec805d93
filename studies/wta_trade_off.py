"""The trade-off of Devoe (2012): the slowest switching, and so the least traffic, for a given error rate."""

import math

import pandas as pd
from _study import SEED, options, save
from _wta import COLOURS, NETWORKS, PUBLISHED, VALUES
from matplotlib.figure import Figure

import graphdyn as gd

# 0.15 is the rate that the thesis reports at tau = 0.001.
RATES = [0.5, 0.3, 0.15]


def main() -> None:
    chosen = options(__doc__)
    values = VALUES["4x4"]
    figure = Figure(figsize=(7.5, 5), layout="constrained")
    ax = figure.subplots()
    published = {rate: tau for (size, tau), rate in PUBLISHED.items() if size == "4x4"}
    rows = []
    for network, centred in NETWORKS.items():
        for rate in [0.8] if chosen.quick else RATES:
            # No step crosses a switch, so this dt is min(tau, 0.001).
            best = gd.wta.slowest_switching(
                values, rate, 16 if chosen.quick else 400, centred=centred, seed=SEED, method="heun", dt=1e-3
            )
            found = {name: getattr(best, name) for name in ("tau", "traffic", "rate", "low", "high")}
            published_tau = math.nan if centred else published.get(rate, math.nan)
            rows.append({"network": network, "allowed": rate, **found, "published_tau": published_tau})
    table = pd.DataFrame(rows)
    for network, part in table.groupby("network", sort=False):
        ax.plot(part["traffic"], part["allowed"], "o-", color=COLOURS[network], label=f"{network} network")
        for row in part.itertuples():
            ax.annotate(f"τ = {row.tau:.2g}", (row.traffic, row.allowed), (6, 4), textcoords="offset points")
    traffic = [gd.wta.traffic(gd.wta.network(values.shape, tau)) for tau in published.values()]
    ax.plot(traffic, list(published), "kD", label="published rates")
    ax.set(xscale="log", xlabel="least traffic, in messages per unit time", ylabel="error rate allowed")
    ax.set(title="4x4, p = 0.1", xmargin=0.2, ymargin=0.1)
    ax.set_ylim(bottom=0)
    ax.legend()
    save(chosen.out / "wta_trade_off", table, figure)


if __name__ == "__main__":
    main()
