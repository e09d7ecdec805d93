"""Evaluating the constants that are hoisted out of the kernels.

NumPy's exp and ours can differ in the last bit. So where the equations apply a function both to a parameter
and to the state, the constant takes it from a kernel too, and exp(x) - exp(a) is exactly 0 at x = a.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from .._expressions.evaluation import Evaluate, evaluator, in_numpy
from .._expressions.expression import Expr, Symbol, by_name, with_args
from .calls import Call, vectors
from .codegen import node_kernel
from .kernels.lanes import WIDTH


@lru_cache(maxsize=256)
def _kernel_source(step: Expr) -> str:
    return node_kernel({Symbol("result"): step}, frozenset()).source(None)


def _by_kernel(node: Expr, *operands: Any) -> Any:
    stand_ins = [x if x.operation == "number" else Symbol(f"operand{k}") for k, x in enumerate(node.args)]
    step, shape = with_args(node, stand_ins), np.broadcast(*operands).shape
    size = int(np.prod(shape))
    *inputs, out = (vectors(-(-size // WIDTH)) for _ in range(len(step.symbols) + 1))
    for buffer, symbol in zip(inputs, by_name(step.symbols), strict=True):
        buffer.ravel()[:size] = operands[stand_ins.index(symbol)]
    Call(_kernel_source(step), range(len(out)), len(out), *inputs, out).callable()()
    return out.ravel()[:size].reshape(shape)[()]


@cache
def _chooser(shared: frozenset[str]) -> Callable[[Expr], Callable[..., Any]]:
    return lambda node: partial(_by_kernel, node) if node.operation in shared else in_numpy(node)


def constant_evaluator(constant: Expr, shared: frozenset[str]) -> Evaluate:
    """Return the evaluator of a constant, which takes the `shared` operations from kernels."""
    return evaluator(constant, _chooser(shared))
