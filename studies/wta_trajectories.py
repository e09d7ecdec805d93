"""Figs. 10, 11, 12 and 15 of Devoe (2012): blinking and all-to-all networks on the thesis's two matrices.

Each figure of the thesis shows a run picked for its outcome. Here it is the first of 100 trials that ends
that way, and the table says how many of the 100 went wrong.
"""

import numpy as np
import pandas as pd
from _study import SEED, options, save
from _wta import PUBLISHED, T_END, VALUES, stepping
from matplotlib.figure import Figure

import graphdyn as gd

FIGURES = {  # input, tau, and whether the run shown is right
    "Fig. 10": ("4x4", 1e-3, True),
    "Fig. 11": ("4x4", 1e-3, False),
    "Fig. 12": ("4x4", 1e-2, False),
    "Fig. 15": ("10x10", 1e-4, True),
}
LOSER = (2, 3)  # the cell (3, 4) of Figs. 10 and 11


def place(position: int, shape: tuple[int, ...]) -> str:
    row, column = np.unravel_index(position, shape)
    return f"({row + 1}, {column + 1})"


def main() -> None:
    chosen = options(__doc__)
    count = 8 if chosen.quick else 100
    figure = Figure(figsize=(14, 6), layout="constrained")
    rows = []
    for axes, (name, (size, tau, right)) in zip(figure.subplots(2, 4).T, FIGURES.items(), strict=True):
        values = VALUES[size]
        net, largest = gd.wta.network(values.shape, tau), values.argmax()
        settings = {"t_end": T_END[size], "x0": values.ravel(), **stepping(tau)}
        leader = {"winner": lambda run: run.final["x"].idxmax()}
        trials = gd.sweep(net, trials=count, samples=1, seed=SEED, measure=leader, **settings)
        is_right = trials["winner"] == largest
        shown = trials.loc[(is_right == right).idxmax()]
        blinking = gd.simulate(net, seed=shown["seed"], **settings)["x"]
        all_to_all = gd.simulate(gd.wta.network(values.shape), **settings)["x"]

        cells = {"losing": np.ravel_multi_index(LOSER, values.shape), "largest": largest}
        for ax, (role, cell) in zip(axes, cells.items(), strict=True):
            ax.plot(blinking[cell], color="r", linewidth=0.8, label="blinking")
            ax.plot(all_to_all[cell], color="b", label="all-to-all")
            ax.set(xlabel="t", ylabel=f"x of {role} cell {place(cell, values.shape)}")
        verdict = "right" if shown["winner"] == largest else "wrong"
        winner = place(shown["winner"], values.shape)
        axes[0].set_title(f"{name}: {size}, τ = {tau:g}\n{winner} wins: {verdict}")
        rows.append(
            {
                "figure": name,
                "input": size,
                "tau": tau,
                "seed": shown["seed"],
                "all_to_all_winner": place(all_to_all.iloc[-1].idxmax(), values.shape),
                "blinking_winner": winner,
                "trials": count,
                "rate": 1 - is_right.mean(),
                "published": PUBLISHED.get((size, tau)),
            }
        )
    figure.axes[0].legend()
    print("Cells are (row, column), counted from 1. A rate is the share of trials that pick a wrong cell.\n")
    save(chosen.out / "wta_trajectories", pd.DataFrame(rows), figure)


if __name__ == "__main__":
    main()
