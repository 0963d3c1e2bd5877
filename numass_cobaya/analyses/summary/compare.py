"""The Bayes factor between two runs."""

import math
import re
from collections.abc import Iterator
from typing import Any

from numass_cobaya import notation
from numass_cobaya.analyses.summary import odds, reliability
from numass_cobaya.analyses.summary.inputs import other_parameters
from numass_cobaya.errors import NumassError
from numass_cobaya.files.writing import PathLike
from numass_cobaya.quantities import names
from numass_cobaya.record.changes import same_data
from numass_cobaya.record.likelihoods import ordering_offset
from numass_cobaya.results import SIMULATED, Estimate, Result, Table
from numass_cobaya.runs.loading import load_run, told_apart
from numass_cobaya.runs.run import Run


class Comparison(Result):
    """The Bayes factor of the first of two runs over the second."""

    roots: list[str]
    #: None if no float can hold it.
    bayes_factor: Estimate | None
    log_bayes_factor: Estimate
    #: For one run of each ordering.
    bayes_factor_without_offset: Estimate | None
    #: Of each run, with the integral of its external priors divided out where that is known.
    log_evidences: list[Estimate]
    notes: list[str]

    def headline(self) -> str:
        first, second = self.roots
        log = self.log_bayes_factor
        text = f"Bayes factor, {first} over {second}: {notation.factor(*log)}"
        turned = f", or {notation.factor(-log.value, log.error)} to 1 for {second}"
        return text + turned * (log.value < 0)

    def parts(self) -> Iterator[Table]:
        log = self.log_bayes_factor
        rows = [("Bayes factor", notation.factor(*log), self.bayes_factor)]
        if (without := self.bayes_factor_without_offset) and without != self.bayes_factor:
            text = "the same without the oscillation fit's offset"
            rows.append((text, notation.number(*without), without))
        rows.append(("ln Bayes factor", notation.decimal(*log), log))
        for root, one in zip(self.roots, self.log_evidences, strict=True):
            rows.append((f"ln evidence of {root}", notation.decimal(*one), one))
        yield Table.of_estimates("comparison", "Two models of the same data.", rows)


def compare(root_a: PathLike | Run, root_b: PathLike | Run) -> Comparison:
    """The Bayes factor of run A over run B, which must be two models of the same data.

    They may differ in the ordering, the neutrinos' nature, the priors or the cosmology.
    """
    runs = a, b = told_apart([load_run(root_a), load_run(root_b)])
    normalised = all(run.record.prior_integral or not run.record.own_priors() for run in runs)
    first, second = (_normalised(run) if normalised else _evidence(run) for run in runs)
    if reason := _different_data(a, b) or _different_volumes(a, b, normalised=normalised):
        raise NumassError(f"The evidences of {a.name} and {b.name} cannot be compared: {reason}")
    log_ratio = Estimate(first.value - second.value, math.hypot(first.error, second.error))
    offset, without = ordering_offset(a.record.likelihoods), None
    if offset is not None and sorted([*a.orderings, *b.orderings]) == ["inverted", "normal"]:
        shift = offset / 2 if a.orderings == ["inverted"] else -offset / 2
        without = Estimate(log_ratio.value + shift, log_ratio.error)
    notes = [*_notes(a, b, normalised=normalised), *_notes(b, a, normalised=normalised)]
    return Comparison(
        roots=[a.name, b.name],
        bayes_factor=odds.ratio(log_ratio),
        log_bayes_factor=log_ratio,
        bayes_factor_without_offset=odds.ratio(without),
        log_evidences=[first, second],
        notes=list(dict.fromkeys(notes)),
    )


def _normalised(run: Run) -> Estimate:
    value, error = _evidence(run)
    if integral := run.record.prior_integral:
        return Estimate(value - integral.log_value, math.hypot(error, integral.error))
    return Estimate(value, error)


def _notes(run: Run, other: Run, *, normalised: bool) -> Iterator[str]:
    """What the ratio depends on besides the data."""
    if run.simulated:
        yield SIMULATED.strip()
    if normalised and (integral := run.record.prior_integral):
        size = notation.factor(integral.log_value, integral.error)
        yield f"The external priors of {run.name} integrate to {size}. That is divided out."
    own = [
        name + (f" from {one.low:g} to {one.high:g}" if None not in (one.low, one.high) else "")
        for name, one in run.record.parameters.items()
        if name in other_parameters(run) and _prior(run, name) != _prior(other, name)
    ]
    if own:
        yield (
            f"Only {run.name} has these priors, and its evidence falls as they widen: "
            f"{', '.join(own)}."
        )


def _evidence(run: Run) -> Estimate:
    if evidence := odds.log_evidence(run):
        return evidence
    if run.evidence:
        reason = next(iter(reliability.withheld(run).values()))
        raise NumassError(f"The evidence of {run.name} cannot be quoted. {reason}")
    sampler = run.record.sampler
    maker = "reweighting another run" if sampler.parent is not None else f"`{sampler.name}`"
    raise NumassError(
        f"{run.name} has no evidence: it was made by {maker}, which left none. Run it with the "
        "sampler numass_cobaya.QMC or polychord."
    )


def _different_data(a: Run, b: Run) -> str | None:
    for one, other in ((a, b), (b, a)):
        unmatched = list(other.record.likelihoods.values())
        for name, likelihood in one.record.likelihoods.items():
            if not (twin := next((e for e in unmatched if same_data(likelihood, e)), None)):
                return (
                    f"they use different data. {one.name} has {likelihood.dataset or name}, which "
                    f"{other.name} lacks or has with other options, files or numbers. Give both "
                    "the same `likelihood` block and `truth`, and make both with one release."
                )
            unmatched.remove(twin)
    return None


def _different_volumes(a: Run, b: Run, *, normalised: bool) -> str | None:
    shared = set(
        names(role="oscillation") if ordering_offset(a.record.likelihoods) is not None else ()
    )
    if not normalised:
        first, second = (sorted(run.record.own_priors().values()) for run in (a, b))
        if first != second:
            return (
                "their external priors differ, and one run does not record its priors' integral. "
                "Make it again, or give both the same `prior` block."
            )
        # An external prior's integral changes with the prior of anything that it depends on.
        words = set(re.findall(r"\w+", " ".join(first)))
        shared |= words & {*a.record.parameters, *b.record.parameters}
    for name in sorted(shared):
        if _prior(a, name) != _prior(b, name):
            return (
                f"their priors on {name} differ, so the ratio would mostly measure the widths of "
                "those. Give both the same."
            )
    return None


def _prior(run: Run, name: str) -> tuple[Any, ...] | None:
    known, theory = run.record.parameters.get(name), run.record.theory
    if name == theory.mass_parameter:
        return *theory.mass_range, round(theory.mass_top_share, 6)
    return known.density if known else None
