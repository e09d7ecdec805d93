"""The window of opportunity of Jeter and Belykh (2015).

Two Rössler oscillators do not synchronise on their averaged link, but do if it blinks at the right pace.
"""

from _study import SEED, options, save
from matplotlib.figure import Figure

import graphdyn as gd
import topologies as tp

TAUS = [0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10]


def pair(tau: float) -> gd.Network:
    link = gd.Blinking(tp.path(2), gd.couplings.diffusive("x", strength=7), p=0.5, tau=tau)
    return gd.Network(gd.models.rossler(c=7), link)


def main() -> None:
    chosen = options(__doc__)
    settings = {"t_end": 200 if chosen.quick else 40_000, "seed": SEED}
    table = gd.stability.transverse_exponent(pair, {"tau": TAUS}, **settings)[["tau", "exponent", "error"]]
    averaged = gd.stability.transverse_exponent(pair(1).averaged(), **settings).exponent

    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    ax = figure.subplots()
    ax.axhline(0, color="0.3", linewidth=0.8)
    ax.axhline(averaged, color="k", linestyle="--", label="averaged link")
    ax.errorbar("tau", "exponent", "error", data=table, fmt="o-", label="blinking link")
    stable = table["exponent"] < 0
    ax.fill_between(TAUS, table["exponent"], where=stable, interpolate=True, alpha=0.15, label="stable")
    ax.set(xscale="log", xlabel="switching time τ", ylabel="transverse exponent (per unit time)")
    ax.legend()
    save(chosen.out / "sync_blinking_rossler", table.assign(averaged=averaged), figure)


if __name__ == "__main__":
    main()
