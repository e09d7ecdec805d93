"""How far the blinking 4x4 network strays from its averaged trajectory, against the switching time.

Averaging predicts a deviation that shrinks as the square root of tau, until a run picks another winner.
"""

import numpy as np
import pandas as pd
import seaborn as sns
from _study import SEED, options, save
from _wta import COLOURS, NETWORKS, VALUES, stepping
from matplotlib.figure import Figure

import graphdyn as gd

TAUS = [1e-2, 3e-3, 1e-3, 3e-4, 1e-4]
EARLY = 0.5  # before the leaders part


def main() -> None:
    chosen = options(__doc__)
    values = VALUES["4x4"]
    settings = {"t_end": 10, "samples": 201, "x0": values.ravel()}
    averaged = gd.simulate(gd.wta.network(values.shape, TAUS[0]).averaged(), **settings)
    trials = gd.sweep(
        lambda network, tau: gd.wta.network(values.shape, tau, centred=network),
        {"network": NETWORKS, "tau": TAUS[:3] if chosen.quick else TAUS},
        trials=8 if chosen.quick else 200,
        seed=SEED,
        method="heun",
        dt=lambda tau: stepping(tau)["dt"],
        measure={"square": lambda run: gd.metrics.deviation(run, averaged).to_numpy() ** 2},
        **settings,
    )
    squares = pd.DataFrame(
        np.stack(trials["square"]), pd.MultiIndex.from_frame(trials[["network", "tau"]]), averaged.t
    )
    mean_square = squares.groupby(["network", "tau"], sort=False, observed=True).mean()
    windows = {"rms_early": mean_square.loc[:, :EARLY], "rms_whole": mean_square}
    table = pd.DataFrame({name: part.mean(axis=1) ** 0.5 for name, part in windows.items()}).reset_index()

    figure = Figure(figsize=(14, 4.5), layout="constrained")
    *in_time, scaling = figure.subplots(1, 3, sharey=True)
    for ax, network in zip(in_time, NETWORKS, strict=True):
        curves = mean_square.loc[network].iloc[:, 1:] ** 0.5
        for (tau, curve), colour in zip(curves.iterrows(), sns.color_palette("viridis", 5), strict=False):
            ax.plot(curve, color=colour, label=f"τ = {tau:g}")
        ax.set(xlabel="t", title=f"{network} network")
        rows = table[table["network"] == network]
        power = np.polyfit(np.log(rows["tau"]), np.log(rows["rms_early"]), 1)[0]
        table.loc[rows.index, "early_power_of_tau"] = power
        label, colour = f"{network}, t ≤ {EARLY}: slope {power:.2f}", COLOURS[network]
        scaling.loglog(rows["tau"], rows["rms_early"], "o-", color=colour, label=label)
        scaling.loglog(rows["tau"], rows["rms_whole"], "s--", color=colour, label=f"{network}, whole run")
    in_time[0].set_ylabel("RMS deviation over cells and trials")
    in_time[0].legend(fontsize="small", ncols=2, loc="lower right")
    scaling.set(xlabel="switching time τ", title="averaged over time")
    scaling.legend(fontsize="small")
    save(chosen.out / "wta_deviation", table, figure)


if __name__ == "__main__":
    main()
