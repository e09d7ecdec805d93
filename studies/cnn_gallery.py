"""Every built-in template, on drawn pictures."""

import numpy as np
import pandas as pd
from _cnn import ball, marker, shapes, show
from _study import options, save
from matplotlib.figure import Figure

import graphdyn as gd

ON_GREY = ("grey_edge", "threshold", "halftone")
STARTS = {"and": "band", "or": "band", "recall": "marker"}


def main() -> None:
    chosen = options(__doc__)
    side = 24 if chosen.quick else 48
    band = np.abs(np.subtract(*np.indices((side, side)))) < side / 6
    inputs = {"shapes": shapes(side), "ball": ball(side), "band": band, "marker": marker(side)}
    figure = Figure(figsize=(10, 9), layout="constrained", facecolor="0.88")
    panels = iter(figure.subplots(4, 5).flat)
    for name, image in inputs.items():
        show(next(panels), image, f"input: {name}")
    next(panels).set_visible(False)
    rows = []
    for name, ax in zip(gd.cnn.templates, panels, strict=True):
        image, start = "ball" if name in ON_GREY else "shapes", STARTS.get(name, "")
        settled = gd.cnn.settle(name, inputs[image], inputs.get(start))
        show(ax, settled.output, f"{name} (from {start})" if start else name)
        black = np.count_nonzero(settled.output == 1)
        rows.append(
            {"template": name, "image": image, "initial": start, "time": settled.time, "black": black}
        )
    save(chosen.out / "cnn_gallery", pd.DataFrame(rows), figure)


if __name__ == "__main__":
    main()
