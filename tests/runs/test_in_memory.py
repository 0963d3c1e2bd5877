"""A fit in memory serves as a chain, and gives what its stored files give."""

from pathlib import Path

import cobaya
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


def test_a_notebooks_numbers_arrays_and_paths_give_what_typed_ones_give():
    Path("sum.txt").write_text("mnu delta_chi2\n0 0\n0.1 1\n0.2 4\n0.5 25\n")

    def made(number, path, listing, mapping):
        counting = {"observed": number(2), "background": number(1), "exposure": 100}
        theory = {"nme": mapping({"Xe136": 2.0}), "inverted_boost": number(2)}
        theory["nme_calculations"] = listing(["stated elements"])
        likelihood = {
            "sum": {"class": SIGMA, "file": path("sum.txt")},
            "numass_cobaya.DoubleBetaDecay": {"isotope": "Xe136", "counting": counting},
        }
        info = {"theory": {THEORY: theory}, "likelihood": likelihood, "params": {"g_A": number(1)}}
        return numass.fit(info, seed=1, samples=200)

    typed, own = made(int, str, list, dict), made(np.int64, Path, np.array, pd.Series)
    assert numass.summary(own) == numass.summary(typed)
    assert input_of(numass.load_run(own.save("own")))["likelihood"] == typed.input["likelihood"]


def test_a_users_own_class_gets_its_arrays_and_paths_as_they_are():
    class Own(numass.NeutrinoLikelihood):
        file, widths = None, None

        def log_likelihood(self, mnu):
            return -mnu / self.widths.sum() * len(self.file.suffix)

    own = {"external": Own, "file": Path("a.b"), "widths": np.array([0.05, 0.15])}
    theory = {THEORY: {"ordering": "degenerate"}}
    found = numass.summary(numass.fit({"theory": theory, "likelihood": {"own": own}}, seed=1))
    assert found.posteriors["combined"]["mnu"].mean == pytest.approx(0.1, rel=0.02)


def test_cobayas_own_run_records_a_numpy_number_as_a_number():
    info = {"theory": {THEORY: None}, "likelihood": NUFIT, "params": {"g_A": np.int64(1)}}
    cobaya.run(info | {"sampler": {"numass_cobaya.QMC": {"samples": 200}}, "output": "run"})
    assert numass.summary("run").inputs.g_A == (1, 1)


def test_two_fits_are_told_apart_by_their_names_or_their_places():
    normal, inverted = (
        numass.fit({"theory": {THEORY: {"ordering": one}}, "likelihood": NUFIT}, samples=200)
        for one in ("normal", "inverted")
    )
    assert numass.compare(inverted, normal).headline().endswith("to 1 for fit 2")
    named = numass.fit(normal.input, name="normal", samples=200)
    assert numass.compare(inverted, named).roots == ["fit", "normal"]


def test_a_fit_without_a_seed_keeps_the_one_that_it_drew():
    first = numass.fit(LABORATORY, samples=200)
    again = numass.fit(LABORATORY, **first.input["sampler"]["numass_cobaya.QMC"])
    assert again.chain.equals(first.chain)
