"""The compiled loops of the spiking classifier.

A row of `order` lists one sample's fields by spike time, and `gains` holds mod**rank. `weights` is
field × neuron, so that a spike reads one contiguous row. Sums run in spike order in every path,
which keeps exact ties exact.
"""

import numpy as np

from ._support import kernel

_BLOCK = 4  # spikes added in one pass over the neurons


@kernel
def keep_fields(order: np.ndarray, renumbered: np.ndarray, n_kept: int) -> np.ndarray:
    """Return the spike order among some fields; `renumbered` is -1 for the others."""
    kept = np.empty(len(order) * n_kept + 1, np.int32)
    end = np.uint64(0)  # unsigned indices spare the test for negative ones
    for sample in range(len(order)):
        for rank in range(order.shape[1]):  # no branch, because it could not be predicted
            field = renumbered[np.uint32(order[sample, rank])]
            kept[end] = field
            end += np.uint64(field >= 0)
    return kept[:-1].reshape(len(order), n_kept)


@kernel
def learn(
    order: np.ndarray,
    labels: np.ndarray,
    gains: np.ndarray,
    sim: float,
    weights: np.ndarray,
    classes: np.ndarray,
    counts: np.ndarray,
    n_neurons: int,
) -> int:
    """Merge each sample into a neuron or append one, in place, and return the number of neurons."""
    head = min(_BLOCK, len(gains))
    squares = np.empty(len(classes))
    for sample in range(len(order)):
        spikes, label = order[sample], labels[sample]
        # The first spikes alone put most neurons out of reach, as does another class.
        for neuron in range(n_neurons):
            squares[neuron] = 0.0 if classes[neuron] == label else np.inf
        for rank in range(head):
            row, gain = weights[spikes[rank]], gains[rank]
            for neuron in range(n_neurons):
                squares[neuron] += (row[neuron] - gain) ** 2

        nearest, least = -1, sim * sim
        for neuron in range(n_neurons):
            square, rank = squares[neuron], head
            if square > least:
                continue
            while rank < len(gains) and square <= least:
                square += (weights[spikes[rank], neuron] - gains[rank]) ** 2
                rank += 1
            if square < least or (square == least and nearest < 0):
                nearest, least = neuron, square

        if nearest < 0:
            classes[n_neurons], counts[n_neurons] = label, 1
            for rank in range(len(gains)):
                weights[spikes[rank], n_neurons] = gains[rank]
            n_neurons += 1
        else:
            counts[nearest] += 1
            for rank in range(len(gains)):
                field = spikes[rank]
                weights[field, nearest] += (gains[rank] - weights[field, nearest]) / counts[nearest]
    return n_neurons


@kernel
def respond(
    order: np.ndarray,
    gains: np.ndarray,
    threshold: float,
    weights: np.ndarray,
    classes: np.ndarray,
    class_sizes: np.ndarray,
) -> np.ndarray:
    """Return the class of the neuron that each sample makes fire first."""
    n_neurons, n_spikes = len(classes), len(gains)
    winners = np.empty(len(order), np.int64)
    potentials = np.empty(n_neurons)
    for sample in range(len(order)):
        spikes = order[sample]
        potentials[:] = 0.0
        # Potentials only rise, so looking once a block misses no crossing.
        n_fired, added = 0, 0
        while n_fired == 0 and added < n_spikes:
            if added + _BLOCK <= n_spikes:
                w0, w1 = weights[spikes[added]], weights[spikes[added + 1]]
                w2, w3 = weights[spikes[added + 2]], weights[spikes[added + 3]]
                g0, g1, g2, g3 = gains[added], gains[added + 1], gains[added + 2], gains[added + 3]
                for n in range(n_neurons):
                    potentials[n] = potentials[n] + w0[n] * g0 + w1[n] * g1 + w2[n] * g2 + w3[n] * g3
                    n_fired += potentials[n] >= threshold
                added += _BLOCK
            else:
                w0, g0 = weights[spikes[added]], gains[added]
                for n in range(n_neurons):
                    potentials[n] += w0[n] * g0
                    n_fired += potentials[n] >= threshold
                added += 1

        winner, earliest, highest = 0, added, -1.0
        for neuron in range(n_neurons):
            potential, time = potentials[neuron], added
            if potential < (threshold if n_fired else highest):
                continue
            if n_fired:  # replay this neuron, to find the spike at which it crossed
                potential, time = 0.0, 0
                while potential < threshold and time < earliest:
                    potential += weights[spikes[time], neuron] * gains[time]
                    time += 1
                if potential < threshold:
                    continue
            label = classes[neuron]
            if time == earliest and potential == highest:
                surplus = class_sizes[label] - class_sizes[winner]
                if surplus > 0 or (surplus == 0 and label < winner):
                    winner = label
            elif time < earliest or potential > highest:
                winner, earliest, highest = label, time, potential
        winners[sample] = winner
    return winners
