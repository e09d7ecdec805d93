"""What graphdyn 0.1.0 was given to write the samples named 0.1.0-*, on Python 3.11.

A store knows a function by its instructions and a gd.Noise by its lines too: add cases at the end only.
"""

import numpy as np
import pandas as pd

import graphdyn as gd
import topologies as tp

LEAK = 0.8
MEASURE = {"end": lambda run: run.states[-1, 0, 0], "path": lambda run: run.states[:, -1, 0]}


@gd.model(start={"v": (-2, 2)})
def neuron(v, w, *, current=0.5, t):
    pulse = np.where((t >= 0.25) & (t < 0.75), 0.3, 0)
    return v * (1 - v**2 / 3) - w + current + pulse, 0.08 * (v + 0.7 - LEAK * w)


@gd.coupling
def synapse(source, target, *, strength=1.0):
    return {"current": strength * (2 - target.v) / (1 + np.exp(-(source.v + 0.25) * 10))}


def blinking(strength, size=4):
    return gd.Network(neuron, gd.Blinking(tp.ring(size), synapse(strength=strength), p=0.5, tau=0.25))


def random_graph(strength, rng):
    layer = gd.Fixed(tp.erdos_renyi(4, 0.6, seed=rng), gd.couplings.diffusive("v", strength=strength))
    models = {0: neuron, 1: neuron, 2: neuron, 3: gd.model(lambda v: -v)}
    return gd.Network(models, layer, gd.drive([0], {"v": lambda t: np.sin(3 * t)}))


def pair(strength):
    return gd.Network(
        gd.models.cnn_cell(), gd.Fixed(tp.path(2), gd.couplings.diffusive("x", strength=strength))
    )


def events(**options):
    crossings = {"crossings": lambda run: run.events["t"].to_numpy()}
    zero = {"zero": gd.Event(lambda v: (v - 0.5) / 3, direction=1)}
    return gd.sweep(blinking, {"strength": [0.5, 1]}, t_end=4, events=zero, measure=crossings, **options)


def noise(**options):
    both = [gd.Noise({"v": lambda v: 0.125 * v}, "ito"), gd.Noise({"w": 0.1}, common=True)]
    over = {"strength": [0.5, 1]}
    return gd.sweep(blinking, over, t_end=1, dt=0.0625, samples=5, noise=both, measure=MEASURE, **options)


def chain(**options):
    over, settings = {"strength": [1, 2, 1]}, dict(t_end=1, dt=0.0625, samples=5, noise={"v": 0.375})
    return gd.sweep(random_graph, over, carry="strength", measure=MEASURE, **settings, **options)


def network(**options):
    return gd.sweep(blinking(0.625), t_end=1, dt=0.0625, samples=5, measure=MEASURE, **options)


def networks(**options):
    over = {"net": {"weak": blinking(0.25), "strong": blinking(1.5)}}
    return gd.sweep(lambda net: net, over, t_end=1, dt=0.0625, samples=5, measure=MEASURE, **options)


def exponents(**options):
    return gd.stability.transverse_exponent(pair, {"strength": [1.25, 2]}, t_end=20, x0=[2], **options)


@gd.model
def forced(x, y, *, gain=2.0, t):
    a = (x + 55) / 10
    rate = np.where(a == 0, 0.1, 0.1 * a / (1 - np.exp(-a)))
    table = np.interp(t, [0, 0.5, 1.25, 3], [1, -1, 0.5, 2])
    hill = 1 / (1 + (y / 0.7) ** 4) + 2**x / 49 + (1 + x**2) ** -1.5 + np.abs(y) ** 0.3
    return gain * table - rate * x + np.clip(y, -0.5, 0.5), hill - y / (3 + x**2) - (x % 2) / 7 + np.sqrt(2)


def formulas(t_end):
    contacts = pd.DataFrame({"source": [0, 1], "target": [1, 2], "start": [0, 0.5], "end": [1.5, 2]})
    layers = [
        gd.Scheduled(contacts, gd.couplings.diffusive("x")),
        gd.Periodic([tp.path(3), tp.ring(3)], gd.couplings.diffusive("y"), tau=0.5),
        gd.Markov(tp.ring(3), gd.couplings.diffusive("y"), rate_on=1, rate_off=2),
    ]
    net = gd.Network(forced(gain=[1, 2, 3]), *layers)
    return gd.simulate(net, t_end, dt=1 / 64, samples=4 * t_end + 1, seed=7)
