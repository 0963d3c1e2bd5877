"""How far two groups of likelihoods disagree."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from numass_cobaya.analyses.robustness import support
from numass_cobaya.analyses.robustness.landscape import Landscape
from numass_cobaya.analyses.robustness.run_input import signed_run_input
from numass_cobaya.analyses.robustness.study import Records, Study, records_of
from numass_cobaya.analyses.robustness.tension.groups import (
    degrees_of_freedom,
    masses_of,
    two_groups,
)
from numass_cobaya.analyses.robustness.tension.result import Disagreement, Tension
from numass_cobaya.analyses.robustness.variants import MassPrior, flat_prior, variant
from numass_cobaya.analyses.summary import reliability
from numass_cobaya.arrays import Array, Values
from numass_cobaya.datasets import catalog
from numass_cobaya.errors import NumassError
from numass_cobaya.options import parse
from numass_cobaya.results import no_number
from numass_cobaya.runs.fitting import Input, fit, quietly
from numass_cobaya.runs.run import Run
from numass_cobaya.sampling.settings import Settings
from numass_cobaya.statistics import weighted
from numass_cobaya.statistics.belts import significance

__all__ = ["Disagreement", "Tension", "tension"]

_SAMPLES = 32000
# A mass below this, in eV, is zero. A Gaussian within so many σ of zero has a part below it.
_MASSLESS, _NEAR_ZERO = 1e-4, 3


class _Chi2(NamedTuple):
    """A fit's lowest or mean χ²."""

    value: float
    error: float
    #: Its change for each replica of a chain behind a likelihood.
    shifts: Array
    withheld: str | None


def tension(
    source: Input | Run,
    a: str | Iterable[str] | None = None,
    b: str | Iterable[str] | None = None,
    *,
    dof: int | None = None,
    seed: int | None = None,
    **settings: Any,
) -> Tension:
    """The parameter goodness of fit and the suspiciousness of two groups, for each ordering.

    A group is one or more of ``cosmology``, ``oscillations``, ``laboratory`` and the likelihoods'
    names. By default ``a`` is cosmology, and ``b`` all that is not in ``a``. A signed mass with no
    other data is weighed against the floors, and ``source`` may then be its finished run.
    ``settings`` are those of ``fit``.
    """
    chosen = parse(Settings, {"samples": _SAMPLES} | settings, name="tension")
    if dof is not None and dof < 1:
        raise NumassError(f"There cannot be {dof} degrees of freedom. Give 1 or more.")
    study = Study(signed_run_input(source), method="profile")
    first, second = two_groups(study, a, b)
    dof = dof or degrees_of_freedom(study, first, second)
    seeds = np.random.SeedSequence(seed).generate_state(3).tolist()
    groups = zip(
        (first + second, first, second), masses_of(study, first, second), seeds, strict=False
    )
    fits = [_Fit(study, *group, chosen) for group in groups]
    found = {ordering: _disagreement(ordering, fits, dof) for ordering in fits[0].orderings}
    frame = pd.DataFrame([{"ordering": name} | asdict(one) for name, one in found.items()])
    cut = [study.title(name) for one in fits[1:] for name in one.cut]
    return Tension(
        frame.astype(dict.fromkeys(frame.columns[2:-1], float)),
        orderings=found,
        a=[study.title(name) for name in first],
        b=[study.title(name) for name in second],
        signed=any(one.masses == "effective" for one in fits),
        cut=cut,
        marginal=support.marginal(study, fits[0].records),
        simulated=any(record.simulated for record in fits[0].records.values()),
        notes=list(_notes(study, fits, cut)),
    )


class _Fit:
    """The lowest and the mean χ² of some likelihoods, in each ordering and in both."""

    def __init__(
        self, study: Study, names: list[str], masses: str, seed: int, settings: Settings
    ) -> None:
        self.masses = masses
        changes: dict[str, Any] = {"without": study.likelihoods.keys() - names}
        if masses != "split" or study.signed:
            changes["ordering"] = "both" if masses == "split" else masses
        for_lowest, for_mean = _priors(study, masses)
        model = variant(study, for_lowest, frequentist=True, **changes)
        self.records = records_of(model)
        self.orderings = [*model.orderings, *["combined"] * (len(model.orderings) - 1)]
        with quietly():
            landscapes = {o: Landscape(model, o, study.needs(names)) for o in model.orderings}
            best = {name: one.values(one.minima().lowest()) for name, one in landscapes.items()}
        self.lowest = {name: _lowest(self.records, values) for name, values in best.items()}
        self.lowest["combined"] = min(self.lowest.values(), key=lambda found: found.value)
        self.cut = _cut(self.records, best[masses]) if masses == "degenerate" else []
        run = fit(variant(study, for_mean, **changes), seed=seed, **settings.model_dump())
        self.mean = {name: _mean(run, name) for name in self.lowest}


def _cut(records: Records, best: Values) -> list[str]:
    """The likelihoods that would reach below zero mass."""
    massless = best["m_lightest"][0] < _MASSLESS
    return [
        name
        for name, one in records.items()
        if (
            one.gaussian[0] < _NEAR_ZERO * one.gaussian[1]
            if one.gaussian
            else massless and one.quantity != "rate"
        )
    ]


def _priors(study: Study, masses: str) -> tuple[MassPrior | None, MassPrior | None]:
    """The range of the mass in which χ² is minimised, and the prior under which it is averaged."""
    if masses == "split" and study.fixed_mass:
        return None, None
    # Σ is what the groups share, so all fits give it the same, flat, prior.
    top = study.sum_at(study.reach)
    if masses == "effective":
        signed = flat_prior("mnu", top, low=study.described.mass_range[0] if study.signed else -top)
        return signed, signed
    return flat_prior("m_lightest", study.reach), flat_prior("mnu", top)


def _lowest(records: Records, best: Values) -> _Chi2:
    shifts = support.replica_shifts(records, best)[:, 0]
    return _Chi2(float(best["chi2"][0]), 0.0, shifts, support.beyond_the_data(records, best))


def _mean(run: Run, ordering: str) -> _Chi2:
    if reason := reliability.withheld(run).get(ordering):
        return _Chi2(math.nan, math.nan, np.array([]), reason)
    chi2, weights = run.column("chi2"), run.weights(ordering)
    value, error = weighted.mean(chi2, weights, run.blocks)
    redrawn = [np.average(chi2 - 2 * np.log(w), weights=weights * w) for w in run.bootstrap_weights]
    return _Chi2(value, error, np.array(redrawn) - value, None)


def _excess(parts: list[_Chi2]) -> tuple[float, float]:
    """χ² of both groups together, less that of each alone; and its error."""
    signed = list(zip((1, -1, -1), parts, strict=False))
    shifts = [sign * part.shifts for sign, part in signed if len(part.shifts)]
    by_chain = np.std(list(map(sum, zip(*shifts, strict=False))), ddof=1) if shifts else 0.0
    error = math.hypot(by_chain, *(part.error for part in parts))
    return sum(sign * part.value for sign, part in signed), error


def _disagreement(ordering: str, fits: list[_Fit], dof: int) -> Disagreement:
    # A group without a floor has no ordering, and serves for each.
    lowest = [one.lowest.get(ordering, one.lowest["combined"]) for one in fits]
    means = [one.mean.get(ordering, one.mean["combined"]) for one in fits]
    reason = next((part.withheld for part in (*means, *lowest) if part.withheld), None)
    found = Disagreement(dof, note=no_number(ordering, reason) if reason else "")
    if not any(part.withheld for part in lowest):
        delta, error = _excess(lowest)
        p, sigma = significance(delta, dof)
        found = replace(
            found,
            delta_chi2=max(delta, 0.0),
            delta_chi2_error=error,
            goodness_p=p,
            goodness_sigma=sigma,
        )
    if not any(part.withheld for part in means):
        # For Gaussian posteriors d − 2 ln S is χ²-distributed, with d degrees of freedom.
        excess, error = _excess(means)
        p, sigma = significance(dof + excess, dof)
        low, high = (significance(dof + excess + step, dof)[1] for step in (-error, error))
        found = replace(
            found,
            log_suspiciousness=-excess / 2,
            log_suspiciousness_error=error / 2,
            suspiciousness_p=p,
            suspiciousness_sigma=sigma,
            suspiciousness_sigma_error=(high - low) / 2,
        )
    return found


def _notes(study: Study, fits: list[_Fit], cut: list[str]) -> Iterator[str]:
    used = fits[0].records
    if unused := [one.title(name) for name, one in study.likelihoods.items() if name not in used]:
        yield f"In neither group, and so left out: {', '.join(unused)}."
    if cut:
        yield (
            f"The negative part of {', '.join(map(catalog.title, cut))} is cut off: no mass goes "
            "below zero. For a group of cosmology alone, `signed: true` in CosmoSigma or "
            "`ordering: effective` keeps that part."
        )
    lacks_floor = fits[0].masses == "split" and any(one.masses != "split" for one in fits)
    if lacks_floor and not set(study.names("oscillations")).intersection(used):
        yield (
            "No group has oscillation data. The splittings stay at their best fit, and the floor "
            "that they set counts against cosmology."
        )
    yield from (f"Goodness of fit: {note}" for note in support.minimum_notes(study, used))
