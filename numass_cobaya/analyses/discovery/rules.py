"""When a count is a discovery: the smallest count that each rule accepts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import erfc

from numass_cobaya.arrays import Array
from numass_cobaya.errors import NumassError
from numass_cobaya.statistics.bisection import bisect
from numass_cobaya.statistics.counts import Background

_MOST_SIGMA = 7
# No count comes this many standard deviations above the largest expectation.
_NEVER = 40
_MOST_NEWTON_STEPS = 50


@dataclass(frozen=True)
class OddsRule:
    """Posterior odds of at least ``threshold`` for a signal, as in Caldwell et al. 2017."""

    threshold: float = 100.0
    prior_odds: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.prior_odds < self.threshold < math.inf:
            raise NumassError(
                f"The threshold is {self.threshold:g} and the prior odds are {self.prior_odds:g}. "
                "Both must be positive and the threshold the larger, or no data would be needed."
            )

    def __str__(self) -> str:
        return f"odds of at least {self.threshold:g}, from prior odds of {self.prior_odds:g}"

    @property
    def _needed(self) -> float:
        return math.log(self.threshold) - math.log(self.prior_odds)

    def counts(self, background: Background, signal: Array, weights: Array) -> Array:
        """The smallest count whose Bayes factor suffices. The factor rises with the count."""
        if background.sigma is None:
            return self._over_known(background, signal, weights)

        def passes(counts: Array, rows: Array) -> Array:
            logs = background[rows].log_ratio(counts, signal[rows])
            return _log_mean(logs, weights[None]) >= self._needed

        largest = signal.max(axis=1, keepdims=True)
        never = background.mean + largest + _NEVER * (background.spread + np.sqrt(largest))
        return _first_whole(passes, background, never)

    def _over_known(self, background: Background, signal: Array, weights: Array) -> Array:
        # ln of the Bayes factor is convex in the count, so Newton's steps from above never cross
        # the root. They start where the best single term would suffice on its own.
        gain, short = background.gain(signal), self._needed - np.log(weights) + signal
        counts = (short / gain).min(axis=1, keepdims=True)
        for _ in range(_MOST_NEWTON_STEPS):
            terms = np.exp(np.clip(counts * gain - short, -60, 0))
            total = terms.sum(axis=1, keepdims=True)
            step = np.log(total) * total / np.einsum("ij,ij->i", terms, gain)[:, None]
            counts = counts - step
            if (step < 1e-6 * counts).all():
                break
        return np.where(background.mean > 0, np.ceil(counts), 1.0)

    def shifts(self, background: Background, signal: Array, counts: Array, others: Array) -> Array:
        """By how much ``counts`` would differ under each row of slightly ``others`` weights."""
        here, above = (_log_mean(background.log_ratio(counts + k, signal), others) for k in (0, 1))
        moved = np.ceil((self._needed - here) / np.maximum(above - here, 1e-100))
        # The first row holds the weights that gave ``counts``.
        return np.maximum(moved - moved[:, :1], 1 - counts) * (background.spread > 1)


@dataclass(frozen=True)
class SigmaRule:
    """A count that the background alone reaches with the chance erfc(sigma / √2).

    For 3σ that is 0.27%, the "99.7% CL" of experiments' discovery sensitivities. They interpolate
    between whole counts with the incomplete gamma function; ``whole_counts`` rounds up instead.
    """

    sigma: float = 3.0
    whole_counts: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.sigma <= _MOST_SIGMA:
            raise NumassError(f"Give a significance from 1 to {_MOST_SIGMA}σ, not {self.sigma:g}.")

    def __str__(self) -> str:
        counts = "whole counts" if self.whole_counts else "interpolated between whole counts"
        return f"{self.sigma:g}σ above the background (p = {self.p_value:.2g}, {counts})"

    @property
    def p_value(self) -> float:
        return float(erfc(self.sigma / math.sqrt(2)))

    def counts(self, background: Background, *_: Array) -> Array:
        """The count that is rare enough, and at least 1. The signal plays no part."""
        none = 0 * background.mean
        high = bisect(
            lambda counts: background.at_least(counts, none) > self.p_value,
            none + 1,
            background.mean + _NEVER * background.spread,
        )[1]
        return np.ceil(high - 1e-9) if self.whole_counts else high

    def shifts(self, background: Background, signal: Array, counts: Array, others: Array) -> Array:
        """Zeros, since this rule does not look at the posterior."""
        return np.zeros((len(counts), len(others)))


Rule = OddsRule | SigmaRule
#: The default rule.
ODDS = OddsRule()


def _log_mean(logs: Array, weights: Array) -> Array:
    """ln of the mean of exp(logs) along each row, under each row of ``weights``."""
    top = logs.max(axis=1, keepdims=True)
    return top + np.log(np.maximum(np.exp(logs - top) @ weights.T, 1e-300))


def _first_whole(passes: Callable[[Array, Array], Array], noise: Background, never: Array) -> Array:
    """The smallest whole count that passes in each row, or else one at or beyond ``never``."""
    low, high = 0 * noise.mean, np.ceil(noise.mean + 4 * noise.spread)
    rows = np.arange(len(low))
    while len(rows := rows[(~passes(high[rows], rows) & (high < never)[rows])[:, 0]]):
        low[rows], high[rows] = high[rows], np.ceil(2 * high[rows] - noise.mean[rows])
    while len(rows := np.flatnonzero(high - low > np.maximum(1, 1e-12 * high))):
        middle = np.floor((low[rows] + high[rows]) / 2)
        passed = passes(middle, rows)
        low[rows] = np.where(passed, low[rows], middle)
        high[rows] = np.where(passed, middle, high[rows])
    return high
