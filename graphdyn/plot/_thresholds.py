"""Where synchrony begins and ends: measured in a sweep, and predicted by the stability function."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from .. import _checks
from .._errors import InputError
from . import _panels as p

_STYLES: dict[str, dict[str, Any]] = {
    "predicted threshold": {"linestyle": "--", "linewidth": 1},
    "another attractor": {"linestyle": "", "marker": "x", "markersize": 4, "markeredgewidth": 0.8},
    "no result": {"linestyle": "", "marker": "^", "markersize": 4},
}


def _coupling_axis(ax: Axes, values: np.ndarray) -> None:
    """Use a logarithmic axis for values that were spaced for one, with room for zero."""
    sizes = np.unique(abs(values[np.isfinite(values) & (values != 0)]))
    if len(sizes) > 2 and sizes[-1] > 5 * sizes[0] and np.median(sizes) < 0.4 * (sizes[0] + sizes[-1]):
        if (values > 0).all():
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(sizes[0])), linscale=0.5)


def _column(table: pd.DataFrame, argument: str, name: Any) -> pd.Series:
    _checks.known(name, [str(column) for column in table.columns], f"a column of table (given as {argument})")
    return table[name]


def _numbers(table: pd.DataFrame, argument: str, name: Any) -> np.ndarray:
    column = _column(table, argument, name)
    try:
        return column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"{argument} must name a column of numbers, and {name!r} is not one.") from None


def _marked(table: pd.DataFrame, marks: Any) -> np.ndarray:
    """Return `other_attractor` as a boolean for each row."""
    if marks is None:
        return np.zeros(len(table), bool)
    flags = _column(table, "other_attractor", marks) if isinstance(marks, str) else pd.Series(marks)
    if isinstance(marks, pd.Series) and not flags.index.equals(table.index) and flags.index.is_unique:
        flags = flags.reindex(table.index)
    if len(flags) != len(table) or not flags.dropna().isin([True, False]).all():
        raise InputError(
            "other_attractor must be one boolean for each row, such as table['amplitude'] > 5.5, "
            "or the name of such a column."
        )
    return flags.isin([True]).to_numpy()


def _lines_by_group(thresholds: Any, groups: list[Any]) -> list[tuple[Any, float]]:
    """Return each threshold that can be drawn, with its group or None."""
    given = dict(thresholds.items()) if isinstance(thresholds, Mapping | pd.Series) else {None: thresholds}
    if given and not any(key is None or key in groups for key in given):
        raise InputError(
            f"thresholds names {_checks.listed(given)}, but the hues are {_checks.listed(groups)}. "
            "Use the same labels in both."
        )
    try:
        values = {key: np.asarray(value, float).ravel() for key, value in given.items()}
    except (TypeError, ValueError):
        raise InputError("thresholds must be numbers, or a mapping from each hue to numbers.") from None
    drawn = {key: v[np.isfinite(v) & (v != 0)] for key, v in values.items() if key is None or key in groups}
    return [(key, value) for key in drawn for value in drawn[key]]


def distance_vs_coupling(
    table: pd.DataFrame,
    x: str,
    y: str = "rms",
    *,
    hue: str | None = None,
    thresholds: Any = None,
    other_attractor: Any = None,
    unit: str | None = None,
    floor: float = 1e-5,
    ax: Axes | None = None,
) -> Axes:
    """Draw a sweep's RMS distances in per cent: a dot for each trial, and a line through the medians.

    Parameters
    ----------
    table : DataFrame
        As `sweep` returns. A row without a distance, such as a diverged run, is marked at the top.
    x, y : str
        The columns of the coupling and of the distance, a fraction.
    hue : str, optional
        The column that separates the curves. By default ``"topology"``, if there is one.
    thresholds : number, sequence or mapping, optional
        Where to draw vertical lines, for each hue if a mapping. The result of ``sync_range`` will
        do: zero, infinity and NaN are skipped.
    other_attractor : str or array of bool, optional
        The rows that left the usual attractor. They are crosses, and stay out of the medians.
    unit : str, optional
        The unit of `x`.
    floor : float
        Smaller distances, zero among them, are drawn at this fraction.
    ax : Axes, optional

    Examples
    --------
    >>> table = pd.DataFrame({"resistance": [1e2, 1e3, 1e4], "rms": [0, 0.002, 1.3]})
    >>> ax = gd.plot.distance_vs_coupling(table, "resistance", thresholds=2358, unit="Ω")
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('resistance (Ω)', 'RMS distance (%)')
    """
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError("table must be a DataFrame with at least one row, as gd.sweep returns.")
    lowest = 100 * _checks.positive("floor", floor)
    couplings, per_cent = _numbers(table, "x", x), np.maximum(100 * _numbers(table, "y", y), lowest)
    hue = "topology" if hue is None and "topology" in table else hue
    hues = pd.Series(y, table.index) if hue is None else _column(table, "hue", hue)
    codes, labels = hues.factorize(use_na_sentinel=False)
    groups, elsewhere, lost = list(labels), _marked(table, other_attractor), ~np.isfinite(per_cent)
    predicted, colours = _lines_by_group(thresholds, groups), p.palette(len(groups))
    ax = p.panel(ax, (7.5, 4.2))
    entries: list[tuple[Artist, Any]] = []
    for code, colour in enumerate(colours):
        rows, usual = codes == code, np.where(elsewhere, np.nan, per_cent)
        medians = pd.Series(usual[rows]).groupby(couplings[rows]).median()
        (line,) = ax.plot(medians.index, medians.to_numpy(), color=colour, linewidth=1.5, zorder=3)
        entries += [] if hue is None else [(line, groups[code])]
        faint = len(medians) < rows.sum()
        dots: dict[str, Any] = {"markersize": 5, "markeredgewidth": 0, "alpha": 0.4 if faint else 1}
        ax.plot(couplings[rows], usual[rows], ".", color=colour, **dots)
        if (crosses := rows & elsewhere).any():
            ax.plot(couplings[crosses], per_cent[crosses], color=colour, **_STYLES["another attractor"])
        if len(gone := np.unique(couplings[rows & lost])):
            top, height = ax.get_xaxis_transform(), np.full(len(gone), 0.98)
            ax.plot(gone, height, color=colour, transform=top, **_STYLES["no result"])
    for group, value in predicted:
        colour = "0.3" if group is None else colours[groups.index(group)]
        ax.axvline(value, color=colour, **_STYLES["predicted threshold"])
    for (meaning, style), used in zip(_STYLES.items(), [predicted, elsewhere.any(), lost.any()], strict=True):
        entries += [(Line2D([], [], color="0.3", **style), meaning)] if used else []
    if entries:
        p.legend(ax, entries, hue)
    _coupling_axis(ax, couplings)
    # The whole range from synchrony to none, so that noise cannot look like a transition.
    ax.set_ylim(lowest / 2, 3 * np.max(per_cent[~lost], initial=100))
    ax.set_yscale("log")
    ax.yaxis.set_major_formatter(FuncFormatter(lambda v, _: f"{'≤ ' * bool(v < 1.001 * lowest)}{v:g}"))
    p.name_axes(ax, f"{x} ({unit})" if unit else x, "RMS distance (%)")
    return ax


def stability_function(result: Any, *, time_unit: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a master stability function with its error, and shade the stable ranges of K.

    Parameters
    ----------
    result
        What `stability.msf` returns: anything with ``.curve`` and ``.stable``.
    time_unit : str, optional
        The model's unit of time. The exponent is in its inverse.
    ax : Axes, optional

    Examples
    --------
    >>> from types import SimpleNamespace
    >>> curve = pd.DataFrame({"K": [0, 0.1, 1, 10], "exponent": [1, 0.9, 0, -9], "error": 0.01})
    >>> gd.plot.stability_function(SimpleNamespace(curve=curve, stable=[(1, np.inf)])).get_xlabel()
    'K = coupling factor × Laplacian eigenvalue'
    """
    if not (hasattr(result, "curve") and hasattr(result, "stable")):
        raise InputError(f"result must be what gd.stability.msf returns, not a {type(result).__name__}.")
    k, exponent, error = result.curve.sort_values("K")[["K", "exponent", "error"]].to_numpy(float).T
    ax, (blue, _, green) = p.panel(ax, (7.5, 4.2)), p.palette(3)
    ax.axhline(0, color="0.3", linewidth=0.8)
    entries: list[tuple[Artist, Any]] = [
        (ax.plot(k, exponent, ".-", color=blue, markersize=4)[0], "exponent"),
        (ax.fill_between(k, exponent - error, exponent + error, color=blue, alpha=0.3, lw=0), "± error"),
    ]
    for low, high in result.stable:
        span = ax.axvspan(max(low, k[0]), min(high, k[-1]), color=green, alpha=0.15, linewidth=0)
        entries.append(
            (span, f"stable: {low:.3g} to {high:.3g}" if high < np.inf else f"stable: above {low:.3g}")
        )
    _coupling_axis(ax, k)
    ax.margins(x=0)
    # Far from zero the curve may grow like K, which would flatten the crossings.
    finite = exponent[np.isfinite(exponent)]
    near = min(finite.max(initial=0), -finite.min(initial=0))
    if 0 < 30 * near < abs(finite).max(initial=0):
        linear = 10 ** np.ceil(np.log10(near))
        ax.set_yscale("symlog", linthresh=linear, linscale=2)
        p.note(ax, f"logarithmic beyond ±{linear:g}")
    p.legend(ax, entries)
    rate = f"1/{time_unit}" if time_unit else "per unit time"
    p.name_axes(ax, "K = coupling factor × Laplacian eigenvalue", f"largest transverse exponent ({rate})")
    return ax
