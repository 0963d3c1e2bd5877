"""Likelihoods of one quantity that cannot be negative, and the data that they might have had.

Each gives ln L = −Δχ²/2, with Δχ² = 0 at its best value that is not negative.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import gammaln, logsumexp, ndtr, ndtri, xlogy

from numass_cobaya.arrays import Array, Numbers
from numass_cobaya.errors import NumassError
from numass_cobaya.statistics.counts import Background
from numass_cobaya.statistics.interpolation import LogTable, log_grid

#: Which data to simulate: random ones, those without noise, or every possible outcome.
Draw: TypeAlias = np.random.Generator | Literal["expected", "every"]
Noise: TypeAlias = Literal["gaussian", "counts", "events"]

_SCALAR: tuple[Callable[..., Any], ...] = (max, math.log, math.exp)
_ARRAY: tuple[Callable[..., Any], ...] = (np.maximum, np.log, np.exp)
_MOST_OUTCOMES = 20000


class Shape(ABC):
    """ln L of one quantity, for scalars or arrays.

    Its data may be arrays, with one data set in each element. They broadcast against the values.
    """

    #: The range that the data cover, if the shape is a continuation outside it.
    support: tuple[float, float] | None = None

    #: Other shapes that the same source might have given. Their scatter is this one's error.
    replicas: tuple["Shape", ...] = ()

    #: How its data scatter, if it can simulate them.
    noise: Noise | None = None

    #: The best value. Every shape that can simulate has it.
    best: Numbers

    #: The probability of each data set, where :meth:`simulate` has listed every outcome.
    probability: Numbers = 1.0

    @abstractmethod
    def __call__(self, x: Any) -> Any: ...

    def simulate(self, true: Numbers, draw: Draw = "expected") -> "Shape":
        """The same experiment with other data: one data set for each of the ``true`` values.

        ``draw`` is a random generator, or ``"expected"`` for data without noise. For counts it may
        be ``"every"``: then all outcomes lie along a new leading axis, with their ``probability``.
        """
        raise NumassError("A curve cannot simulate data. Give a `gaussian`, counts or events.")


class Gaussian(Shape):
    """A measured value, which may be negative, and its error.

    If ``signed``, the quantity may be negative too, and Δχ² is zero at the mean.

    >>> Gaussian(-1.0, 1.0)(1.0), Gaussian(-1.0, 1.0, signed=True)(1.0)
    (-1.5, -2.0)
    """

    noise = "gaussian"

    def __init__(self, mean: Numbers, sigma: float, *, signed: bool = False) -> None:
        self.mean, self.sigma, self.signed = mean, sigma, signed
        self.best = mean if signed else mean * (mean > 0)
        self._linear, self._quadratic = mean / sigma**2, -0.5 / sigma**2
        self._constant = self._quadratic * self.best**2

    def __call__(self, x: Any) -> Any:
        return (self._quadratic * x + self._linear) * x + self._constant

    def simulate(self, true: Numbers, draw: Draw = "expected") -> "Gaussian":
        if draw == "every":
            raise ValueError("Only counts have outcomes that can be listed.")
        mean = true if draw == "expected" else draw.normal(true, self.sigma)
        return Gaussian(mean, self.sigma, signed=self.signed)


class Template(Shape):
    """L ∝ x^(p₂p₄ − 1) exp[−(x/p₃)^p₄], eq. 17 of Caldwell et al. 2017."""

    # With p₂p₄ < 1 the template has no maximum, so it is held level below this x.
    _LEVEL_BELOW = 1e-3

    def __init__(self, p2: float, p3: float, p4: float) -> None:
        # The paper prints p2 * p3; only p2 * p4 normalises the template and gives Planck's limits.
        self._power, self._log_scale, self._steepness = p2 * p4 - 1, math.log(p3), p4
        self._smallest = self._LEVEL_BELOW if self._power < 0 else 1e-300
        self.best, self._peak = p3 * (max(self._power, 0) / p4) ** (1 / p4), 0.0
        self._peak = self(self.best)

    def __call__(self, x: Any) -> Any:
        # On one number, NumPy's functions take ten times as long as Python's.
        larger, log, exp = _SCALAR if isinstance(x, float) else _ARRAY
        log_x = log(larger(x, self._smallest))
        return self._power * log_x - exp(self._steepness * (log_x - self._log_scale)) - self._peak


class Counts(Shape):
    """Poisson counts from a signal of ``signal_per_unit`` · x and a background.

    The count need not be whole. An uncertain background is integrated over a Gaussian cut at
    zero, as in eq. 15 of Caldwell et al. 2017, and simulations draw it from that Gaussian.

    >>> Counts(0, background=3.0, signal_per_unit=2.0)(1.0)
    np.float64(-2.0)
    """

    noise = "counts"

    def __init__(
        self,
        observed: Numbers,
        *,
        background: float,
        background_sigma: float = 0.0,
        signal_per_unit: float,
        curves: dict[tuple[float, ...], Array] | None = None,
    ) -> None:
        # Simulated data sets meet the same counts again and again, and so share their ln L.
        self._curves = {} if curves is None else curves
        self.observed, self.signal_per_unit = observed, signal_per_unit
        self.background, self.background_sigma = background, background_sigma
        if background_sigma:
            self._table, excess = self._tabulate()
        else:
            excess = (observed - background) * (observed > background)
            self._peak = _poisson(observed, excess + background)
        self.best = excess / signal_per_unit

    def __call__(self, x: Any) -> Any:
        signal = self.signal_per_unit * x
        if self.background_sigma:
            return self._table(signal)
        return _poisson(self.observed, signal + self.background) - self._peak

    def simulate(self, true: Numbers, draw: Draw = "expected") -> "Counts":
        signal, sigma = self.signal_per_unit * true, self.background_sigma
        if draw == "expected":
            return self._with(signal + self.background)
        if draw == "every":
            return self._every_outcome(np.asarray(signal))
        background: Numbers = self.background
        if sigma:
            above_zero = ndtr(self.background / sigma) * (1 - draw.random(np.shape(true)))
            background = np.maximum(background - sigma * ndtri(above_zero), 0)
        return self._with(draw.poisson(signal + background))

    def _with(self, observed: Numbers) -> "Counts":
        return Counts(
            observed,
            background=self.background,
            background_sigma=self.background_sigma,
            signal_per_unit=self.signal_per_unit,
            curves=self._curves,
        )

    def _every_outcome(self, signal: Array) -> "Counts":
        mean = signal + self.background
        reach = 7 * (np.sqrt(mean) + self.background_sigma) + 10
        low, high = max(int((mean - reach).min()), 0), int((mean + reach).max()) + 1
        if high - low > _MOST_OUTCOMES:
            raise NumassError(f"Counts from {low} to {high} are too many to list one by one.")
        observed = np.arange(low, high).reshape(-1, *[1] * signal.ndim)
        if self.background_sigma:
            rows = [self._marginal(n, signal.ravel()) for n in range(low, high)]
            log_chance = np.reshape(rows, (-1, *signal.shape))
        else:
            log_chance = xlogy(observed, mean) - mean
        log_chance = log_chance - gammaln(observed + 1)
        outcomes = self._with(observed)
        outcomes.probability = np.exp(log_chance - logsumexp(log_chance, axis=0))
        return outcomes

    def _tabulate(self) -> tuple[LogTable, Numbers]:
        """ln L of the signal for each count, and the best signal."""
        counts, rows = np.unique(self.observed, return_inverse=True)
        excess = np.maximum(counts - self.background, 0)
        width = np.sqrt(counts + 1 + self.background_sigma**2)
        # Searching a spline's knots at every call would take longer than all the rest of a fit.
        cells = max(2**13 if len(counts) == 1 else 2**12, 300 * (excess / width).max())
        top, cells = 2 ** np.ceil(np.log2([1e4 * (excess + 12 * width).max(), cells]))
        shift = min(self.background_sigma, 1)
        grid = log_grid(0.0, top, shift=shift, cells=int(cells))
        wide = np.geomspace(1e-3 * shift, top, 300)
        for n, best, step in zip(counts, excess, width, strict=True):
            if (n, top, cells) not in self._curves:
                near = np.linspace(max(best - 12 * step, 0), best + 12 * step, 241)
                apart = (wide < near[0] + 8 * near[1] * (near[0] == 0)) | (wide > near[-1])
                knots = np.unique(np.r_[0, wide[apart], near])
                self._curves[n, top, cells] = CubicSpline(knots, self._marginal(n, knots))(grid)
        values = [self._curves[n, top, cells] for n in counts]
        heights = np.array(values) - np.max(values, axis=1, keepdims=True)
        best = grid[heights.argmax(axis=1)][rows]
        if np.ndim(self.observed) == 0:
            return LogTable(grid, heights[0], shift=shift, outer=(0.0, -1.0)), best.item()
        return LogTable(grid, heights, shift=shift, outer=(0.0, -1.0), rows=rows), best

    def _marginal(self, n: Numbers, signal: Array) -> Array:
        """As ``_poisson``, with the background integrated out, but for a constant."""
        background = Background(np.array(self.background), np.array(self.background_sigma))
        return background.log_chance(np.asarray(n), signal) + xlogy(n, n) - n


def _poisson(observed: Numbers, mean: Numbers) -> Any:
    # The tiny addend keeps ln L finite where neither signal nor background is expected.
    return observed * np.log(mean + 1e-300) - mean
