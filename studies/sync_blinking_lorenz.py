"""The coupling that a ring of 30 Lorenz systems needs when every other pair blinks (Devoe, 2012, Fig. 1)."""

import numpy as np
import pandas as pd
import seaborn as sns
from _study import SEED, options, save
from _sync import small_world
from matplotlib.figure import Figure

import graphdyn as gd


def crossing(scan: pd.DataFrame) -> float:
    """Return the strength at which the exponent falls through zero for the last time."""
    exponents, logs = scan["exponent"].to_numpy(), np.log(scan["strength"].to_numpy())
    last = np.flatnonzero(exponents > 0).max(initial=-1)
    if not 0 <= last < len(scan) - 1:
        return np.nan
    return np.exp(np.interp(0, -exponents[last : last + 2], logs[last : last + 2]))


def main() -> None:
    chosen = options(__doc__)
    ps, taus = ([0.1], [0.1]) if chosen.quick else ([0.001, 0.003, 0.01, 0.03, 0.1], [0.001, 0.01, 0.1, 1])
    master = gd.stability.msf(gd.models.lorenz(), gd.couplings.diffusive("x"), seed=SEED)
    ring, shortcuts = (layer.graph.adjacency() for layer in small_world(1, 1, 1).layers)
    averaged = {p: master.sync_range(ring + p * shortcuts)[0][0] for p in [0, *ps]}
    points = [
        (p, tau, strength)
        for p in ps
        for tau in taus
        for strength in np.geomspace(0.8 * averaged[p], min((2 + 25 * tau**0.5) * averaged[p], 200), 8)
    ]
    over = pd.DataFrame(points, columns=["p", "tau", "strength"])
    scans = gd.stability.transverse_exponent(small_world, over, t_end=20 if chosen.quick else 500, seed=SEED)
    table = (
        scans.groupby(["p", "tau"])[["strength", "exponent"]].apply(crossing).reset_index(name="threshold")
    )
    table = table.assign(averaged=table["p"].map(averaged), ring_alone=averaged[0])

    figure = Figure(figsize=(7.5, 5), layout="constrained")
    ax = figure.subplots()
    ax.axhline(averaged[0], color="0.5", linestyle=":", label="the ring alone")
    for (tau, part), colour in zip(table.groupby("tau"), sns.color_palette("viridis", 4), strict=False):
        ax.loglog(part["p"], part["threshold"], "o-", color=colour, label=f"τ = {tau:g}")
    ax.plot(ps, [averaged[p] for p in ps], "k--", label="averaged network")
    ax.set(xlabel="probability p that a shortcut is on", ylabel="least strength that synchronises")
    ax.legend()
    save(chosen.out / "sync_blinking_lorenz", table, figure)


if __name__ == "__main__":
    main()
