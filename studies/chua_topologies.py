"""Fig. 3 of Petrarca et al. (2015): the distance between Chua's circuits against the link resistance.

Every topology of the chapter, with identical circuits and with components that differ by up to 1%.
"""

import numpy as np
import pandas as pd
from _study import SEED, options, save
from _sync import OUTER, RECORD
from matplotlib.figure import Figure

import graphdyn as gd
import topologies as tp


def graphs(n: int) -> dict[str, tp.Topology]:
    """Return the chapter's topologies, read from their names."""
    random = tp.erdos_renyi(n, 0.4, seed=SEED, connected=True)
    near_all = tp.as_topology(pd.DataFrame({"source": [0, 0, 0, 1, 1], "target": [1, 2, 3, 2, 3]}))
    others = {
        4: {"all-to-all": tp.complete(4), "near all": near_all, "random": random},
        8: {"hub": tp.wheel(8), "second near": tp.ring(8, k=2), "random": random},
        16: {"double ring": tp.prism(16), "double array": tp.ladder(16), "4x4 matrix": tp.lattice(4, 4)},
    }
    return {"ring": tp.ring(n), "array": tp.path(n), "star": tp.star(n), **others[n]}


def with_tolerances(
    chosen: dict[str, tp.Topology], joined: str, predicted: pd.Series, trials: int
) -> pd.DataFrame:
    def circuits(topology: str, resistance: float, rng: np.random.Generator) -> gd.Network:
        graph, nominal = chosen[topology], gd.models.chua_circuit.parameters
        parts = {name: nominal[name] * rng.uniform(0.99, 1.01, len(graph)) for name in ("R", "C1", "C2", "L")}
        links = gd.Fixed(graph, gd.couplings.resistor(joined, resistance=resistance))
        return gd.Network(gd.models.chua_circuit(**parts), links)

    points = [
        (name, resistance)
        for name, limit in predicted.items()
        for resistance in [
            *np.geomspace(min(100, limit / 2), 0.7 * limit, 5, endpoint=False),
            *limit * np.geomspace(0.7, 1.1, 11),
            *limit * np.array([1.5, 2.2, 3.5]),
        ]
    ]
    measure = {"rms": gd.metrics.rms_distance, "amplitude": gd.metrics.amplitude}
    over = pd.DataFrame(points, columns=["topology", "resistance"])
    return gd.sweep(circuits, over, trials=trials, measure=measure, seed=SEED, **RECORD)


def findings(trials: pd.DataFrame, predicted: float) -> pd.Series:
    """Sum up one graph's trials with tolerances."""
    inner = trials["amplitude"] < OUTER
    share = ((trials["rms"] < 0.1) & inner).groupby(trials["resistance"]).mean()
    medians = trials.groupby("resistance")["rms"].median()
    return pd.Series(
        {
            "measured_1pc": share.lt(0.5).idxmax() if share.iloc[0] >= 0.5 else np.nan,
            "rms_1pc_strongest": medians.iloc[0],
            "rms_1pc_at_70pc": medians[: 0.701 * predicted].iloc[-1],
        }
    )


def main() -> None:
    chosen = options(__doc__)
    cases = [(4, "v1")] if chosen.quick else [(4, "v1"), (8, "v1"), (16, "v1"), (8, "v2")]
    trials = 2 if chosen.quick else 16
    figure = Figure(figsize=(14, 3.6 * len(cases)), layout="constrained")
    tables = []
    for (n, joined), (left, right) in zip(cases, figure.subplots(len(cases), 2, squeeze=False), strict=True):
        named = {"ring": tp.ring(n)} if chosen.quick else graphs(n)
        result = gd.stability.compare(named, coupling=joined, trials=trials, seed=SEED)
        table = result.summary.set_index("topology")[["nodes", "lambda2", "predicted", "measured", "ratio"]]
        table.insert(0, "joined", joined)
        boxed = result
        if result.starts != "box":
            boxed = gd.stability.compare(named, coupling=joined, trials=trials, starts="box", seed=SEED)
        table["ratio_random_starts"] = boxed.summary["ratio"].to_numpy()
        beyond = result.table[
            result.table["resistance"] > 1.2 * result.table["topology"].map(table["predicted"])
        ]
        table["beyond_on_outer_cycle"] = beyond.groupby("topology")["left_attractor"].mean()
        table["beyond_in_step_there"] = (
            beyond["outcome"].eq("other attractor").groupby(beyond["topology"]).mean()
        )

        real = with_tolerances(named, joined, table["predicted"], trials)
        found = {name: findings(part, table["predicted"][name]) for name, part in real.groupby("topology")}
        tables.append(table.join(pd.DataFrame(found).T).reset_index())

        result.plot(left).set_title(f"{n} identical circuits joined at {joined}")
        left.get_legend().remove()
        outer = real["amplitude"] > OUTER
        gd.plot.distance_vs_coupling(
            real, "resistance", thresholds=table["predicted"], other_attractor=outer, unit="Ω", ax=right
        ).set_title("with ±1% on R, C1, C2 and L")
    save(chosen.out / "chua_topologies", pd.concat(tables), figure)


if __name__ == "__main__":
    main()
