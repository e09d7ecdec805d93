"""How many random patterns the binary perceptron can store under each rule, beside Baldassi et al. (2007)."""

import itertools
import math

import pandas as pd
from _learning import memorise
from _study import options, save
from matplotlib.figure import Figure

SYNAPSES = {"±1": True, "0/1": False}  # name: signed
RULES = {"cp": "r", "bpi": "g", "sbpi": "b"}
STATES = {40: "-", 80: "--", None: ":"}
# As attributed to that paper, and not checked against it.
QUOTED = {("±1", "bpi"): 0.3, ("±1", "sbpi"): 0.65, ("0/1", "sbpi"): 0.5}
RELIABLE = 0.9  # the capacity is the last load at which this share of instances is solved


def solved_by_load(quick: bool, **settings: object) -> dict[float, float]:
    """Return the share of instances solved at each load, until most fail."""
    instances, shares = 1 if quick else 20, {}
    for alpha in [0.1] if quick else [step / 20 for step in range(3, 20)]:
        shares[alpha] = sum(memorise(alpha, k, **settings) == 1 for k in range(instances)) / instances
        if shares[alpha] < 0.5:
            break
    return shares


def main() -> None:
    chosen = options(__doc__)
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    axes = dict(zip(SYNAPSES, figure.subplots(1, 2, sharex=True, sharey=True), strict=True))
    rows = []
    for synapses, rule, n_states in itertools.product(SYNAPSES, RULES, STATES):
        shares = solved_by_load(chosen.quick, signed=SYNAPSES[synapses], rule=rule, n_states=n_states)
        capacity = max((alpha for alpha, share in shares.items() if share >= RELIABLE), default=math.nan)
        quoted, states = QUOTED.get((synapses, rule), math.nan), n_states or "unbounded"
        case = {"synapses": synapses, "rule": rule, "states": states, "capacity": capacity, "quoted": quoted}
        rows += [case | {"alpha": alpha, "solved": share} for alpha, share in shares.items()]
        label = f"{rule.upper()}, K = {n_states or '∞'}"
        axes[synapses].plot(list(shares), list(shares.values()), STATES[n_states], c=RULES[rule], label=label)
    for (synapses, rule), alpha in QUOTED.items():
        axes[synapses].plot(alpha, RELIABLE, "D", c=RULES[rule], mec="k", label=f"{rule.upper()}, quoted")
    for synapses, ax in axes.items():
        ax.axhline(RELIABLE, color="0.8", lw=1, zorder=0)
        ax.set(title=f"{synapses} synapses, N = 1001, 1000 sweeps", xlabel="patterns per synapse")
    axes["±1"].set(ylabel="share of instances solved")
    figure.legend(*axes["±1"].get_legend_handles_labels(), loc="outside right center", fontsize="small")
    save(chosen.out / "learning_capacity", pd.DataFrame(rows), figure)


if __name__ == "__main__":
    main()
