"""Fig. 4 of Petrarca et al. (2015): a ring of 32 Chua's circuits, joined at v1 by 198 ohms."""

from _study import SEED, options, save
from _sync import RECORD, ring_of_circuits, wave
from matplotlib.figure import Figure

import graphdyn as gd


def main() -> None:
    chosen = options(__doc__)
    ring = ring_of_circuits()
    table = gd.sweep(ring, trials=2 if chosen.quick else 16, measure=wave, seed=SEED, **RECORD)
    shown = table["winding"].idxmax()
    run = gd.simulate(ring, transient=0.05, t_end=0.052, samples=1000, seed=table["seed"][shown])
    spectrum = gd.stability.lyapunov(ring, k=1, x0=run.final, t_end=0.005 if chosen.quick else 0.2, seed=SEED)
    table.loc[shown, ["exponent", "error"]] = spectrum.exponents[0], spectrum.errors[0]

    figure = Figure(figsize=(12, 8), layout="constrained")
    (portrait, diagram), (picture, matrix) = figure.subplots(2, 2)
    gd.plot.phase_portrait(run, "v1", "v2", ax=portrait).set_title("all 32 nodes, with a dot at one instant")
    for node in (1, 4, 8, 16):
        diagram.plot(run["v1"][0], run["v1"][node], linewidth=1, label=f"node {node}")
    diagram.set(xlabel="v1 of node 0 (V)", ylabel="v1 (V)", title="synchronisation diagrams")
    diagram.legend(loc="center", fontsize="small")
    gd.plot.space_time(run, "v1", ax=picture)
    gd.plot.distance_matrix(run, "v1", ax=matrix)
    save(chosen.out / "chua_wave", table.drop(columns=["seed", "status"]), figure)


if __name__ == "__main__":
    main()
