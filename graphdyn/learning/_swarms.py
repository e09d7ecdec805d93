"""Swarms that propose feature masks and parameter quantiles, and move by the scores that these get."""

import math
from dataclasses import dataclass

import numpy as np

_PURE_ANGLES = 0.025 * math.pi, 0.475 * math.pi  # a qubit still flips 0.6% of the time
_FINITE = 1e100  # the published inertia of 2 would overflow after a thousand steps


@dataclass(frozen=True)
class Motion:
    """How particles move: v <- inertia v + social r (swarm's best - x) + cognitive r (own best - x)."""

    inertia: float
    social: float
    cognitive: float
    top_speed: float = _FINITE
    bounds: tuple[float, float] = (-math.inf, math.inf)
    is_quantum: bool = True
    remembers_bits: bool = False  # a best is then what was observed, not the angles that gave it


METHODS = {
    "qpso": Motion(0.7, 0.3, 0.3, math.pi / 8, _PURE_ANGLES, remembers_bits=True),
    "paper": Motion(2.0, 0.05, 0.05),
    "pso": Motion(0.7, 1.5, 1.5, 0.25, (0.0, 1.0), is_quantum=False),
    # Every qubit is held at even odds.
    "random": Motion(0.0, 0.0, 0.0, bounds=(math.pi / 4, math.pi / 4)),
}


def gray_to_integer(bits: np.ndarray) -> np.ndarray:
    """Decode Gray codes along the last axis, whose first bit is the most significant."""
    return np.logical_xor.accumulate(bits, axis=-1) @ 2 ** np.arange(bits.shape[-1])[::-1]


class Swarm:
    """Particles, each with a coordinate for every feature and then those of the parameters."""

    def __init__(
        self,
        motion: Motion,
        n_particles: int,
        n_features: int,
        n_params: int,
        n_bits: int,
        rng: np.random.Generator,
    ) -> None:
        self.motion, self.rng = motion, rng
        self.n_features, self.n_params, self.n_bits = n_features, n_params, n_bits
        shape = n_particles, n_features + n_params * (n_bits if motion.is_quantum else 1)
        self.position = rng.uniform(0, math.pi / 2 if motion.is_quantum else 1, shape)
        self.velocity = np.zeros(shape)
        self.own_best, self.own_score = self.position.copy(), np.full(n_particles, -np.inf)
        self.leader = 0

    def propose(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each particle's mask, and for each parameter a quantile strictly between 0 and 1."""
        levels, split = 2**self.n_bits, self.n_features
        self.seen = self.position
        if self.motion.is_quantum:
            bits = self.rng.random(self.position.shape) < np.sin(self.position) ** 2
            if self.motion.remembers_bits:
                self.seen = np.where(bits, *self.motion.bounds[::-1])
            masks = bits[:, :split]
            codes = gray_to_integer(bits[:, split:].reshape(len(bits), self.n_params, self.n_bits))
        else:  # the same span as the qubits have, without the steps
            masks, codes = self.position[:, :split] > 0.5, self.position[:, split:] * (levels - 1)
        return masks, (codes + 1) / (levels + 1)

    def move(self, scores: np.ndarray) -> None:
        """Take the scores of the last proposal, among which NaN is the worst, and step."""
        is_better = scores > self.own_score
        record = self.own_score[self.leader]
        self.own_best[is_better], self.own_score[is_better] = self.seen[is_better], scores[is_better]
        if self.own_score.max() > record:
            self.leader = int(self.own_score.argmax())
        motion, (to_leader, to_own) = self.motion, self.rng.random((2, *self.position.shape))
        velocity = (
            motion.inertia * self.velocity
            + motion.social * to_leader * (self.own_best[self.leader] - self.position)
            + motion.cognitive * to_own * (self.own_best - self.position)
        )
        self.velocity = velocity.clip(-motion.top_speed, motion.top_speed)
        self.position = (self.position + self.velocity).clip(*motion.bounds)
