"""Running a template's network until its outputs are final."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks
from .._running.simulate import stream
from ._images import Levels, as_image
from ._library import as_template, templates
from ._network import cell_bias, network, split_feedback, start
from ._template import Template
from ._unrest import UnsettledError, Watch

_ROUNDING = 2**-48  # of the sum of the sizes of a cell's inputs
_SATURATED = 1 - 1e-9
_NUDGE, _MOST_NUDGES = 1e-7, 20
_STEPS_PER_LOOK, _LOOKS_PER_LEG = 16, 1024
_LARGE_IMAGE, _EULER_STEPS_PER_LOOK = 2**15, 64  # on so many pixels, a look costs about as many Euler steps
_TOLERANCE = 1e-6  # at 1e-5, close races between neighbours were lost


@dataclass(frozen=True)
class Settled:
    """The outcome of `settle`.

    Attributes
    ----------
    output : ndarray
        What `apply` returns.
    time : float
        When the outputs were seen to be final. It is 0 if the feedback links no cells.
    """

    output: np.ndarray
    time: float


def _rounding(template: Template) -> float:
    """Return the size below which a cell's net input cannot be told from 0."""
    return _ROUNDING * (
        1 + np.abs(template.feedback).sum() + np.abs(template.control).sum() + abs(template.bias)
    )


def _output(x: np.ndarray) -> np.ndarray:
    return np.where(np.abs(x) >= _SATURATED, np.sign(x), x).view(Levels)


def _lone_limits(template: Template, image: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return where cells without links end up, as `_Search` would find in a time that has no bound.

    With feedback 1 a cell takes 1 / input to saturate, and a photograph has inputs of a millionth.
    """
    gain, bias = split_feedback(template)[0] - 1, cell_bias(template, image)
    if gain < 0:
        return bias / -gain
    slope = gain * x + bias
    balanced = np.where((gain > 0) & (np.abs(x) < _SATURATED), -1, x)
    return np.where(np.abs(slope) > _rounding(template), np.sign(slope), balanced)


class _Search:
    """Simulates a network whose cells are linked, up to a stable rest."""

    def __init__(self, template: Template, image: np.ndarray, t_max: float | None) -> None:
        self._network, self._rounding = network(template, image), _rounding(template)
        self._centre, self._links = split_feedback(template)
        self._template, self._shape, self._t_max = template, image.shape, t_max
        self.time = 0.0

    def stable_rest(self, x: np.ndarray) -> np.ndarray:
        """Return the first rest that survives a nudge towards white."""
        x, rng = self._rest(x), np.random.default_rng(0)
        can_be_unstable = self._centre + np.abs(self._links).sum() > 1
        for _ in range(_MOST_NUDGES):
            grey = np.abs(x) < _SATURATED
            if not (can_be_unstable and grey.any()):
                return x
            # An even nudge could keep the symmetry that holds the cells in balance.
            after = self._rest(x - _NUDGE * grey * rng.uniform(0.1, 1, len(x)))
            if np.abs(_output(after) - _output(x)).max() < 1000 * _NUDGE:
                return x
            x = after
        raise UnsettledError("The network never settles: each rest is unstable. Change the feedback.")

    def _rest(self, x: np.ndarray) -> np.ndarray:
        watch, pulls = Watch(self._shape, self._t_max), self._pulls(x)
        states = self._states(x, self._stepping(x, pulls))
        while len(moving := np.flatnonzero(np.abs(pulls) > self._rounding)):
            watch.look(self.time, moving, pulls[moving])
            pulls = self._pulls(x := next(states))
        return x

    def _pulls(self, x: np.ndarray) -> np.ndarray:
        """Return how far each output is from where its present input leads. If all are 0, they stay so."""
        return np.clip(x + self._network.rhs(0, x), -1, 1) - np.clip(x, -1, 1)

    def _stepping(self, x: np.ndarray, pulls: np.ndarray) -> dict[str, Any]:
        if self._links.min() >= 0 and min(pulls.max(), -pulls.min()) <= self._rounding:
            # Cells that only encourage each other, and all set off one way, stop at the first equilibrium
            # on that side. Euler steps of this length keep their order too, so they find the same one.
            return {"method": "euler", "dt": 1 / (1 - min(self._centre, 0))}
        if self._template == templates["connected_components"] and (np.abs(x) == 1).all():
            return {"method": "euler", "dt": 1}  # its runs move as in a cellular automaton, and never merge
        # Left to itself, error control hovers at the edge of stability and never comes to rest.
        fastest_rate = max(1, abs(self._centre - 1) + np.abs(self._links).sum())
        return {"rtol": _TOLERANCE, "atol": _TOLERANCE, "max_step": 1 / fastest_rate}

    def _states(self, x: np.ndarray, stepping: dict[str, Any]) -> Iterator[np.ndarray]:
        """Yield the state every few steps, without end."""
        is_rare = "dt" in stepping and len(x) >= _LARGE_IMAGE and self._t_max is None
        step = stepping.get("dt") or stepping["max_step"] / 2
        gap = step * (_EULER_STEPS_PER_LOOK if is_rare else _STEPS_PER_LOOK)
        leg = {"t_end": gap * _LOOKS_PER_LEG, "transient": gap, "samples": _LOOKS_PER_LEG, "chunk": 1}
        while True:
            for part in stream(self._network, x0=x, **leg, **stepping):
                self.time += gap
                yield (x := part.states[0, :, 0])


def settle(
    template: Template | str,
    image: Any,
    initial: Any = None,
    boundary: float | str | None = None,
    *,
    t_max: float | None = None,
) -> Settled:
    """Do what `apply` does, and tell how long the network took.

    Returns
    -------
    Settled

    Examples
    --------
    >>> settled = gd.cnn.settle("shadow", np.zeros((1, 100), bool))  # the light crosses 100 cells
    >>> float(settled.output.max()), settled.time
    (-1.0, 112.0)
    """
    template, image = as_template(template, boundary), as_image(image)
    x = start(template, image, initial)
    t_max = None if t_max is None else _checks.positive("t_max", t_max)
    if not split_feedback(template)[1].any():
        return Settled(_output(_lone_limits(template, image, x)).reshape(image.shape), 0.0)
    search = _Search(template, image, t_max)
    return Settled(_output(search.stable_rest(x)).reshape(image.shape), search.time)


def apply(
    template_or_name: Template | str,
    image: Any,
    initial: Any = None,
    boundary: float | str | None = None,
    *,
    t_max: float | None = None,
) -> np.ndarray:
    """Return the outputs at which a template's network settles on an image.

    Parameters
    ----------
    template_or_name : Template or str
        A template, or a name in `templates`.
    image : array_like
        Levels from -1 (white) to 1 (black), or anything else that `as_image` takes. True is black.
    initial : array_like, float or "image", optional
        Where the cells start: a second image, one level, or the image itself. By default, where the
        template says.
    boundary : float, "zero-flux" or "periodic", optional
        What lies outside the image. By default the template's own, which is -1 for all the built-in
        ones but ``halftone``.
    t_max : float, optional
        Wait until this time, and no longer. By default the wait lasts while the network makes progress.

    Returns
    -------
    ndarray
        Floats in the image's shape. An output that converges to 1 or -1 is exactly that. A grey cell
        in unstable balance is tipped towards white.

    Raises
    ------
    UnsettledError
        If the network never settles.

    Examples
    --------
    >>> ring = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], bool)
    >>> gd.cnn.apply("hole_filling", ring)
    array([[-1.,  1., -1.],
           [ 1.,  1.,  1.],
           [-1.,  1., -1.]])
    """
    return settle(template_or_name, image, initial, boundary, t_max=t_max).output
