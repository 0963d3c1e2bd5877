import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import logsumexp

from numass_cobaya.analyses.discovery.probability import chance_at, chances, condense, median_signal
from numass_cobaya.analyses.discovery.rules import OddsRule, SigmaRule
from numass_cobaya.datasets.planned.searches import Expectation
from numass_cobaya.errors import NumassError
from numass_cobaya.statistics.counts import Background

ATOMS = 1e27


def found(signals, background, sigma=0.0, rule=None, weights=None):
    signals = np.atleast_1d(signals) / ATOMS
    weights = np.ones(len(signals)) if weights is None else weights
    rates = condense(signals, weights[None])
    result = chances(rates, rule or OddsRule(), Expectation(ATOMS, background, sigma))
    return result.probability.item(), result.counts.item()


def decades(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


@given(decades(-6, 6), st.floats(0.05, 8), decades(0.5, 4))
def test_a_known_half_life_gives_the_closed_form(background, strength, threshold):
    signal = strength * math.sqrt(1 + background)
    needed = math.ceil((math.log(threshold) + signal) / math.log1p(signal / background))
    probability, counts = found(signal, background, rule=OddsRule(threshold))
    assert counts == needed
    assert probability == pytest.approx(stats.poisson.sf(needed - 1, background + signal), abs=1e-9)


@given(decades(-9, 9))
def test_without_background_one_count_is_a_discovery(signal):
    assert found(signal, 0.0) == (pytest.approx(-math.expm1(-signal)), 1)


@pytest.mark.parametrize("background", [1e-3, 0.1, 1, 30, 1e3, 1e6])
def test_the_nodes_give_the_papers_sum_over_counts_and_samples(background):
    rng, spread = np.random.default_rng(1), math.sqrt(1 + background)
    signals, weights = 3 * spread * rng.lognormal(0, 1.5, 400), rng.exponential(size=400)
    counts = np.arange(max(0, int(background - 8 * spread)), int(background + 12 * spread) + 20)
    logs = stats.poisson.logpmf(counts[:, None], background + signals)
    with_signal = logsumexp(logs, b=weights / weights.sum(), axis=1)
    fails = with_signal - stats.poisson.logpmf(counts, background) < math.log(100)
    assert not fails[-1]
    probability, needed = found(signals, background, weights=weights)
    assert needed == counts[~fails][0]
    assert probability == pytest.approx(1 - np.exp(with_signal[fails]).sum(), abs=3e-5)


@given(st.lists(decades(-30, -24), min_size=1, max_size=60))
def test_the_nodes_keep_three_moments(rates):
    scaled = np.array(rates) / max(rates)
    nodes, (weights,) = condense(np.array(rates), np.ones((1, len(rates))))
    for power in range(4):
        assert weights @ (nodes / max(rates)) ** power == pytest.approx(np.mean(scaled**power))


@given(decades(-12, 7), decades(-20, 12), st.sampled_from([0, 1e-9, 0.03, 1]), st.booleans())
def test_nothing_overflows(background, signal, uncertainty, odds):
    signals = signal * np.array([0, 1e-3, 1, 30])
    rule = OddsRule() if odds else SigmaRule()
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        probability, counts = found(signals, background, uncertainty * background, rule)
    assert 0 <= probability <= 0.7507 or background < 0.003
    assert 1 <= counts < math.inf


def marginal(function, background, sigma, around):
    prior = stats.truncnorm(-background / sigma, np.inf, background, sigma)
    low, high = max(0, background - 12 * sigma), background + 12 * sigma
    points = np.clip([around, background], low, high)
    grid = np.unique(np.r_[np.linspace(low, high, 40001), points])
    return integrate.simpson(function(grid) * prior.pdf(grid), x=grid)


@pytest.mark.parametrize(
    ("background", "sigma", "signal"),
    [(0, 0.5, 4), (0.3, 0.3, 5), (31.1, 3.3, 20), (100, 1, 35), (100, 60, 250), (1e6, 1e4, 4e4)],
)
def test_an_uncertain_background_is_integrated_over(background, sigma, signal):
    def chance(counts, signal):
        poisson = stats.poisson.pmf
        return marginal(lambda b: poisson(counts, b + signal), background, sigma, counts - signal)

    probability, needed = found(signal, background, sigma)
    below, at = (chance(n, signal) / chance(n, 0) for n in (needed - 1, needed))
    assert below < 100 <= at
    column = Background(np.array([[background]], float), np.array([[sigma]], float))
    ours = column.log_ratio(np.array([[needed]]), np.array([[signal]], float))
    assert ours.item() == pytest.approx(math.log(at), abs=1e-5)
    tail = marginal(lambda b: stats.poisson.sf(needed - 1, b + signal), background, sigma, 0)
    assert probability == pytest.approx(tail, abs=1e-6)


def test_a_tiny_uncertainty_changes_nothing_and_a_large_one_costs():
    signals = np.geomspace(1, 300, 50)
    known, close, loose = (found(signals, 100, sigma)[0] for sigma in (0, 1e-3, 30))
    assert close == pytest.approx(known, abs=1e-6)
    assert loose < known - 0.1


def test_only_the_threshold_over_the_prior_odds_matters():
    signals = np.geomspace(1, 100, 30)
    assert found(signals, 3, rule=OddsRule(10, 0.1)) == found(signals, 3)
    assert found(signals, 3, rule=OddsRule(1e4))[0] < found(signals, 3)[0]


@given(decades(-2, 6))
def test_whole_counts_are_the_first_that_the_background_rarely_reaches(background):
    _, needed = found(1.0, background, rule=SigmaRule(whole_counts=True))
    assert needed == stats.poisson.isf(2 * stats.norm.sf(3), background) + 1


def test_the_median_signal_tends_to_the_gaussian_one():
    z = stats.norm.isf(2 * stats.norm.sf(3))
    for sigma in (0, 3e3):
        signal = median_signal(SigmaRule(), background=1e6, sigma=sigma)
        assert signal == pytest.approx(z * math.hypot(1e3, sigma), rel=1e-3)
        assert found(signal, 1e6, sigma, SigmaRule())[0] == pytest.approx(0.5)


def test_simulated_experiments_succeed_as_often_as_predicted():
    rng, trials = np.random.default_rng(2), 200_000
    signals = rng.lognormal(2, 1, trials)
    probability, needed = found(signals, 8, 2)
    backgrounds = stats.truncnorm(-4, np.inf, 8, 2).rvs(trials, random_state=rng)
    share = np.mean(rng.poisson(signals + backgrounds) >= needed)
    assert share == pytest.approx(probability, abs=4 * math.sqrt(0.25 / trials))
    each = chance_at(signals[:5000], Expectation(1, 8, 2), needed)
    assert each.mean() == pytest.approx(probability, abs=0.02)


@pytest.mark.parametrize("odds", [(1, 1), (100, 0), (0.5, 1), (math.nan, 1), (math.inf, 1)])
def test_odds_that_need_no_data_are_refused(odds):
    with pytest.raises(NumassError, match="threshold"):
        OddsRule(*odds)
