import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from numass_cobaya.errors import NumassError
from numass_cobaya.statistics.shapes import Counts, Gaussian, Template


def counts(observed=0, background=3.0, sigma=0.0):
    return Counts(observed, background=background, background_sigma=sigma, signal_per_unit=2.0)


@given(st.floats(0, 50), st.sampled_from([Gaussian(-3.0, 2.0), counts(7), counts(7, 0.0)]))
def test_expected_data_peak_at_the_truth(true, shape):
    expected = shape.simulate(true)
    assert expected.best == pytest.approx(true, abs=1e-12)
    assert expected(true) == pytest.approx(0, abs=1e-9)
    assert (expected(np.linspace(0, 60, 50)) < 1e-9).all()


def test_gaussian_data_far_from_the_boundary_give_chi_squared():
    sets = Gaussian(0.0, 0.5).simulate(np.full(5000, 9.0), np.random.default_rng(1))
    assert stats.kstest(-2 * sets(9.0), stats.chi2(1).cdf).pvalue > 0.01


def test_every_outcome_has_its_poisson_probability_and_feldman_and_cousins_ratio():
    true = np.array([0.0, 0.25, 10.0])
    outcomes = counts().simulate(true, "every")
    expected = stats.poisson.pmf(outcomes.observed, 3 + 2 * true)
    assert outcomes.probability == pytest.approx(expected, rel=1e-8)
    # Their Table I, for a signal of 0.5 on a background of 3.
    ratios = [0.607, 0.708, 0.826, 0.963, 0.966, 0.753, 0.480, 0.259]
    assert np.exp(outcomes(true))[:8, 1] == pytest.approx(ratios, abs=1e-3)


def test_an_uncertain_background_scatters_as_its_listed_outcomes_say():
    design = counts(background=2.0, sigma=3.0)
    drawn = design.simulate(np.full(40000, 0.5), np.random.default_rng(1)).observed
    listed = design.simulate(0.5, "every")
    background = stats.truncnorm(-2 / 3, np.inf, 2, 3)
    assert listed.probability @ listed.observed == pytest.approx(1 + background.mean())
    assert np.bincount(drawn)[:12] / 40000 == pytest.approx(listed.probability[:12], abs=0.006)


@pytest.mark.parametrize("sigma", [0.0, 1.5])
def test_many_data_sets_give_what_each_gives_alone(sigma):
    true, x = np.array([[0.0], [1.0], [1.0], [40.0]]), np.array([0, 0.3, 5, 45, 1e7])
    sets = counts(sigma=sigma).simulate(true, np.random.default_rng(1))
    alone = [counts(int(n), sigma=sigma)(x) for n in sets.observed.ravel()]
    assert sets(x) == pytest.approx(np.array(alone), abs=1e-3, rel=1e-4)


def test_a_curve_says_that_it_cannot_simulate():
    with pytest.raises(NumassError, match="cannot simulate"):
        Template(0.4, 0.5, 2.5).simulate(0.1)


@pytest.mark.parametrize(("background", "sigma"), [(0.0, 100.0), (3.0, 1.0), (0.01, 0.3)])
def test_no_count_or_a_fraction_of_one_over_an_uncertain_background(background, sigma):
    x = np.array([0.0, 0.1, 2.0])
    assert counts(0, background, sigma)(x) == pytest.approx(-2 * x, abs=1e-4)
    b = np.linspace(0, 60, 600_001)[:, None]
    terms = (2 * x + b) ** 0.3 * np.exp(-2 * x - b) * stats.norm.pdf(b, background, sigma)
    missed = counts(0.3, background, sigma)(x) - np.log(np.trapezoid(terms, axis=0))
    assert np.ptp(missed) < 2e-3
