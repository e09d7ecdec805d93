"""What the synchronisation studies share: the circuit's limits, and two rings."""

import numpy as np

import graphdyn as gd
import topologies as tp

OUTER = 5.5  # volts of v1: the double scroll stays under 3.9, and the outer cycle reaches 7.3
STILL = 0.1  # volts of v1 from peak to peak; less is a ripple about a state of rest
RECORD = {"transient": 0.05, "t_end": 0.07, "samples": 1201}  # at the chapter's 60,000 samples a second
RING, LINK = 32, 198  # nodes and ohms, as in Petrarca et al. (2015)


def small_world(p: float, tau: float, strength: float) -> gd.Network:
    """Return a ring of 30 Lorenz systems, in which every other pair blinks at the ring's strength."""
    ring, link = tp.ring(30), gd.couplings.diffusive("x", strength=strength)
    shortcuts = gd.Blinking(tp.complement(ring), link, p=p, tau=tau)
    return gd.Network(gd.models.lorenz(), gd.Fixed(ring, link), shortcuts)


def ring_of_circuits(joined: str = "v1", link: float = LINK, R: float = 1770, r0: float = 12.5) -> gd.Network:
    resistors = gd.Fixed(tp.ring(RING), gd.couplings.resistor(joined, resistance=link))
    return gd.Network(gd.models.chua_circuit(R=R, r0=r0), resistors)


def wave(run: gd.Run) -> dict[str, float]:
    """Describe a run of the ring. v2 gives the phase, since it swings about zero in either scroll."""
    v1 = run["v1"]
    swing, winding, frequency = (v1.max() - v1.min()).min(), 0, 0.0
    if swing > STILL:
        phase, winding = gd.metrics.phase(run, "v2"), abs(gd.metrics.winding_number(run, "v2"))
        frequency = (phase.iloc[-1] - phase.iloc[0]).mean() / (2 * np.pi * np.ptp(run.t))
    return {
        "winding": winding,
        "frequency": frequency,
        "rms": gd.metrics.rms_distance(run, "v1"),
        "amplitude": gd.metrics.amplitude(run, "v1"),
        "swing": swing,
        # A scroll lies beyond the diode's knee at 1 V.
        "single_scroll": bool(((v1.min() > -1) | (v1.max() < 1)).all()),
    }
