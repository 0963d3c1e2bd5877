"""The probability of a discovery: eqs. 18–23 of Caldwell et al. 2017.

The paper sums over every count and every sample. The odds rise with the count, so here the first
sum is one Poisson tail; and a few hundred nodes with the samples' moments stand in for the second.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numass_cobaya.analyses.discovery.rules import Rule, SigmaRule
from numass_cobaya.arrays import Array, Numbers
from numass_cobaya.datasets.planned.searches import Expectation
from numass_cobaya.statistics.bisection import bisect
from numass_cobaya.statistics.counts import Background

# The width of a bin in ln(rate). With two nodes in each, probabilities are right to about 1e-5.
_BIN = 0.3
_SMALLEST_RATE = 1e-45
# A background known better than this share of its Poisson spread counts as known.
_NEGLIGIBLE = 1e-6
_SEARCHES_AT_ONCE = 200


class Rates(NamedTuple):
    """A posterior of the decay rate, on few nodes."""

    nodes: Array
    #: The first row is the posterior. Any others are replicas, whose scatter gives errors.
    weights: Array


class Chances(NamedTuple):
    """One row for each search, and one column for each row of ``Rates.weights``."""

    probability: Array
    #: The smallest count that is a discovery.
    counts: Array


def condense(rates: Array, weights: Array) -> Rates:
    """Two nodes for each bin of rates, which keep its weight and its first three moments.

    ``weights`` has one row for the posterior, then one for each replica.
    """
    kept = weights[0] > 0
    rates, weights = np.maximum(rates[kept], _SMALLEST_RATE), weights[:, kept]
    bins = np.floor(np.log(rates) / _BIN).astype(np.intp)
    bins -= bins.min()
    total = np.maximum(np.bincount(bins, weights[0]), 1e-300)
    share = weights[0] / total[bins]
    mean = np.maximum(np.bincount(bins, share * rates), _SMALLEST_RATE)
    offset = rates / mean[bins] - 1
    variance = np.bincount(bins, share * offset * offset)
    spread = variance > 1e-20
    third = np.bincount(bins, share * offset * offset * offset)
    skew = spread * third / np.maximum(2 * variance, 1e-20)
    half = np.sqrt(variance + skew * skew)
    upper = np.where(spread[bins], (offset - (skew - half)[bins]) / (2 * half + 1e-100)[bins], 0)
    parts = [np.r_[np.bincount(bins, w - w * upper), np.bincount(bins, w * upper)] for w in weights]
    used = parts[0] > 0
    condensed = np.maximum(np.array(parts)[:, used], 0)
    nodes = np.r_[mean * (1 + skew - half), mean * (1 + skew + half)][used]
    return Rates(nodes, condensed / condensed.sum(axis=1, keepdims=True))


def _groups(background: Array, sigma: Array) -> Iterator[tuple[Array, Background]]:
    """The searches in small batches, those with a known background apart from the others."""
    uncertain = sigma > _NEGLIGIBLE * np.sqrt(background) + 1e-30
    for kind in (False, True):
        every = np.flatnonzero(uncertain == kind)
        for start in range(0, len(every), _SEARCHES_AT_ONCE):
            rows = every[start : start + _SEARCHES_AT_ONCE]
            yield rows, Background(background[rows, None], sigma[rows, None] if kind else None)


def _flat(*values: Numbers) -> list[Array]:
    return [np.ravel(one).astype(float) for one in np.broadcast_arrays(*values)]


def chances(rates: Rates, rule: Rule, expected: Expectation) -> Chances:
    """The probability of a discovery in each of the searches that ``expected`` describes."""
    atoms, background, sigma = _flat(*expected)
    found = Chances(*np.empty((2, len(atoms), len(rates.weights))))
    for rows, noise in _groups(background, sigma):
        signal = np.maximum(atoms[rows, None] * rates.nodes, 1e-100)
        counts = rule.counts(noise, signal, rates.weights[0])
        tails = noise.at_least(counts, signal)
        found.probability[rows], found.counts[rows] = tails @ rates.weights.T, counts
        if len(rates.weights) == 1:
            continue
        # Near a step of the curve, a replica may need one count more or fewer.
        shifts = rule.shifts(noise, signal, counts, rates.weights)
        for side in (-1, 1):
            moved = np.flatnonzero((side * shifts > 0).any(axis=1))
            beside = noise[moved].at_least(counts[moved] + side, signal[moved])
            step = (beside - tails[moved]) @ rates.weights[0]
            found.probability[rows[moved]] += np.maximum(side * shifts[moved], 0) * step[:, None]
        found.counts[rows] += shifts
    return found._replace(probability=found.probability.clip(0, 1))


def chance_at(rates: Array, expected: Expectation, counts: float) -> Array:
    """At each of the ``rates``, the chance that one search sees ``counts`` or more."""
    ((_, noise),) = _groups(*_flat(expected.background, expected.sigma))
    pieces = np.array_split(expected.atoms * rates, 1 + len(rates) // 20_000)
    return np.concatenate([noise.at_least(np.array([[counts]]), one[None])[0] for one in pieces])


def median_signal(rule: SigmaRule, *, background: Numbers, sigma: Numbers) -> float:
    """The expected signal that half of all such searches would discover.

    >>> round(median_signal(SigmaRule(), background=0, sigma=0), 4)  # ln 2
    0.6931
    """
    ((_, noise),) = _groups(*_flat(background, sigma))
    counts = rule.counts(noise)
    return bisect(lambda signal: noise.at_least(counts, signal) < 0.5, 0 * counts, counts)[1].item()
