"""What counts as a changed measure. Each source is run twice, as a script would be."""

import sys

import pytest

import graphdyn as gd

PRELUDE = """
import collections, dataclasses, enum, functools, re, threading
import networkx as nx, numpy as np, pandas as pd, graphdyn as gd
"""

# Each must resume with the same number in place of @, and be refused with another.
SOURCES = [
    "measure = lambda run: @",
    "K = @\nmeasure = lambda run: [K for _ in 'a']",
    "measure = lambda run, k=@: k",
    "measure = (lambda k: lambda run: k)(@)",
    "measure = functools.partial(lambda run, k: k, k=@)",
    "measure = lambda run: dict(a@=1)",
    "W = np.zeros(5000); W[2500] = @\nmeasure = lambda run: W[0]",
    "W = [0] * 99 + [@]\nmeasure = lambda run: W[0]",
    "W = pd.DataFrame({'a': ['x'], 'b': [@]})\nmeasure = lambda run: W['b'][0]",
    "W = {'k': @}; W['me'] = W\nmeasure = lambda run: W['k']",
    "G = nx.path_graph(@)\nmeasure = lambda run: nx.diameter(G) + len(G.edges)",
    "R = re.compile('@')\nmeasure = lambda run: R.pattern",
    "f = [np.sin, np.cos][@ - 1]\nmeasure = lambda run: f(1)",
    "f = [np.mean, np.median][@ - 1]\nmeasure = lambda run: f(1)",
    "def g(n): return g(n - 1) if n else @\ndef f(): return g(2)\nmeasure = lambda run: f()",
    "@functools.cache\ndef f(): return @\nmeasure = lambda run: f()",
    "f = np.vectorize(lambda x: x + @)\nmeasure = lambda run: f(1)",
    "class A:\n  def f(self): return @\nclass B(A):\n  def g(self, run): return self.f()\nmeasure = B().g",
    "class A:\n  @property\n  def k(self): return @\n  def __call__(self, run): return self.k\nmeasure = A()",
    "class A:\n  @staticmethod\n  def k(): return @\nmeasure = lambda run: A.k()",
    "@dataclasses.dataclass\nclass C:\n  k: int = 0\nc = C(@)\nmeasure = lambda run: c.k",
    "class E(enum.Enum):\n  A = @\nmeasure = lambda run: E.A.value",
    "p = collections.namedtuple('P', 'k')(@)\nmeasure = lambda run: p.k",
    "net = gd.Network(gd.models.lorenz(rho=@))\nmeasure = lambda run: net.rhs(0, [1, 1, 1])",
    "import own_helpers\nown_helpers.K = @\nmeasure = lambda run: own_helpers.f()",
    "import own_helpers\nown_helpers.K = @\ndef measure(run):\n  from own_helpers import f\n  return f()",
    "log, lock = [], threading.Lock()\ndef measure(run):\n  with lock: log.append(1)\n  return @",
    "n, c = 0, [0]\ndef measure(run):\n  global n\n  n += 1\n  c[0] += 1\n  return @",
    "K = @\nmeasure = lambda run: len(run.final.query('theta < \\x40K'))",
    "N = gd.Noise({'x': lambda x: @ * x}, 'ito')\nmeasure = lambda run: N.common",
    "log = [@]\ndef measure(run):\n  log.append(0)\n  del log[1:]\n  return log[0]",
]


@pytest.mark.parametrize("source", SOURCES)
def test_a_measure_is_known_by_all_that_it_reads(source, tmp_path, monkeypatch, ring, ran):
    (tmp_path / "own_helpers.py").write_text("def f():\n    return K\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "own_helpers", raising=False)

    def define(number, padding=""):
        lines = [x if x.strip()[0] == "@" else x.replace("@", number) for x in source.splitlines()]
        namespace = {"__name__": "__main__"}
        exec(PRELUDE + f"{padding}\n".join(lines), namespace)
        return namespace["measure"]

    def sweep(measure):
        return gd.sweep(ring, t_end=1, measure=measure, store=tmp_path / "study")

    measure = define("1")
    assert sweep(measure)["status"][0] == "ok"
    sweep(measure)
    sweep(define("1", padding="  # a comment\n\n"))
    assert len(ran) == 1
    with pytest.raises(gd.InputError, match="measure > value"):
        sweep(define("2"))
