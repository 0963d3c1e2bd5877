"""A fit in memory serves as a chain, and gives what its stored files give."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import NUFIT, THEORY

import numass_cobaya as numass
from numass_cobaya.analyses.robustness.run_input import input_of
from numass_cobaya.report import robustness

SIGMA = "numass_cobaya.CosmoSigma"
LABORATORY = {"theory": {THEORY: {"nature": "dirac"}}, "likelihood": NUFIT}


def cosmology(sigma=0.1):
    theory = {"ordering": "degenerate", "nature": "dirac", "mass_parameter": "mnu"}
    likelihood = {SIGMA: {"gaussian": {"mean": 0, "sigma": sigma}}}
    return numass.fit({"theory": {THEORY: theory}, "likelihood": likelihood}, seed=1)


def resting_on(chain):
    return numass.fit(LABORATORY | {"likelihood": {SIGMA: {"chain": chain}}}, seed=1, samples=400)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def run():
    return cosmology()


@pytest.fixture(scope="module")
def root(run, tmp_path_factory):
    return run.save(tmp_path_factory.mktemp("stored") / "cosmology")


def test_its_likelihood_of_the_sum_is_that_of_its_files(run, root):
    sums = np.linspace(0, 0.2, 5)
    found = numass.sigma_shape({"chain": run})(sums)
    assert found == pytest.approx(-0.5 * (sums / 0.1) ** 2, abs=0.05)
    assert found.tolist() == numass.sigma_shape({"chain": root})(sums).tolist()
    assert numass.fit_template(run) == numass.fit_template(root)


def test_it_is_extended_as_its_files_are(run, root):
    memory, stored = (
        numass.extend(one, LABORATORY, output=name, seed=1)
        for one, name in ((run, "memory"), (root, "stored"))
    )
    assert (memory.bayes_factor, memory.shifts) == (stored.bayes_factor, stored.shifts)
    assert memory.parent == numass.load_run("memory").record.sampler.parent == "fit"


def test_extending_a_loaded_run_never_replaces_its_files(root):
    with pytest.raises(numass.NumassError, match="would replace"):
        numass.extend(numass.load_run(root), LABORATORY, output=root, overwrite=True)


def test_a_fit_that_rests_on_it_is_refitted_and_told_from_one_on_other_samples(run, root):
    made = resting_on(run)
    assert not made.record.hashes() and SIGMA in input_of(made)["likelihood"]
    assert numass.compare(made, resting_on(root)).bayes_factor.value == 1
    with pytest.raises(numass.NumassError, match="different data"):
        numass.compare(made, resting_on(cosmology(0.12)))


def test_the_curves_of_an_emulated_fit_are_those_of_its_files():
    root, sums = Path(__file__).parents[1] / "stored/calls1/emulated", np.linspace(0.06, 0.2, 5)
    memory, stored = (numass.sigma_shape({"run": one}) for one in (numass.load_run(root), root))
    assert memory(sums).tolist() == stored(sums).tolist() and np.ptp(memory(sums))


def test_an_error_names_the_fit_and_no_scratch_file():
    with pytest.raises(numass.NumassError, match=r"^fit is a neutrino fit already"):
        numass.fit_template(numass.fit(LABORATORY, samples=200))


@pytest.mark.parametrize("analysis", ["fit", "scan", "profile", "mee", "outlook", "forecast"])
def test_it_is_refused_where_an_input_is_wanted(run, analysis):
    with pytest.raises(numass.NumassError, match="is not a path"):
        getattr(numass, analysis)(run)


def test_a_saved_fit_of_python_objects_loses_only_its_refits(run):
    table = pd.DataFrame({"Xe136": [2.0, 3.0]}, index=["a", "b"])
    inputs = {
        "frame": {"theory": {THEORY: {"nme": table}}},
        "function": {"likelihood": {"mine": lambda mnu: -mnu}},
        "fit": {"likelihood": {SIGMA: {"chain": run}}},
    }
    for name, blocks in inputs.items():
        saved = numass.load_run(numass.fit(LABORATORY | blocks, samples=200).save(name))
        (why,) = robustness.section(saved, 0.95, "quick").left_out.values()
        assert "all that a YAML file keeps" in why
