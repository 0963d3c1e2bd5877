"""Which differences between two records make another posterior."""

import pytest

from numass_cobaya import fit
from numass_cobaya.analyses.robustness.run_input import input_of
from numass_cobaya.record.changes import changed_part, same_data
from numass_cobaya.record.likelihoods import LikelihoodRecord

THEORY = {"numass_cobaya.NeutrinoMasses": {"ordering": "normal"}}
LIKELIHOOD = {"numass_cobaya.KamLANDZen": {"dataset": 2024}}


@pytest.fixture(scope="module")
def record():
    return fit({"theory": THEORY, "likelihood": LIKELIHOOD}, seed=1, samples=512).record


@pytest.mark.parametrize(
    ("lacking", "part"),
    [("M_Ge76", None), ("nme_z_Ge76", None), ("alpha1", "parameter `alpha1`")],
)
def test_only_a_column_that_bears_on_the_posterior_counts(record, lacking, part):
    older = record.model_copy(deep=True)
    del older.parameters[lacking]
    assert changed_part(older, record) == changed_part(record, older) == part


def test_another_prior_on_a_deviate_counts(record):
    other = record.model_copy(deep=True)
    other.parameters["nme_z_Ge76"].prior["scale"] = 2
    assert changed_part(other, record) == "parameter `nme_z_Ge76`"


def test_a_run_without_the_spare_deviates_can_be_refitted():
    info = {"theory": THEORY, "likelihood": LIKELIHOOD}
    run = fit(info, seed=1, samples=512)
    for name in [name for name in run.record.parameters if name.startswith("nme_z_")]:
        del run.record.parameters[name], run.chain[name]
    assert input_of(run)["likelihood"] == LIKELIHOOD


@pytest.mark.parametrize(
    ("shift", "part"), [(1e-5, None), (0.01, "likelihood `numass_cobaya.KamLANDZen`")]
)
def test_a_curve_may_differ_in_its_last_digit(record, shift, part):
    other = record.model_copy(deep=True)
    (curve,) = (one.curve for one in other.likelihoods.values())
    curve.log_likelihood[5] -= shift
    assert changed_part(other, record) == changed_part(record, other) == part


@pytest.mark.parametrize("option", ["run", "chain", "isotope", "ordering_offset"])
def test_every_option_of_a_users_own_likelihood_counts_whatever_its_name(option):
    one, other = (LikelihoodRecord(kind="Own", options={option: value}) for value in (1, 2))
    assert same_data(one, one) and not same_data(one, other)
