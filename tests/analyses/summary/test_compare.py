from dataclasses import replace

import numpy as np
import pytest
from cases import DATA_2017, FLAT, LOG, NUFIT, THEORY

from numass_cobaya import NumassError, compare, fit


def run(likelihood=DATA_2017, params=FLAT, prior=None, **theory):
    info = {"theory": {THEORY: {"nme": "caldwell2017"} | theory}, "likelihood": likelihood}
    return fit(info | {"params": params, "prior": prior}, seed=1, samples=16)


def test_two_orderings_run_apart_give_the_known_bayes_factor():
    found = compare(run(ordering="normal"), run(ordering="inverted"))
    assert found["bayes_factor"]["value"] == pytest.approx(1.821, rel=0.004)
    assert found["bayes_factor_without_offset"]["value"] == pytest.approx(1.2025, rel=0.004)


def test_models_of_the_same_data_compare_under_any_names():
    renamed = {
        f"like{number}": {"class": name, "dataset": str(options["dataset"]).upper()}
        for number, (name, options) in enumerate(DATA_2017.items())
    }
    assert compare(run(renamed, LOG, nature="dirac"), run())["bayes_factor"]["value"] > 1


def test_a_list_of_the_same_files_in_another_folder_is_the_same_data():
    def with_files(folder):
        files = {f"{folder}/{name}.json": f"hash of {name}" for name in ("a", "b")}
        own = made.record.likelihoods["numass_cobaya.GERDA"]
        own = own.model_copy(update={"options": {"events": list(files)}, "files": files})
        return replace(made, record=made.record.model_copy(update={"likelihoods": {"ge": own}}))

    made = run()
    assert compare(with_files("here"), with_files("there")).bayes_factor.value == 1


def test_an_external_prior_weighs_as_the_same_prior_under_params_does():
    cut = run(prior={"cut": "lambda m_lightest: 3.0 if m_lightest < 0.2 else -np.inf"})
    narrow = run(params={"m_lightest": {"prior": [1e-7, 0.2]}})
    assert cut.evidence["logZ"] - narrow.evidence["logZ"] == pytest.approx(3 - np.log(3), abs=0.01)
    found = compare(cut, narrow)
    assert found.bayes_factor.value == pytest.approx(1, abs=0.01)
    assert "integrate to 6.7" in found.notes[0]


def test_a_wider_cosmology_pays_for_its_normalised_prior():
    data = {
        "bao": "lambda w, wa, mnu: -0.5 * (((w + 1) / 0.1)**2 + (wa / 0.2)**2 + (mnu / 0.1)**2)"
    }
    free = {"w": {"prior": [-3, 1]}, "wa": {"prior": [-3, 2]}}
    wide = run(data, free, {"early": "lambda w, wa: 0 if w + wa < 0 else -np.inf"})
    found = compare(run(data, {"w": -1, "wa": 0}), wide)
    # Savage and Dickey: the posterior's density over the prior's, whose area is 20 − 4.5.
    assert found.bayes_factor.value == pytest.approx(15.5 / (2 * np.pi * 0.1 * 0.2), rel=0.02)
    assert "w from -3 to 1, wa from -3 to 2" in found.notes[-1]
    assert found.tables["comparison"]["value"][0] == found["bayes_factor"]["value"]


def test_external_priors_whose_integral_is_not_recorded_must_be_the_same():
    def stored(**changes):
        made = run(prior={"tilt": "lambda m_lightest: -30 * m_lightest"}, **changes)
        return replace(made, record=made.record.model_copy(update={"prior_integral": None}))

    tilted, dirac = stored(), stored(nature="dirac")
    with pytest.raises(NumassError, match="priors on m_lightest differ"):
        compare(tilted, stored(params=LOG))
    with pytest.raises(NumassError, match="external priors differ"):
        compare(tilted, run())
    expected = tilted.evidence["logZ"] - dirac.evidence["logZ"]
    assert compare(tilted, dirac).log_bayes_factor.value == expected


def test_files_are_told_apart_by_their_contents_and_not_their_paths(tmp_path):
    def with_curve(name, steepness):
        rows = "".join(f"{x / 10} {steepness * x * x}\n" for x in range(10))
        (tmp_path / name).write_text(f"mnu delta_chi2\n{rows}")
        return run({"numass_cobaya.CosmoSigma": {"file": str(tmp_path / name)}})

    assert compare(with_curve("a", 1), with_curve("b", 1))["bayes_factor"]["value"] == 1
    with pytest.raises(NumassError, match="different data"):
        compare(with_curve("a", 1), with_curve("a", 20))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"likelihood": DATA_2017 | {"numass_cobaya.KATRIN": {"dataset": 2025}}},
            "has KATRIN 2025",
        ),
        ({"likelihood": DATA_2017 | {"numass_cobaya.EXO": {"dataset": 2019}}}, "has EXO 2014"),
        (
            {
                "likelihood": DATA_2017
                | {"numass_cobaya.NuFIT": {"dataset": 3, "ordering_offset": 0}}
            },
            "NuFIT 3.0.*other options",
        ),
        ({"params": FLAT | {"s2_12": {"prior": [0, 1]}}}, "priors on s2_12 differ"),
    ],
)
def test_evidences_that_cannot_be_compared_are_refused(changes, message):
    with pytest.raises(NumassError, match=message):
        compare(run(), run(**changes))


@pytest.mark.parametrize(
    "planned",
    [
        {"class": "numass_cobaya.KATRIN", "gaussian": {"mean": "expected", "sigma": 0.001}},
        {"class": "numass_cobaya.Planned", "experiment": "JUNO"},
    ],
)
def test_expected_data_are_the_same_only_if_the_truth_gives_the_same(planned):
    def expecting(truth, **theory):
        return run(NUFIT | {"plan": planned}, truth={"m_lightest": 0.01} | truth, **theory)

    normal = expecting({"ordering": "normal"})
    dirac = expecting({"ordering": "normal", "nature": "majorana"}, nature="dirac")
    assert compare(normal, dirac).bayes_factor.value == pytest.approx(1, abs=0.02)
    with pytest.raises(NumassError, match="different data"):
        compare(normal, expecting({"ordering": "inverted"}))


def test_two_versions_of_a_built_in_result_are_different_data():
    now = run({"numass_cobaya.CosmoSigma": {"dataset": "desi_dr2"}})
    parabola = run({"numass_cobaya.CosmoSigma": {"gaussian": {"mean": -0.036, "sigma": 0.043}}})
    older = replace(now, record=now.record.model_copy(deep=True))
    (own,), (other,) = older.record.likelihoods.values(), parabola.record.likelihoods.values()
    own.curve = other.curve
    with pytest.raises(NumassError, match="different data"):
        compare(older, now)
