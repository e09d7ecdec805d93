"""Local links alone cannot pick one winner (Devoe, 2012, section 3.2).

With the all-to-all parameters and no shortcuts, every cell loses. Retuning does not help: saturated cells
far apart do not feel each other, so any setting that holds one winner holds two.
"""

import numpy as np
import pandas as pd
from _study import options, save
from _wta import VALUES
from matplotlib.figure import Figure

import graphdyn as gd
import topologies as tp

LATTICE = tp.lattice(4, 4)
PATTERNS = {"one": [9], "two": [9, 3]}  # the cell (3, 2), and also (1, 4), four links away
TUNED = {"feedback": 4.0, "bias": 2.5}  # holds one winner, as 1 - feedback <= bias <= feedback - 1


def local_network(feedback: float, bias: float) -> gd.Network:
    """Inhibit the neighbours. The bias is net of those that lose, so that the border is no different."""
    cell = gd.models.cnn_cell(feedback=feedback, bias=bias - LATTICE.degree)
    return gd.Network(cell, gd.Fixed(LATTICE, gd.couplings.saturated(strength=-1)))


def start(winners: list[int]) -> np.ndarray:
    return np.where(np.isin(LATTICE.nodes, winners), 2.0, -2.0)


def is_held(run: gd.Run) -> bool:
    return bool((run.states[-1] * np.sign(run.states[0]) > 1).all())


def main() -> None:
    chosen = options(__doc__)
    steps = 6 if chosen.quick else 24
    grid = {"feedback": np.linspace(0.05, 4, steps), "bias": np.linspace(-3, 3, steps), "winners": PATTERNS}
    scan = gd.sweep(local_network, grid, x0=start, t_end=30, samples=2, measure={"held": is_held})
    held = scan.pivot(index=["feedback", "bias"], columns="winners", values="held").reset_index()

    figure = Figure(figsize=(14, 4.5), layout="constrained")
    *races, plane = figure.subplots(1, 3)
    values = VALUES["4x4"].ravel()
    networks = {
        "all-to-all parameters, p = 0": gd.wta.network((4, 4), p=0),
        "retuned: feedback {feedback:g}, bias {bias:g}".format(**TUNED): local_network(**TUNED),
    }
    counts = {}
    for ax, (name, net) in zip(races, networks.items(), strict=True):
        x = gd.simulate(net, t_end=8, x0=values)["x"]
        counts[f"winners on the 4x4 input; {name}"] = winners = (x.iloc[-1] > 0).sum()
        ax.plot(x, color="0.6", linewidth=0.8)
        ax.plot(x[values.argmax()], color="r", label="largest input")
        ax.set(title=f"{name}\n{winners} winners", xlabel="t", ylabel="x")
    races[0].legend()
    plane.scatter("feedback", "bias", data=held[~held["one"]], s=3, color="0.7", label="holds no lone winner")
    plane.scatter("feedback", "bias", data=held[held["one"]], s=55, color="C1", label="holds one")
    plane.scatter("feedback", "bias", data=held[held["two"]], s=8, color="black", label="holds two far apart")
    plane.set(title="which settings hold a pattern", xlabel="feedback", ylabel="bias")
    plane.legend(fontsize="small", loc="upper left", framealpha=1)
    counts |= {
        "settings tried": len(held),
        "settings that hold one winner": held["one"].sum(),
        "of those, settings that also hold two": (held["one"] & held["two"]).sum(),
    }
    save(chosen.out / "wta_local_links", pd.DataFrame(counts.items(), columns=["what", "count"]), figure)


if __name__ == "__main__":
    main()
