"""The priors on the masses that the literature uses."""

import math
from collections.abc import Sequence

import numpy as np

from numass_cobaya.analyses.robustness.study import Study
from numass_cobaya.analyses.robustness.variants import MassPrior, flat_prior
from numass_cobaya.arrays import Array
from numass_cobaya.components.likelihoods.base import NeutrinoLikelihood
from numass_cobaya.components.theory.priors import marginals
from numass_cobaya.errors import NumassError

#: Lower ends of the log priors, and upper ends of further priors on the sum, in eV.
LOG_ENDS = (1e-7, 1e-5, 1e-3)
SUM_ENDS = (0.25,)
# The lower end of the log prior in Caldwell et al. 2017, in eV.
_USUAL_LOG_END = 1e-7
# The heaviest mass is about 0.050 eV or more, in either ordering.
_LEAST_HEAVIEST = 0.051


class ThreeMasses(NeutrinoLikelihood):
    """The Jacobian that turns flat priors on one mass and the splittings into one on three masses.

    With ``power: 1`` a prior flat in m_lightest becomes flat in m₁, m₂ and m₃. With ``power: 2`` a
    prior flat in its logarithm becomes flat in their logarithms. Each mass ends at ``top`` eV.

    The orderings are m₁ < m₂ < m₃ and m₃ < m₁ < m₂. Each is a sixth of the cube, so they have equal
    odds and the same constant, which is left out: it cancels in every ratio that a scan shows.
    """

    power: int = 1
    top: float = 3.0

    def load(self) -> None:
        if self.top < _LEAST_HEAVIEST:
            raise NumassError(
                f"Each mass would end at {self.top:.3g} eV, as the input's lightest does, but the "
                "heaviest is at least 0.05 eV. Widen the input's prior."
            )

    def log_likelihood(self, m1: Array, m2: Array, m3: Array, inverted: Array) -> Array:
        middle, heaviest = m2 + inverted * (m1 - m2), m3 + inverted * (m2 - m3)
        return np.where(heaviest <= self.top, -self.power * np.log(middle * heaviest), -np.inf)


def _log_prior(low: float, top: float) -> MassPrior:
    params = {
        "log10_m_lightest": {
            "prior": {"min": math.log10(low), "max": math.log10(top)},
            "drop": True,
        },
        "m_lightest": "lambda log10_m_lightest: 10**log10_m_lightest",
    }
    return MassPrior(f"flat in log m_lightest, from {_short(low)} eV", params)


def _three(label: str, one_mass: MassPrior, *, power: int, top: float) -> MassPrior:
    jacobian = {"numass_cobaya: Jacobian": {"external": ThreeMasses, "power": power, "top": top}}
    return MassPrior(label, one_mass.params, likelihood=jacobian)


def usual_priors(
    study: Study, *, log_ends: Sequence[float], sum_ends: Sequence[float]
) -> list[MassPrior]:
    """Every prior of a scan, over the masses that the input's own spans."""
    top, flat = study.top, flat_prior("m_lightest", study.top)
    # A default end is passed over if it is too high, but one that the user has typed is refused.
    if (end := max({*log_ends}.difference(LOG_ENDS), default=0)) >= top:
        raise NumassError(
            f"A log prior cannot start at {end:g} eV, since the input's prior on the lightest mass "
            f"ends at {top:.3g} eV. Give a smaller mass in eV, such as 1e-4."
        )
    # A density that rises in proportion to m, which spares the sampler a spike at m² = 0.
    rising = {"dist": "powerlaw", "a": 2, "loc": 0.0, "scale": top}
    squared = MassPrior("flat in m_lightest²", {"m_lightest": {"prior": rising}})
    logs = {low: _log_prior(low, top) for low in log_ends if low < top}
    sums = [flat_prior("mnu", end) for end in (study.sum_at(top), *sum_ends)]
    priors = [flat, squared, *logs.values(), *sums]
    if study.orderings != ("degenerate",):
        priors.append(_three("flat in three masses", flat, power=1, top=top))
        priors += [
            _three(f"flat in three logarithms, from {_short(low)} eV", one, power=2, top=top)
            for low, one in logs.items()
        ]
    return list({prior.label: prior for prior in priors}.values())


def flat_and_log(study: Study) -> list[tuple[MassPrior, bool]]:
    """The two priors of Caldwell et al. 2017, and whether each is the input's own."""
    low, top, steps = _USUAL_LOG_END, study.top, np.linspace(0, 1, 9)
    flat = log = False
    if study.described.mass_parameter == "m_lightest" and not study.mass_priors:
        own = marginals(study.model)["m_lightest"].quantile(steps)
        flat = np.allclose(own, top * steps, rtol=1e-3, atol=2 * low)
        log = np.allclose(own, low * (top / low) ** steps, rtol=1e-3, atol=0)
    return [(flat_prior("m_lightest", top), flat), (_log_prior(low, top), log)]


def _short(mass: float) -> str:
    """A small mass in few characters.

    >>> _short(1e-7), _short(0.0025)
    ('1e-7', '2.5e-3')
    """
    return np.format_float_scientific(mass, precision=3, trim="-", exp_digits=1)
