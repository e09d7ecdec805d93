"""The spiking classifier's score and the binary perceptron in NumPy, with graphdyn's results."""

import numpy as np
from sklearn.base import BaseEstimator


class _Candidate(BaseEstimator):
    """Carries a search's parameters to its scorer."""

    def __init__(self, mod=0.5, c=0.5, sim=0.5):
        self.mod, self.c, self.sim = mod, c, sim

    def fit(self, X, y):
        return self


def searched_by(score, search, n_features):
    """Run a search on `score(features, mod, c, sim)`. The data are the numbers of their own columns."""
    search.set_params(estimator=_Candidate(), cv=[([0], [1])])
    search.set_params(scoring=lambda candidate, X, y: score(X[0], candidate.mod, candidate.c, candidate.sim))
    return search.fit(np.tile(np.arange(n_features), (2, 1)), [0, 1])


def spiking_accuracy(X, y, splits, n_fields=10):
    """Return a function that cross-validates a candidate. Each fold is sorted only once."""

    def spike_order(rows, train):
        place = (X[rows] - X[train].min(axis=0)) / np.ptp(X[train], axis=0) * (n_fields - 2)
        distance = np.abs(place[:, :, None] - (np.arange(n_fields) - 0.5))
        return distance.reshape(len(rows), -1).argsort(axis=1, kind="stable")

    folds = [([spike_order(a, a), spike_order(b, a)], y[a], y[b]) for a, b in splits]

    def score(features, mod, c, sim):
        is_kept, scores = np.isin(np.arange(X.shape[1]), features).repeat(n_fields), []
        renumbered, gains = is_kept.cumsum() - 1, mod ** np.arange(is_kept.sum())
        gains[gains < 1e-100] = 0  # spares it slow subnormal numbers too
        for orders, train_labels, test_labels in folds:
            train, test = (renumbered[order[is_kept[order]]].reshape(len(order), -1) for order in orders)
            samples = np.empty(train.shape)
            np.put_along_axis(samples, train, gains, axis=1)
            # The larger class goes first, so that argmax settles ties.
            classes = np.argsort(-np.bincount(train_labels), kind="stable")
            neurons = [_merged(samples[train_labels == label], sim) for label in classes]
            winners = _first_to_fire(test, gains, np.vstack(neurons).T.copy(), c * gains @ gains)
            scores.append(np.mean(classes.repeat([len(part) for part in neurons])[winners] == test_labels))
        return float(np.mean(scores))

    return score


def _merged(samples, sim):
    """Return one class's neurons. Each merge moves a neuron, so only the search for it is vectorised."""
    norm = samples[0] @ samples[0]
    is_close = np.tril(2 * (norm - samples @ samples.T) <= sim**2, -1).any(axis=1)
    n = is_close.argmax() if is_close.any() else len(samples)  # up to here, nothing merges
    weights, counts, half_norms = samples.copy(), np.ones(len(samples)), np.full(len(samples), norm / 2)
    for sample in samples[n:]:
        gaps = half_norms[:n] - weights[:n] @ sample
        k = gaps.argmin()
        if 2 * gaps[k] + norm <= sim**2:
            counts[k] += 1
            neuron = weights[k]
            neuron += (sample - neuron) / counts[k]
            half_norms[k] = neuron @ neuron / 2
        else:
            weights[n] = sample
            n += 1
    return weights[:n]


def _first_to_fire(order, gains, weights, threshold):
    """Return each sample's winning neuron. One matrix product settles those that fire none."""
    samples = np.empty(order.shape)
    np.put_along_axis(samples, order, gains, axis=1)
    final = samples @ weights
    winners, waiting = final.argmax(axis=1), np.flatnonzero(final.max(axis=1) >= threshold)
    potentials = np.zeros((len(waiting), weights.shape[1]))
    for rank, gain in enumerate(gains):
        if not len(waiting):
            break
        potentials += (gain * weights)[order[waiting, rank]]
        if (fired := potentials.max(axis=1) >= threshold).any():
            winners[waiting[fired]] = potentials[fired].argmax(axis=1)
            waiting, potentials = waiting[~fired], potentials[~fired]
    return winners


def sbpi(X, y, n_states, p_s, seed):
    """Return the hidden states, from a loop over bit-packed patterns with NumPy's population count."""
    n = X.shape[1]

    def words(bits):
        packed = np.zeros((*bits.shape[:-1], -(-n // 64) * 8), np.uint8)
        packed[..., : -(-n // 8)] = np.packbits(bits, axis=-1)
        return packed.view(np.uint64)

    rng = np.random.default_rng(seed)
    pushes = X * y[:, None]
    patterns = list(words(pushes > 0))
    level = (rng.random(n) < 0.5).astype(np.int8) - 1  # (h - 1) / 2, which fits a byte
    lowest, highest = np.full(n, -n_states // 2, np.int8), np.full(n, n_states // 2 - 1, np.int8)
    signs, errors = words(level >= 0), 1
    while errors:
        errors = 0
        for row, is_drawn in zip(rng.permutation(len(X)).tolist(), rng.random(len(X)) < p_s, strict=True):
            margin = n - 2 * int(np.bitwise_count(patterns[row] ^ signs).sum())
            if margin < 0:
                level += pushes[row]
                signs, errors = words(level >= 0), errors + 1
            elif margin == 1 and is_drawn:
                level += pushes[row] * ((pushes[row] > 0) == (level >= 0))
            else:
                continue
            np.minimum(np.maximum(level, lowest, out=level), highest, out=level)
    return 2 * level.astype(int) + 1
