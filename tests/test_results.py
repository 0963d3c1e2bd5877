import copy
import html
import json
import pickle
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numass_cobaya import markup, notation
from numass_cobaya.notation import Typeset
from numass_cobaya.results import Estimate, FrameResult, Result, Table

NAMES = [
    "<b>x</b>",
    "a_b & 5%",
    "=1+1",
    "[1] *",
    r"\input{x} $y$ #^~",
    "Šimkovic Σχ² 日本 ę",
    "m_ee",
]


@given(st.text())
def test_any_text_comes_back_from_html(text):
    assert "<" not in markup.html(text)
    assert html.unescape(markup.html(text)) == text


def test_users_text_is_never_typeset():
    assert markup.latex("m_ee <1e5 & =") == r"m\_ee \ensuremath{<}1e5 \& ="
    assert markup.html("m_ee 1e5 Ge76") == "m_ee 1e5 Ge76"


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no LaTeX")
def test_pdflatex_prints_awkward_names_as_typed(tmp_path):
    every = "".join(map(chr, [*range(1, 0x500), *range(0x2000, 0x2300)]))
    rows = [[name, Typeset("T_1/2(Ge76) > 2e+26 ± |m_ee|")] for name in NAMES]
    rows += [[every[start : start + 40], ""] for start in range(0, len(every), 40)]
    table = Table("t", NAMES[1], ["name", "x"], rows).to_latex()
    page = rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "t.tex").write_text(page, encoding="utf-8")
    run = {"cwd": tmp_path, "capture_output": True, "text": True, "errors": "replace"}
    made = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t"], **run)
    assert made.returncode == 0, made.stdout[-600:]
    text = subprocess.run(["pdftotext", "t.pdf", "-"], **run).stdout.replace(" ", "")
    assert all(part in text for part in ("<b>x</b>", "b&5%", "=1+1", "[1]*", r"\input{x}$y$#"))


@given(st.floats(1e-4, 1e30))
def test_a_quoted_limit_has_two_digits_and_the_unit_that_gives_its_value_back(value):
    sign, number, unit = notation.limit(None, value, of="m_ee").split()
    assert sign == "<"
    assert float(number) * {"eV": 1, "meV": 1e-3}[unit] == pytest.approx(value, rel=0.0501)
    assert len(number.partition("e")[0].replace(".", "").strip("0")) <= 2


@given(st.floats(-1e3, 1e3), st.floats(1e-2, 10))
def test_the_ends_of_a_quoted_interval_keep_its_width(low, width):
    first, _, second = notation.limit(low, low + width).split()
    assert float(second) - float(first) == pytest.approx(width, rel=0.101)


def test_an_error_that_matters_is_shown_unasked():
    assert notation.limit(None, 0.337, errors=(None, 0.06), of="mnu") == "< 0.34 ± 0.06 eV"
    assert notation.limit(None, 0.337, errors=(None, 0.002), of="mnu") == "< 0.34 eV"


@given(st.floats(1e-2, 1e5), st.floats(0.031, 0.9))
def test_an_error_that_is_shown_unasked_is_rounded_with_its_value(value, share):
    shown, error = map(float, notation.number(value, share * value).split(" ± "))
    digits = f"{error:e}".partition("e")[0].replace(".", "").rstrip("0")
    assert len(digits) == 1 or int(digits) <= 35
    assert error == pytest.approx(share * value, rel=0.13)
    assert abs(shown - value) <= 0.13 * error


def test_a_result_of_rows_serves_as_its_data_frame():
    class Rows(FrameResult):
        best: Estimate

    found = Rows(pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, float("nan")]}), Estimate(1.0, 0.1))
    found["c"] = found["a"] * 2
    assert list(found[found["a"] > 1][["a", "c"]].iloc[0]) == [2, 4]
    assert (len(found), found.shape) == (2, (2, 3))
    assert found.attrs == {"best": {"value": 1.0, "error": 0.1}}
    assert found.to_dict()["frame"][1]["b"] is None


class Odds(Result):
    odds: Estimate


def test_a_result_is_the_dictionary_that_the_json_holds():
    found, expected = Odds(Estimate(7.0, 0.1)), {"odds": {"value": 7.0, "error": 0.1}}
    assert json.loads(json.dumps(found)) == found.to_dict() == found.copy() == expected
    assert found | {"mine": 1} == expected | {"mine": 1}
    for same in (pickle.loads(pickle.dumps(found)), copy.deepcopy(found)):
        assert (same, same.odds.error) == (expected, 0.1)
