"""Running: networks, single runs and sweeps, on top of the engine."""
