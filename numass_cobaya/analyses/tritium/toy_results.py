"""What a set of simulated tritium experiments found."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from numass_cobaya import notation
from numass_cobaya.analyses.tritium.credible import Prior
from numass_cobaya.analyses.tritium.interval import METHODS
from numass_cobaya.arrays import Array
from numass_cobaya.notation import Typeset
from numass_cobaya.physics.tritium import sum_of_masses
from numass_cobaya.results import BaseResult, Estimate, Table, plain
from numass_cobaya.statistics.shapes import Shape

if TYPE_CHECKING:
    import pandas as pd

#: The label of the analysis without cosmology.
ALONE = "KATRIN alone"

_SIGMAS = (2, 3, 5)
_ROWS = {
    "mean_upper": ("mean upper end, eV", notation.number),
    "mean_centre": ("mean middle, eV", notation.number),
    "excludes_zero": ("intervals that exclude zero", notation.chance),
    "contains_input": ("intervals that hold the input", notation.chance),
    "median_significance": ("median significance, σ", notation.decimal),
    **{f"beyond_{n}_sigma": (f"beyond {n}σ", notation.chance) for n in _SIGMAS},
}


def mean(values: Array) -> Estimate:
    """The mean of independent simulations. One value gives no error."""
    error = values.std(ddof=1) / len(values) ** 0.5 if len(values) > 1 else math.nan
    return Estimate(float(values.mean()), float(error))


def median(values: Array) -> Estimate:
    """The median, with its error from the quantiles that lie two binomial σ to each side."""
    reach = min(len(values) ** -0.5, 0.5)
    low, middle, high = np.quantile(values, [0.5 - reach, 0.5, 0.5 + reach])
    return Estimate(float(middle), float(high - low) / 4 if len(values) > 1 else math.nan)


def share(holds: Array) -> Estimate:
    """The share that is true. The error is Wilson's, which does not vanish at 0 or 1.

    >>> share(np.zeros(49, dtype=bool))
    Estimate(value=0.0, error=0.01)
    """
    value, count = float(holds.mean()), len(holds)
    return Estimate(value, (value * (1 - value) * count + 0.25) ** 0.5 / (count + 1))


@dataclass(frozen=True, eq=False)
class Case:
    """One analysis of every experiment: alone, or with one likelihood of Σ."""

    #: With cosmology, the prior starts no lower than the floor of Σ.
    prior: Prior
    cosmology: Shape | None
    #: Each experiment's shortest credible interval on m_β, in eV.
    lower: Array
    upper: Array
    #: The two-sided number of σ at which each interval just reaches the prior's lower end.
    significance: Array
    #: The error that a cosmological chain's finite length gives a typical significance.
    chain_error: float = 0.0

    def summary(self, mass: float) -> dict[str, Estimate]:
        """Averages over the experiments, whose input was ``mass``."""
        middle, error = median(self.significance)
        return {
            "mean_upper": mean(self.upper),
            "mean_centre": mean((self.lower + self.upper) / 2),
            "excludes_zero": share(self.lower > self.prior.low),
            "contains_input": share((self.lower <= mass) & (mass <= self.upper)),
            "median_significance": Estimate(middle, math.hypot(error, self.chain_error)),
            **{f"beyond_{n}_sigma": share(self.significance > n) for n in _SIGMAS},
        }


class Toys(BaseResult):
    """Simulated experiments. Masses are in eV, and errors on m_β² in eV²."""

    mass: float
    seed: int
    level: float
    ordering: str
    sigma_stat: float
    sigma_sys: float
    #: Whether a systematic error was drawn for the experiments in ``cases``.
    draw_systematic: bool
    #: The total error at the input mass; ``sigma_stat`` is for a null result.
    sigma_total: float
    #: The tuned amplitude, in counts per second and eV³.
    amplitude: float
    #: Each experiment's most likely m_β², which may be negative.
    best: Array = field(repr=False)
    #: ``ALONE`` first, then each cosmology by its label.
    cases: dict[str, Case] = field(repr=False)
    #: How often each method's interval holds the input, without cosmology and with the
    #: systematic error drawn.
    coverage: dict[str, Estimate]
    #: The first experiment's ``retarding_energy`` (eV), ``time`` (s) and ``counts``, with
    #: columns that record its ``final_states`` and what else differs from the design.
    spectrum: dict[str, Array] = field(repr=False)

    @property
    def label(self) -> str:
        """The main case: that with the first cosmology, if there is one."""
        return list(self.cases)[:2][-1]

    @property
    def summary(self) -> dict[str, dict[str, Estimate]]:
        """The averages of each case."""
        return {label: case.summary(self.mass) for label, case in self.cases.items()}

    def headline(self) -> str:
        alone = self.cases[ALONE].summary(self.mass)
        return Typeset(
            f"In {len(self.best):,} experiments with m_β = {self.mass:g} eV (seed {self.seed}), "
            f"the mean upper end is {notation.number(*alone['mean_upper'])} eV and the median "
            f"significance {notation.decimal(*alone['median_significance'])}σ."
        )

    def parts(self) -> Iterator[str | Table]:
        level, summary = notation.percent(self.level), self.summary
        drawn = "drawn for each" if self.draw_systematic else "not drawn"
        yield Typeset(
            f"Errors on m_β²: {self.sigma_stat:g} (stat) and {self.sigma_sys:g} eV² (sys, {drawn})"
        )
        prior = METHODS[self.cases[ALONE].prior.kind]
        yield Table(
            "summary",
            f"Shortest {level} intervals, prior {prior}; σ are two-sided",
            ["", *summary],
            [
                [name, *(written(*one[key]) for one in summary.values())]
                for key, (name, written) in _ROWS.items()
            ],
            [
                {"case": label, "quantity": key} | found._asdict()
                for label, one in summary.items()
                for key, found in one.items()
            ],
        )
        if len(self.cases) > 1:
            yield f'With cosmology, "zero" is the floor of Σ in the {self.ordering} ordering.'
        yield Table(
            "coverage",
            f"Coverage of KATRIN's own {level} intervals, with the systematic error drawn",
            ["method or prior", "holds the input"],
            [[METHODS[key], notation.chance(*one)] for key, one in self.coverage.items()],
            [{"method": key} | one._asdict() for key, one in self.coverage.items()],
        )

    def remarks(self) -> list[str]:
        """What a reader should know before quoting these results."""
        found = []
        for label, case in self.cases.items():
            support = case.cosmology.support if case.cosmology else None
            reached = sum_of_masses(case.upper, inverted=self.ordering == "inverted")
            if support and np.mean(reached > support[1]) > 0.01:
                found.append(
                    f"{label} covers Σ only up to {support[1]:.3g} eV. Intervals that end above "
                    "that rest on its continuation."
                )
        if self.mass < self.cases[self.label].prior.low:
            found.append(
                f"{self.label}: the prior starts at m_β = "
                f"{self.cases[self.label].prior.low:.3g} eV, so no interval can hold the input."
            )
        return found

    def to_dict(self) -> dict[str, Any]:
        """What ``numass toys --json`` prints. ``toys`` lists the main case."""
        main, prior = self.cases[self.label], self.cases[ALONE].prior
        columns = (main.lower, main.upper, main.significance, self.best)
        return super().to_dict() | {
            "count": len(self.best),
            "prior": prior.kind,
            "max": prior.high if np.isfinite(prior.high) else None,
            "case": self.label,
            "summary": plain(self.summary),
            "notes": self.remarks(),
            "toys": [
                {"lower": lower, "upper": upper, "significance": significance, "best": best}
                for lower, upper, significance, best in np.transpose(columns).tolist()
            ],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each experiment. Columns that end in _1, _2, … are with each cosmology."""
        import pandas as pd

        columns = {"best": self.best}
        for number, case in enumerate(self.cases.values()):
            for name in ("lower", "upper", "significance"):
                columns[f"{name}_{number}" if number else name] = getattr(case, name)
        return pd.DataFrame(columns)
