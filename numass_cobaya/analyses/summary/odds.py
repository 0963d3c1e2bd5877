"""A run's evidence, and the odds of the two orderings."""

import math

import numpy as np
from scipy.special import gammaincinv

from numass_cobaya.analyses.summary import reliability
from numass_cobaya.results import Estimate
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics import weighted

_BOUND_LEVEL = 0.95


def block_error_factor(run: Run) -> float:
    """By how much a run's true errors exceed those from the scatter of its blocks.

    Blocks of a nested run show only its sampling noise. The noise of its prior volumes is as large
    again (Higson et al. 2018, arXiv:1703.09701).
    """
    return math.sqrt(2) if run.record.sampler.kind == "nested" else 1.0


def _bootstrap_error(run: Run, ordering: str, against: str | None = None) -> float:
    """The error of ln Z, or of ln of a ratio, from the finite chain behind a likelihood."""
    if not len(run.bootstrap_weights):
        return 0.0
    shifts = np.log(run.bootstrap_weights @ run.weights(ordering))
    if against:
        shifts -= np.log(run.bootstrap_weights @ run.weights(against))
    return float(shifts.std(ddof=1))


def log_evidence(run: Run) -> Estimate | None:
    """ln Z, or None if the sampler gives none or it rests on a likelihood's continuation."""
    if run.evidence is None or "combined" in reliability.withheld(run):
        return None
    error = math.hypot(run.evidence["logZstd"], _bootstrap_error(run, "combined"))
    return Estimate(run.evidence["logZ"], error)


def log_bayes_factor(run: Run) -> Estimate | None:
    """ln of the Bayes factor, normal over inverted. None unless both orderings may be quoted."""
    if len(run.orderings) != 2 or reliability.withheld(run):
        return None
    if run.evidence and run.stratified:
        normal, inverted = (run.evidence["orderings"][name] for name in run.orderings)
        value = normal["logZ"] - inverted["logZ"]
        error = math.hypot(normal["logZstd"], inverted["logZstd"])
    else:
        value, error = _from_weights(run)
    return Estimate(value, math.hypot(error, _bootstrap_error(run, "normal", "inverted")))


def _from_weights(run: Run) -> Estimate:
    inverted = run.column("inverted")
    # Each share is found on its own, since 1 less the other may have no digits left.
    shares = [weighted.mean(side, run.weights(), run.blocks) for side in (1 - inverted, inverted)]
    error = min(shares).error / (shares[0].value * shares[1].value)
    evidence = run.evidence or run.record.sampler.parent_evidence or {}
    if "orderings" in evidence:
        # Every block of the parent has the same odds, so their scatter does not show its error.
        error = math.hypot(error, *(one["logZstd"] for one in evidence["orderings"].values()))
    error *= block_error_factor(run)
    if run.record.sampler.kind == "nested" and evidence:
        # The orderings' shares of the live points drift, by about as much as ln Z does. Once
        # PolyChord splits them into clusters, each has half the points and drifts alone.
        split = len(evidence.get("clusters") or ()) > 1
        error = math.hypot(error, (2 if split else 1) * evidence["logZstd"])
    return Estimate(math.log(shares[0].value / shares[1].value), error)


def bayes_factor_bound(run: Run) -> dict[str, float] | None:
    """A 95% bound, ``lower`` or ``upper``, where a chain has hardly visited one ordering."""
    if len(run.orderings) != 2 or run.stratified or run.record.theory.emptied:
        return None
    counts = {name: reliability.independent_samples(run, name) for name in run.orderings}
    shares = {name: run.share(name) for name in run.orderings}
    rare = min(run.orderings, key=lambda name: (counts[name], shares[name]))
    if list(reliability.withheld(run)) != [rare] or reliability.beyond_the_data(run, rare):
        return None
    # Stays differ in length, which doubles the variance of their sum.
    visits = counts[rare] / 2
    most = gammaincinv(visits + 1, _BOUND_LEVEL)
    if visits:
        odds = shares[rare] / (1 - shares[rare]) * most / visits
    else:
        boost = run.record.theory.inverted_boost
        odds = most / reliability.chain_samples(run) * (1 / boost if rare == "inverted" else boost)
    side = {"lower": float(1 / odds)} if rare == "inverted" else {"upper": float(odds)}
    return side | {"level": _BOUND_LEVEL}


def ratio(log: Estimate | None) -> Estimate | None:
    """A ratio, from its logarithm. None if no float can hold it."""
    if log is None or abs(log.value) > 700:
        return None
    return Estimate(math.exp(log.value), math.exp(log.value) * log.error)
