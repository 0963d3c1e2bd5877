import math
import multiprocessing
import os
import subprocess
import sys
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from cobaya.likelihood import Likelihood
from scipy.stats.qmc import Sobol

from numass_cobaya import NumassError, fit, summary
from numass_cobaya.analyses.robustness.scan import ScanInterrupted, odds_shares, scan
from numass_cobaya.errors import UserCodeError

THEORY, NUFIT, COSMO = (
    f"numass_cobaya.{name}" for name in ("NeutrinoMasses", "NuFIT", "CosmoSigma")
)
DESI = {COSMO: {"dataset": "desi_dr2"}}
PARABOLA = {COSMO: {"gaussian": {"mean": -0.036, "sigma": 0.043}}}
LOG = "flat in log m_lightest, from 1e-7 eV"
QUICK = {"seed": 1, "workers": 1, "samples": 500, "precision": 0.01}


def model(likelihoods, params=None, **options):
    return {"theory": {THEORY: options}, "likelihood": likelihoods, "params": params or {}}


def row(table, label, prior=None):
    chosen = (table["label"] == label) & (table["prior"] == (prior or table["prior"]))
    return table[chosen].iloc[0]


@pytest.fixture(scope="module")
def current(example):
    return scan(example("current"), log_ends=[1e-7], sum_ends=[], seed=1, samples=4000)


def without(info, *names):
    kept = {name: entry for name, entry in info["likelihood"].items() if name not in names}
    return info | {"likelihood": kept}


def separate_inputs(info):
    """The input that a user would write for each of some rows."""
    log = {
        "x": {"prior": {"min": -7, "max": math.log10(3)}, "drop": True},
        "m_lightest": "lambda x: 10**x",
    }
    squared = {"x": {"prior": {"min": 0, "max": 9}, "drop": True}, "m_lightest": "lambda x: x**0.5"}
    likelihoods = info["likelihood"]
    return {
        "as given": info,
        LOG: info | {"params": log},
        "flat in m_lightest²": info | {"params": squared},
        "flat in Σ, to 9 eV": model(likelihoods, mass_parameter="mnu"),
        "without NuFIT 6.1": without(info, NUFIT),
        "without KamLANDZen 2024": without(info, "numass_cobaya.KamLANDZen"),
        "with CosmoSigma desi_dr2_w0wa": model(likelihoods | {COSMO: {"dataset": "desi_dr2_w0wa"}}),
        "without the offset, Δχ² = 5.908": model(
            likelihoods | {NUFIT: {"dataset": 6.1, "ordering_offset": 0}}
        ),
        "only EDF, Song 2017": model(likelihoods, nme_calculations=["EDF, Song 2017"]),
        "oscillations + laboratory": without(info, COSMO),
    }


def test_rows_equal_separate_runs_within_their_errors(current, example):
    pulls = []
    for label, info in separate_inputs(example("current")).items():
        ours, alone = row(current, label), summary(fit(info, seed=2, samples=4000))
        pairs = [("bayes_factor", *alone["bayes_factor"].values())]
        for mass, ordering in (("mnu", "combined"), ("m_ee", "inverted"), ("m_beta", "normal")):
            entry = alone["posteriors"][ordering][mass]
            name = f"{mass}_upper_{ordering}".removesuffix("_combined")
            pairs.append((name, entry["upper_limit"], entry["upper_limit_error"]))
        pulls += [(ours[name] - v) / math.hypot(e, ours[f"{name}_error"]) for name, v, e in pairs]
    assert np.abs(pulls).max() < 4
    assert 0.6 < np.std(pulls) < 1.5


def test_majorana_against_dirac_is_the_ratio_of_two_runs(current, example):
    likelihoods = example("current")["likelihood"]
    majorana, dirac = (
        fit(model(likelihoods, nature=nature), seed=3).evidence["logZ"]
        for nature in ("majorana", "dirac")
    )
    assert current["log_majorana_over_dirac"][0] == pytest.approx(majorana - dirac, abs=0.002)
    priors = current[current["group"] == "prior"]
    assert priors["majorana_over_dirac"].between(0.9, 1.002).all()
    from_dirac = scan(model(likelihoods, nature="dirac"), groups=[], seed=1)
    assert from_dirac["log_majorana_over_dirac"][0] == pytest.approx(majorana - dirac, abs=0.002)
    assert from_dirac["m_ee_upper"].isna().all()


def test_the_shares_multiply_to_the_odds_and_oscillations_bring_their_offset(current):
    shares = odds_shares(current).set_index("source")
    assert shares["factor"].prod() == pytest.approx(current["bayes_factor"][0], rel=1e-9)
    # The rest is the slightly different widths of the two orderings' profiles.
    assert shares["factor"]["oscillations"] == pytest.approx(math.exp(5.908 / 2), rel=0.04)
    last = current["bayes_factor"][0] / row(current, "without CosmoSigma desi_dr2")["bayes_factor"]
    assert shares["added_last"]["cosmology"] == pytest.approx(last, rel=1e-9)


def test_a_limit_that_the_prior_sets_is_not_quoted(current):
    alone = row(current, "oscillations")
    assert np.isnan(alone["mnu_upper"]) and "end of the prior" in alone["note"]
    assert current["m_ee_lower"].isna().all()


def test_one_scan_of_a_2017_file_holds_all_of_table_1(example):
    table = scan(
        example("table1_conservative_flat"), groups=["prior", "cosmology"], log_ends=[1e-7], **QUICK
    )
    other = "with PlanckSigma restrictive"
    found = [row(table, other, "as given"), table.iloc[0], row(table, other, LOG), row(table, LOG)]
    odds = [one["bayes_factor"] for one in found]
    assert odds == pytest.approx([1.86, 1.64, 1.70, 1.61], rel=0.025)
    assert odds == pytest.approx([1.878, 1.657, 1.716, 1.645], rel=0.005)


@pytest.mark.parametrize("tables", ["built-in", "release files"])
def test_desi_under_each_prior_matches_an_independent_integration(tables, request):
    form, tolerance = {"dataset": 6.0}, 0.04
    if tables == "release files":
        outside = request.getfixturevalue("outside")
        paths = (str(outside(f"nufit/v60-TByes-{name}-1d.txt")) for name in ("NO", "IO"))
        form, tolerance = {"files": dict(zip(("normal", "inverted"), paths, strict=True))}, 0.02
    info = model({NUFIT: form | {"ordering_offset": 0}} | PARABOLA, nature="dirac")
    odds = scan(info, groups="prior", log_ends=[1e-7], **QUICK)["bayes_factor"][1:]
    assert odds.tolist() == pytest.approx([13.0, 12.8, 12.7, 17, 13.5, 58, 390], rel=tolerance)


@pytest.mark.parametrize(
    "label", ["flat in three masses", "flat in three logarithms, from 1e-2 eV"]
)
def test_the_jacobians_equal_drawing_three_masses(label):
    def measured(dm2_21, dm2_3l, mnu):
        pulls = (dm2_21 - 4e-4) / 7e-5, (dm2_3l - 4e-3) / 5e-4, mnu / 0.2
        return -0.5 * sum(pull * pull for pull in pulls)

    top, cube = 0.12, Sobol(3, rng=1).random(2**20).T
    m1, m2, m3 = top * cube if label.endswith("masses") else 0.01 * (top / 0.01) ** cube
    total, solar = m1 + m2 + m3, m2**2 - m1**2
    normal = np.exp(measured(solar, m3**2 - m1**2, total))[(m1 < m2) & (m2 < m3)].sum()
    inverted = np.exp(measured(solar, m2**2 - m3**2, total))[(m3 < m1) & (m1 < m2)].sum()
    ranges = {"m_lightest": (0, top), "dm2_21": (0, 1e-3), "dm2_3l": (1.1e-3, 8e-3)}
    params = {name: {"prior": list(ends)} for name, ends in ranges.items()}
    info = model({"measured": measured}, params, nature="dirac")
    table = scan(info, groups="prior", log_ends=[0.01], sum_ends=[], **QUICK)
    assert row(table, label)["bayes_factor"] == pytest.approx(normal / inverted, rel=0.03)


def test_rows_carry_the_options_of_the_matrix_elements():
    xenon = {"class": "numass_cobaya.DoubleBetaDecay", "isotope": "Xe136"}
    data = {"xenon": xenon | {"gaussian": {"mean": 0, "sigma": 1.6e-27}}}
    params = {"m_lightest": {"prior": [0, 0.6]}, "dm2_21": 7.5e-5, "dm2_3l": 2.5e-3}
    params |= {"s2_12": 0.307, "s2_13": 0.0222}
    options = {"nme": {"Xe136": {"median": 2.0, "spread": 0}}}
    term = {"short_range": {"ratio": [0.3, 0.8], "sign": "plus"}}
    groups = ["matrix element", "prior"]
    table = scan(model(data, params, **options, **term), groups=groups, log_ends=[], **QUICK)
    # An independent integration gives 1.992.
    assert row(table, "flat in m_lightest")["bayes_factor"] == pytest.approx(1.992, rel=0.02)
    plain = summary(fit(model(data, params, **options), seed=1))["bayes_factor"]["value"]
    assert row(table, "without the short-range term")["bayes_factor"] == pytest.approx(
        plain, rel=0.02
    )


@pytest.mark.parametrize("workers", [1, 2])
def test_an_exception_in_users_code_stops_it_in_whichever_row(workers):
    def mine(mnu):
        if np.any(mnu < 0.2):
            raise KeyError("below my table")
        return -mnu / 0.1

    info = model({"mine": mine}, {"m_lightest": {"prior": [0.1, 1]}}, nature="dirac")
    with pytest.raises(UserCodeError, match="below my table"):
        scan(info, groups="prior", log_ends=[], **QUICK | {"workers": workers})


def test_a_table_is_not_resumed_once_the_users_code_has_changed(tmp_path):
    width = {"value": 0.3}
    info = model({"mine": lambda mnu: -0.5 * (mnu / width["value"]) ** 2}, nature="dirac")
    options = QUICK | {"groups": [], "out": tmp_path / "s.csv"}
    first = scan(info, **options)
    pd.testing.assert_frame_equal(
        scan(info, resume=True, **options | {"seed": 2}).frame, first.frame
    )
    width["value"] = 0.03
    with pytest.raises(NumassError, match="this code"):
        scan(info, resume=True, **options)


class Reads(Likelihood):
    params: ClassVar = {
        "shift": {"prior": {"dist": "norm", "loc": 0, "scale": 0.01}},
        "twice": {"derived": True},
    }
    log_file: str

    def initialize(self):
        with open(self.log_file, "a") as file:  # noqa: PTH123
            file.write("read\n")

    def get_requirements(self):
        return ["mnu"]

    def logp(self, shift, _derived, **_):
        _derived["twice"] = 2 * shift
        return -0.5 * ((self.provider.get_param("mnu") + shift) / 0.05) ** 2


@pytest.mark.parametrize("mass", ["m_lightest", "mnu"])
def test_a_users_class_loads_once_and_takes_its_parameters_with_it(tmp_path, mass):
    log = tmp_path / "reads"
    own = {"mine": {"external": Reads, "log_file": str(log)}}
    info = model(
        own, {"more": {"derived": "lambda twice: twice"}}, mass_parameter=mass, nature="dirac"
    )
    options = {"groups": ["prior", "left out"], "log_ends": [], "sum_ends": []}
    table = scan(info, **options | QUICK | {"workers": 2})
    assert log.read_text() == "read\n"
    same = model({COSMO: {"gaussian": {"mean": 0, "sigma": math.hypot(0.05, 0.01)}}})
    expected = scan(same, **options | QUICK)
    assert table["bayes_factor"][1:].tolist() == pytest.approx(
        expected["bayes_factor"][1:].tolist(), rel=0.02
    )


def test_prior_rows_replace_a_users_own_prior_and_its_helpers():
    params = {"x": {"prior": [0, 1], "drop": True}, "m_lightest": lambda x: 3 * x * x}
    info = model(DESI, params, nature="dirac") | {"prior": {"tilt": lambda x: -30 * x}}
    options = {"groups": "prior", "log_ends": [], "sum_ends": []} | QUICK
    table, plain = scan(info, **options), scan(model(DESI, nature="dirac"), **options)
    assert table["mnu_upper"][0] < 0.95 * plain["mnu_upper"][0]
    assert table["mnu_upper"][1:].tolist() == pytest.approx(
        plain["mnu_upper"][1:].tolist(), rel=0.04
    )
    assert "external prior tilt" in table["note"][1]


def test_a_row_beyond_a_curve_or_a_floor_is_withheld_and_the_rest_go_on(tmp_path):
    total = np.linspace(0, 0.095, 20)
    np.savetxt(tmp_path / "short.txt", np.c_[total, (total / 0.01) ** 2], header="mnu delta_chi2")
    info = model({COSMO: {"file": str(tmp_path / "short.txt")}}, nature="dirac")
    table = scan(info, groups="prior", log_ends=[], sum_ends=[0.08], **QUICK)
    assert table[["bayes_factor", "mnu_upper_inverted"]].isna().all(axis=None)
    assert table["mnu_upper_normal"][0] < 0.08 and "outside the range" in table["note"][0]
    assert row(table, "flat in Σ, to 0.08 eV")["note"].startswith(
        "Not fitted: The prior on mnu ends"
    )


def test_one_ordering_has_limits_but_no_odds():
    table = scan(
        model(DESI, ordering="degenerate", nature="dirac"), groups=["prior", "source"], **QUICK
    )
    assert table["bayes_factor"].isna().all() and odds_shares(table).empty
    assert table["mnu_upper"][0] == pytest.approx(0.0639, rel=0.03)
    assert not table["label"].str.contains("three").any()


SMALL = model(DESI, nature="dirac")


@pytest.mark.parametrize("workers", [1, 2])
def test_an_interrupted_scan_keeps_its_rows_and_resumes_to_the_same_table(tmp_path, workers):
    def interrupt(done, total):
        if done >= 4:
            raise KeyboardInterrupt

    out = tmp_path / "tablé 1.csv"
    options = QUICK | {"groups": "prior", "log_ends": [1e-4], "workers": workers}
    with pytest.raises(ScanInterrupted) as stop:
        scan(SMALL, out=out, progress=interrupt, **options)
    assert len(stop.value.table) == len(pd.read_csv(out)) == 4
    assert not multiprocessing.active_children()
    counts = []
    resumed = scan(SMALL, out=out, resume=True, progress=lambda n, _: counts.append(n), **options)
    assert counts == [5, 6, 7, 8]
    pd.testing.assert_frame_equal(resumed.frame, scan(SMALL, **options | {"workers": 1}).frame)


def test_a_table_is_neither_replaced_nor_resumed_with_another_input(tmp_path):
    out, notes = tmp_path / "table.csv", tmp_path / "notes.csv"
    scan(SMALL, groups=[], out=out, **QUICK)
    before = out.read_bytes()
    notes.write_text("my own\nnotes\n")
    with pytest.raises(NumassError, match="--force"):
        scan(SMALL, groups=[], out=out)
    other = model({COSMO: {"dataset": "desi_dr2_w0wa"}}, nature="dirac")
    for info, path in ((other, out), (SMALL, notes)):
        with pytest.raises(NumassError, match="is not the table"):
            scan(info, groups=[], out=path, resume=True, **QUICK)
    assert out.read_bytes() == before and notes.read_text() == "my own\nnotes\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")
def test_a_script_without_a_main_guard_runs_its_lambdas_on_several_processes(tmp_path):
    script = tmp_path / "plain.py"
    script.write_text(f"""
import os
from numass_cobaya.analyses.robustness.scan import scan
print("started", flush=True)
mine = lambda mnu: open(f"pid{{os.getpid()}}", "w").close() or -mnu / 0.02
info = {{"theory": {{"{THEORY}": {{"nature": "dirac"}}}}, "likelihood": {{"mine": mine}}}}
print(scan(info, groups="prior", samples=100, workers=2)["bayes_factor"].notna().sum())
""")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["started", "12"], "")
    assert len(list(tmp_path.glob("pid*"))) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")
def test_a_worker_that_dies_is_reported():
    parent = os.getpid()
    info = model(
        {"mine": lambda mnu: -mnu if os.getpid() == parent else os._exit(1)}, nature="dirac"
    )
    with pytest.raises(NumassError, match="worker process died"):
        scan(info, groups="prior", **QUICK | {"workers": 2})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 95}, "write 0.95"),
        ({"groups": ["priors"]}, "Choose one of"),
        ({"log_ends": [-7]}, "cannot end at -7"),
        ({"workers": 0}, "1 or more"),
        ({"resume": True}, "--out"),
        ({"precission": 0.1}, "precission"),
    ],
)
def test_mistakes_are_named_before_any_work(options, message):
    with pytest.raises(NumassError, match=message):
        scan("absent.yaml", **options)


def test_a_log_prior_that_starts_above_the_top_is_refused(example):
    with pytest.raises(NumassError, match="cannot start at 5 eV"):
        scan(example("current"), groups="prior", log_ends=[1e-4, 5], **QUICK)


def test_a_prior_too_narrow_for_three_masses_says_so():
    info = model(DESI, {"m_lightest": {"prior": [0, 0.03]}}, nature="dirac")
    table = scan(info, groups="prior", log_ends=[], sum_ends=[], **QUICK)
    assert "the heaviest is at least 0.05 eV" in row(table, "flat in three masses")["note"]


def test_a_short_range_term_that_is_turned_off_has_no_row():
    data = {"numass_cobaya.KamLANDZen": {"dataset": 2024}}
    info = model(data, nme={"Xe136": 2.0}, short_range="none")
    assert list(scan(info, groups="matrix element", **QUICK)["label"]) == ["as given"]
