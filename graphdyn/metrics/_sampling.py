"""Whether a run's samples miss cycles. Samples alone cannot tell, so short stretches are run again."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .._errors import InputError, IntegrationError
from .._running.pasts import constant_past, longest_delay
from .._running.simulate import stream
from ._cycles import Range
from ._signal import Signal

_GLANCE = 61  # samples between two of the run's, in a first glance
_DETOUR = 0.4  # of the way travelled, which the run's samples cut short; at a plain peak it is 0.2
_SHORT = 0.0063  # of the glance
_STIR, _MISS = 0.01, 0.1  # of the range: the least way that counts, and how far off a glance may end
_LOOK, _MOST_LOOKS, _MOST_NODES = 8192, 6, 64  # the samples in a closer look, and how much is looked at
_FEWEST_IN_A_LOOK, _NUMBERS_IN_A_LOOK = 512, 2**27  # a large network gets shorter looks
_LONGER = 32  # than the last look
_FINER = 8  # than the spacing under test, so that a look misses nothing itself
_LOST, _LOST_IN_NOISE = 0.002, 0.03  # of the cycles
_OFFSETS = 4  # at which a spacing is tried
_SAMPLES_A_CYCLE = 5  # unrelated samples rise through a level once in 4
_MARGIN = 1.5  # on the advice

Count = Callable[[np.ndarray], np.ndarray]  # the cycles at each node that some of the samples show
# From the variables' fine samples and ranges: the true cycles at each node, and how to count them in fewer.
Counter = Callable[[np.ndarray, list[Range]], tuple[np.ndarray, Count]]


class SamplingError(InputError):
    """A run's samples are too far apart to follow its phases."""


def _again(signals: Sequence[Signal], first: int, t_end: float, steps: int, nodes: np.ndarray) -> np.ndarray:
    """Return finer samples from the run's sample `first` on, as variable x time x node."""
    run, network, one = signals[0].run, signals[0].run.network, slice(first, first + 1)
    state, links = np.nan_to_num(run._samples[one]), None if run._links is None else run._links[one]
    start, options = replace(run, _samples=state, _links=links, _offset=run._offset + first), run.options
    t_start = float(start.t[0])
    if network._system.delays:  # a run keeps only its last past
        start._past = constant_past(state[0], t_start, longest_delay(network))
    if not options["dt"]:
        options["max_step"] = run._schedule.max_step
    rows = [network.variables.index(x.variable) for x in signals]
    if not signals[0].nodes.equals(network.nodes):
        nodes = network.nodes.get_indexer(signals[0].nodes)[nodes]
    parts = stream(network, t_end, samples=steps + 1, x0=start, **options)
    return np.concatenate([part._samples[:, rows][:, :, nodes] for part in parts]).transpose(1, 0, 2)


def _glance(signals: Sequence[Signal], spans: list[Range]) -> tuple[int, np.ndarray]:
    """Return a late sample, and flag the nodes that make detours between it and the next two."""
    samples, count = signals[0].values.shape
    length = min(samples - 1, 2)
    middle = min(samples // 2, samples - 1 - length)
    first = middle + int(signals[0].values[middle : samples - length, 0].argmax())  # far from any equilibrium
    begin, end = signals[0].run.t[[first, first + length]]
    # Ending just short of a sample shows up a cycle that keeps step with the glance's own samples too.
    fine = _again(signals, first, end - _SHORT * (end - begin), length * _GLANCE, np.arange(count))
    has_detours = np.zeros(count, bool)
    for x, span, own in zip(signals, spans, fine, strict=True):
        way, short_cut = (abs(np.diff(each, axis=0)).sum(axis=0) for each in (own, own[::_GLANCE]))
        miss, moves = abs(own[-1] - x.values[first + length]), way > _STIR * span.width
        is_odd = (moves & (way - short_cut > _DETOUR * way)) | (miss > _MISS * span.width)
        has_detours |= is_odd & ~x.is_rest(np.maximum(np.ptp(own, axis=0) / 2, miss), own[0])
    return first, has_detours


def _longest_stride(cycles: np.ndarray, count: Count, last: int, most: int, lost: float) -> int:
    """Return the longest stride, up to `most`, at which the samples from 0 to `last` lose no cycles."""

    def is_enough(stride: int) -> bool:
        offsets = np.unique(np.arange(_OFFSETS) * stride // _OFFSETS)
        counts = [count(np.r_[0, offset:last:stride, last]) for offset in offsets]
        return bool((cycles - np.mean(counts, axis=0) <= lost * cycles).all())

    if is_enough(most):
        return most
    stride = 1
    while (longer := math.ceil(1.2 * stride)) < most and is_enough(longer):
        stride = longer
    return stride


def _shortfall(
    signals: Sequence[Signal], spans: list[Range], counter: Counter, first: int, nodes: np.ndarray
) -> float:
    """Return how many times as many samples these nodes need, or 1 if they have enough.

    The stretch grows from one interval for as long as its own samples can follow what it shows. Its
    `length`, and the `spacing` that loses no cycles, are in intervals of the run.
    """
    run, intervals = signals[0].run, len(signals[0].values) - 1
    times, spans = run.t, [span.at(nodes) for span in spans]
    lost, interval = _LOST_IN_NOISE if signals[0].is_noisy else _LOST, np.ptp(times) / intervals
    look = min(max(_NUMBERS_IN_A_LOOK // run._start.size, _FEWEST_IN_A_LOOK), _LOOK)
    length = spacing = 1.0
    for _ in range(_MOST_LOOKS):
        most = math.ceil(spacing / max(length / look, (run.options["dt"] or 0) / interval))
        first, step = min(first, intervals - math.ceil(length)), spacing / most
        steps = round(length / step)
        fine = _again(signals, first, times[first] + steps * step * interval, steps, nodes)
        late = fine[:, max(math.ceil((intervals // 2 - first) / step), 0) :]
        spans = [Range.of(np.vstack([*span, x])) for span, x in zip(spans, late, strict=True)]  # missed peaks
        cycles, count = counter(fine, spans)
        if (stride := _longest_stride(cycles, count, steps, most, lost)) < most:
            spacing = stride * step
        before, length = length, min(_LONGER * length, intervals, spacing * look / _FINER)
        if before / 2 < length <= before:
            break
    return 1 if spacing == 1 else max(1 / spacing, _SAMPLES_A_CYCLE * cycles.max() / before)


def check_sampling(
    signals: Sequence[Signal], spans: list[Range], counter: Counter, hints: np.ndarray, cycles: float = 0
) -> None:
    """Refuse samples that are too far apart to show every cycle, and say how many it takes.

    `hints` flags, as time x node, the samples that raise a doubt. `cycles` is how many the samples show.
    """
    run, samples = signals[0].run, len(signals[0].values)
    shortfall = _SAMPLES_A_CYCLE * cycles / samples
    if np.ptp(run.t) > (run.options["dt"] or 0) * samples:  # or else every step is sampled
        with suppress(IntegrationError):  # a stretch is not the run itself, and may fail where that did not
            first, has_detours = _glance(signals, spans)
            if has_detours.any() or hints.any():
                doubts = hints.sum(axis=0) + samples * has_detours
                nodes = np.argsort(-doubts, kind="stable")[: min(_MOST_NODES, np.count_nonzero(doubts))]
                if len(hinted := np.flatnonzero(hints[:, nodes[0]])):
                    first = int(hinted[len(hinted) // 2])
                shortfall = max(shortfall, _shortfall(signals, spans, counter, first, nodes))
    if shortfall > 1:
        enough = float(f"{_MARGIN * shortfall * run._schedule.samples:.2g}") + 1
        raise SamplingError(
            f"{samples:,} samples are too few to follow the phase of "
            f"{' and '.join(repr(x.variable) for x in signals)}: cycles can pass unseen between them. "
            f"Simulate with more samples, such as samples={enough:.0f}."
        )
