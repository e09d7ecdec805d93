"""What the studies of image templates share: drawn pictures."""

import numpy as np
from matplotlib.axes import Axes
from PIL import Image, ImageDraw


def shapes(side: int) -> np.ndarray:
    """Draw a closed ring, an open frame, a triangle and three lone pixels."""
    picture, unit, width = Image.new("1", (side, side)), side / 24, side // 12
    pen = ImageDraw.Draw(picture)
    pen.ellipse([2 * unit, 2 * unit, 11 * unit, 11 * unit], outline=1, width=width)
    pen.rectangle([14 * unit, 3 * unit, 21 * unit, 11 * unit], outline=1, width=width)
    pen.rectangle([17 * unit, 3 * unit, 18 * unit, 6 * unit], fill=0)
    pen.polygon([(3 * unit, 21 * unit), (9 * unit, 14 * unit), (14 * unit, 21 * unit)], fill=1)
    pen.point([(17 * unit, 15 * unit), (21 * unit, 17 * unit), (18 * unit, 20 * unit)], fill=1)
    return np.array(picture)


def marker(side: int) -> np.ndarray:
    """Mark a spot on the ring of `shapes`."""
    spot = np.zeros((side, side), bool)
    spot[side // 4 : side // 3, : side // 4] = True
    return spot & shapes(side)


def ball(side: int) -> np.ndarray:
    """Shade a ball in front of a ramp."""
    down, across = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    shade = 1.7 * np.hypot(down + 0.25, across + 0.25) - 0.8
    return np.where(np.hypot(down, across) < 0.65, shade, -0.5 - 0.35 * across)


def show(ax: Axes, image: np.ndarray, title: str) -> None:
    levels = 2.0 * image - 1 if image.dtype == bool else image
    ax.imshow(levels, cmap="gray_r", vmin=-1, vmax=1, interpolation="nearest")
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, fontsize=10)
