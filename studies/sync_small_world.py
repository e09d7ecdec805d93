"""The README's example: a ring of 30 Lorenz systems, with rare and with frequent blinking shortcuts."""

import pandas as pd
from _study import SEED, options, save
from _sync import small_world
from matplotlib.figure import Figure

import graphdyn as gd


def main() -> None:
    chosen = options(__doc__)
    figure, rows = Figure(figsize=(12, 3.4), layout="constrained"), []
    for p, ax in zip([0.01, 0.1], figure.subplots(1, 2), strict=True):
        run = gd.simulate(small_world(p, tau=0.01, strength=10), t_end=10, seed=SEED)
        gd.plot.space_time(run, "x", ax=ax).set_title(f"p = {p}")
        rows.append({"p": p, "time_to_sync": gd.metrics.time_to_sync(run, "x")})
    save(chosen.out / "sync_small_world", pd.DataFrame(rows), figure)


if __name__ == "__main__":
    main()
