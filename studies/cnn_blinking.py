"""How fast a template's links must blink for its result to hold: the question of Devoe (2012), on images."""

import numpy as np
import pandas as pd
import seaborn as sns
from _cnn import marker, shapes, show
from _study import SEED, options, save
from matplotlib.figure import Figure

import graphdyn as gd

SIDE, P = 24, 0.5
T_END = 60  # the fixed networks have all settled by then
TAUS = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5]
SHOWN_TAU = 0.2
IMAGE = shapes(SIDE)
STARTS = {"hole_filling": None, "recall": marker(SIDE), "shadow": None, "connected_components": None}


def trials(name: str, taus: list[float], count: int) -> pd.DataFrame:
    """Return each trial's picture, and how many of its pixels differ from the fixed network's."""
    right = gd.cnn.apply(name, IMAGE, STARTS[name]) > 0
    table = gd.sweep(
        lambda tau: gd.cnn.network(name, IMAGE, tau=tau, p=P),
        over={"tau": taus},
        trials=count,
        x0=gd.cnn.start(name, IMAGE, STARTS[name]),
        # A blinking network never rests, so a pixel is read from its mean over the last unit of time.
        transient=T_END - 1,
        t_end=T_END,
        samples=11,
        method="heun",
        dt=0.05,
        seed=SEED,
        measure={"picture": lambda run: gd.cnn.outputs(run, IMAGE.shape).mean(axis=0) > 0},
    )
    wrong = [np.count_nonzero(picture != right) for picture in table["picture"]]
    return table.assign(template=name, wrong=wrong, exact=np.equal(wrong, 0))


def main() -> None:
    chosen = options(__doc__)
    taus, count = ([SHOWN_TAU], 2) if chosen.quick else (TAUS, 48)
    runs = pd.concat([trials(name, taus, count) for name in STARTS])
    table = runs.groupby(["template", "tau"], sort=False, as_index=False).agg(
        trials=("exact", "size"), exact=("exact", "mean"), wrong_pixels=("wrong", "mean")
    )
    figure = Figure(figsize=(11, 5), layout="constrained", facecolor="0.94")
    left, right = figure.subfigures(1, 2, width_ratios=(3, 2))
    ax = left.subplots()
    sns.lineplot(table, x="tau", y="exact", hue="template", style="template", markers=True, ax=ax)
    ax.set(xscale="log", xlabel="switching time τ", ylabel="share of trials with every pixel right")
    sns.move_legend(ax, "upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, title=None, frameon=False)
    ax.set_title(f"{SIDE}x{SIDE} pixels, p = {P}, read at t = {T_END}")
    right.suptitle(f"one trial at τ = {SHOWN_TAU}", fontsize=12)
    examples = runs[(runs["tau"] == SHOWN_TAU) & (runs["trial"] == 0)]
    for panel, run in zip(right.subplots(2, 2).flat, examples.itertuples(), strict=True):
        show(panel, run.picture, f"{run.template}\n{run.wrong} pixels wrong")
    save(chosen.out / "cnn_blinking", table, figure)


if __name__ == "__main__":
    main()
