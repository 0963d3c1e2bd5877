"""Everything that a run says, and what it rests on."""

import math
from collections.abc import Iterator

from scipy.special import expit

from numass_cobaya import notation
from numass_cobaya.analyses.summary import (
    after_signal,
    cautions,
    floors,
    goodness,
    limits,
    odds,
    reliability,
)
from numass_cobaya.analyses.summary.inputs import inputs_of
from numass_cobaya.analyses.summary.result import Emulation, Summary
from numass_cobaya.errors import check_level
from numass_cobaya.files.writing import PathLike
from numass_cobaya.record.likelihoods import ordering_offset
from numass_cobaya.results import Estimate
from numass_cobaya.runs.loading import BURN_IN, load_run
from numass_cobaya.runs.run import Run


def summary(root: PathLike | Run, *, level: float = 0.95, burn_in: float = BURN_IN) -> Summary:
    """Limits, intervals, the evidence and the odds of a run, as ``numass summary`` prints them.

    ``root`` is a run or its ``output`` prefix, and ``burn_in`` the share of a Markov chain to drop.
    """
    check_level(level)
    run = load_run(root, burn_in=burn_in)
    names = reliability.quotable(run)
    log_odds, offset = odds.log_bayes_factor(run), ordering_offset(run.record.likelihoods)
    without = probability = None
    if log_odds is not None:
        normal, inverted = expit([log_odds.value, -log_odds.value]).tolist()
        probability = {"normal": normal, "inverted": inverted}
        without = None if offset is None else Estimate(log_odds.value - offset / 2, log_odds.error)
    posteriors = limits.posteriors(run, names, level)
    signed = posteriors.get("effective", {}).get("mnu")
    return Summary(
        root=run.name,
        sampler=run.record.sampler.name,
        converged=reliability.unconverged(run) is None,
        r_minus_one=run.r_minus_one,
        samples=len(run.chain),
        level=level,
        log_evidence=odds.log_evidence(run),
        bayes_factor=odds.ratio(log_odds),
        log_bayes_factor=log_odds,
        bayes_factor_without_offset=odds.ratio(without),
        bayes_factor_bound=odds.bayes_factor_bound(run),
        ordering_offset=offset,
        probability=probability,
        posteriors=posteriors,
        m_ee_lower_limit_inverted=limits.inverted_floor(run, level)
        if "inverted" in names
        else None,
        signal=any(limits.decay_seen(run, run.weights(name)) for name in names),
        calculations=after_signal.calculations(run, names, families=False),
        families=after_signal.calculations(run, names, families=True),
        phases={name: after_signal.phases(run, name, level) for name in names},
        floors=floors.distances(run, signed) if signed else {},
        best_fit=goodness.best_fit(run),
        emulator=Emulation.of(run.emulator),
        simulated=bool(run.simulated),
        withheld=reliability.withheld(run),
        inputs=inputs_of(run),
        notes=[*_warnings(run, names, level), *_external_priors(run), *_assumptions(run)],
    )


def _warnings(run: Run, orderings: list[str], level: float) -> Iterator[str]:
    yield from (one.sentence for one in cautions.of_sampling(run, orderings, level))
    if failed := run.emulator.get("failures"):
        yield f"The Boltzmann code failed at {failed} of the emulator's test points."
    for failure in (run.evidence or {}).get("failures") or ():
        yield f"{failure} at some points, which count as impossible and are cut from the prior."
    if run.record.sampler.parent is not None:
        yield f"This run reweights {run.record.sampler.parent}, and so has no evidence."


def _external_priors(run: Run) -> Iterator[str]:
    record = run.record
    if abs(math.log(removed := record.theory.prior_odds_removed)) > 5e-4:
        yield (
            f"The external priors would favour the {'normal' if removed > 1 else 'inverted'} "
            f"ordering by a factor {notation.rounded(max(removed, 1 / removed), 4)}. That is "
            "divided out."
        )
    if run.evidence and (external := ", ".join(record.own_priors())):
        if integral := record.prior_integral:
            size = notation.factor(integral.log_value, integral.error)
            yield (
                f"ln Z includes the integral of the external prior {external}, which is {size}. "
                "`numass compare` divides it out."
            )
        else:
            yield f"Nothing normalises the external prior {external}; ln Z includes that."


def _assumptions(run: Run) -> Iterator[str]:
    theory, likelihoods = run.record.theory, run.record.likelihoods
    low, high = theory.mass_range
    if theory.mass_parameter == "mnu" and len(run.orderings) == 2 and low < high:
        yield (
            "The prior on mnu is normalised above each ordering's floor, so the odds depend on "
            f"its upper end, {high:g} eV."
        )
    if run.simulated:
        yield f"The data of {', '.join(run.simulated)} are simulated from the theory's `truth`."
    if rough := [one.title(name) for name, one in likelihoods.items() if one.approximate]:
        yield f"These likelihoods are approximate: {', '.join(rough)}."
    splines = any(one.dataset and one.ordering_offset is not None for one in likelihoods.values())
    if splines and len(run.orderings) == 2:
        yield "The built-in oscillation curves can move the Bayes factor by 2%, beyond its error."
    if len(run.bootstrap_weights):
        yield "The errors include that of the finite chain behind the likelihood of mnu."
    if theory.majorana:
        isotopes = [one.isotope for one in likelihoods.values() if one.isotope]
        yield from theory.matrix_elements.notes(theory.nme_rows, isotopes)
