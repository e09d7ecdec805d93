"""Bad parts and data are refused when the network is built, by name."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphdyn as gd
import topologies as tp

CELL, PATH, DIFFUSIVE = gd.models.cnn_cell, tp.path(3), gd.couplings.diffusive("x")
SHUFFLED = nx.Graph([(0, 2), (2, 1)])


def with_bias(bias, graph=PATH):
    return gd.Network(CELL(bias=bias), gd.Fixed(graph, DIFFUSIVE))


def with_strength(strength, graph=PATH, nodes=None):
    return gd.Network(CELL, gd.Fixed(graph, DIFFUSIVE(strength=strength)), nodes=nodes)


def blinking(p=0.5, tau=1):
    return gd.Blinking(PATH, DIFFUSIVE, p=p, tau=tau)


BAD = {
    "p above 1": (lambda: blinking(p=1.5), "p is a probability"),
    "p below 0": (lambda: blinking(p=-0.1), "p is a probability"),
    "p NaN": (lambda: blinking(p=np.nan), "p must be a finite number"),
    "tau zero": (lambda: blinking(tau=0), "tau must be positive"),
    "tau infinite": (lambda: blinking(tau=np.inf), "tau must be a finite number"),
    "unknown parameter": (lambda: CELL(bais=1), "Did you mean 'bias'"),
    "positional parameter": (lambda: CELL(1), "by keyword"),
    "parameter NaN": (lambda: CELL(bias=[0, np.nan]), r"bias is nan at index \[1\]"),
    "parameter None": (lambda: CELL(bias=None), "bias must be real numbers.*None"),
    "parameter text": (lambda: CELL(bias={0: "1"}), "bias must be real numbers"),
    "parameter too large": (lambda: CELL(bias=10**400), "bias must be a finite number"),
    "parameter ragged": (lambda: CELL(bias=[[1, 2], [3]]), "rows of equal length"),
    "parameter unset": (lambda: gd.Network(gd.model(lambda x, *, rate: rate)), "needs a value for 'rate'"),
    "start of no variable": (lambda: gd.model(start={"v": (0, 1)})(lambda x: x), "'v' is not a variable"),
    "start reversed": (lambda: gd.model(start={"x": (1, 0)})(lambda x: x), r"\(low, high\)"),
    "undecorated model": (lambda: gd.Network(lambda x: x), "@gd.model"),
    "uncalled coupling": (lambda: gd.Fixed(PATH, gd.couplings.diffusive), "Call a built-in"),
    "graph for a layer": (lambda: gd.Network(CELL, PATH), r"gd.Fixed\(graph, coupling\)"),
    "number for a variable": (lambda: gd.couplings.diffusive(0.5), "Numbers go by keyword"),
    "resistor at an inductor": (lambda: gd.couplings.resistor("iL", resistance=1), "capacitor="),
    "no nodes": (lambda: gd.Network(CELL, nodes=[]), "at least one"),
    "repeated nodes": (lambda: gd.Network(CELL, nodes=[1, 1]), "each once"),
    "count for nodes": (lambda: gd.Network(CELL, nodes=5), r"range\(5\)"),
    "layer outside nodes": (lambda: with_strength(1, nodes=[0, 1]), "Layer 0 names 2"),
    "labels from 0 and 1": (
        lambda: gd.Network(CELL, blinking(), gd.Fixed(nx.path_graph([1, 2, 3]), DIFFUSIVE)),
        "0-based against 1-based",
    ),
    "node data short": (lambda: with_bias([1, 2]), r"bias has shape \(2,\), but there are 3 nodes"),
    "node data with a gap": (lambda: with_bias({0: 1, 1: 2}), "bias has no value for the nodes 2"),
    "node data for a stranger": (lambda: with_bias({0: 1, 1: 2, 7: 3}), "bias names 7"),
    "node data twice": (lambda: with_bias(pd.Series([1, 2, 3], [0, 1, 1])), "bias names 1 twice"),
    "node data ambiguous": (lambda: with_bias([1, 2, 3], SHUFFLED), "bias is a bare array.*mapping"),
    "edge data flat": (lambda: with_strength([1, 2]), "strength has shape.*3 x 3"),
    "edge data with a gap": (lambda: with_strength({(0, 1): 1}), r"no value for the edges \(1, 2\)"),
    "edge data twice": (
        lambda: with_strength(pd.Series([1, 2, 3], [(0, 1), (1, 2), (0, 1)])),
        r"strength names \(0, 1\) twice",
    ),
    "edge data ambiguous": (lambda: with_strength(np.ones((3, 3)), SHUFFLED), "strength is a bare array"),
    "edge data in two orders": (lambda: with_strength(np.ones((3, 3)), nodes=[2, 1, 0]), "bare matrix"),
    "rhs of a blinking network": (lambda: gd.Network(CELL, blinking()).rhs(0, [0, 0, 0]), "averaged"),
    "rhs of a wrong shape": (lambda: with_bias(0).rhs(0, [0, 0]), r"state has shape \(2,\)"),
}


@pytest.mark.parametrize("case", BAD)
def test_refusal_names_the_argument_or_the_fix(case):
    attempt, message = BAD[case]
    with pytest.raises(ValueError, match=message) as caught:
        attempt()
    assert isinstance(caught.value, gd.GraphdynError)


def test_a_graph_with_no_nodes_is_refused():
    with pytest.raises(tp.TopologyError, match="no nodes"):
        gd.Fixed(nx.Graph(), DIFFUSIVE)
