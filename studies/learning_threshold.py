"""The 0/1 perceptron's efficiency against its threshold, beside the peak that Secco et al. (2015) report."""

import itertools
import math

import pandas as pd
import seaborn as sns
from _learning import memorise
from _study import options, save
from matplotlib.figure import Figure

THRESHOLDS = [0.06, 0.1, 0.13, 0.16, 0.2, 0.25, 0.3, 0.36]
PUBLISHED = {0.16: 0.68}  # for CP, at a size, load and number of states that are not stated
LOAD_STEP = 0.02


def capacity(instance: int, **settings: object) -> float:
    """Return the last load that is solved before the first that is not."""
    loads = (LOAD_STEP * step for step in itertools.count(1))
    return next(alpha for alpha in loads if memorise(alpha, instance, **settings) < 1) - LOAD_STEP


def main() -> None:
    chosen = options(__doc__)
    thresholds, instances, sweeps = ([0.16], 1, 10) if chosen.quick else (THRESHOLDS, 10, 1000)
    rows = []
    for rule, threshold, instance in itertools.product(["cp", "sbpi"], thresholds, range(instances)):
        settings = {"rule": rule, "threshold": threshold}
        stored = capacity(instance, max_iter=sweeps, **settings)
        correct = memorise(1, instance, max_iter=sweeps // 10, **settings)
        rows.append(settings | {"capacity": stored, "correct": correct})
    found = pd.DataFrame(rows)
    table = found.groupby(["rule", "threshold"], as_index=False).agg(
        capacity=("capacity", "mean"),
        capacity_error=("capacity", "sem"),
        correct=("correct", "mean"),
        correct_error=("correct", "sem"),
    )
    table["published"] = table["threshold"].map(PUBLISHED).where(table["rule"] == "cp", math.nan)

    found["rule"] = found["rule"].str.upper()
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    labels = {"capacity": "mean capacity, in patterns per synapse", "correct": "share right, of N patterns"}
    for ax, (column, label) in zip(figure.subplots(1, 2), labels.items(), strict=True):
        sns.lineplot(found, x="threshold", y=column, hue="rule", errorbar="se", marker="o", ax=ax)
        ax.plot(list(PUBLISHED), list(PUBLISHED.values()), "kD", label="published, CP")
        ax.set(xlabel="threshold / N", ylabel=label)
        ax.legend()
    figure.suptitle("0/1 synapses, N = 1001, K = 40")
    save(chosen.out / "learning_threshold", table, figure)


if __name__ == "__main__":
    main()
