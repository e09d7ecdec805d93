"""The route to chaos in one Chua's circuit: the peaks of v1 as the resistor R is lowered."""

import numpy as np
from _study import SEED, options, save
from _sync import STILL
from matplotlib.figure import Figure

import graphdyn as gd

SAME = 0.002  # volts; peaks closer than this are one point of a cycle
LONGEST_CYCLE = 8  # peaks


def v1_slope(v1: float, v2: float, iL: float, R: float) -> float:
    return gd.models.chua_circuit.function(v1, v2, iL, R=R)[0]


def motion(run: gd.Run) -> str:
    v1, peaks = run["v1"][0], run.events["v1"].to_numpy()
    if v1.max() - v1.min() < STILL:
        return "rest"
    if np.diff(peaks).min() > -SAME and peaks[-1] > peaks[0] + SAME:
        return "still growing"
    for period in range(1, LONGEST_CYCLE + 1):
        if np.abs(peaks[period:] - peaks[:-period]).max() < SAME:
            return f"period {period}"
    return "double scroll" if v1.min() < -1 else "single scroll"  # the diode's knees are at 1 V and -1 V


def main() -> None:
    chosen = options(__doc__)
    runs = gd.sweep(
        gd.models.chua_circuit,
        {"R": np.linspace(1950, 1480, 10 if chosen.quick else 941)},
        carry="R",  # as when a knob is turned, so that the circuit stays on its attractor
        x0=[3, 0.1, 0],
        transient=0.06,
        t_end=0.12,
        rtol=1e-8,  # to tell a cycle's peaks apart
        atol=1e-12,
        events=gd.Event(v1_slope, direction=-1),
        measure={"motion": motion, "peaks": lambda run: run.events["v1"].to_numpy()},
        seed=SEED,
    )
    peaks = runs.explode("peaks").astype({"peaks": float})
    stretch = (peaks["motion"] != peaks["motion"].shift()).cumsum().to_numpy()
    table = peaks.groupby(stretch).agg(
        motion=("motion", "first"), R_from=("R", "max"), R_to=("R", "min"), highest_peak=("peaks", "max")
    )

    figure = Figure(figsize=(12, 6.5), layout="constrained")
    ax = figure.subplots()
    settled = peaks[peaks["motion"] != "still growing"]
    ax.plot(settled["R"], settled["peaks"], ".", color="black", markersize=1.2, markeredgewidth=0, alpha=0.6)
    ax.set(xlabel="R (Ω), lowered from left to right", ylabel="peaks of v1 (V)")
    ax.invert_xaxis()
    save(chosen.out / "chua_bifurcation", table, figure)


if __name__ == "__main__":
    main()
