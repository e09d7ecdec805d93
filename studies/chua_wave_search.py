"""A bounded search for the chaotic single-scroll wave of Petrarca et al. (2015), on 32 circuits at 198 ohms.

It varies R, r0, the joined voltage and the start. A wave has winding number 1, and is chaotic if the
ring's largest Lyapunov exponent is clearly positive.
"""

import numpy as np
import pandas as pd
import seaborn as sns
from _study import SEED, options, save
from _sync import LINK, OUTER, RECORD, RING, STILL, ring_of_circuits, wave
from matplotlib.figure import Figure

import graphdyn as gd

LINKS = [3000, 1500, 800, 400, LINK]  # ohms, for the start that tightens the ring step by step
CHAOS = 100  # 1/s; a lone double scroll has 1,400
KINDS = {
    "at rest": "0.85",
    "no wave, single scroll": "0.6",
    "no wave, both scrolls": "0.3",
    "outer cycle": "tab:olive",
    "wave, outer cycle": "tab:green",
    "wave, both scrolls": "tab:purple",
    "wave, single scroll": "tab:blue",
    "chaotic wave, single scroll": "tab:red",
}


def laid_out_wave() -> np.ndarray:
    """Return one turn of a lone circuit's single-scroll cycle, spread around the ring."""
    lone = gd.simulate(gd.models.chua_circuit(R=1900), transient=0.05, t_end=0.052, samples=4000, seed=SEED)
    phase = gd.metrics.phase(lone, "v2")[0].to_numpy()
    return lone.states[np.searchsorted(phase, 2 * np.pi * (1 + np.arange(RING) / RING)), 0]


def is_candidate(found: dict[str, float]) -> bool:
    return bool(found["winding"] == 1 and found["single_scroll"])


def describe(run: gd.Run) -> dict[str, float]:
    found = wave(run) | {"followed_up": False, "exponent": np.nan}
    if is_candidate(found) and run.point.get("link", LINK) == LINK:
        # A ripple that is still growing or dying would pass for a wave, and even for a chaotic one.
        run = gd.simulate(run.network, x0=run, transient=1, t_end=1.02, samples=RECORD["samples"])
        found |= wave(run) | {"followed_up": True}
        if is_candidate(found):
            spectrum = gd.stability.lyapunov(run.network, k=1, x0=run.final, t_end=0.2, seed=SEED)
            found["exponent"] = spectrum.exponents[0]
    return found


def kind(row: pd.Series) -> str:
    if row["swing"] < STILL:
        return "at rest"
    if is_candidate(row):
        return "chaotic " * (row["exponent"] > CHAOS) + "wave, single scroll"
    if row["amplitude"] > OUTER and not row["single_scroll"]:
        return "wave, " * (row["winding"] == 1) + "outer cycle"
    if row["winding"] == 1:
        return "wave, both scrolls"
    return "no wave, single scroll" if row["single_scroll"] else "no wave, both scrolls"


def main() -> None:
    chosen = options(__doc__)
    grid = {"joined": ["v1", "v2"], "r0": [0, 6, 12.5, 25], "R": np.arange(2000, 1499, -50)}
    if chosen.quick:
        grid = {"joined": ["v1"], "r0": [12.5], "R": [1800]}
    laid = laid_out_wave()

    def nudged(rng: np.random.Generator) -> np.ndarray:
        return laid * rng.normal(1, 0.01, laid.shape)  # an exact wave could stay on an unstable orbit

    starts = {
        "random": {"over": grid},
        "wave": {"over": grid, "x0": nudged},
        "wave, carried down R": {"over": grid, "x0": nudged, "carry": "R"},
        "wave, carried down the link": {"over": grid | {"link": LINKS}, "x0": nudged, "carry": "link"},
    }
    parts = {
        name: gd.sweep(ring_of_circuits, measure=describe, seed=SEED, **RECORD, **how)
        for name, how in starts.items()
    }
    table = pd.concat(parts, names=["start"]).reset_index("start").reset_index(drop=True)
    table = table[table["link"].fillna(LINK) == LINK].drop(
        columns=["link", "step", "trial", "seed", "status"]
    )
    table["kind"] = table.apply(kind, axis=1)

    figure = Figure(figsize=(9, 8.5), layout="constrained")
    ax = figure.subplots()
    rows = table.apply("{0.joined}, r0 = {0.r0:g} Ω: {0.start}".format, axis=1)
    shown = table.assign(row=rows).sort_values(["joined", "r0"], kind="stable")
    sns.scatterplot(
        shown, x="R", y="row", hue="kind", hue_order=list(KINDS), palette=KINDS, marker="s", s=150, ax=ax
    )
    sns.move_legend(ax, "upper left", bbox_to_anchor=(1, 1), frameon=False, title=None)
    ax.set(xlabel="R (Ω)", ylabel="joined voltage, r0 and start")
    save(chosen.out / "chua_wave_search", table, figure)


if __name__ == "__main__":
    main()
