"""The chance that a search sees neutrinoless double beta decay, given a finished run."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from numass_cobaya.analyses.discovery.decay_rates import DecayRates
from numass_cobaya.analyses.discovery.probability import Rates, chance_at, chances, median_signal
from numass_cobaya.analyses.discovery.results import (
    CURVE_COLUMNS,
    Basis,
    Discovery,
    DiscoveryCurve,
    ExposureNeeded,
    SearchChance,
    Setup,
    by_ordering,
)
from numass_cobaya.analyses.discovery.rules import ODDS, Rule, SigmaRule
from numass_cobaya.analyses.summary import cautions, reliability
from numass_cobaya.arrays import Array, Numbers
from numass_cobaya.datasets import planned
from numass_cobaya.datasets.planned.searches import (
    MOST_BACKGROUND,
    MOST_EXPOSURE,
    Search,
    check_size,
)
from numass_cobaya.errors import NumassError
from numass_cobaya.files.writing import PathLike
from numass_cobaya.runs.loading import load_run
from numass_cobaya.runs.run import Run

MOST_POINTS = 10_000
# Below this many counts, a background is more likely an index that was typed in the wrong place.
_LIKE_AN_INDEX = 0.01


def discovery(
    root: PathLike | Run, *searches: Search | str, rule: Rule = ODDS, **options: Any
) -> Discovery:
    """The probability that a search discovers double beta decay, given a run or its ``output``.

    Each of ``searches`` is a ``search`` or the name of a preset. ``options`` describe one more, as
    for ``search``: ``isotope``, ``exposure``, ``background`` and so on.
    """
    chosen = _chosen(searches, options)
    expected = {one: one.expectations(one.needed_exposure()) for one in chosen}
    if len(expected) < len(chosen):
        raise NumassError("The same search is given twice. Remove one, or give it another name.")
    posterior = DecayRates(load_run(root), [one.isotope for one in chosen])
    each, needed = [], {}
    for one in chosen:
        found = {
            name: chances(posterior.condensed(one.isotope, name), rule, expected[one])
            for name in posterior.orderings
        }
        replicas = {name: own.probability[0] for name, own in found.items()}
        needed[one] = {name: own.counts[0] for name, own in found.items()}
        each.append(
            SearchChance(
                **vars(Setup.of(one)),
                exposure=one.needed_exposure(),
                background=float(expected[one].background),
                background_sigma=float(expected[one].sigma),
                sensitivity=sensitivity(one),
                **_probability(posterior, replicas),
                counts_needed=by_ordering({name: own[0] for name, own in needed[one].items()}),
            )
        )
    if len(chosen) > 1:
        replicas = {name: _at_least_one(posterior, name, needed) for name in posterior.orderings}
    basis = _basis(posterior, chosen, rule)
    return Discovery(**_probability(posterior, replicas), searches=each, **vars(basis))


def _probability(posterior: DecayRates, replicas: dict[str, Array]) -> dict[str, Any]:
    """The fields ``probability`` and ``probability_error``, from each ordering's replicas."""
    values = {name: own[0] for name, own in replicas.items()}
    errors = {name: posterior.error(name, own) for name, own in replicas.items()}
    return {"probability": by_ordering(values), "probability_error": by_ordering(errors)}


def _at_least_one(
    posterior: DecayRates, ordering: str, needed: dict[Search, dict[str, Array]]
) -> Array:
    """Given one sample's masses and matrix elements, the searches' counts are independent."""
    replicas = posterior.replicas(ordering)
    kept = replicas[0] > 0

    @cache
    def misses(one: Search, counts: float) -> Array:
        expected = one.expectations(one.needed_exposure())
        return 1 - chance_at(posterior.rates[one.isotope][kept], expected, counts)

    all_miss = [
        weights[kept] @ np.prod([misses(one, own[ordering][n]) for one, own in needed.items()], 0)
        for n, weights in enumerate(replicas)
    ]
    return np.clip(1 - np.array(all_miss), 0, 1)


def discovery_curve(
    root: PathLike | Run,
    *searches: Search | str,
    exposures: Sequence[float] | Array,
    rule: Rule = ODDS,
    orderings: Sequence[str] | None = None,
    errors: bool = True,
    **options: Any,
) -> DiscoveryCurve:
    """The probability of a discovery at each of the isotope's ``exposures`` in kg yr.

    Each search gives a curve of its own; a list as ``background`` or ``background_index`` makes one
    search of each entry. The result also serves as a data frame.
    """
    chosen, exposures = _chosen(searches, options), np.ravel(exposures).astype(float)
    if not 0 < len(exposures) * len(chosen) <= MOST_POINTS:
        raise NumassError(f"Give from 1 to {MOST_POINTS:,} exposures × backgrounds.")
    for one in chosen:
        check_size(one, exposures.min())
        check_size(one, exposures.max())
    posterior = DecayRates(load_run(root), [one.isotope for one in chosen], errors=errors)
    asked = [name for name in posterior.orderings if not orderings or name in orderings]
    if not asked:
        why = " ".join(f"{name}: {reason}" for name, reason in posterior.withheld.items())
        raise NumassError(
            f"{posterior.run.name} gives no curve for {' or '.join(orderings or ['any ordering'])}"
            f". {why or 'It has: ' + ', '.join(posterior.orderings)}"
        )
    curves = []
    for one in chosen:
        expected = one.expectations(exposures)
        for name in asked:
            found = chances(posterior.condensed(one.isotope, name), rule, expected).probability
            columns = [one.name, one.isotope, name, exposures, expected.background, found[:, 0]]
            columns += [posterior.error(name, found)] if errors else []
            curves.append(np.broadcast_arrays(*columns))
    joined = map(np.concatenate, zip(*curves, strict=True))
    frame = pd.DataFrame(dict(zip(CURVE_COLUMNS, joined, strict=False)))
    return DiscoveryCurve(frame, **vars(_basis(posterior, chosen, rule)))


def exposure_needed(
    root: PathLike | Run, *searches: Search | str, chance: float, rule: Rule = ODDS, **options: Any
) -> ExposureNeeded:
    """The smallest exposure of the isotope, in kg yr, at which one search reaches ``chance``.

    A background in counts stays as it is; one from an index grows with the exposure.
    """
    if not 0.01 <= chance <= 0.999:
        hint = f" For {chance:g}%, write {chance / 100:g}." if 1 < chance < 100 else ""
        raise NumassError(f"The chance is a fraction from 0.01 to 0.999, not {chance:g}.{hint}")
    one, *others = _chosen(searches, options)
    if others:
        raise NumassError("The exposure needed is found for one search at a time. Give one.")
    posterior = DecayRates(load_run(root), [one.isotope])
    exposure, error = {}, {}
    for name in posterior.orderings:
        rates = posterior.condensed(one.isotope, name)
        if found := _first_exposure(rates, one, rule, chance, 400):
            replicas = chances(rates, rule, one.expectations(found)).probability[0]
            spread = posterior.error(name, replicas)
            low, high = (
                _first_exposure(rates, one, rule, chance + s, 50) for s in (-spread, spread)
            )
            exposure[name] = found
            error[name] = ((high or found) - (low or found)) / (2 if high and low else 1)
    basis = _basis(posterior, [one], rule)
    if short := ", ".join(name for name in posterior.orderings if name not in exposure):
        most = _exposure_grid(one)[-1]
        basis.notes.append(f"No exposure up to {most:.2g} kg yr reaches this chance for: {short}.")
    per_year = one.mass and one.mass * (one.enrichment or 1)
    return ExposureNeeded(
        exposure=by_ordering(exposure),
        exposure_error=by_ordering(error),
        years=by_ordering({name: value / per_year for name, value in exposure.items() if per_year}),
        chance=chance,
        searches=[Setup.of(one)],
        **vars(basis),
    )


def _exposure_grid(one: Search) -> Array:
    grid = np.geomspace(1e-6, MOST_EXPOSURE, 55)
    background = np.asarray(one.expectations(grid).background)
    return grid[background <= max(MOST_BACKGROUND, background[0])]


def _first_exposure(
    rates: Rates, one: Search, rule: Rule, chance: Numbers, steps: int
) -> float | None:
    posterior, grid = Rates(rates.nodes, rates.weights[:1]), _exposure_grid(one)
    # The curve falls a little at each step, so the first closer look starts well before it.
    for back, points in ((2, steps), (1, 16), (1, 16), (1, 2)):
        reached = chances(posterior, rule, one.expectations(grid)).probability[:, 0] >= chance
        if not reached.any():
            return None
        first = int(reached.argmax())
        grid = np.geomspace(grid[max(first - back, 0)], grid[first], points)
    return float(grid[-1])


def _chosen(searches: Sequence[Search | str], options: dict[str, Any]) -> list[Search]:
    own = planned.for_each_background(**options) if options or not searches else []
    return [*own, *map(planned.searched, searches)]


def sensitivity(one: Search | str) -> float:
    """The half-life in yr that half of all such searches would discover at 3σ."""
    one = planned.searched(one)
    atoms, background, sigma = one.expectations(one.needed_exposure())
    return float(atoms / median_signal(SigmaRule(), background=background, sigma=sigma))


def _basis(posterior: DecayRates, searches: list[Search], rule: Rule) -> Basis:
    run, theory = posterior.run, posterior.run.record.theory
    notes = [
        "This assumes Majorana neutrinos, and that the three light ones mediate the decay.",
        *(one.sentence for one in cautions.of_sampling(run, posterior.orderings)),
        *theory.matrix_elements.notes(theory.nme_rows, list(posterior.rates)),
    ]
    if any(0 < (one.background or 0) < _LIKE_AN_INDEX for one in searches):
        notes.append(
            "The background is taken as counts over the whole run. If it is an index in "
            "counts/(keV kg yr), give it as --background-index, with --fwhm."
        )
    return Basis(
        root=run.name,
        orderings=run.orderings,
        rule={"text": str(rule)} | asdict(rule),
        converged=reliability.unconverged(run) is None,
        nme_calculations=theory.calculations,
        withheld=posterior.withheld,
        notes=notes,
    )
