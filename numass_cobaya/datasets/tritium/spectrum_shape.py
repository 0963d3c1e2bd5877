"""The likelihood of m² that one measured tritium spectrum gives."""

from collections.abc import Iterator

import numpy as np
from scipy.special import xlogy

from numass_cobaya.arrays import Array, Numbers
from numass_cobaya.datasets.tritium.spectrum_fit import SpectrumModel
from numass_cobaya.datasets.tritium.splines import LogLikelihoods
from numass_cobaya.errors import NumassError
from numass_cobaya.notation import Typeset, with_error
from numass_cobaya.physics.tritium import IntegratedSpectrum
from numass_cobaya.physics.tritium_response import Apparatus
from numass_cobaya.results import Result, Table
from numass_cobaya.statistics.shapes import Shape

_PARAMETERS = 4
_TRIAL_ENDPOINTS = 400
# The data must tell the signal from none, and the best m² from large ones, by this Δχ².
_CLEARLY = 25.0
# Fits that do not settle are harmless where ln L is this far below its top.
_FAR_BELOW = 50.0


class SpectrumFit(Result):
    """What ``fit_spectrum`` returns. Pass ``best`` and ``sigma`` to ``interval``."""

    #: m_β² in eV², which may be negative, and its total, statistical and systematic errors.
    best: float
    sigma: float
    sigma_stat: float
    sigma_sys: float
    #: In eV, and in counts per unit of the file's times.
    endpoint: float
    background: float
    chi2: float
    degrees_of_freedom: int

    def headline(self) -> str:
        return Typeset(f"m_β² = {with_error(self.best, self.sigma)} eV².")

    @property
    def remark(self) -> str:
        """A line for a run's log."""
        return (
            f"m_beta2 = {self.best:.4g} +- {self.sigma_stat:.3g} (stat) +- {self.sigma_sys:.3g} "
            f"(sys) eV^2, endpoint {self.endpoint:.3f} eV, chi2 {self.chi2:.1f} / "
            f"{self.degrees_of_freedom}"
        )

    def parts(self) -> Iterator[Table]:
        rows = [
            ["statistical error", f"{self.sigma_stat:.2g} eV²"],
            ["systematic error", f"{self.sigma_sys:.2g} eV²"],
            ["endpoint", f"{self.endpoint:.3f} eV"],
            ["background", f"{self.background:.3g} per unit of time"],
            ["χ²", f"{self.chi2:.1f} for {self.degrees_of_freedom} degrees of freedom"],
        ]
        yield Table("fit", "The fit", ["", ""], rows, [self.to_dict()])


class SpectrumShape(Shape):
    """ln L(m²) of counts at some retarding energies, with a Gaussian systematic error on m².

    The endpoint, amplitude and background are integrated out once, so a sampler sees only a spline.
    """

    def __init__(
        self, energies: Array, times: Array, counts: Array, apparatus: Apparatus, sigma_sys: float
    ) -> None:
        guess, start = _first_guess(energies, times, counts, apparatus)
        model = SpectrumModel(apparatus, guess - energies, times)
        start = model.marginal(counts[None], np.zeros(1), start=start, near=0).nuisances[:, 0, 0]
        sigma = model.error(0.0, start)
        if not sigma < model.largest_m2:
            raise _unconstrained("the mass's effect cannot be told from that of the nuisances")
        rough = _tabulate(model, counts, start, _nodes(model, 0.0, sigma, sigma_sys, growth=0.4))
        nodes = _nodes(model, float(rough.peaks()[0]), sigma, sigma_sys, growth=0.15)
        statistical = _tabulate(model, counts, start, nodes)

        self.best = float(statistical.peaks()[0])
        approach = np.unique(np.r_[nodes[nodes * (nodes - self.best) <= 0], self.best])
        fit = model.marginal(counts[None], approach, start=start, near=0)
        at = int(np.searchsorted(approach, self.best))
        nuisances = fit.nuisances[:, 0, at]
        sigma_stat = float(model.error(self.best, nuisances))
        self.fit = SpectrumFit(
            best=self.best,
            sigma=float(np.hypot(sigma_stat, sigma_sys)),
            sigma_stat=sigma_stat,
            sigma_sys=sigma_sys,
            endpoint=float(guess + nuisances[0]),
            background=float(np.exp(nuisances[2])),
            chi2=float(fit.deviance[0, at]),
            degrees_of_freedom=len(counts) - _PARAMETERS,
        )

        physical = statistical.nodes[statistical.nodes > -np.hypot(sigma, sigma_sys)]
        self._spline = statistical.smeared(sigma_sys, physical)
        self._top = 0.0
        self._top = float(self(max(self._spline.peaks()[0], 0.0)))

    def __call__(self, x: Numbers) -> Array:
        return self._spline(np.ravel(x)).reshape(np.shape(x)) - self._top


def _unconstrained(reason: str) -> NumassError:
    return NumassError(
        f"This spectrum cannot constrain m²: {reason}. Give more counts, at retarding energies "
        "from some tens of eV below the endpoint to above it."
    )


def _first_guess(
    energies: Array, times: Array, counts: Array, apparatus: Apparatus
) -> tuple[float, Array]:
    """The endpoint and nuisances of the best of many linear fits, each with m² = 0."""
    if len(energies) < _PARAMETERS:
        raise _unconstrained(
            f"it has {len(energies)} retarding energies for {_PARAMETERS} unknowns"
        )
    span = np.ptp(energies)
    signal = IntegratedSpectrum(apparatus, reach=2 * span).signal(0.0)
    weights, rates = times**2 / (counts + 1), counts / times
    weights = weights / weights.sum()
    best = (0.0, 0.0, 0.0, 0.0)
    for endpoint in energies.min() + span * np.linspace(0, 2, _TRIAL_ENDPOINTS):
        shape = signal(endpoint - energies)
        centred = shape - weights @ shape
        amplitude = weights @ (centred * rates) / (weights @ centred**2 + 1e-300)
        explained = max(amplitude, 0) * (weights @ (centred * rates))
        best = max(best, (explained, endpoint, amplitude, weights @ (rates - amplitude * shape)))
    explained, endpoint, amplitude, background = best
    level = counts.sum() / times.sum()
    if not explained or 2 * xlogy(counts, rates / level).sum() < _CLEARLY + len(counts):
        raise _unconstrained("its rate does not fall as the retarding energy rises")
    return endpoint, np.array([0, np.log(amplitude), np.log(max(background, rates.min(), 1e-300))])


def _nodes(model: SpectrumModel, best: float, sigma: float, sys: float, *, growth: float) -> Array:
    """Values of m² whose spacing grows with the distance from ``best`` and from zero."""
    lowest = min(best, 0) - 12 * np.hypot(sigma, sys) if best else -np.inf
    nodes = [0.0]
    for direction in (1, -1):
        x = 0.0
        while max(lowest, -model.largest_m2) < x < model.largest_m2:
            x += direction * growth * min(np.hypot(sigma, x - best), np.hypot(sigma / 2, x))
            nodes.append(x)
    return np.sort(nodes)


def _tabulate(model: SpectrumModel, counts: Array, start: Array, nodes: Array) -> LogLikelihoods:
    """The marginal likelihood, as far from its top as the fits settle and it keeps falling."""
    fit = model.marginal(counts[None], nodes, start=start, near=0)
    values = fit.log_likelihood[0] - fit.log_likelihood.max()
    top, zero = int(values.argmax()), int(np.searchsorted(nodes, 0))
    unsettled = np.flatnonzero(~fit.converged[0])
    if np.any(values[unsettled] > -_FAR_BELOW):
        raise _unconstrained("the fit of the endpoint, amplitude and background does not settle")
    first = max(unsettled[unsettled < min(top, zero)], default=-1) + 1
    physical = max(top, zero)
    # The largest masses are mimicked by a higher endpoint, and ln L levels off. Stop before that.
    levelled = np.flatnonzero((np.diff(values) >= 0) & (values[1:] < values[physical] - _FAR_BELOW))
    stops = np.r_[unsettled, levelled]
    last = min(stops[stops > physical], default=len(nodes))
    last = physical + int(values[physical:last].argmin())
    if top == first or 2 * (values[physical] - values[last]) < _CLEARLY:
        raise _unconstrained(f"it allows m² = {nodes[first if top == first else last]:.3g} eV²")
    return LogLikelihoods(nodes[first : last + 1], values[None, first : last + 1])
