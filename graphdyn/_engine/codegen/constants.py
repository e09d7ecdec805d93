"""Evaluating the constants that are hoisted out of the kernels.

NumPy's exp and ours can differ in the last bit. So where the equations apply a function both to a parameter
and to the state, the constant takes it from a kernel too, and exp(x) - exp(a) is exactly 0 at x = a.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from ..._expressions.evaluation import Evaluate, evaluator, in_numpy
from ..._expressions.expression import Expr, Symbol, with_args
from ..runtime.buffers import vectors
from ..simd.lanes import WIDTH
from .loops import Generated, node_kernel

_RESULT = Symbol("result")


@lru_cache(maxsize=256)
def _kernel(step: Expr) -> Generated:
    return node_kernel({_RESULT: step}, frozenset())


def _by_kernel(node: Expr, *operands: Any) -> Any:
    stand_ins = [x if x.operation == "number" else Symbol(f"operand{k}") for k, x in enumerate(node.args)]
    step, shape = with_args(node, stand_ins), np.broadcast(*operands).shape
    size = int(np.prod(shape))
    blocks = -(-size // WIDTH)
    buffers = {x: vectors(blocks) for x in (*step.symbols, _RESULT)}
    for symbol in step.symbols:
        buffers[symbol].ravel()[:size] = np.broadcast_to(operands[stand_ins.index(symbol)], shape).ravel()
    _kernel(step).call(range(blocks), buffers, pitch=blocks).callable()()
    return buffers[_RESULT].ravel()[:size].reshape(shape)[()]


@cache
def _chooser(shared: frozenset[str]) -> Callable[[Expr], Callable[..., Any]]:
    return lambda node: partial(_by_kernel, node) if node.operation in shared else in_numpy(node)


def constant_evaluator(constant: Expr, shared: frozenset[str]) -> Evaluate:
    """Return the evaluator of a constant, which takes the `shared` operations from kernels."""
    return evaluator(constant, _chooser(shared))
