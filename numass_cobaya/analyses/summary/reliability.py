"""Which of a run's numbers may be quoted, and why not the others."""

import numpy as np

from numass_cobaya.quantities import quantity
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics import weighted

#: With fewer independent samples of an ordering than this, neither its limits nor its odds hold.
FEWEST_SAMPLES = 30

#: The share of a posterior that may lie where a curve or a chain says nothing.
MOST_OUTSIDE = 0.01
LARGEST_R_MINUS_ONE = 0.1
_FEWEST_IN_A_CHAIN = 100
_OUTERMOST = 10  # rows


def chain_samples(run: Run) -> float:
    """How many independent samples a Markov chain is worth, by its slowest sampled parameter."""
    weights, counts = run.weights(), [weighted.effective_count(run.weights())]
    for name in (name for name in run.parameters if run.record.parameters[name].prior):
        values = run.column(name)
        centre, error = weighted.mean(values, weights, run.blocks)
        counts.append(float(weights @ (values - centre) ** 2) / error**2 if error else 1.0)
    return float(min(counts))


def independent_samples(run: Run, ordering: str) -> float:
    """How many independent samples of one ordering a run holds, at most."""
    weights = run.weights(ordering)
    count = weighted.effective_count(weights)
    if run.record.sampler.kind == "mcmc" and np.mean(weights > 0) <= 0.5:
        # For the rarer one, what counts is how often the chain came, not how long it stayed.
        arrivals = np.count_nonzero(np.diff(weights > 0, prepend=False)) / 2
        return min(count, np.ceil(arrivals))
    return count


def unconverged(run: Run) -> str | None:
    """Why a run is not converged, or None if it is."""
    if run.record.sampler.kind != "mcmc":
        return None
    last = f" (R − 1 = {run.r_minus_one:.2g})" if run.r_minus_one is not None else ""
    if run.converged is None:
        return "Nothing shows that this chain has converged: its checkpoint file is missing."
    if not run.converged or (run.r_minus_one or 0) > LARGEST_R_MINUS_ONE:
        return f"This chain has not converged{last}. Resume it with `cobaya-run --resume`."
    if (count := chain_samples(run)) < _FEWEST_IN_A_CHAIN:
        return (
            f"This chain has not converged: it is worth only {count:.0f} independent samples. "
            "Run it for longer."
        )
    return None


def beyond_the_data(run: Run, ordering: str) -> str | None:
    """Why an ordering's posterior lies beyond a curve's or a chain's reach, or None."""
    for name, likelihood in run.record.likelihoods.items():
        if likelihood.support is None:
            continue
        values, (low, high) = run.column(likelihood.measured), likelihood.support
        below, above = (run.weights(ordering) @ side for side in (values < low, values > high))
        if below + above > MOST_OUTSIDE:
            measured, cure = quantity(str(likelihood.quantity)), "Use a curve that reaches further"
            if likelihood.curve and likelihood.curve.replicas:
                cure = (
                    "Use a chain whose prior on Σ starts lower"
                    if below > above
                    else "Its tail is too thin there, or its prior ends there: use a longer "
                    "chain, or one whose prior on Σ reaches further"
                )
            return (
                f"{below + above:.1%} of its posterior lies outside the range that {name} covers "
                f"({measured.symbol} from {low:.3g} to {high:.3g} {measured.unit}). {cure}."
            )
    return _beyond_the_parent(run, ordering) if run.record.sampler.parent is not None else None


def _beyond_the_parent(run: Run, ordering: str) -> str | None:
    """Weights that rise up to a parent's outermost samples would go on rising past them."""
    rows = np.flatnonzero(weights := run.weights(ordering))
    if not len(rows):
        return None
    ends = [(name, -1) for name in ("mnu", "m_ee") if name in run.chain]
    # Nothing lies beyond samples that already reach down to a mass of zero.
    lightest = run.column("m_lightest")[rows]
    ends += [("mnu", 1)] * bool(run.signed or lightest.min() > 0.1 * np.median(lightest))
    for name, sign in ends:
        share = weights[rows[(sign * run.column(name)[rows]).argsort()[:_OUTERMOST]]].sum()
        if share > max(MOST_OUTSIDE, 4 * _OUTERMOST / len(rows)):
            return (
                f"Reweighting puts {share:.1%} of its posterior on the {_OUTERMOST} outermost "
                f"samples of {name}, and misses what lies beyond. Make a new run with these data."
            )
    return None


def quotable(run: Run) -> list[str]:
    """The orderings, and ``combined``, that are not :func:`withheld`."""
    reasons = withheld(run)
    return [name for name in (*run.orderings, "combined") if name not in reasons]


def withheld(run: Run) -> dict[str, str]:
    """The orderings, and perhaps ``combined``, for which no number may be quoted, with reasons."""
    total = weighted.effective_count(run.weights())
    if total < FEWEST_SAMPLES and not run.stratified:
        reason = (
            f"The whole run has only {total:.0f} effective samples. Make a longer or a new run."
        )
        return dict.fromkeys([*run.orderings, "combined"], reason)
    reasons = {}
    for ordering in run.orderings:
        count = independent_samples(run, ordering)
        if ordering in run.record.theory.emptied:
            reasons[ordering] = "The external prior leaves it no room."
        elif outside := beyond_the_data(run, ordering):
            reasons[ordering] = outside
        elif run.stratified:
            if not count:
                reasons[ordering] = "The likelihood is zero there, at every point that was tried."
        elif count < FEWEST_SAMPLES and len(run.orderings) == 2:
            reasons[ordering] = (
                f"It was hardly visited ({count:.0f} independent samples). Make a new run with "
                "numass_cobaya.QMC, or with mcmc the theory's option `inverted_boost`."
            )
    for ordering in list(reasons):
        share = run.share(ordering)
        if share > MOST_OUTSIDE and beyond_the_data(run, ordering):
            reasons["combined"] = f"It includes the {ordering} ordering."
    return reasons
