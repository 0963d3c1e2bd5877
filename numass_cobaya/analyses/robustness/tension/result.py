"""What a tension returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from numass_cobaya import notation
from numass_cobaya.datasets import catalog
from numass_cobaya.notation import Typeset, decimal
from numass_cobaya.results import SIMULATED, FrameResult, Table


@dataclass(frozen=True)
class Disagreement:
    """Both measures of a tension in one ordering. None is a number that may not be quoted."""

    dof: int
    #: The parameter goodness of fit: the least χ² of both groups, less that of each alone.
    delta_chi2: float | None = None
    delta_chi2_error: float | None = None
    goodness_p: float | None = None
    goodness_sigma: float | None = None
    #: The posterior mean of ln L for both groups, less that of each alone.
    log_suspiciousness: float | None = None
    log_suspiciousness_error: float | None = None
    suspiciousness_p: float | None = None
    suspiciousness_sigma: float | None = None
    suspiciousness_sigma_error: float | None = None
    note: str = ""

    def cells(self) -> list[str]:
        """Each measure in σ, its statistic and its p-value."""
        goodness = _cells(
            self.goodness_sigma, None, self.delta_chi2, self.delta_chi2_error, self.goodness_p
        )
        return goodness + _cells(
            self.suspiciousness_sigma,
            self.suspiciousness_sigma_error,
            self.log_suspiciousness,
            self.log_suspiciousness_error,
            self.suspiciousness_p,
        )


def _cells(*numbers: float | None) -> list[str]:
    sigma, sigma_error, statistic, error, p = numbers
    if sigma is None or statistic is None or p is None:
        return ["not quoted", "", ""]
    return [decimal(sigma, sigma_error), decimal(statistic, error), notation.number(p)]


class Tension(FrameResult):
    """How far two groups of likelihoods disagree. ``frame`` has a row for each ordering."""

    #: By ordering, with ``combined`` for both.
    orderings: dict[str, Disagreement]
    #: The members of each group. ``b`` is empty if ``a`` is weighed against the floors alone.
    a: list[str]
    b: list[str]
    #: Whether cosmology alone may have a negative Σ.
    signed: bool
    #: The likelihoods that would fit better at a negative mass, which they are denied.
    cut: list[str]
    #: The likelihoods whose own parameters are integrated out, and not profiled.
    marginal: list[str]
    #: Whether any of the data are expected, and not measured.
    simulated: bool
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        found = super().to_dict()
        del found["frame"]
        return found.pop("orderings") | found

    def headline(self) -> str:
        sigmas = ", ".join(
            f"{decimal(one.goodness_sigma)}σ ({ordering})"
            for ordering, one in self.orderings.items()
            if one.goodness_sigma is not None and ordering != "combined"
        )
        model = ", with a signed Σ" * self.signed + ", with no negative mass" * bool(self.cut)
        a, b = (", ".join(map(catalog.title, group)) for group in (self.a, self.b))
        groups = f"{a} against {b or 'the floors'}"
        return f"{SIMULATED * self.simulated}{groups}{model}: {sigmas or 'not quoted'}."

    def parts(self) -> Iterator[Table]:
        dof = next(iter(self.orderings.values())).dof
        caption = f"The tension, with {dof} degree{'s' * (dof > 1)} of freedom"
        caption += " (simulated data)" * self.simulated
        header = ["goodness of fit / σ", "Δχ²", "p", "suspiciousness / σ", "ln S", "p"]
        rows = [[ordering, *one.cells()] for ordering, one in self.orderings.items()]
        yield Table("tension", caption, ["", *map(Typeset, header)], rows, self.frame)

    def remarks(self) -> list[str]:
        return [*(one.note for one in self.orderings.values() if one.note), *self.notes]
