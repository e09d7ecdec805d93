"""A kernel is bound by name and type, since nothing else checks its raw pointers."""

import numpy as np
import pytest

from graphdyn._engine.runtime.buffers import vectors
from graphdyn._engine.runtime.calls import Call
from graphdyn._engine.runtime.states import fill_padding


def arguments():
    values, real = vectors(1), vectors(1)
    values[:], real[0, :3] = np.arange(8) + 5, 1
    return {"values": values, "lasts": np.zeros(1, np.int64), "real": real, "count": 1, "keep": True}


def test_arguments_may_come_in_any_order():
    given = dict(reversed(arguments().items()))
    Call(fill_padding, **given).callable()()
    assert given["values"].tolist() == [[5, 6, 7, 5, 5, 5, 5, 5]]


@pytest.mark.parametrize(
    "wrong", [{"count": 1.5}, {"values": np.zeros(8)}, {"lasts": None}, {"real": 0}, {"size": 1}]
)
def test_a_wrong_argument_is_refused(wrong):
    with pytest.raises(TypeError):
        Call(fill_padding, **arguments() | wrong)
