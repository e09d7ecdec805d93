"""Image templates."""

from functools import partial

import numpy as np
from scipy import ndimage

import graphdyn as gd

from ._harness import Job, Rows, agree, case, compare, figure, peak_megabytes, timed, versus
from ._systems import end, picture, uniform
from .peers import images, then

# template: image, method, dt, steps. The first has four links a cell and the second eight.
STEPPED = {
    "hole_filling": (picture, "euler", 1.0, 200),
    "halftone": (lambda side: uniform((side, side)), "rk4", 0.25, 25),
}


def _stepped(name: str, image: np.ndarray, method: str, dt: float, steps: int) -> Job:
    job = end(gd.cnn.network(name, image), steps * dt, x0=gd.cnn.start(name, image), method=method, dt=dt)
    return then(job, lambda x: x.reshape(image.shape))


@case
def steps() -> Rows:
    for name, (draw, *stepping) in STEPPED.items():
        image = draw(1024)
        loops = images.loops(gd.cnn.templates[name], image, gd.cnn.start(name, image), *stepping)
        ours, *theirs = timed(_stepped(name, image, *stepping), *loops.values())
        for (peer, target), timing in zip({"NumPy": 3, "JAX": 2}.items(), theirs, strict=True):
            agree(ours, {peer: timing}, 1e-9)
            work = f"`{name}`, 1024×1024, {stepping[2]} `{stepping[0]}` steps"
            yield versus(work, ours, {peer: timing}, faster=target)
        (small,) = timed(_stepped(name, draw(512), *stepping))
        yield figure(
            "its time a pixel, over that on 512×512", ours.seconds / small.seconds / 4, "×", at_most=1.5
        )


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
