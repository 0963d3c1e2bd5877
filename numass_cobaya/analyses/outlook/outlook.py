"""The chance that planned experiments settle the open questions, given what is known today."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from numass_cobaya import notation
from numass_cobaya.analyses.outlook.futures import Futures
from numass_cobaya.analyses.outlook.inputs import Programme, read_programme
from numass_cobaya.analyses.outlook.results import QUESTIONS, Outlook
from numass_cobaya.analyses.outlook.verdicts import Judge, Verdicts
from numass_cobaya.analyses.summary import cautions, reliability
from numass_cobaya.arrays import Array
from numass_cobaya.datasets.planned.experiments import Experiment
from numass_cobaya.errors import NumassError, check_seed
from numass_cobaya.quantities import names, quoted
from numass_cobaya.results import Estimate
from numass_cobaya.runs.fitting import Input, fit
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics import weighted

FEWEST_FUTURES, MOST_FUTURES = 500, 200_000

# The tables by year and by experiment each need many fits, and take this share of the futures.
_SIDE_SHARE = 0.25
# The bins of the true mass, as shares of today's posterior.
_MASS_BINS = (0, 0.2, 0.4, 0.6, 0.75, 0.87, 0.96, 1)
_TIMES = 6


def outlook(
    source: Input,
    *,
    odds: float = 100.0,
    futures: int = 10_000,
    seed: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Outlook:
    """How likely an input's planned experiments are to settle each open question.

    ``source`` is a file that cobaya-run takes, or its contents. Its ``Planned`` likelihoods, and
    those with ``expected`` data, are the plans. Each of the ``futures`` takes a truth from the fit
    to the other likelihoods, simulates the plans with noise, and fits everything again. A question
    is settled at ``odds`` to one. ``progress`` is called with (done, total).
    """
    _check(odds, futures)
    seed = check_seed(seed)
    rng, programme = np.random.default_rng(seed), read_programme(source)
    today = fit(programme.today, samples=int(np.clip(futures // 2, 4000, 50_000)), seed=seed)
    for ordering, reason in reliability.withheld(today).items():
        if today.share(ordering):
            raise NumassError(f"Today's fit gives no number for `{ordering}`. {reason}")
    plans, judge = programme.experiments, Judge(programme, today, odds, rng)
    every, some = (
        Futures.draw(today, count, programme.quantities, rng)
        for count in (futures, max(round(_SIDE_SHARE * futures), FEWEST_FUTURES))
    )
    report = progress or (lambda done, total: None)
    whole, side = judge.verdicts(every, plans), judge.verdicts(some, plans, limits=True)
    report(1, 3)
    against_years = _against_years(judge, plans, some, whole)
    report(2, 3)
    contributions = pd.DataFrame(_contributions(judge, plans, side))
    report(3, 3)
    overall: Any = dict.fromkeys(QUESTIONS) | {q: whole.chance(q) for q in judge.questions}
    return Outlook(
        **overall,
        median_limits=_median_limits(side, today),
        by_ordering=_by_ordering(whole, today),
        against_mass=pd.DataFrame(_against_mass(whole)),
        against_years=against_years,
        contributions=contributions if len(plans) > 1 else pd.DataFrame(columns=["kind"]),
        odds=float(odds),
        futures=len(every.weight),
        seed=seed,
        experiments=programme.replaces,
        notes=[*_notes(programme, today, odds)],
        simulations=_simulations(whole),
    )


def _check(odds: float, futures: int) -> None:
    if not 2 <= odds <= 1e7:
        raise NumassError(f"The odds are {odds:g}. Give a number from 2 to 1e7, such as 100.")
    if not (isinstance(futures, Integral) and FEWEST_FUTURES <= futures <= MOST_FUTURES):
        raise NumassError(f"Give from {FEWEST_FUTURES} to {MOST_FUTURES:,} futures, not {futures}.")


def _row(found: Verdicts, among: Array | bool = True, less: Verdicts | None = None) -> dict:
    row: dict[str, float] = {}
    for question in found.answers:
        row[question], row[f"{question}_error"] = found.chance(question, among, less=less)
    return row


def _by_ordering(found: Verdicts, today: Run) -> pd.DataFrame:
    true = found.futures.ordering
    return pd.DataFrame(
        {"ordering": name, "probability": today.share(name)} | _row(found, true == name)
        for name in dict.fromkeys(true.tolist())
    )


def _against_mass(found: Verdicts) -> Iterator[dict[str, Any]]:
    mass, true = found.futures.truth["m_lightest"], found.futures.ordering
    for name in dict.fromkeys(true.tolist()) if "lightest_mass_measured" in found.answers else ():
        edges = np.quantile(mass[true == name], _MASS_BINS)
        bins = np.digitize(mass, edges[1:-1])
        for number in np.unique(bins[true == name]):
            among = (true == name) & (bins == number)
            ends = {"low": edges[number], "high": edges[number + 1]}
            middle = {"ordering": name, "m_lightest": np.median(mass[among])}
            yield middle | ends | _row(found, among)


def _against_years(
    judge: Judge, plans: dict[str, Experiment], some: Futures, whole: Verdicts
) -> pd.DataFrame:
    """Without calendar years all start together, and what does not grow counts from the start."""
    dated = [one for one in plans.values() if one.ends]
    first = min(((one.ends or 0) - (one.years or 1) for one in dated), default=0)
    last = max(one.ends or (0 if dated else one.years or 0) for one in plans.values())
    if not last:
        return pd.DataFrame()

    def at(one: Experiment, time: float) -> Experiment | None:
        if one.years is None:
            return one if time >= (one.ends or 0) and time > first else None
        run = time - (one.ends - one.years if one.ends else 0)
        return one.after(run) if run > 0 else None

    times = np.linspace(first, last, _TIMES + 1)
    times = np.unique(np.r_[times[1:-1].round(0 if last - first >= _TIMES else 1), first])
    found = {t: judge.verdicts(some, {k: at(one, t) for k, one in plans.items()}) for t in times}
    column = "year" if dated else "years"
    return pd.DataFrame({column: t} | _row(one) for t, one in (found | {last: whole}).items())


def _contributions(
    judge: Judge, plans: dict[str, Experiment], side: Verdicts
) -> Iterator[dict[str, Any]]:
    @cache
    def only(kept: frozenset[str]) -> Verdicts:
        return judge.verdicts(side.futures, {k: plans[k] if k in kept else None for k in plans})

    for name in plans if len(plans) > 1 else ():
        yield {"experiment": name, "kind": "alone"} | _row(only(frozenset([name])))
        others = only(frozenset(plans) - {name})
        yield {"experiment": name, "kind": "adds"} | _row(side, less=others)


def _median_limits(found: Verdicts, today: Run) -> dict[str, Estimate]:
    futures = found.futures
    return {
        name: weighted.quantile(found.posterior[name], futures.weight, futures.group, 0.5)
        for name in quoted(today.record.theory.nature)
    }


def _simulations(found: Verdicts) -> pd.DataFrame:
    futures = found.futures
    columns = {"weight": futures.weight, "ordering": futures.ordering}
    columns |= {name: futures.truth[name] for name in names(quoted=True)}
    columns |= {name: found.posterior[name] for name in ("probability_normal", "m_lightest_mean")}
    return pd.DataFrame(columns | {name: yes[0] for name, yes in found.answers.items()})


def _notes(programme: Programme, today: Run, odds: float) -> Iterator[str]:
    yield "These data are simulated, from the model and the prior of today's fit."
    for name, replaced in programme.replaces.items():
        if replaced:
            old = ", ".join(programme.present[other].dataset or other for other in replaced)
            yield f"The plan `{name}` will contain {old}, and replaces it in the future fits."
        if kept := ", ".join(programme.beside[name]):
            yield (
                f"The plan `{name}` is taken as independent of {kept}, and the future fits combine "
                "them. If it will contain those data, use a `Planned` survey with your `sigma`."
            )
    if len(today.orderings) == 2 and all(shares := [today.share(o) for o in today.orderings]):
        log_odds = abs(math.log(shares[0] / shares[1]))
        if log_odds >= math.log(odds):
            yield (
                f"Today's odds for one ordering are already {notation.factor(log_odds)}. It "
                "counts as decided where the odds are still past the threshold at the end."
            )
    searches = any(one.sees_decay for one in programme.present.values())
    if searches and today.record.theory.majorana:
        yield "The odds for Majorana neutrinos start from 1 today, whatever present searches say."
    yield from (one.sentence for one in cautions.of_sampling(today, today.orderings))
