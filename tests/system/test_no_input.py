import numpy as np
import pytest

import graphdyn as gd


@pytest.mark.parametrize(
    "factor", [lambda end: 1 / end.degree, lambda end: np.arcsin(end.x / 2), lambda end: np.exp(end.x)]
)
def test_a_node_with_no_input_gets_none_where_its_own_factor_is_not_finite(factor):
    coupling = gd.coupling(lambda source, target: {"x": source.x * factor(target)})
    model = gd.model(lambda x, *, degree=1: 0)(degree=[0, 1])
    assert gd.Network(model, gd.Fixed(np.array([[0, 1], [0, 0]]), coupling)).rhs(0, [1000, 1])[0] == 0
