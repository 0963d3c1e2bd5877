import re

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize_scalar
from scipy.stats import gamma, norm

from numass_cobaya import NeutrinoLikelihood, NumassError, mee
from numass_cobaya.analyses import workers
from numass_cobaya.analyses.mee import profile, published
from numass_cobaya.datasets import catalog
from numass_cobaya.physics.decay import signal_counts

THEORY = "numass_cobaya.NeutrinoMasses"
PHASE_SPACE = {"Ge76": 2.363e-15, "Xe136": 14.58e-15}
Z = norm.ppf(0.95)


def rate(isotope, element, m_ee):
    return PHASE_SPACE[isotope] * 1.27**4 * (element * m_ee / 510998.95) ** 2


def mass(isotope, element, inverse_half_life):
    return np.sqrt(inverse_half_life / rate(isotope, element, 1))


def search(isotope, sigma, mean=0):
    form = {"isotope": isotope, "gaussian": {"mean": mean, "sigma": sigma}}
    return {isotope: {"class": "numass_cobaya.DoubleBetaDecay"} | form}


def info(likelihood, **options):
    return {"theory": {THEORY: options}, "likelihood": likelihood}


def three(found):
    return found.range[0], found.flat_in_m_ee.range[0], found.flat_in_rate.range[0]


@pytest.mark.parametrize("level", [0.9, 0.99])
def test_two_gaussian_searches_give_the_three_closed_forms(level):
    both = search("Ge76", 3e-27) | search("Xe136", 1.6e-27)
    found = mee(info(both, nme={"Ge76": 2.6, "Xe136": 2.0}), level=level)
    # χ² = (m_ee / scale)⁴
    scale = np.hypot(rate("Ge76", 2.6, 1) / 3e-27, rate("Xe136", 2, 1) / 1.6e-27) ** -0.5
    root = norm.ppf((1 + level) / 2) ** 0.5
    expected = root, (2 * gamma.ppf(level, 1 / 4)) ** 0.25, root
    assert three(found) == pytest.approx(scale * np.array(expected), rel=1e-4)


@settings(max_examples=6)
@given(st.floats(0.05, 0.5))
def test_a_spread_is_a_constraint_in_the_profile_and_a_prior_otherwise(spread):
    found = mee(info(search("Xe136", 1e-27), nme={"Xe136": {"median": 2, "spread": spread}}))
    z = np.linspace(-8, 8, 4001)
    profile = (np.clip(Z**2 - z**2, 0, None) ** 0.25 * np.exp(-spread * z)).max()

    def credible(power):
        weights = norm.pdf(z) * np.exp(-power * spread * z)

        def below(x):
            return weights @ gamma.cdf((x * np.exp(spread * z)) ** 4 / 2, power / 4) / weights.sum()

        return brentq(lambda x: below(x) - 0.9, 0.1, 100)

    expected = mass("Xe136", 2, 1e-27) * np.array([profile, credible(1), credible(2)])
    assert found.range[0] == pytest.approx(expected[0], rel=1e-4)
    for one, value in zip((found.flat_in_m_ee, found.flat_in_rate), expected[1:], strict=True):
        (error,) = one.errors.values()
        assert abs(one.range[0] - value) < 5 * error + 1e-3 * value < 0.025 * value


@pytest.mark.parametrize(("sign", "factor"), [("plus", 1.3), ("minus", 0.2), ("either", 0.2)])
def test_the_profile_takes_the_weakest_short_range_term(sign, factor):
    term = {"ratio": [0.3, 0.8], "sign": sign}
    found = mee(info(search("Xe136", 1e-27), nme={"Xe136": 2}, short_range=term))
    assert found.range[0] == pytest.approx(mass("Xe136", 2 * factor, Z * 1e-27), rel=1e-4)


def test_an_interval_spans_the_pieces_that_the_two_signs_allow():
    term, seen = {"ratio": [0.3, 0.8], "sign": "either"}, 1e-27
    found = mee(info(search("Xe136", 0.003 * seen, seen), nme={"Xe136": 2}, short_range=term))
    ends = mass("Xe136", 2 * np.array([1.8, 0.2]), seen * (1 + 0.003 * np.array([-Z, Z])))
    assert [*found.lower.values(), found.range[1]] == pytest.approx(ends, rel=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_either_sign_spans_the_intervals_of_the_two_signs_for_three_detections(seed):
    rng = np.random.default_rng(seed)
    nme, seen = {"correlation": 0.8}, {}
    for isotope, spread in (("Ge76", 0.2), ("Xe136", 0.6), ("Te130", 0.6)):
        nme[isotope], value = {"median": 3, "spread": spread}, rng.lognormal(-62, spread)
        seen |= search(isotope, 0.004 * value, value)
    plus, minus, either = (
        mee(info(seen, nme=nme, short_range={"ratio": [0.3, 0.8], "sign": sign}))
        for sign in ("plus", "minus", "either")
    )
    assert either.lower == pytest.approx(plus.lower, rel=1e-3)
    assert either.range == pytest.approx(minus.range, rel=1e-3)


def test_an_element_that_can_vanish_leaves_no_limit():
    term = {"ratio": [0.5, 1.2], "sign": "minus"}
    found = mee(info(search("Xe136", 1e-27), nme={"Xe136": 2}, short_range=term))
    assert found["range"] == found["flat_in_m_ee"]["range"] == [None, None]
    assert "has no limit" in str(found)


@pytest.mark.parametrize("precision", [0.2, 0.01, 0.002])
def test_detections_in_two_isotopes_give_an_interval(precision):
    elements = {"Ge76": {"median": 2.6, "spread": 0.4}, "Xe136": {"median": 2, "spread": 0.2}}
    rates = {one: rate(one, each["median"], 0.05) for one, each in elements.items()}
    likelihood = {}
    for one, value in rates.items():
        likelihood |= search(one, precision * value, value)
    found = mee(info(likelihood, nme=elements))

    def chi2(m_ee):
        def own(shift, spread):
            return ((np.exp(2 * shift) - 1) / precision) ** 2 + (
                (shift - np.log(m_ee / 0.05)) / spread
            ) ** 2

        return sum(
            minimize_scalar(own, (-precision, precision), args=(one,)).fun for one in (0.4, 0.2)
        )

    ends = [brentq(lambda m: chi2(m) - Z**2, *pair) for pair in ((0.03, 0.05), (0.05, 0.09))]
    assert [*found.lower.values(), found.range[1]] == pytest.approx(ends, rel=1e-3)
    assert re.search(r"m_ee is 3\d to \d\d meV", found.headline())


def counting(isotope, observed, background):
    form = {"observed": observed, "background": background, "exposure": 100}
    return {
        isotope: {"class": "numass_cobaya.DoubleBetaDecay", "isotope": isotope, "counting": form}
    }


def signal(isotope, element, m_ee):
    return signal_counts(rate(isotope, element, m_ee), isotope=isotope, exposure=100)


# Table IV of Feldman and Cousins, Phys. Rev. D 57, 3873.
@pytest.mark.parametrize(
    ("observed", "background", "ends"), [(0, 0.5, (0, 1.94)), (6, 1, (1.61, 10.47))]
)
def test_counts_get_the_interval_of_feldman_and_cousins(observed, background, ends):
    found = mee(info(counting("Ge76", observed, background), nme_calculations="IBM"))
    for name, element in zip(found.calculations, (5.14, 6.34), strict=True):
        masses = np.array([found.lower.get(name, 0), found.calculations[name]])
        assert signal("Ge76", element, masses) == pytest.approx(ends, abs=0.02)
    assert found.method == "Feldman–Cousins"


def test_counts_in_two_isotopes_add_up_by_simulation():
    # With the same ratio of signal to background in both, they are one search for their sum.
    ratio = signal("Xe136", 2, 1) / signal("Ge76", 3, 1)
    both = counting("Ge76", 1, 1 / (1 + ratio)) | counting("Xe136", 1, ratio / (1 + ratio))
    found = mee(info(both, nme={"Ge76": 3, "Xe136": 2}))
    assert (1 + ratio) * signal("Ge76", 3, found.range[0]) == pytest.approx(4.91, rel=0.04)
    assert 0 < found.errors["stated elements"] < 0.01 * found.range[0]


def test_counts_that_say_nothing_leave_the_limit_of_a_curve():
    curve = {"numass_cobaya.KamLANDZen": {"dataset": 2024}}
    empty = counting("Ge76", 1, 1)
    empty["Ge76"]["counting"]["exposure"] = 0.01
    alone, both = (mee(info(one, nme={"Ge76": 3, "Xe136": 2})) for one in (curve, curve | empty))
    assert both.range == pytest.approx(alone.range, rel=0.002)
    assert "not taken below the χ² quantile" in both.notes[-1]


def test_three_constructions_serve_for_events_beside_another_isotope(outside, monkeypatch):
    """The simulation is replaced by a critical value that is a known function of the elements."""
    folder = outside("double_beta/gerda")
    files = {kind: sorted(map(str, folder.glob(f"{kind}*"))) for kind in ("events", "partitions")}
    both = {"numass_cobaya.DoubleBetaEvents": {"isotope": "Ge76"} | files}
    elements = pd.DataFrame({"Ge76": 3, "Xe136": np.linspace(0.9, 1.5, 7)})
    given, made = info(both | search("Xe136", 4e-27), nme=elements), []

    def constructed(searches, level, row):
        made.append(row)
        return profile.Critical(2.7, 2 + elements["Xe136"][row], "simulated experiments", 0.0)

    monkeypatch.setattr(profile, "_constructed", constructed)
    with monkeypatch.context() as alone:
        alone.setattr(workers, "cores", lambda: 1)
        few = mee(given).calculations
    assert len(made) == 3
    monkeypatch.setattr(profile, "_CONSTRUCTIONS", 7)
    assert few == pytest.approx(mee(given).calculations, rel=0.005)


def test_a_spread_weakens_the_limit_from_counts():
    exact, spread = (
        mee(info(counting("Ge76", 1, 1), nme={"Ge76": {"median": 3, "spread": one}})).range[0]
        for one in (0, 0.2)
    )
    assert 1.01 < spread / exact < np.exp(0.2)


@pytest.mark.parametrize(
    ("name", "dataset", "quoted", "reason"),
    [
        ("KamLANDZen", 2024, (0.028, 0.122), None),
        ("LEGEND", 2025, (0.075, None), "implies M from 2.36 to 6.30"),
        ("CUORE", 2025, (None, None), "Beyond its upper end: QRPA, Mustonen.*is Bayesian"),
        ("GERDA", 2020, (None, None), r"publishes a half-life > 1.8e26 yr.*simulated"),
    ],
)
def test_a_published_range_comes_back_or_the_result_says_why(name, dataset, quoted, reason):
    found = mee(info({f"numass_cobaya.{name}": {"dataset": dataset}}))
    for ours, theirs in zip(found.range, quoted, strict=True):
        assert theirs is None or ours == pytest.approx(theirs, rel=0.02)
    title = catalog.title(f"{name} {dataset}")
    assert re.search(reason or "^$", " ".join(one for one in found.notes if title in one))


def test_cuore_comes_back_from_its_bayesian_limit_without_one_calculation():
    names = [one for one in mee(isotope="Te130", half_life=1e25).calculations if "Must" not in one]
    found = mee(info({"numass_cobaya.CUORE": {"dataset": 2025}}, nme_calculations=names))
    assert found.flat_in_rate.range == pytest.approx((0.070, 0.250), rel=0.015)


@pytest.mark.parametrize(
    ("isotope", "half_life", "quoted"),
    [("136Xe", 3.8e26, (28, 122)), ("Ge76", 1.8e26, (79, 180)), ("Mo-100", 1.8e24, (280, None))],
)
def test_one_half_life_converts_to_the_published_range(numass, isotope, half_life, quoted):
    found = numass("mee", "--isotope", isotope, "--half-life", half_life, "--json").json
    assert len(found["calculations"]) == 16
    for ours, theirs in zip(found["range"], quoted, strict=True):
        assert theirs is None or 1e3 * ours == pytest.approx(theirs, rel=0.035)


def test_the_range_is_over_published_elements_only():
    frame = pd.DataFrame({"Ge76": [4, 5, 1], "Xe136": [2, 2.5, None]}, index=[*"abc"])
    for found in (
        mee(isotope="Xe136", half_life=1 / (Z * 1e-27), nme=frame),
        mee(info(search("Xe136", 1e-27), nme=frame)),
    ):
        assert found.range == pytest.approx(mass("Xe136", np.array([2.5, 2]), Z * 1e-27), rel=1e-4)
        assert found.filled == ["c"]
        assert found.calculations["c"] > 3 * found.range[1]
        assert found.tables["limits"]["filled"].tolist() == [False, False, True]


def test_our_list_of_published_ranges_is_the_particle_data_groups(outside):
    def listed(name):
        return " ".join(pd.read_csv(outside(f"pdg/pdg2026_{name}.tsv"), sep="\t")["values"])

    ranges = re.findall(r"< ?([\d.]+) - ([\d.]+) eV; ISOTOPE=(\d+) (\w+)", listed("mbb"))
    lives = re.findall(r"=>([\d.]+) E23 yr; CL%=90; ISOTOPE=(\d+) (\w+)", listed("0vbb_halflife"))
    for name, one in published.entries().items():
        if name != "LEGEND 2025":
            assert [one["isotope"], *one["m_ee"]] in [
                [element + a, float(low), float(high)] for low, high, a, element in ranges
            ]
            assert (one["isotope"], round(one["half_life"] / 1e23)) in [
                (element + a, float(value)) for value, a, element in lives
            ]


def test_the_command_takes_only_the_searches_of_a_file(numass, example, tmp_path):
    whole = example("camb_planck_desi")
    whole["theory"][THEORY] = {"nme_calculations": "IBM"}
    whole["params"]["g_A"] = 1.0
    (tmp_path / "in.yaml").write_text(yaml.safe_dump(whole))
    found = numass("mee", tmp_path / "in.yaml", "--level", 0.95, "--json").json
    searches = {
        k: v for k, v in whole["likelihood"].items() if re.search("LEGEND|Zen|CUORE|EXO", k)
    }
    alone = mee(info(searches, nme_calculations="IBM"), level=0.95)
    assert found["range"] == pytest.approx(1.27**2 * np.array(alone.range), rel=1e-4)
    assert "planck_2018" in found["notes"][-1]


class WithNuisance(NeutrinoLikelihood):
    isotope, params = "Ge76", {"scale": {"prior": {"min": 1, "max": 2}}}

    def log_likelihood(self, rate, scale):
        return -scale * rate * 1e26


def test_a_users_search_enters_once_its_nuisance_is_fixed():
    source = info({"mine": {"external": WithNuisance}}, nme={"Ge76": 3})
    with pytest.raises(NumassError, match=r"mine is no function.*depends on scale"):
        mee(source)
    found = mee(source | {"params": {"scale": 2}})
    assert found.range[0] == pytest.approx(mass("Ge76", 3, Z**2 / 4e26), rel=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either a YAML file"),
        ({"isotope": "Ge76"}, "both --isotope and --half-life"),
        ({"source": info(search("Ge76", 1e-27)), "isotope": "Ge76"}, "either a YAML file"),
        ({"isotope": "Ge76", "half_life": 1.8}, "in years, such as 3.8e26"),
        ({"isotope": "Mo100", "half_life": 1e24, "nme": "caldwell2017"}, "covers Mo100"),
        ({"source": info(search("Ge76", 1e-27)), "level": 90}, "write 0.9"),
        ({"source": info({"numass_cobaya.NuFIT": {"dataset": 6.1}})}, "no search"),
        ({"source": info(search("Ge76", 1e-27), nature="dirac")}, "nature: majorana"),
        ({"source": info({"mine": "lambda m_ee: -m_ee"})}, "mine is no function"),
        ({"source": info({"numass_cobaya.GERDAA": None})}, "spelling"),
        (
            {
                "source": info(
                    {
                        f"numass_cobaya.{k}": {"dataset": v}
                        for k, v in [("GERDA", 2020), ("LEGEND", 2025)]
                    }
                )
            },
            "twice",
        ),
    ],
)
def test_bad_input_names_the_cause_and_the_cure(arguments, message):
    with pytest.raises(NumassError, match=message):
        mee(**arguments)


def test_gerdas_events_give_its_published_range(outside):
    files = {
        kind: [str(outside(f"double_beta/gerda/{kind}_gerda_{p}.json")) for p in ("pI", "pII")]
        for kind in ("events", "partitions")
    }
    found = mee(info({"numass_cobaya.DoubleBetaEvents": {"isotope": "Ge76"} | files}))
    assert found.range == pytest.approx((0.079, 0.180), rel=0.05)
