"""The hypercube experiment of Fiasché and Taisch (2015), scored on samples that no search has seen."""

import math

import numpy as np
import pandas as pd
import seaborn as sns
from _study import SEED, options, save
from matplotlib.figure import Figure
from sklearn.model_selection import StratifiedKFold

from graphdyn.learning import QPSOSearch, make_hypercube

METHODS = {
    "QPSO": {},
    "QPSO, paper": {"method": "paper"},
    "PSO": {"method": "pso"},
    "all features": {"select_features": False, "n_iter": 15},
    "shuffled labels": {},
}
PUBLISHED = {"QPSO, paper": 0.9, "PSO": 0.8, "all features": 0.6}
RELEVANT = {"f1", "f2"}


def searches(quick: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a row for each search, and all their histories."""
    rows, histories = [], []
    for seed in range(SEED, SEED + (1 if quick else 3)):
        X, labels = make_hypercube(60 if quick else 600, random_state=seed)
        for method, settings in METHODS.items():
            y = labels.to_numpy()
            if method == "shuffled labels":
                y = np.random.default_rng([seed, 1]).permutation(y)
            folds = StratifiedKFold(2 if quick else 10, shuffle=True, random_state=seed)
            for fold, (train, test) in enumerate(folds.split(X, y)):
                search = QPSOSearch(progress=False, random_state=100 * seed + fold, **settings)
                if quick:
                    search.set_params(n_iter=2, n_particles=4)
                chosen = set(search.fit(X.iloc[train], y[train]).get_feature_names_out())
                best = search.history_["best_score"]
                rows.append(
                    {
                        "method": method,
                        "accuracy": search.score(X.iloc[test], y[test]),
                        "inner": search.best_score_,
                        "first_iteration": best[0],
                        "last_gain": best.idxmax() + 1,
                        "features": len(chosen),
                        "has_pair": chosen >= RELEVANT,
                        "is_pair": chosen == RELEVANT,
                        **search.best_params_,
                    }
                )
                histories.append(search.history_.assign(method=method))
    return pd.DataFrame(rows), pd.concat(histories, ignore_index=True)


def main() -> None:
    chosen = options(__doc__)
    found, histories = searches(chosen.quick)
    groups = found.groupby("method", sort=False)
    table = groups.mean().assign(last_gain=groups["last_gain"].median())
    table.insert(0, "published", [PUBLISHED.get(method, math.nan) for method in table.index])
    table.insert(2, "error", groups["accuracy"].sem())

    figure = Figure(figsize=(13, 4.5), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    left.errorbar(
        table["accuracy"], table.index, xerr=2 * table["error"], fmt="o", label="held out, ± 2 s.e."
    )
    left.plot(table["inner"], table.index, "x", color="C1", label="score that won the search")
    left.plot(table["published"], table.index, "kD", label="published")
    left.set(xlabel="accuracy", title="Ten-fold outer validation")
    left.invert_yaxis()
    left.legend(loc="upper left", fontsize="small")
    selecting = histories[histories["method"].isin(list(METHODS)[:3])]
    for ax, column in ((middle, "mean_score"), (right, "n_features")):
        sns.lineplot(
            selecting, x="iteration", y=column, hue="method", errorbar=None, legend=ax is right, ax=ax
        )
    middle.set(ylabel="inner accuracy", title="Mean over the swarm")
    right.set(ylabel="features", title="Best candidate so far")
    save(chosen.out / "learning_hypercube", table.reset_index(), figure)


if __name__ == "__main__":
    main()
