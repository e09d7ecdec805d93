"""Phases of noisy oscillations whose amplitude comes and goes, from the analytic signal (Gabor, 1946)."""

import numpy as np

from ._arithmetic import turns_between, unwrapped

_BIMODAL = 5 / 9  # Sarle's coefficient of a uniform law; a Gaussian has 1/3, a sinusoid 2/3 and spikes more
# The share of the power that lies within half the median frequency of it. Noise that only relaxes has 1/3.
_RHYTHMIC_AT_EACH, _RHYTHMIC_AT_MOST = 0.38, 0.46
_NUMBERS_AT_ONCE = 2**20


def is_all_or_none(values: np.ndarray) -> np.ndarray:
    """Flag the nodes whose cycles keep their size, as spikes and limit cycles do."""
    gaps = values - values.mean(axis=0)
    gaps /= abs(gaps).max(axis=0)
    squares = gaps * gaps
    second, third, fourth = ((squares * factor).mean(axis=0) for factor in (1, gaps, squares))
    return third**2 + second**3 > _BIMODAL * fourth * second


def main_frequency(values: np.ndarray) -> np.ndarray:
    """Return the frequency that halves each node's power, in cycles a sample, or NaN without a rhythm."""
    power = abs(np.fft.rfft(values - values.mean(axis=0), axis=0)) ** 2
    shares = power.cumsum(axis=0) / power.sum(axis=0)
    median, nodes = (shares < 0.5).sum(axis=0), np.arange(values.shape[1])
    near = shares[np.minimum(3 * median // 2, len(shares) - 1), nodes] - shares[median // 2, nodes]
    least = _RHYTHMIC_AT_EACH if np.median(near) > _RHYTHMIC_AT_MOST else _RHYTHMIC_AT_MOST
    return np.where((near > least) & (median > 2), median / len(values), np.nan)


def analytic_phases(values: np.ndarray, frequency: np.ndarray) -> np.ndarray:
    """Return the angle of the analytic signal, with the whole turns of its band about each node's frequency.

    The tail of the noise's spectrum adds loops about the origin, the more the finer the samples.
    """
    from scipy import fft

    (samples, count), phases = values.shape, np.empty(values.shape)
    length = fft.next_fast_len(2 * samples, real=True)  # so that the run's end does not meet its start
    group = max(_NUMBERS_AT_ONCE // length, 1)
    for left in range(0, count, group):
        own = slice(left, left + group)
        spectrum = fft.rfft(values[:, own] - values[samples // 2 :, own].mean(axis=0), length, axis=0)
        away = abs(fft.rfftfreq(length)[:, None] / frequency[own] - 1)
        band = np.sin(np.pi * np.clip(1 - away, 0, 0.5)) ** 2  # flat to a half, and 0 from 1
        angles, guide = (np.angle(fft.ifft(x, length, axis=0)[:samples]) for x in (spectrum, spectrum * band))
        turns = turns_between(unwrapped(guide), angles)
        phases[:, own] = angles + 2 * np.pi * (turns - turns[0])
    return phases
