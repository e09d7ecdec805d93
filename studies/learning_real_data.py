"""The same search on scikit-learn's wine and breast-cancer data, beside two standard classifiers."""

import pandas as pd
import seaborn as sns
from _study import SEED, options, save
from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from graphdyn.learning import ESNNClassifier, QPSOSearch

DATA = {"wine": load_wine, "breast cancer": load_breast_cancer}


def main() -> None:
    chosen = options(__doc__)
    classifiers = {
        "spiking, searched": QPSOSearch(n_iter=1 if chosen.quick else 100, progress=False, random_state=SEED),
        "spiking, defaults": ESNNClassifier(),
        "5 nearest neighbours": make_pipeline(StandardScaler(), KNeighborsClassifier()),
        "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
    }
    folds = StratifiedKFold(2 if chosen.quick else 10, shuffle=True, random_state=SEED)
    rows = []
    for data, load in DATA.items():
        X, y = load(return_X_y=True)
        for name, classifier in classifiers.items():
            result = cross_validate(classifier, X, y, cv=folds, return_estimator=True)
            for accuracy, fitted in zip(result["test_score"], result["estimator"], strict=True):
                used = fitted.support_.sum() if isinstance(fitted, QPSOSearch) else X.shape[1]
                rows.append({"data": data, "classifier": name, "accuracy": accuracy, "features": used})
    scores = pd.DataFrame(rows)
    table = scores.groupby(["data", "classifier"], sort=False, as_index=False).agg(
        accuracy=("accuracy", "mean"), error=("accuracy", "sem"), features=("features", "mean")
    )
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    ax = figure.subplots()
    sns.pointplot(scores, x="accuracy", y="classifier", hue="data", errorbar="se", dodge=0.3, ls="", ax=ax)
    ax.set(xlabel="held-out accuracy ± standard error", ylabel="", title="Ten-fold outer validation")
    save(chosen.out / "learning_real_data", table, figure)


if __name__ == "__main__":
    main()
