"""Explosive synchronisation: Kuramoto oscillators on a scale-free graph, each as fast as its degree.

The order jumps as the coupling rises, and holds as it falls. With the same frequencies shuffled, it does
neither.
"""

import numpy as np
from _study import SEED, options, save
from matplotlib.figure import Figure

import graphdyn as gd
import topologies as tp


def main() -> None:
    chosen = options(__doc__)
    graph = tp.barabasi_albert(30 if chosen.quick else 500, 3, seed=SEED)
    degrees = graph.degree.to_numpy()
    frequencies = {"degree": degrees, "shuffled": np.random.default_rng(SEED).permutation(degrees)}
    up = np.linspace(0.2, 2, 4 if chosen.quick else 37)

    def network(frequencies: np.ndarray, strength: float) -> gd.Network:
        links = gd.Fixed(graph, gd.couplings.sine(strength=strength))
        return gd.Network(gd.models.kuramoto(omega=frequencies), links)

    table = gd.sweep(
        network,
        {"frequencies": frequencies, "strength": [*up, *up[::-1]]},
        carry="strength",
        transient=20,
        t_end=40,
        samples=101,
        dt=0.005,  # error control would slacken as the phases wind up
        measure={"order": lambda run: gd.metrics.order_parameter(run).mean()},
        seed=SEED,
    )
    table["direction"] = np.where(table["step"] < len(up), "rising", "falling")

    figure = Figure(figsize=(11, 4.3), layout="constrained")
    titles = ["frequency = degree", "the same frequencies, shuffled"]
    for name, title, ax in zip(frequencies, titles, figure.subplots(1, 2, sharey=True), strict=True):
        for direction, style in {"rising": ">-", "falling": "<-"}.items():
            part = table[(table["frequencies"] == name) & (table["direction"] == direction)]
            ax.plot(part["strength"], part["order"], style, markersize=5, label=f"coupling {direction}")
        ax.set(xlabel="coupling strength", ylabel="order parameter r", title=title, ylim=(0, 1))
        ax.legend()
    save(chosen.out / "sync_explosive", table[["frequencies", "direction", "strength", "order"]], figure)


if __name__ == "__main__":
    main()
