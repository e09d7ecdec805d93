"""Time the swarm search and the binary perceptron beside NumPy versions that give the same results.

Run it as ``python benchmarks/learning.py``. It exits with status 1 if a case misses its target.
"""

import sys
from typing import Any
from unittest import mock

import numpy as np
from _timing import Report, best_times
from threadpoolctl import threadpool_limits

from graphdyn.learning import MemristorPerceptron, QPSOSearch, _search, make_hypercube

N, N_STATES, P_S, SEED = 10_001, 200, 0.3, 0


class NumPyAccuracy(_search.SpikingAccuracy):
    """Replaces only the compiled loops: the swarm, its memory of scores and the sorted folds stay."""

    def __call__(self, mask: np.ndarray, params: dict[str, Any]) -> float:
        scores = []
        for varies, orders, train_labels, test_labels in self.folds:
            is_kept = mask[varies].repeat(self.n_fields)
            renumbered, gains = is_kept.cumsum() - 1, params["mod"] ** np.arange(is_kept.sum())
            gains[gains < 1e-100] = 0  # spares it slow subnormal numbers too
            train, test = (renumbered[order[is_kept[order]]].reshape(len(order), -1) for order in orders)
            samples = np.empty(train.shape)
            np.put_along_axis(samples, train, gains, axis=1)
            # The larger class goes first, so that argmax settles ties.
            classes = np.argsort(-np.bincount(train_labels), kind="stable")
            neurons = [merged(samples[train_labels == label], params["sim"]) for label in classes]
            winners = first_to_fire(test, gains, np.vstack(neurons).T.copy(), params["c"] * gains @ gains)
            scores.append(np.mean(classes.repeat([len(part) for part in neurons])[winners] == test_labels))
        return float(np.mean(scores))


def merged(samples: np.ndarray, sim: float) -> np.ndarray:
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


def first_to_fire(order: np.ndarray, gains: np.ndarray, weights: np.ndarray, threshold: float) -> np.ndarray:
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


def numpy_sbpi(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the hidden states, from a loop over bit-packed patterns with NumPy's population count."""

    def words(bits: np.ndarray) -> np.ndarray:
        packed = np.zeros((*bits.shape[:-1], -(-N // 64) * 8), np.uint8)
        packed[..., : -(-N // 8)] = np.packbits(bits, axis=-1)
        return packed.view(np.uint64)

    rng = np.random.default_rng(SEED)
    pushes = X * y[:, None]
    patterns = list(words(pushes > 0))
    level = (rng.random(N) < 0.5).astype(np.int8) - 1  # (h - 1) / 2, which fits a byte
    lowest, highest = np.full(N, -N_STATES // 2, np.int8), np.full(N, N_STATES // 2 - 1, np.int8)
    signs, errors = words(level >= 0), 1
    while errors:
        errors = 0
        for row, is_drawn in zip(rng.permutation(len(X)).tolist(), rng.random(len(X)) < P_S, strict=True):
            margin = N - 2 * int(np.bitwise_count(patterns[row] ^ signs).sum())
            if margin < 0:
                level += pushes[row]
                signs, errors = words(level >= 0), errors + 1
            elif margin == 1 and is_drawn:
                level += pushes[row] * ((pushes[row] > 0) == (level >= 0))
            else:
                continue
            np.minimum(np.maximum(level, lowest, out=level), highest, out=level)
    return 2 * level.astype(int) + 1


def main() -> int:
    report, found = Report(), {}
    X, y = make_hypercube(random_state=SEED)

    def search(name: str, method: str = "qpso") -> None:
        found[name] = QPSOSearch(method=method, progress=False, random_state=SEED).fit(X, y)

    def numpy_search() -> None:
        with mock.patch.object(_search, "SpikingAccuracy", NumPyAccuracy):
            search("numpy")

    ours, theirs = best_times(lambda: search("ours"), numpy_search)
    assert found["ours"].history_["best_score"].equals(found["numpy"].history_["best_score"])
    report.at_most("search, 20 particles x 100 iterations, 600 samples", ours, 10, "s")
    report.at_least("the same against vectorised NumPy", ours, theirs, 5)
    (unsettled,) = best_times(lambda: search("paper", "paper"), repeats=1)
    report.at_most("the paper's settings, where no candidate repeats", unsettled, 10, "s")

    rng = np.random.default_rng(SEED + 1)
    patterns, targets = (2 * rng.integers(2, size=size, dtype=np.int8) - 1 for size in ((N // 2, N), N // 2))
    model = MemristorPerceptron(signed=True, n_states=N_STATES, p_s=P_S, random_state=SEED)
    jobs = lambda: model.fit(patterns, targets), lambda: found.update(hidden=numpy_sbpi(patterns, targets))
    ours, theirs = best_times(*jobs, repeats=1)
    assert model.converged_ and np.array_equal(model.hidden_, found["hidden"])
    report.at_least("SBPI, N = 10,001, alpha = 0.5, against a NumPy loop", ours, theirs, 10)
    return int(report.missed)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
