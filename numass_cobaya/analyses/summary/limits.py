"""Limits and intervals on a run's parameters, from weighted quantiles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numass_cobaya import notation
from numass_cobaya.analyses.summary.odds import block_error_factor
from numass_cobaya.arrays import Array
from numass_cobaya.errors import NumassError
from numass_cobaya.notation import Typeset
from numass_cobaya.quantities import quantity
from numass_cobaya.results import Estimate
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics import weighted

# A posterior that has not fallen below this share of its prior at the edge is cut off there.
_EDGE_RATIO = 0.3
_SEEN_SIGMAS = 3
_FEWEST_IN_A_TAIL = 5  # effective samples


@dataclass(frozen=True)
class Marginal:
    """The posterior of one parameter. A limit is None where the prior would set it."""

    mean: float
    std: float
    median: float
    upper_limit: float | None
    upper_limit_error: float | None
    lower_limit: float | None
    #: Central.
    interval: tuple[float, float]
    #: What the limits would be. Where one is None, its quantile may move with the prior's end.
    lower_quantile: float
    upper_quantile: float
    #: Whether the data bound it on both sides.
    measured: bool = False
    #: For a half-life, which is quoted by its lower limit.
    lower_limit_error: float | None = None

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    @property
    def ends(self) -> tuple[float | None, float | None]:
        """What is quoted: the interval if it is measured, and otherwise the limit."""
        ends, (low, high) = (self.lower_limit, self.upper_limit), self.interval
        fixed = self.upper_limit is not None and math.isclose(low, high, rel_tol=1e-6)
        return self.interval if fixed or self.measured else ends

    def text(self, name: str, *, named: bool = False) -> Typeset:
        """As it is quoted, for the parameter ``name``. Cosmologists quote the mean."""
        known, (low, high) = quantity(name), self.ends
        if low is None and high is None:
            return Typeset("no limit (prior)")
        centre = self.mean if known.role == "cosmology" else self.median
        errors: Any = None, self.upper_limit_error if low is None else None
        if known.role == "half-life":
            low, high = (None if end is None else 10**end for end in (low, high))
            centre, relative = 10**centre, math.log(10) * (self.lower_limit_error or 0.0)
            errors = low * relative if low and high is None else None, None
        return notation.limit(low, high, centre=centre, errors=errors, of=name, named=named)


def prior_end(run: Run) -> float:
    """Where the prior on the mass parameter ends, in eV."""
    theory = run.record.theory
    # An external prior may end it sooner, and only the samples show where.
    own = run.record.own_priors()
    return float(run.column(theory.mass_parameter).max()) if own else theory.mass_range[1]


def mass_limited_by_prior(run: Run, ordering: str, level: float) -> bool:
    """Whether the upper end of the mass's prior, and not the data, would set the limits."""
    theory, weights, most = run.record.theory, run.weights(ordering), 0.1 * (1 - level)
    low, high = theory.mass_range
    if low == high:
        return False
    mass = run.column(theory.mass_parameter)
    top, last = (weights @ (mass > 0.9 * end + 0.1 * low) for end in (high, prior_end(run)))
    if run.signed:
        top = max(top, weights @ (mass < 0.9 * low + 0.1 * high))
    cut_short = last > max(most, _FEWEST_IN_A_TAIL / weighted.effective_count(weights))
    return bool(cut_short or top > min(most, _EDGE_RATIO * theory.mass_top_share))


def _near_prior_ends(
    run: Run, name: str, weights: Array, within: float = math.inf
) -> tuple[bool, bool]:
    """Whether a posterior comes ``within`` each end of its prior, or a tenth of its range."""
    known, values = run.record.parameters[name], run.column(name)
    if not known.prior or known.low is None or known.high is None:
        return False, False
    near = min(0.1 * (known.high - known.low), within)
    below, above = (weights @ (gap < near) for gap in (values - known.low, known.high - values))
    return bool(below > 0.1 * _EDGE_RATIO), bool(above > 0.1 * _EDGE_RATIO)


def _away_from_edge(values: Array, weights: Array, edge: float) -> bool:
    """Whether a posterior has a peak of its own, and does not pile up against ``edge``."""
    first, median = weighted.quantiles(values, weights, [0.01, 0.5])
    return bool(first - edge > 0.2 * (median - edge))


def _mass_measured(run: Run, weights: Array) -> bool:
    """Whether the data bound the masses from below too."""
    theory = run.record.theory
    return run.signed or (
        _away_from_edge(run.column("m_lightest"), weights, 0.0)
        and _away_from_edge(run.column(theory.mass_parameter), weights, theory.mass_range[0])
    )


def decay_seen(run: Run, weights: Array) -> bool:
    """Whether data keep |m_ee| from zero. The oscillations alone often do, but measure nothing."""
    likelihoods = run.record.likelihoods.values()
    if not run.record.theory.majorana:
        return False
    at_zero = [one.curve.log_likelihood[0] for one in likelihoods if one.curve and one.isotope]
    if -2 * sum(at_zero) > _SEEN_SIGMAS**2:
        return True
    # A user's own function has no curve, so judge it by its effect. The phases alone span more.
    low, high = weighted.quantiles(run.column("m_ee"), weights, [0.025, 0.975])
    own = any(one.sees_decay and not one.curve for one in likelihoods)
    return bool(own and high < 2 * low)


def _quantile(run: Run, name: str, found: weighted.Distribution, probability: float) -> Estimate:
    """A quantile of the run's posterior, with all its errors."""
    value, error = found.quantile(run.blocks, probability)
    others = [found.reweighted(factors).quantiles(probability) for factors in run.bootstrap_weights]
    error = math.hypot(error, np.std(others, ddof=1) if others else 0.0) * block_error_factor(run)
    if quantity(name).role == "mass" and not run.signed:
        emulated = value * run.emulator.get("limit_error", 0.0)
    else:
        # An error in ln L that tilts the posterior moves it by as many standard deviations.
        emulated = found.std * run.emulator.get("error", 0.0)
    return Estimate(value, math.hypot(error, emulated))


def _marginal(run: Run, name: str, found: weighted.Distribution, level: float) -> Marginal:
    tail = (1 - level) / 2
    median, low, high, lower = found.quantiles([0.5, tail, 1 - tail, 1 - level]).tolist()
    upper, error = _quantile(run, name, found, level)
    marginal = Marginal(
        found.mean, found.std, median, upper, error, lower, (low, high), lower, upper
    )
    if quantity(name).role != "half-life":
        return marginal
    return replace(marginal, lower_limit_error=_quantile(run, name, found, 1 - level).error)


def inverted_floor(run: Run, level: float) -> Estimate | None:
    """The lower limit on m_ee in the inverted ordering: what a search must reach to test it."""
    if not run.record.theory.majorana or mass_limited_by_prior(run, "inverted", level):
        return None
    found = weighted.Distribution.of(run.column("m_ee"), run.weights("inverted"))
    return _quantile(run, "m_ee", found, 1 - level)


def _check_tail(run: Run, ordering: str, level: float) -> None:
    tail, count = min(level, 1 - level), weighted.effective_count(run.weights(ordering))
    # At the usual levels even a short chain gets its limits, with errors to match.
    if tail < 0.011 and tail * count < _FEWEST_IN_A_TAIL:
        raise NumassError(
            f"{run.name} has {count:.0f} effective samples for `{ordering}`, too few for a level "
            f"of {level:.10g}. Lower the level, or make a run with more samples."
        )


def continuous(run: Run) -> list[str]:
    """The parameters that have limits and intervals."""
    return [
        name
        for name in run.parameters
        if quantity(name).role != "choice"
        and not name.startswith("chi2")
        and np.isfinite(run.column(name)).all()
    ]


def posteriors(
    run: Run, orderings: list[str], level: float, parameters: list[str] | None = None
) -> dict[str, dict[str, Marginal]]:
    """For each of ``orderings``, the statistics of some parameters, by default all."""
    for ordering in orderings:
        _check_tail(run, ordering, level)
    orders = {name: run.column(name).argsort() for name in parameters or continuous(run)}
    return {ordering: dict(_qualified(run, ordering, orders, level)) for ordering in orderings}


def _qualified(
    run: Run, ordering: str, orders: dict[str, Array], level: float
) -> Iterator[tuple[str, Marginal]]:
    """Without the limits that a prior's edge sets, and with the masses that are measured marked."""
    weights, by_prior = run.weights(ordering), mass_limited_by_prior(run, ordering, level)
    mass = _mass_measured(run, weights)
    decay = mass or decay_seen(run, weights)
    for name, order in orders.items():
        known = quantity(name)
        distribution = weighted.Distribution.of(run.column(name), weights, order)
        found = _marginal(run, name, distribution, level)
        if known.role in ("mass", "half-life"):
            measured = (decay if known.decay else mass) and not by_prior
            # A half-life falls as the mass rises.
            no_lower, no_upper = (not measured, by_prior)[:: 1 if known.role == "mass" else -1]
        else:
            no_lower, no_upper = _near_prior_ends(run, name, weights)
            # In a prior that is far wider than it, as τ's is, it can lie near an end and miss it.
            measured = not any(_near_prior_ends(run, name, weights, found.std))
        if no_upper:
            found = replace(found, upper_limit=None, upper_limit_error=None)
        if no_lower:
            found = replace(found, lower_limit=None, lower_limit_error=None)
        yield name, replace(found, measured=measured)
