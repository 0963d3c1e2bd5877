"""Which variants of an input a scan fits."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, product
from typing import Any, NamedTuple

from numass_cobaya.analyses.robustness.scan.priors import flat_and_log, usual_priors
from numass_cobaya.analyses.robustness.study import Study
from numass_cobaya.analyses.robustness.variants import MassPrior
from numass_cobaya.datasets import catalog
from numass_cobaya.errors import NumassError
from numass_cobaya.quantities import SOURCES

#: The groups of rows, and their headings.
GROUPS = {
    "input": "",
    "prior": "Prior",
    "left out": "One likelihood left out",
    "cosmology": "Other cosmology",
    "offset": "Oscillation offset",
    "matrix element": "Matrix elements",
    "source": "Kinds of data",
}

#: The label of the first row, and the ``prior`` of every row that keeps the input's own.
AS_GIVEN = "as given"

#: A row's group, label and prior.
Key = tuple[str, ...]


class Row(NamedTuple):
    """One variant."""

    group: str
    label: str
    prior: MassPrior | None
    #: The other arguments of ``variant``.
    changes: dict[str, Any]
    note: str = ""
    #: Whether ``prior`` is just what the input has already.
    own_prior: bool = False

    @property
    def key(self) -> Key:
        return self.group, self.label, self.prior.label if self.prior else AS_GIVEN

    @property
    def model(self) -> str:
        """The same text for rows that are the same fit."""
        prior = self.prior.label if self.prior and not self.own_prior else AS_GIVEN
        return repr((prior, {key: value for key, value in self.changes.items() if value != []}))


def plan(study: Study, *, log_ends: Sequence[float], sum_ends: Sequence[float]) -> list[Row]:
    """The rows of a scan, in the order of ``GROUPS``."""
    if study.signed:
        raise NumassError(
            "A scan varies the prior on real masses, and `ordering: effective` has none. Use "
            "`ordering: both`, or weigh this file against the floors with `numass tension`."
        )
    priors = usual_priors(study, log_ends=log_ends, sum_ends=sum_ends)
    usual = flat_and_log(study)
    own = [prior.label for prior, is_own in usual if is_own]
    return [
        Row("input", AS_GIVEN, None, {}),
        *(Row("prior", one.label, one, {}, own_prior=one.label in own) for one in priors),
        *_left_out(study),
        *_other_cosmologies(study, [None, *(prior for prior, is_own in usual if not is_own)]),
        *_without_offset(study),
        *_calculations(study),
        *_sources(study),
    ]


def _left_out(study: Study) -> Iterator[Row]:
    for name, record in study.likelihoods.items():
        held = "The splittings stay at their best fit." * (record.ordering_offset is not None)
        yield Row("left out", f"without {study.title(name)}", None, {"without": [name]}, held)


def cosmologies() -> list[catalog.Entry]:
    """The built-in results that can take the place of an input's own cosmology."""
    found = (catalog.entries(family).values() for family in ("CosmoSigma", "PlanckSigma"))
    return [entry for entry in chain(*found) if not entry.form.get("signed")]


def _other_cosmologies(study: Study, priors: list[MassPrior | None]) -> Iterator[Row]:
    own = study.names("cosmology")
    in_use = [study.likelihoods[name].dataset for name in own]
    kept = ", ".join(map(study.title, study.names("other")))
    note = f"{kept} stays in the fit: mind that it shares no data with this." if kept else ""
    for prior, entry in product(priors, cosmologies()):
        if in_use != [entry.label]:
            added = {"class": f"numass_cobaya.{entry.family}", "dataset": entry.dataset}
            changes = {"without": own, "adding": {f"numass_cobaya: {entry.label}": added}}
            yield Row("cosmology", f"with {entry.label}", prior, changes, note)


def _without_offset(study: Study) -> Iterator[Row]:
    for name, record in study.likelihoods.items():
        if record.ordering_offset and len(study.orderings) == 2:
            entry = study.options[name] | {"ordering_offset": 0}
            label = f"without the offset, Δχ² = {record.ordering_offset:.4g}"
            yield Row("offset", label, None, {"without": [name], "adding": {name: entry}})


def _calculations(study: Study) -> Iterator[Row]:
    theory = study.described
    if not (theory.majorana and study.see_rates(study.likelihoods)):
        return
    for name in theory.calculations if theory.calculations[1:] else ():
        yield Row("matrix element", f"only {name}", None, {"nme_calculations": [name]})
    if theory.matrix_elements.short_range:
        yield Row("matrix element", "without the short-range term", None, {"short_range": None})


def source_label(sources: Sequence[str]) -> str:
    """The row that has the oscillation data, and these kinds besides."""
    return " + ".join([SOURCES[0], *sources])


def _sources(study: Study) -> Iterator[Row]:
    """The oscillation data, which say what an ordering is, with every choice of the rest."""
    present = [source for source in SOURCES[1:] if study.names(source)]
    for count in range(len(present) + 1 if len(study.orderings) == 2 else 0):
        for chosen in combinations(present, count):
            without = study.names(*set(present).difference(chosen))
            yield Row("source", source_label(chosen), None, {"without": without})
