"""Fitting one row of a scan."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product, starmap
from typing import Any

import numpy as np
from scipy.special import expit

from numass_cobaya.analyses.robustness.scan.plan import Row
from numass_cobaya.analyses.robustness.study import Study
from numass_cobaya.analyses.robustness.variants import variant
from numass_cobaya.analyses.summary import limits, odds, reliability
from numass_cobaya.errors import NumassError, UserCodeError
from numass_cobaya.quantities import names, quoted
from numass_cobaya.results import SIMULATED, Estimate, no_number
from numass_cobaya.runs.fitting import fit
from numass_cobaya.runs.run import Run
from numass_cobaya.sampling.settings import Settings

#: A row of the table, by column. A number that may not be quoted is absent or None.
Cells = dict[str, float | str | None]

_FEW_SAMPLES = 1000
_WITH_NATURE = ("input", "prior")
_SUFFIXES = {"combined": "", "normal": "_normal", "inverted": "_inverted"}
_ENDS = {"upper{}": "upper_limit", "upper{}_error": "upper_limit_error", "lower{}": "lower_limit"}
# Each column of limits, and the ordering, the mass and the field of ``Marginal`` that it holds.
_LIMITS = {
    f"{mass}_{end.format(_SUFFIXES[ordering])}": (ordering, mass, _ENDS[end])
    for ordering, mass, end in product(_SUFFIXES, names(quoted=True), _ENDS)
}
_ODDS, _NATURE = (
    [name, f"{name}_error", f"log_{name}", f"log_{name}_error"]
    for name in ("bayes_factor", "majorana_over_dirac")
)

KEY = ["group", "label", "prior"]
NUMBERS = [*_ODDS, "probability_inverted", *_NATURE, *_LIMITS]
COLUMNS = [*KEY, *NUMBERS, "level", "note"]


def relabelled(cells: Cells, row: Row) -> Cells:
    """The cells of a fit, as one of the rows that it serves."""
    dropped = dict.fromkeys(() if row.group in _WITH_NATURE else _NATURE)
    return cells | dropped | dict(zip(KEY, row.key, strict=True))


@dataclass(frozen=True)
class RowFitter:
    """All that the rows of one scan share."""

    study: Study
    level: float
    seed: np.random.SeedSequence
    settings: Settings

    def __call__(self, row: Row) -> Cells:
        """A row's numbers. A variant that cannot be fitted says why, unless it is the input."""
        study = self.study
        cells: Cells = {"level": self.level}
        notes = [SIMULATED.strip() * (study.simulated and row.group == "input"), row.note]
        try:
            run = self._fit(row, self.settings.samples)
            cells |= _numbers(run, self.level)
            notes += _notes(run, self.level)
        except NumassError as error:
            if row.group == "input":
                raise
            return cells | {"note": f"Not fitted: {_reason(error)}"}
        if row.group in _WITH_NATURE and study.see_decay(study.likelihoods):
            try:
                cells |= _ratio(_NATURE, self._nature(row, run))
            except NumassError as error:
                notes.append(f"No Majorana against Dirac: {_reason(error)}")
        if row.prior and study.fixed_mass:
            notes.append(f"This frees {study.described.mass_parameter}, which the file fixes.")
        if row.prior and study.mass_priors:
            notes.append(f"This replaces the external prior {', '.join(study.mass_priors)} too.")
        return cells | {"note": " ".join(filter(None, notes))}

    def _fit(self, row: Row, samples: int, **options: Any) -> Run:
        # A row's seed follows from its model, so neither the workers nor a resumption change it.
        name = zlib.crc32(repr((row.model, options)).encode())
        seed = int(np.random.SeedSequence(self.seed.entropy, spawn_key=[name]).generate_state(1)[0])
        model = variant(self.study, row.prior, **row.changes | options)
        return fit(
            model, seed=seed, samples=samples, **self.settings.model_dump(exclude={"samples"})
        )

    def _nature(self, row: Row, run: Run) -> Estimate:
        """ln of the Bayes factor, Majorana over Dirac."""
        majorana = run.record.theory.majorana
        # Only its evidence is wanted, and `precision` sees to that.
        samples = min(self.settings.samples, _FEW_SAMPLES)
        other = self._fit(row, samples, nature="dirac" if majorana else "majorana")
        first, second = odds.log_evidence(run), odds.log_evidence(other)
        if first is None or second is None:
            raise NumassError(next(iter(reliability.withheld(other if first else run).values())))
        difference = (first.value - second.value) * (1 if majorana else -1)
        return Estimate(difference, math.hypot(first.error, second.error))


def _reason(error: NumassError) -> str:
    """An error as a note. One in the user's code stops the scan."""
    if isinstance(error, UserCodeError):
        raise error
    return " ".join(str(error).split())


def _ratio(columns: list[str], log: Estimate) -> Cells:
    return dict(zip(columns, (*(odds.ratio(log) or (None, None)), *log), strict=True))


def _numbers(run: Run, level: float) -> Cells:
    masses = [name for name in limits.continuous(run) if name in quoted(run.record.theory.nature)]
    orderings = [name for name in reliability.quotable(run) if name in _SUFFIXES]
    found = limits.posteriors(run, orderings, level, masses)
    cells: Cells = {
        column: getattr(found[ordering][mass], field)
        for column, (ordering, mass, field) in _LIMITS.items()
        if mass in found.get(ordering, ())
    }
    if log := odds.log_bayes_factor(run):
        cells |= _ratio(_ODDS, log) | {"probability_inverted": float(expit(-log.value))}
    return cells


def _notes(run: Run, level: float) -> Iterator[str]:
    yield from starmap(no_number, reliability.withheld(run).items())
    if any(limits.mass_limited_by_prior(run, name, level) for name in reliability.quotable(run)):
        yield "The posterior reaches the end of the prior, which would set the limit."
