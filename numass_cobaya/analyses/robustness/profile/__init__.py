"""The profile likelihood of a mass, with Feldman–Cousins intervals."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from numass_cobaya.analyses.robustness import support
from numass_cobaya.analyses.robustness.landscape import Landscape, Points
from numass_cobaya.analyses.robustness.profile.curve import OrderingProfile
from numass_cobaya.analyses.robustness.profile.result import Profile, ProfileInterval
from numass_cobaya.analyses.robustness.study import Records, Study, records_of
from numass_cobaya.analyses.robustness.variants import flat_prior, variant
from numass_cobaya.arrays import Array
from numass_cobaya.errors import NumassError, check_level, choose
from numass_cobaya.quantities import names, quantity, rate_name
from numass_cobaya.record.likelihoods import ordering_offset
from numass_cobaya.runs.fitting import Input, quietly

__all__ = ["Profile", "ProfileInterval", "profile"]

_FEWEST_POINTS, _MOST_POINTS = 20, 2000
# A profile that differs from its parabola by more than this Δχ² gets a note.
_LARGEST_MISFIT = 0.5


def profile(
    source: Input,
    param: str = "mnu",
    *,
    level: float = 0.95,
    points: int = 40,
    values: Sequence[float] | None = None,
    seed: int | None = 0,
) -> Profile:
    """The lowest χ² at each value of a mass, in each ordering, and its Feldman–Cousins intervals.

    The rows are about ``points`` values around the interval, or else ``values`` in eV. ``seed``
    is for the simulated experiments, which only counts and events need.
    """
    check_level(level)
    param = choose(param, names(quoted=True), what="mass to profile")
    wanted = _check_grid(points, values)
    study = Study(source, method="profile")
    _check_mass(study, param)
    free = None if study.fixed_mass else flat_prior("m_lightest", study.reach)
    model = variant(study, free, frequentist=True)
    records = records_of(model)
    decays = [name for name in records if study.see_rates([name])]
    counted = [model.model.likelihood[name] for name in decays if records[name].counted]
    frames, curves = [], {}
    with quietly():
        for ordering in study.orderings:
            landscape = Landscape(model, ordering, study.needs(records) | {param})
            landscape.check_varies(param)
            curve = curves[ordering] = OrderingProfile(
                landscape,
                param,
                level=level,
                points=points,
                curves=[name for name in decays if not records[name].gaussian],
                counted=counted,
                seed=seed,
            )
            found = curve.points if wanted is None else landscape.along(param, wanted)
            rows = _rows(study, curve, curve.values if wanted is None else wanted, found)
            frames.append(rows.assign(ordering=ordering)[["ordering", *rows.columns]])
        return _result(study, records, curves, pd.concat(frames, ignore_index=True), level)


def _check_grid(points: int, values: Sequence[float] | None) -> Array | None:
    if not _FEWEST_POINTS <= points <= _MOST_POINTS:
        raise NumassError(
            f"A profile takes {_FEWEST_POINTS} to {_MOST_POINTS} points, not {points}."
        )
    if values is None:
        return None
    wanted = np.unique(np.asarray(values, dtype=float))
    if not (0 < wanted.size <= _MOST_POINTS and wanted[0] >= 0 and np.isfinite(wanted).all()):
        raise NumassError(f"`values` must be 1 to {_MOST_POINTS} masses in eV, none negative.")
    return wanted


def _check_mass(study: Study, param: str) -> None:
    if study.signed:
        raise NumassError(
            "A Feldman–Cousins interval is for a mass that cannot be negative. Use `ordering: "
            "degenerate`, or weigh this file against the floors with `numass tension`."
        )
    if quantity(param).decay and not study.described.majorana:
        raise NumassError(
            f"Dirac neutrinos have no {param}. Profile another mass, or change `nature`."
        )


def _rows(study: Study, curve: OrderingProfile, targets: Array, found: Points) -> pd.DataFrame:
    """A value that the ordering cannot have gets NaN."""
    at = curve.landscape.values(found)
    own = [f"chi2__{name}" for name in study.likelihoods]
    columns = (*names(quoted=True), *curve.landscape.axes, *own)
    point = pd.DataFrame({name: at[name] for name in columns})
    if study.see_rates(study.likelihoods) and "nme_index" in at:
        calculations = np.array(study.described.matrix_elements.names)
        point["calculation"] = calculations[at["nme_index"].astype(int)]
    delta = np.maximum(found.chi2 - curve.best.chi2[0], 0)
    inside = curve.critical.accepts(targets, delta, curve.best_value)
    head = {"value": targets, "delta_chi2": delta, "chi2": found.chi2, "inside": inside}
    rows = pd.DataFrame(head).join(point[~np.isnan(found.chi2)])
    return rows.assign(simulated=True) if study.simulated else rows


def _result(
    study: Study,
    records: Records,
    curves: dict[str, OrderingProfile],
    frame: pd.DataFrame,
    level: float,
) -> Profile:
    intervals, withheld, notes = {}, {}, []
    for ordering, curve in curves.items():
        reason = support.beyond_the_data(records, curve.at(curve.inside))
        intervals[ordering] = _interval(records, curve, quoted=not reason)
        if reason:
            withheld[ordering] = reason
        else:
            notes += [f"{ordering.capitalize()}: {note}" for note in _notes(curve)]
    delta, error = _between_orderings(records, curves, intervals)
    offset = ordering_offset(records)
    first = next(iter(curves.values()))
    return Profile(
        frame,
        parameter=first.name,
        level=level,
        intervals=intervals,
        delta_chi2=delta,
        delta_chi2_error=error,
        delta_chi2_without_offset=None if delta is None or offset is None else delta - offset,
        marginal=support.marginal(study, records),
        constraints=list(first.landscape.constraints),
        simulated=study.simulated,
        withheld=withheld,
        notes=[*notes, *support.minimum_notes(study, records)],
    )


def _interval(records: Records, curve: OrderingProfile, *, quoted: bool) -> ProfileInterval:
    known = quoted or not support.beyond_the_data(records, curve.at_best)
    high = curve.ends()[1] if quoted else None
    return ProfileInterval(
        interval=curve.ends() if quoted else None,
        interval_error=_interval_error(records, curve) if quoted else None,
        at_boundary=bool(curve.inside[np.abs(curve.values - curve.boundary).argmin()]),
        boundary=curve.boundary,
        best=curve.best_value if known else None,
        chi2_min=float(curve.best.chi2[0]) if known else None,
        critical_delta_chi2=curve.critical[:2],
        method=curve.critical.method,
        distance=curve.distance,
        parabola=curve.parabola,
        half_lives=_half_life(records, curve, high) if high else {},
    )


def _half_life(records: Records, curve: OrderingProfile, mass: float) -> dict[str, float]:
    """The half-life at a value of the mass, if searches in one isotope set the limit."""
    searches = {name: one.isotope for name, one in records.items() if one.isotope}
    if len(isotopes := set(searches.values())) != 1 or not curve.limited_by(list(searches)):
        return {}
    rates = curve.at()[rate_name(isotope := isotopes.pop())]
    return {isotope: 1 / float(np.interp(mass, curve.values, rates))}


def _interval_error(
    records: Records, curve: OrderingProfile
) -> tuple[float | None, float | None] | None:
    """The scatter of each end, from a finite chain and from the simulated experiments."""
    shifts = support.replica_shifts(records, curve.at())
    if not (len(shifts) or curve.critical.error):
        return None
    moved = [curve.ends(widening=sign * curve.critical.error) for sign in (-1, 1)]
    variance = np.array(moved, dtype=float).var(axis=0)
    if len(shifts):
        variance += np.array([curve.ends(one) for one in shifts], dtype=float).var(axis=0, ddof=1)
    low, high = (None if math.isnan(end) else math.sqrt(end) for end in variance)
    return low, high


def _between_orderings(
    records: Records, curves: dict[str, OrderingProfile], intervals: dict[str, ProfileInterval]
) -> tuple[float | None, float | None]:
    """Δχ², inverted less normal, and its scatter if a likelihood rests on a finite chain."""
    minima = [one.chi2_min for one in intervals.values() if one.chi2_min is not None]
    if len(minima) != 2:
        return None, None
    normal, inverted = (
        support.replica_shifts(records, curve.at_best)[:, 0] for curve in curves.values()
    )
    return minima[1] - minima[0], float(np.std(inverted - normal, ddof=1)) if len(normal) else None


def _notes(curve: OrderingProfile) -> Iterator[str]:
    if curve.ends()[1] is None:
        yield (
            f"the data set no upper limit with m_lightest up to {curve.landscape.top:g} eV. Add "
            "data, or raise the upper end of the mass's prior."
        )
        return
    inside = np.flatnonzero(curve.inside)
    if len(inside) <= inside[-1] - inside[0]:
        yield "the accepted values have a gap, which the interval spans."
    if curve.critical.method == "Wilks":
        yield (
            "double beta decay sets the upper end. The file has a curve of it, and no counts or "
            "events to simulate, so the critical value is Wilks's."
        )
    elif curve.parabola and curve.parabola.misfit > _LARGEST_MISFIT:
        yield (
            f"the profile is no parabola (the closest misses by {curve.parabola.misfit:.2g} in "
            "Δχ²), so the coverage is approximate."
        )
