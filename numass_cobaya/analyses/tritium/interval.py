"""Frequentist and Bayesian intervals on m_β from one measurement of m_β²."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_ndtr

from numass_cobaya import notation
from numass_cobaya.analyses.tritium.credible import VARIABLES, GaussianPosterior, Prior, sigmas
from numass_cobaya.arrays import Array, Numbers
from numass_cobaya.errors import NumassError, check_level
from numass_cobaya.notation import Typeset
from numass_cobaya.results import Result, Table
from numass_cobaya.statistics.belts import feldman_cousins, lokhov_tkachov, two_sided_sigmas

#: Each method's key in a result, and its name in tables and legends.
METHODS = {
    "feldman_cousins": "Feldman–Cousins",
    "lokhov_tkachov": "Lokhov–Tkachov",
    "flat_m2": "flat in m²",
    "flat_m": "flat in m",
    "log_m": "flat in log m",
}
BELTS = {"feldman_cousins": feldman_cousins, "lokhov_tkachov": lokhov_tkachov}

#: Where the log prior of Host et al. 2007 starts, in eV.
LOG_MIN = 0.007

_WIDTHS = (1e-30, 1e30)
_MOST_SIGMAS = 1e6


class Exclusion(NamedTuple):
    """The ``level`` at which an interval just reaches zero, 1 − level, and the same in σ."""

    level: float
    p_value: float
    significance: float

    @classmethod
    def of(cls, log_p: Numbers, significance: Numbers) -> "Exclusion":
        return cls(abs(float(np.expm1(log_p))), float(np.exp(log_p)), float(significance))


class Intervals(Result):
    """What ``interval`` returns: (low, high) on m_β in eV by each method, and the inputs."""

    best: float
    sigma: float
    level: float
    max: float | None
    log_min: float
    feldman_cousins: tuple[float, float]
    lokhov_tkachov: tuple[float, float]
    flat_m2: tuple[float, float]
    flat_m: tuple[float, float]
    log_m: tuple[float, float]
    #: By method. The log prior's zero is ``log_min``, and ``max`` is ignored. Significances are
    #: one-sided for the frequentist methods, as is usual, and two-sided for the Bayesian ones, as
    #: in Host et al. 2007.
    zero_excluded: dict[str, Exclusion]
    #: The frequentist limit of a null result.
    sensitivity: float
    discovery_sigmas: float
    #: The mass whose square is ``discovery_sigmas`` × ``sigma``.
    discovery_threshold: float

    def headline(self) -> str:
        return Typeset(
            f"A measured m_β² of {self.best:g} ± {self.sigma:g} eV² gives "
            f"{self._ends('feldman_cousins', named=True)} at {notation.percent(self.level)} "
            "(Feldman–Cousins)."
        )

    def _ends(self, method: str, *, named: bool = False) -> str:
        low, high = getattr(self, method)
        return notation.limit(low or None, high, of="m_beta", named=named)

    def parts(self) -> Iterator[str | Table]:
        rows, numbers, level = [], [], notation.percent(self.level)
        for method, name in METHODS.items():
            (low, high), zero = getattr(self, method), self.zero_excluded[method]
            sides = "one" if method in BELTS else "two"
            excluded = f"{zero.significance:.2f}σ ({sides}-sided, p = {zero.p_value:.2g})"
            rows.append([name, self._ends(method), Typeset(excluded if zero.level else "no level")])
            numbers.append({"method": method, "low": low, "high": high} | zero._asdict())
        header = ["method or prior", Typeset("m_β"), "zero is excluded at"]
        yield Table("intervals", f"{level} intervals", header, rows, numbers)
        end = "have no upper end" if self.max is None else f"end at {self.max:g} eV"
        yield f"The priors {end}. The log prior starts at {self.log_min:g} eV, which is its zero."
        yield f"Sensitivity, the {level} limit of a null result: {self.sensitivity:.3g} eV"
        yield f"{self.discovery_sigmas:g}σ discovery threshold: {self.discovery_threshold:.3g} eV"


def interval(
    best: float,
    sigma: float,
    *,
    level: float = 0.9,
    max_mass: float | None = None,
    log_min: float = LOG_MIN,
    discovery_sigmas: float = 5.0,
) -> Intervals:
    """Intervals on m_β in eV, for a Gaussian measurement m_β² = ``best`` ± ``sigma`` in eV².

    The priors end at ``max_mass``, or nowhere, and the log prior starts at ``log_min``.

    >>> found = interval(-0.14, 0.13)
    >>> round(found.feldman_cousins[1], 3), round(found.lokhov_tkachov[1], 3)
    (0.316, 0.462)
    """
    check_measurement(best, sigma)
    if not 0 < discovery_sigmas < np.inf:
        raise NumassError(f"A discovery needs a positive number of σ, not {discovery_sigmas:g}.")
    priors = make_priors(max_mass, log_min)
    ends = intervals(best, sigma, level, priors)
    x = max(best / sigma, 0.0)
    excluded = {method: Exclusion.of(log_ndtr(-x) if x else 0.0, x) for method in BELTS}
    for method, prior in priors.items():
        log_p = GaussianPosterior(best, sigma, prior).log_p_lowest()
        excluded[method] = Exclusion.of(log_p, sigmas(log_p))
    found: dict[str, Any] = {name: (float(low), float(high)) for name, (low, high) in ends.items()}
    return Intervals(
        best=float(best),
        sigma=float(sigma),
        level=level,
        max=max_mass,
        log_min=log_min,
        **found,
        zero_excluded=excluded,
        sensitivity=(two_sided_sigmas(level) * sigma) ** 0.5,
        discovery_sigmas=discovery_sigmas,
        discovery_threshold=(discovery_sigmas * sigma) ** 0.5,
    )


def intervals(
    best: Numbers, sigma: float, level: float, priors: dict[str, Prior]
) -> dict[str, tuple[Array, Array]]:
    """Each method's (low, high) in eV, for one best fit or an array of them."""
    check_level(level)
    ends = {}
    for method, belt in BELTS.items():
        low, high = belt(best / sigma, level)
        ends[method] = np.sqrt(low * sigma), np.sqrt(high * sigma)
    for method, prior in priors.items():
        ends[method] = GaussianPosterior(best, sigma, prior).interval(level)
    return ends


def make_priors(max_mass: float | None = None, log_min: float = LOG_MIN) -> dict[str, Prior]:
    """The three priors of Host et al. 2007."""
    if not 1e-30 <= log_min < 1e15:
        raise NumassError(f"The log prior must start at a positive mass in eV, not {log_min:g}.")
    if max_mass is not None and not log_min < max_mass < 1e30:
        raise NumassError(
            f"The priors cannot end at {max_mass:g} eV. Give a finite mass above the log prior's "
            f"start, {log_min:g} eV, or move that with --log-min."
        )
    high = np.inf if max_mass is None else max_mass
    return {kind: Prior(kind, log_min if kind == "log_m" else 0.0, high) for kind in VARIABLES}


def check_measurement(best: float, sigma: float) -> None:
    if not _WIDTHS[0] <= sigma <= _WIDTHS[1]:
        raise NumassError(
            f"The width of m_β² must be a positive number of eV², from {_WIDTHS[0]:g} to "
            f"{_WIDTHS[1]:g}, not {sigma:g}."
        )
    if not abs(best) <= _MOST_SIGMAS * sigma:
        raise NumassError(
            f"The best fit, {best:g} eV², must be a number within {_MOST_SIGMAS:g} widths of zero. "
            "Give both in eV²."
        )
