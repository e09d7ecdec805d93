"""The memristor's pinched hysteresis loop under a sine voltage, which narrows as the frequency rises."""

import numpy as np
import pandas as pd
from _study import options, save
from matplotlib.figure import Figure

import graphdyn as gd

AMPLITUDE = 3.3
DEVICE = gd.models.memristor


@gd.model
def driven(x: float, *, t: float, frequency: float = 1.0) -> float:
    return DEVICE.function(x, v=AMPLITUDE * np.sin(2 * np.pi * frequency * t))


def main() -> None:
    chosen = options(__doc__)
    r_on, r_off = DEVICE.parameters["r_on"], DEVICE.parameters["r_off"]
    figure = Figure(figsize=(6.5, 4.5), layout="constrained")
    ax, rows = figure.subplots(), []
    for frequency in [2] if chosen.quick else [2, 4, 40]:
        run = gd.simulate(driven(frequency=frequency), t_end=1 / frequency, x0=[0.1])
        resistance = r_off - (r_off - r_on) * run.states.ravel()
        voltage = AMPLITUDE * np.sin(2 * np.pi * frequency * run.t)
        current, half = 1e3 * voltage / resistance, slice(len(voltage) // 2 + 1)
        area = abs(np.trapezoid(current[half], voltage[half]))
        rows.append({"frequency": frequency, "least_ohms": resistance.min(), "lobe_milliwatts": area})
        ax.plot(voltage, current, label=f"{frequency} Hz")
    ax.set(xlabel="voltage (V)", ylabel="current (mA)", title="gd.models.memristor, from x = 0.1")
    ax.legend()
    save(chosen.out / "learning_hysteresis", pd.DataFrame(rows), figure)


if __name__ == "__main__":
    main()
