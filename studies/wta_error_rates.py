"""Fig. 13 of Devoe (2012): the error rate against the switching frequency, with an exponential fit."""

import numpy as np
import pandas as pd
from _study import SEED, options, save
from _wta import COLOURS, NETWORKS, PUBLISHED, T_END, VALUES, stepping
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import graphdyn as gd

FREQUENCIES = {"4x4": [100, 200, 500, 1000, 2000, 5000, 10_000], "10x10": [1000, 2000, 5000, 10_000, 20_000]}
TRIALS = {"4x4": 1000, "10x10": 100}
FITTED_FROM = 1000  # the law is one of fast switching


def exponential_fit(rates: pd.DataFrame) -> tuple[float, float]:
    """Fit rate = scale exp(-decay / tau) as a line in log(rate), weighted by the binomial errors."""
    fast = rates[rates["frequency"] >= FITTED_FROM]
    rate = (fast["errors"] + 0.5) / (fast["trials"] + 1)  # so that a count of 0 has a logarithm
    weights = np.sqrt(fast["trials"] * rate / (1 - rate))
    slope, offset = np.polyfit(fast["frequency"], np.log(rate), 1, w=weights)
    return np.exp(offset), -slope


def measure(size: str, network: str, quick: bool) -> pd.DataFrame:
    frequencies = [1000, 2000] if quick else FREQUENCIES[size]
    settings = {"trials": 8 if quick else TRIALS[size], "centred": NETWORKS[network], "t_end": T_END[size]}
    rates = pd.concat(
        gd.wta.misclassification(VALUES[size], 1 / f, seed=SEED, **settings, **stepping(1 / f))
        for f in frequencies
    ).drop(columns=["p", "centred"])
    rates.insert(0, "frequency", frequencies)
    rates.insert(0, "network", network)
    rates.insert(0, "input", size)
    rates["published"] = [
        PUBLISHED.get((size, tau), np.nan) if network == "thesis" else np.nan for tau in rates["tau"]
    ]
    rates["fit_scale"], rates["fit_decay"] = exponential_fit(rates)
    return rates


def draw(ax: Axes, table: pd.DataFrame) -> None:
    for network, rates in table.groupby("network", sort=False):
        seen, unseen, colour = rates[rates["errors"] > 0], rates[rates["errors"] == 0], COLOURS[network]
        bars = [seen["rate"] - seen["low"], seen["high"] - seen["rate"]]
        ax.errorbar(
            seen["frequency"], seen["rate"], np.abs(bars), fmt="o", color=colour, label=f"{network} network"
        )
        if len(unseen):
            ax.plot(
                unseen["frequency"], unseen["high"], "v", color=colour, label="no error seen: upper bound"
            )
        scale, decay = rates[["fit_scale", "fit_decay"]].iloc[0]
        ends = np.array([FITTED_FROM, rates["frequency"].max()])
        ax.plot(ends, scale * np.exp(-decay * ends), color=colour, label=f"{scale:.2f} exp(−{decay:.2g} / τ)")
    ax.plot(table["frequency"], table["published"], "kD", label="published (100 trials)")
    ax.set(xlabel="switching frequency 1 / τ", ylabel="error rate, with 95% interval", yscale="log")
    ax.legend(fontsize="small", loc="lower left")


def main() -> None:
    chosen = options(__doc__)
    table = pd.concat(measure(size, network, chosen.quick) for size in VALUES for network in NETWORKS)
    figure = Figure(figsize=(12, 5), layout="constrained")
    for ax, (size, rates) in zip(figure.subplots(1, 2), table.groupby("input", sort=False), strict=True):
        draw(ax, rates)
        ax.set_title(f"{size}, {rates['trials'].iloc[0]:,} trials a point")
    save(chosen.out / "wta_error_rates", table, figure)


if __name__ == "__main__":
    main()
