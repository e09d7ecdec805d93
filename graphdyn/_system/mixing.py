"""Different models on different nodes, as one model that selects by a per-node number."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import InputError
from .data import frozen
from .equations import as_results, trace
from .parts import Model

KIND = "model_number"


def _own_values(name: str, value: Any, labels: list[Any]) -> list[float]:
    if isinstance(value, float):
        return [value] * len(labels)
    by_label = value.to_dict() if isinstance(value, pd.Series) else {}
    if ... not in by_label and not by_label.keys() >= set(labels):
        raise InputError(f"Among mixed models, {name} must be a number, or a mapping with each of its nodes.")
    return [by_label[label if label in by_label else ...] for label in labels]


def _shared_angles(kinds: list[Model]) -> tuple[str, ...]:
    angles = tuple(dict.fromkeys(name for model in kinds for name in model.angles))
    for model in kinds:
        if clashes := [name for name in angles if name in model.variables and name not in model.angles]:
            raise InputError(
                f"{clashes[0]!r} is an angle in one model and not in {model.name}: rename it in one."
            )
    return angles


def mix(assigned: Mapping[Any, Model]) -> Model:
    """Return one model with the variables and parameters of all, for a mapping from label to model."""
    nodes_of: dict[Model, list[Any]] = {}
    for label, model in assigned.items():
        if not isinstance(model, Model) or model.kinds:
            raise InputError(f"node[{label!r}] must be a function decorated with @gd.model, not {model!r}.")
        nodes_of.setdefault(model, []).append(label)
    if not nodes_of:
        raise InputError("node is an empty mapping: give a model for each label.")
    kinds = list({model.function: model for model in nodes_of}.values())
    numbers = {model.function: number for number, model in enumerate(kinds)}
    variables = tuple(dict.fromkeys(name for model in kinds for name in model.variables))
    columns: dict[str, dict[Any, float]] = {
        KIND: {label: numbers[m.function] for label, m in assigned.items()}
    }
    for model, labels in nodes_of.items():
        if model in kinds:
            trace(model, [])  # so that an error names this model
        for name, value in model.parameters.items():
            own = _own_values(name, value, labels)
            # A node whose model lacks the parameter never reads it; a real value keeps constants finite.
            columns.setdefault(name, dict.fromkeys(assigned, own[0])).update(zip(labels, own, strict=True))
    if clashes := [name for name in variables if name in columns]:
        raise InputError(
            f"{_checks.listed(clashes)} is a variable of one model and a parameter of another: rename it."
        )

    def mixed(*state: Any, **keywords: Any) -> list[Any]:
        values = dict(zip(variables, state, strict=True))
        slopes: dict[str, Any] = dict.fromkeys(variables, 0.0)
        for number, model in enumerate(kinds):
            own = {name: keywords[name] for name in [*model.parameters, *["t"] * model.uses_time]}
            results = as_results(model.function(*map(values.get, model.variables), **own))
            for name, result in zip(model.variables, results, strict=True):
                slopes[name] = np.where(keywords[KIND] == number, result, slopes[name])
        return list(slopes.values())

    return replace(
        kinds[0],
        function=mixed,
        name=" + ".join(model.name for model in kinds),
        uses_time=any(model.uses_time for model in kinds),
        _values={name: frozen(name, column) for name, column in columns.items()},
        variables=variables,
        start=((-1.0, 1.0),) * len(variables),
        angles=_shared_angles(kinds),
        units=tuple(dict(pair for model in kinds for pair in model.units).items()),
        kinds=tuple((model.variables, model.start, tuple(model.parameters)) for model in kinds),
    )
