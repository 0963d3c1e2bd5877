"""The count in a search's window: Poisson, over a background that is known or uncertain.

Every function takes a column of ``counts`` (one row for each search) and a row of ``signal``
expectations for each. Counts need not be whole. Those of a tail are at least 1.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc, ndtr

from numass_cobaya.arrays import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(32)
# An integrand is followed until it has fallen by this many e-folds.
_DEPTH = 22.0
_REACH = math.sqrt(2 * _DEPTH)
# Tails at up to 7σ must keep their digits, so they follow the Gaussian further.
_TAIL_REACH = 9.0


def _nodes(low: Array, high: Array) -> tuple[Array, Array]:
    half = (high - low)[..., None] / 2
    return low[..., None] + half * (1 + _NODES), half * _WEIGHTS


@dataclass(frozen=True)
class Background:
    """Expected counts, as columns. With ``sigma`` they are Gaussian, cut off at zero."""

    mean: Array
    sigma: Array | None = None

    def __getitem__(self, rows: Array) -> "Background":
        return Background(self.mean[rows], None if self.sigma is None else self.sigma[rows])

    @property
    def spread(self) -> Array:
        """About the standard deviation of the count without a signal, and at least 1."""
        return np.sqrt(1 + self.mean + (0 if self.sigma is None else self.sigma**2))

    def log_ratio(self, counts: Array, signal: Array) -> Array:
        """ln of the chance of ``counts`` with the signal, over that without."""
        if self.sigma is None:
            return counts * self.gain(signal) - signal
        return self.log_chance(counts, signal) - self.log_chance(counts, 0 * self.mean)

    def gain(self, signal: Array) -> Array:
        """What each count adds to :meth:`log_ratio`, over a known background."""
        return np.log1p(signal / np.maximum(self.mean, 1e-200))

    def at_least(self, counts: Array, signal: Array) -> Array:
        """The chance of ``counts`` or more."""
        if self.sigma is None:
            expected = self.mean + signal
            # Most nodes lie where the answer is 1 to nine digits, and need no costly call.
            unsure = expected < counts + _REACH * np.sqrt(counts) + 0.7 * _DEPTH
            tails = np.ones(unsure.shape)
            tails[unsure] = gammainc(
                np.broadcast_to(counts, unsure.shape)[unsure], expected[unsure]
            )
            return tails
        # The Poisson tail is 0 below a range of backgrounds and 1 above it. Positions are in σ.
        width, centre = _TAIL_REACH * np.sqrt(counts), counts - signal - self.mean
        floor = np.maximum(-self.mean / self.sigma, -_TAIL_REACH)
        low = np.clip((centre - width) / self.sigma, floor, _TAIL_REACH)
        high = np.clip((centre + width + _DEPTH) / self.sigma, floor, _TAIL_REACH)
        total = ndtr(-high)
        inside = high > low
        parts = (counts, self.mean + signal, self.sigma)
        n, expected, sigma = (np.broadcast_to(part, low.shape)[inside, None] for part in parts)
        middle = (low + high)[inside] / 2
        for ends in ((low[inside], middle), (middle, high[inside])):
            z, weights = _nodes(*ends)
            tails = gammainc(n, np.maximum(expected + sigma * z, 0))
            total[inside] += (tails * np.exp(-z * z / 2) * weights).sum(-1) / math.sqrt(2 * math.pi)
        return np.minimum(total / ndtr(self.mean / self.sigma), 1)

    def log_chance(self, n: Array, signal: Array) -> Array:
        """ln P(n) over an uncertain background, less n ln n − n − ln n! and a constant.

        The integrand over the background is log-concave, so the nodes go around its one peak.
        """
        assert self.sigma is not None
        n, variance, expected = np.maximum(n, 1e-150), self.sigma**2, self.mean + signal
        root = np.sqrt((expected - variance) ** 2 + 4 * variance * n)
        peak = np.maximum(2 * variance * (n - expected) / (expected + variance + root), -self.mean)
        at_peak = np.maximum(expected + peak, 1e-100)
        # This slope is zero unless the peak is at no background.
        falling = 1 + peak / variance - n / at_peak
        left = np.minimum(_REACH / np.sqrt(n / at_peak**2 + 1 / variance), self.mean + peak)
        right = np.minimum(_REACH * self.sigma, at_peak * (_REACH / np.sqrt(n) + _DEPTH / n))
        right = np.minimum(right, _DEPTH / np.maximum(falling, 1e-100))
        step, weights = _nodes(-left, right)
        logs = n[..., None] * np.log1p(step / at_peak[..., None]) - step
        logs -= step * (step + 2 * peak[..., None]) / (2 * variance[..., None])
        height = n * np.log(at_peak / n) + (n - at_peak) - peak**2 / (2 * variance)
        return height + np.log((np.exp(logs) * weights).sum(-1))
