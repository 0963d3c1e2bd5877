"""How well the best point of a run fits its data."""

from dataclasses import dataclass

import numpy as np

from numass_cobaya.quantities import names, quantity
from numass_cobaya.record.likelihoods import ordering_offset
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics.belts import significance

#: A fit is poor beyond this many σ.
POOR = 3.0
_MOST_SIGMAS = 37.0  # Beyond it, no float holds the probability.


@dataclass(frozen=True)
class BestFit:
    """The least χ² among the samples, of the likelihoods whose own least χ² is known to be 0."""

    chi2: float
    #: Generous: it leaves in the masses, which end at a floor and so may absorb nothing.
    dof: int
    sigma: float
    #: The χ² of each likelihood there, and of the matrix elements' errors.
    parts: dict[str, float]

    @property
    def poor(self) -> bool:
        return self.sigma > POOR

    def warning(self) -> str:
        """What a reader of a poor fit must know first."""
        worst = sorted(self.parts, key=self.parts.__getitem__, reverse=True)
        culprits = [name for name in worst if self.parts[name] > 0.05 * self.chi2][:3]
        named = " and ".join(culprits or worst[:1]).replace("numass_cobaya.", "")
        return (
            f"The best fit is poor: χ² = {self.chi2:.0f} for {self.dof} degree"
            f"{'s' * (self.dof > 1)} of freedom, or at least {self.sigma:.1f}σ, mostly from "
            f"{named}. The data disagree in this model, so do not "
            "quote the numbers below; `numass tension` shows more."
        )


def best_fit(run: Run) -> BestFit | None:
    """None if no likelihood says what a perfect fit would be."""
    known = {
        name: one
        for name, one in run.record.likelihoods.items()
        if one.measures and f"chi2__{name}" in run.chain
    }
    if not known:
        return None
    parts = {name: run.column(f"chi2__{name}") for name in known}
    # Matrix elements that stray from their medians can hide a disagreement between isotopes.
    pulls = [name for name in run.parameters if quantity(name).family == "nme_z"]
    if pulls:
        parts["the matrix elements"] = sum(run.column(name) ** 2 for name in pulls) + np.zeros(1)
    total = np.where(run.weights() > 0, sum(parts.values()), np.inf)
    row, dof = total.argmin(), sum(one.measures or 0 for one in known.values())
    if ordering_offset(known) is not None:
        # The oscillation parameters absorb one each, and the ordering's offset adds one.
        dof -= len(names(role="oscillation")) - 1
    chi2, dof = max(float(total[row]), 0.0), max(dof, 1)
    sigma = min(significance(chi2, dof)[1], _MOST_SIGMAS)
    return BestFit(chi2, dof, sigma, {name: float(each[row]) for name, each in parts.items()})
