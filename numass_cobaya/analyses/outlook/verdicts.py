"""What each future concludes, and how probable each conclusion is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from numass_cobaya.analyses.outlook.futures import Futures, Outcome
from numass_cobaya.analyses.outlook.inputs import Programme
from numass_cobaya.analyses.outlook.reweighting import Fits, fit_all
from numass_cobaya.analyses.outlook.samples import PARTS, SIZES, Oscillations, Samples
from numass_cobaya.arrays import Array, Values
from numass_cobaya.datasets.planned.experiments import Experiment, measured
from numass_cobaya.errors import NumassError
from numass_cobaya.quantities import names, quantity
from numass_cobaya.results import Estimate
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics import weighted

#: The lightest mass is measured if its mean lies this many standard deviations above zero.
MEASURED_SIGMAS = 3.0
#: The level of the limits.
LEVEL = 0.95

# Effective samples. A fit that has fewer is made again with more; one with a handful is unknown.
_ENOUGH, _HANDFUL = 100, 10
# Odds within this factor of the threshold need so many effective samples on each side.
_CLOSE, _ENOUGH_FOR_ODDS = 20.0, 25
# Shares of the futures without enough samples: more samples are drawn above the first, and
# nothing is quoted above the second. Answers that stay in doubt go into the error.
_FEW, _TOO_MANY = 0.005, 0.03
_DRAWS = 400


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Arrays with the futures along their last axis."""

    futures: Futures
    #: By question, whether the answer is yes: from all samples, and then from each part of them.
    answers: dict[str, Array]
    #: Each future's ``probability_normal``, ``m_lightest_mean`` and any upper limits.
    posterior: Values
    #: By question, whether too few samples back the answer.
    doubts: dict[str, Array]

    def chance(
        self, question: str, among: Array | bool = True, *, less: "Verdicts | None" = None
    ) -> Estimate:
        """The probability of a yes ``among`` some futures, or its excess over that in ``less``."""
        yes, unknown = 1.0 * self.answers[question], self.doubts[question]
        if less:
            yes, unknown = yes - less.answers[question], unknown | less.doubts[question]
        weights = self.futures.weight * among
        weights = weights / weights.sum()
        value, error = weighted.mean(yes[0], weights, self.futures.group)
        samples = (yes[1:] @ weights).std(ddof=1) / math.sqrt(PARTS)
        # Groups may agree exactly, but no share is known to better than one future.
        error = math.hypot(error, samples, weights @ unknown, weights.max() / 2)
        return Estimate(float(np.clip(value, -1, 1)), error)


class Judge:
    """Fits futures to the present data and their own, and draws more samples where they need it."""

    def __init__(self, programme: Programme, today: Run, odds: float, rng: np.random.Generator):
        self._programme, self._log_odds = programme, math.log(odds)
        self._samples = Samples(programme, rng, dirac=False)
        self._dirac = Samples(programme, rng, dirac=True)
        self._oscillations = Oscillations(programme, today)
        theory = today.record.theory
        asked = {
            "ordering_decided": len(today.orderings) == 2,
            "ordering_wrong": len(today.orderings) == 2,
            "majorana_shown": theory.majorana,
            "lightest_mass_measured": theory.mass_range[0] < theory.mass_range[1],
        }
        #: Those that this model leaves open.
        self.questions = [name for name, is_open in asked.items() if is_open]

    def verdicts(
        self,
        futures: Futures,
        experiments: Mapping[str, Experiment | None],
        *,
        limits: bool = False,
    ) -> Verdicts:
        """The verdicts after ``experiments``. One that is None has no result yet."""
        outcomes, count = futures.outcomes(experiments), len(futures.weight)
        rows = np.arange(count)
        found: Values = {}
        for size in SIZES:
            for name, values in self._judge(futures, outcomes, rows, size, limits).items():
                found[name] = found.get(name, values)
                found[name][..., rows] = values
            rows = np.flatnonzero(found["thin"])
            if len(rows) <= _FEW * count:
                break
        if len(rows) > _TOO_MANY * count:
            raise NumassError(
                f"{len(rows) / count:.0%} of the futures cannot be fitted with {SIZES[-1]:,} "
                "samples of today's posterior. A plan is too sharp, or else far weaker than the "
                "data that it replaces. Change its error, add present data, or fit single futures "
                "with a `truth`."
            )
        answers = {name: found.pop(name) for name in self.questions}
        doubts = {name: found.pop(f"doubt {name}") for name in self.questions}
        return Verdicts(futures, answers, found, doubts)

    def _judge(
        self, futures: Futures, outcomes: list[Outcome], rows: Array, size: int, limits: bool
    ) -> Values:
        replaced = {name for one in outcomes for name in self._programme.replaces[one.experiment]}
        apart = [one for one in outcomes if quantity(one.quantity).source == "oscillations"]
        joint = [one for one in outcomes if quantity(one.quantity).source != "oscillations"]
        samples = self._samples.weighted(size, replaced)
        fits = [fit_all(one, joint, rows, draws=_DRAWS * limits) for one in samples.values()]
        reactor = np.array([self._reactor(futures, apart, name)[None, rows] for name in samples])
        log_total, shares, enough = _mixed(fits, reactor)
        mass, squared = (
            (shares * [getattr(one, name) for one in fits]).sum(axis=0)
            for name in ("mass", "mass_squared")
        )
        is_true = np.array([*samples])[:, None, None] == futures.ordering[rows]
        true, least = (shares * is_true).sum(axis=0), 1 / (1 + math.exp(self._log_odds))
        fewest = np.min([one.effective_samples for one in fits], axis=0)
        close = (fewest < _ENOUGH_FOR_ODDS) & (np.minimum(true[0], 1 - true[0]) > least / _CLOSE)
        answers = {
            "ordering_decided": (1 - true <= least, close),
            "ordering_wrong": (true <= least, close),
            "majorana_shown": (np.zeros(true.shape, dtype=bool), False),
            "lightest_mass_measured": (mass**2 > MEASURED_SIGMAS**2 * (squared - mass**2), False),
        }
        if "majorana_shown" in self.questions and any(quantity(o.quantity).decay for o in joint):
            # Without phases and matrix elements, fewer samples do.
            others = self._dirac.weighted(size // 3, replaced)
            dirac = [fit_all(others[name], joint, rows) for name in samples]
            log_dirac, _, enough_dirac = _mixed(dirac, reactor)
            excess = log_total - log_dirac - self._log_odds
            few = np.minimum(enough, enough_dirac) < _ENOUGH_FOR_ODDS
            answers["majorana_shown"] = excess >= 0, few & (abs(excess[0]) < math.log(_CLOSE))
        found = {
            "probability_normal": shares[0, 0] * ("normal" in samples),
            "thin": enough < _ENOUGH,
        }
        for name, (yes, doubt) in answers.items():
            found |= {name: yes, f"doubt {name}": doubt | (enough < _HANDFUL)}
            found["thin"] |= doubt
        found["m_lightest_mean"] = mass[0]
        return found | (_upper_limits([*samples.values()], fits, shares[:, 0]) if limits else {})

    def _reactor(self, futures: Futures, outcomes: list[Outcome], ordering: str) -> Array:
        """ln of one ordering's evidence from the measurements of oscillations."""
        assumed = futures.truth | {"inverted": float(ordering == "inverted")}
        total = np.zeros(len(futures.weight))
        for plan, name, shape in ((one.experiment, one.quantity, one.shape) for one in outcomes):
            if name == "inverted":
                total += shape(assumed[name])
            elif name in self._oscillations.free:
                at = shape.mean + assumed[name] - measured(name, assumed)
                total += self._oscillations.log_evidence(name, ordering, plan, at, shape.sigma)
        return total


def _mixed(fits: Sequence[Fits], reactor: Array) -> tuple[Array, Array, Array]:
    """ln of the whole evidence, each ordering's share of it, and the effective samples."""
    logs = np.array([one.log_evidence for one in fits]) + reactor
    shares = np.exp(logs - (total := logsumexp(logs, axis=0)))
    variance = (shares[:, 0] ** 2 / [one.effective_samples for one in fits]).sum(axis=0)
    return total, shares, 1 / variance


def _upper_limits(samples: Sequence[Values], fits: Sequence[Fits], shares: Array) -> Values:
    """Each future's limit on each mass, over both orderings."""
    pairs = list(zip(samples, fits, strict=True))

    def limit(name: str, future: int) -> Array:
        values = np.concatenate([own[name][one.draws[future]] for own, one in pairs])
        return weighted.quantiles(values, shares[:, future].repeat(_DRAWS), LEVEL)

    futures = range(shares.shape[1])
    return {name: np.array([limit(name, one) for one in futures]) for name in names(quoted=True)}
