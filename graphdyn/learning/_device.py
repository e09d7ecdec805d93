"""Synapses made of `gd.models.memristor`: voltage pulses write them, and a comparator reads them."""

from typing import Any

import numpy as np

from .. import _checks
from .._errors import InputError
from .._system.parts import Model
from ..models import memristor
from ._synapse_kernels import CORRECT, REST, action
from ._synapses import unpack

_READ_SECONDS = 1e-6


class _Device:
    """A memristor in terms of R², which a constant voltage changes at a constant rate."""

    def __init__(self, model: Any) -> None:
        # By name, because a pickled or cloned model holds a copy of the function.
        if not isinstance(model, Model) or model.name != memristor.name:
            raise InputError(f"device must be gd.models.memristor, with any parameters, not {model!r}.")
        self.function = model.function
        self.values = {name: _checks.number(name, v) for name, v in model.parameters.items() if name != "v"}
        self.r_on, self.r_off = self.values["r_on"], self.values["r_off"]
        if not 0 < self.r_on < self.r_off:
            raise InputError(f"The device needs 0 < r_on < r_off, not {self.r_on:g} and {self.r_off:g}.")

    def resistance(self, x: Any) -> Any:
        return self.r_off - (self.r_off - self.r_on) * x

    def state(self, square: np.ndarray) -> np.ndarray:
        """Return x for this R², held to the device's range."""
        resistance = np.sqrt(np.clip(square, self.r_on**2, self.r_off**2))
        return (self.r_off - resistance) / (self.r_off - self.r_on)

    def rate(self, x: Any, voltage: Any) -> Any:
        """Return d(R²)/dt, from the model's own equation."""
        slope = self.function(x, v=voltage, **self.values)
        return -2 * (self.r_off - self.r_on) * self.resistance(x) * slope

    def pulse(self, x: np.ndarray, voltage: Any, seconds: Any) -> np.ndarray:
        # The window at an end decides only whether x leaves it. From then on the inner window applies.
        change = np.where(self.rate(x, voltage) == 0, 0, self.rate(0.5, voltage) * seconds)
        return np.where(change == 0, x, self.state(self.resistance(x) ** 2 + change))


def memristor_pulse(x: Any, voltage: Any, duration: Any, device: Model = memristor) -> np.ndarray:
    """Return a memristor's state after a pulse of constant voltage, in closed form.

    The square of its resistance changes by ``-2 (r_off - r_on) k f voltage duration``, until x
    reaches 0 or 1.

    Parameters
    ----------
    x, voltage, duration : float or array
        The state before, in [0, 1], and the pulse in volts and seconds. They broadcast.
    device : Model, optional
        `gd.models.memristor` with any scalar parameters. Its own ``v`` is not used.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from graphdyn.learning import memristor_pulse
    >>> memristor_pulse(0.5, [3.3, 0.5, -3.3], 0.01).round(4)
    array([0.5428, 0.5   , 0.4605])
    """
    x, voltage = _checks.finite_array("x", x), _checks.finite_array("voltage", voltage)
    duration = _checks.finite_array("duration", duration)
    if ((x < 0) | (x > 1)).any():
        raise InputError("x is the doped fraction of the device: give numbers from 0 to 1.")
    if (duration < 0).any():
        raise InputError("duration must not be negative.")
    try:
        np.broadcast(x, voltage, duration)
    except ValueError:
        shapes = f"{x.shape}, {voltage.shape} and {duration.shape}"
        raise InputError(f"x, voltage and duration must broadcast, but have the shapes {shapes}.") from None
    return _Device(device).pulse(x, voltage, duration)


class MemristorSynapses:
    """One memristor for each synapse. Identical pulses step evenly in R², so the levels lie evenly in it."""

    def __init__(
        self, is_on: np.ndarray, n_states: int, is_signed: bool, model: Any, write: Any, read: Any
    ) -> None:
        self.device = device = _Device(model)
        self.is_signed = is_signed
        self.write_voltage = _checks.positive("write_voltage", write)
        self.read_voltage = _checks.positive("read_voltage", read)
        barrier = max(device.values[name] for name in ("v_set", "v_reset", "v_leave_off", "v_leave_on"))
        if self.write_voltage <= barrier:
            raise InputError(f"write_voltage must exceed the device's thresholds, which reach {barrier:g} V.")
        if (speed := -device.rate(0.5, self.write_voltage)) <= 0:
            raise InputError("A write cannot lower this device's resistance: its k and b must be positive.")
        self.spacing = (device.r_off**2 - device.r_on**2) / (n_states - 1)
        self.write_seconds = float(self.spacing / speed)
        self.reference = (device.r_off**2 + device.r_on**2) / 2
        self.x = device.state(self.reference - np.where(is_on, 0.5, -0.5) * self.spacing)
        self.reads_disturb = bool(device.rate(0.5, np.array([1, -1]) * self.read_voltage).any())

    def resistance(self) -> np.ndarray:
        """Return each device's resistance in ohms."""
        return self.device.resistance(self.x)

    def read_out(self) -> np.ndarray:
        """Tell which devices pass more current than the reference resistor does."""
        return self.read_voltage / self.resistance() > self.read_voltage / np.sqrt(self.reference)

    def sweep(
        self,
        patterns: np.ndarray,
        targets: np.ndarray,
        order: np.ndarray,
        is_drawn: np.ndarray,
        threshold: float,
    ) -> int:
        """Learn from each packed pattern in this order, and return the number of errors."""
        errors = 0
        for row, drawn in zip(order, is_drawn, strict=True):
            bits, is_on = unpack(patterns[row], len(self.x)), self.read_out()
            polarity = np.where(is_on, 1, -1)
            inputs, weights = (2 * bits - 1, polarity) if self.is_signed else (bits, is_on)
            if self.reads_disturb:
                self.x = self.device.pulse(self.x, self.read_voltage * inputs, _READ_SECONDS)
            todo = action(float(inputs @ weights - threshold), targets[row], self.is_signed, drawn)
            if todo == REST:
                continue
            errors += todo == CORRECT
            push = inputs if targets[row] else -inputs
            if todo != CORRECT:
                push = np.where(push == polarity, push, 0)
            self.x = self.device.pulse(self.x, self.write_voltage * push, self.write_seconds)
        return errors

    def hidden(self) -> np.ndarray:
        """Return the nearest level of each device, as an odd integer."""
        levels = np.abs(self.reference - self.resistance() ** 2) // self.spacing
        return np.where(self.read_out(), 1, -1) * (2 * levels.astype(np.int64) + 1)
