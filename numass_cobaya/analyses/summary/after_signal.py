"""What a decay teaches besides m_ee: which matrix elements hold, and the Majorana phases."""

import math
from dataclasses import dataclass

import numpy as np

from numass_cobaya.analyses.summary.odds import block_error_factor
from numass_cobaya.quantities import names
from numass_cobaya.results import Estimate
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics import weighted

# A phase is measured if its interval is shorter than this share of what its prior gives.
_NARROWED = 0.7


@dataclass(frozen=True)
class Calculations:
    """One matrix-element calculation, or a family of them."""

    #: Its values in the column ``nme_index``.
    nme_index: list[int]
    prior: float
    #: Given each ordering, and ``combined``.
    probability: dict[str, Estimate]


def calculations(run: Run, orderings: list[str], *, families: bool) -> dict[str, Calculations]:
    """The probability of each calculation in use, or of each family, by its name."""
    table, rows = run.record.theory.matrix_elements, run.record.theory.nme_rows
    if not run.record.theory.majorana:
        return {}
    labels = table.families if families else table.names
    groups: dict[str, list[int]] = {}
    for row in rows:
        groups.setdefault(labels[row], []).append(row)
    group_of = np.zeros(len(labels), dtype=int)
    for number, members in enumerate(groups.values()):
        group_of[members] = number
    priors = np.bincount(group_of[rows], table.prior(rows)).tolist()
    chosen, factor = group_of[run.column("nme_index").round().astype(int)], block_error_factor(run)
    shares = {
        o: weighted.shares(chosen, len(groups), run.weights(o), run.blocks) for o in orderings
    }
    return {
        name: Calculations(
            members,
            priors[number],
            {
                o: Estimate(all_[number].value, all_[number].error * factor)
                for o, all_ in shares.items()
            },
        )
        for number, (name, members) in enumerate(groups.items())
    }


def phases(run: Run, ordering: str, level: float) -> dict[str, tuple[float, float]]:
    """The shortest interval of each phase that is measured, for its size between 0 and π.

    m_ee is the same if both phases change sign, so it cannot tell α from 2π − α.
    """
    found = {}
    for name in set(names(role="phase")).intersection(run.parameters):
        known = run.record.parameters[name]
        if not known.prior or known.low is None or known.high is None:
            continue
        size = np.abs((run.column(name) + math.pi) % (2 * math.pi) - math.pi)
        starts = np.linspace(0, 1 - level, 41)
        low, high = weighted.quantiles(size, run.weights(ordering), [starts, starts + level])
        best = (high - low).argmin()
        prior = np.abs(np.angle(np.exp(1j * np.linspace(known.low, known.high, 1001))))
        if high[best] - low[best] < _NARROWED * level * np.ptp(prior):
            found[name] = float(low[best]), float(high[best])
    return dict(sorted(found.items()))
