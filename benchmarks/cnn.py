"""Image templates."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import ndimage

import graphdyn as gd

from ._harness import Job, Rows, agree, case, compare, figure, peak_megabytes, timed, versus
from ._systems import end, picture, uniform
from .peers import images, then


def _grey(side: int) -> np.ndarray:
    return uniform((side, side))


CALLS = 6  # on a virtual machine, touching fresh memory slows some calls by half
# Template, image, method, dt and steps. A cell has two, four or eight links.
STEPPED = [
    ("connected_components", picture, "euler", 0.1, 200),
    ("hole_filling", picture, "euler", 1.0, 200),
    ("halftone", _grey, "euler", 0.1, 200),
    ("halftone", _grey, "rk4", 0.25, 25),
]


def _stepped(name: str, image: np.ndarray, method: str, dt: float, steps: int) -> Job:
    job = end(gd.cnn.network(name, image), steps * dt, x0=gd.cnn.start(name, image), method=method, dt=dt)
    return then(job, lambda x: x.reshape(image.shape))


def _beside_loops(name: str, image: np.ndarray, stepping: Sequence, targets: dict[str, float | None]) -> Rows:
    """Yield a row for each peer, and return graphdyn's seconds."""
    loops = images.loops(gd.cnn.templates[name], image, gd.cnn.start(name, image), *stepping)
    ours, *theirs = timed(_stepped(name, image, *stepping), *map(loops.get, targets), calls=CALLS)
    for (peer, target), timing in zip(targets.items(), theirs, strict=True):
        agree(ours, {peer: timing}, 1e-9)
        work = f"`{name}`, {len(image)}×{len(image)}, {stepping[2]} `{stepping[0]}` steps"
        yield versus(work, ours, {peer: timing}, faster=target)
    return ours.seconds


@case
def steps() -> Rows:
    for name, draw, *stepping in STEPPED:
        seconds = yield from _beside_loops(name, draw(1024), stepping, {"NumPy": 3, "JAX": 2})
        (small,) = timed(_stepped(name, draw(512), *stepping), calls=CALLS)
        yield figure("its time a pixel, over that on 512×512", seconds / small.seconds / 4, "×", at_most=1.5)


@case
def worst_steps() -> Rows:
    """A run so short that setting it up shows, and rows that are no whole number of vectors."""
    yield from _beside_loops("connected_components", picture(1024), ("euler", 0.1, 50), {"JAX": None})
    yield from _beside_loops("halftone", _grey(1021), ("euler", 0.1, 200), {"JAX": None})


@case
def apply() -> Rows:
    image = picture(1024)
    recall = partial(gd.cnn.apply, "recall", image, initial=np.minimum(image, image.T))
    yield compare("`recall`, 1024×1024, first call", recall, {}, calls=1)
    yield figure("the whole process's peak", peak_megabytes(), " MB", at_most=1000)
    for side in (32, 1024):
        image = picture(side)
        for name, peer in {
            "hole_filling": ndimage.binary_fill_holes,
            "dilation": ndimage.binary_dilation,
        }.items():
            job = then(partial(gd.cnn.apply, name, image), lambda output: output > 0)
            peers = {"`scipy.ndimage`": partial(peer, image > 0)}
            yield compare(
                f"`{name}`, {side}×{side}, until settled", job, peers, atol=0, calls=2 if side < 100 else 1
            )
