"""What each function of gd.plot draws."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _study import DPI, SEED, options, save
from matplotlib.figure import Figure

import graphdyn as gd
import topologies as tp

NODE, LINK = gd.models.rossler(c=9), gd.couplings.diffusive("x")
GRAPHS = {"ring": tp.ring(6), "complete": tp.complete(6)}


def network(topology: tp.Topology, strength: float) -> gd.Network:
    return gd.Network(NODE, gd.Fixed(topology, LINK(strength=strength)))


def main() -> None:
    chosen = options(__doc__)
    run = gd.simulate(network(GRAPHS["ring"], 0.08), transient=200, t_end=300, samples=4001, seed=SEED)
    grid, sine = tp.lattice(5, 5), gd.couplings.sine(strength=0.4)
    shortcuts = gd.Blinking(tp.complement(grid), sine, p=0.02, tau=0.5)
    phases = gd.simulate(gd.Network(gd.models.kuramoto(), gd.Fixed(grid, sine), shortcuts), 8, seed=SEED)
    theory = gd.stability.msf(NODE, LINK, seed=SEED)
    over = {"topology": GRAPHS, "strength": np.geomspace(0.01, 0.6, 3 if chosen.quick else 25)}
    measure = {"rms": gd.metrics.rms_distance}
    scan = gd.sweep(network, over, trials=4, transient=400, t_end=500, measure=measure, seed=SEED)
    thresholds = {name: theory.sync_range(graph) for name, graph in GRAPHS.items()}

    panels = {
        "time_series": lambda ax: gd.plot.time_series(run, "x", ax=ax),
        "space_time": lambda ax: gd.plot.space_time(run, "x", ax=ax),
        "phase_portrait": lambda ax: gd.plot.phase_portrait(run, "x", "y", ax=ax),
        "sync_diagram": lambda ax: gd.plot.sync_diagram(run, "x", nodes=[0, 3], ax=ax),
        "distance_matrix": lambda ax: gd.plot.distance_matrix(run, "x", ax=ax),
        "network": lambda ax: gd.plot.network(phases, t=1, ax=ax),
        "distance_vs_coupling": lambda ax: gd.plot.distance_vs_coupling(
            scan, "strength", thresholds=thresholds, ax=ax
        ),
        "stability_function": lambda ax: gd.plot.stability_function(theory, ax=ax),
    }
    figure, files = Figure(figsize=(13, 15), layout="constrained"), dict.fromkeys(panels, "plot_gallery.png")
    for (name, draw), part in zip(panels.items(), figure.subfigures(4, 2).flat, strict=True):
        draw(part.subplots())
        part.suptitle(f"gd.plot.{name}", family="monospace")
    for name in ("phase_portraits", "sync_diagrams"):
        files[name] = f"plot_gallery_{name}.png"
        getattr(gd.plot, name)(run, "x").savefig(chosen.out / files[name], dpi=DPI)
    files["animate"] = "plot_gallery_animate.gif"
    film = gd.plot.animate(phases, frames=2 if chosen.quick else 16, fps=2)
    film.save(chosen.out / files["animate"], writer="pillow", dpi=0.7 * DPI)
    plt.close("all")
    save(chosen.out / "plot_gallery", pd.DataFrame(files.items(), columns=["function", "file"]), figure)


if __name__ == "__main__":
    main()
