import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numass_cobaya.errors import NumassError
from numass_cobaya.files import tables
from numass_cobaya.files.tables import read_table

GROUPS = ({"mnu": "eV"}, {"delta_chi2": "", "likelihood": ""})
X, Y = [0.0, 0.125, 0.25], [1.5, 2.0, 30.5]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(text, **options):
        path = tmp_path_factory.mktemp("données ") / "my curve.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, *GROUPS, **options)

    return read


@settings(max_examples=100)
@given(
    separator=st.sampled_from([",", ", ", "\t", " ", "    ", ";", " ; "]),
    decimal_comma=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
    title=st.sampled_from(
        ["", "2025 results", "# a, b; c", "mnu and delta_chi2 from DESI", '5" t']
    ),
    comment=st.sampled_from(["", "#", "# ", "% "]),
    names=st.sampled_from([("mnu", "delta_chi2"), ("MNU", "Delta_Chi2"), ("m_nu [eV]", "Δχ²")]),
    gap=st.sampled_from([None, "", "  ", "# mnu delta_chi2 go on"]),
    extra=st.booleans(),
    quoted=st.booleans(),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(
    read, separator, decimal_comma, newline, mark, title, comment, names, gap, extra, quoted
):
    def line(first, second, other):
        cells = [f'"{cell}"' if quoted else cell for cell in (second, other, first) if cell]
        return separator.join(cells)

    point = "," if decimal_comma and (quoted or "," not in separator) else "."
    rows = [
        line(str(x).replace(".", point), str(y).replace(".", point), "ok" * extra)
        for x, y in zip(X, Y, strict=True)
    ]
    lines = [title, comment + line(*names, "fit" * extra), rows[0], gap, *rows[1:], gap]
    table = read(mark + newline.join(text for text in lines if text is not None))
    assert (table["mnu"].tolist(), table["delta_chi2"].tolist()) == (X, Y)


@pytest.mark.parametrize(
    "text",
    [
        "# mnu delta_chi2\n0,1.5\n0.125,2\n0.25,30.5\n",
        "mnu\t\tdelta_chi2\n0\t1.5\n0.125\t2\n0.25\t30.5\n",
        "mnu against delta_chi2\nmade 2025\n\tmnu\tdelta_chi2\n0\t1.5\n0.125\t2\n0.25\t30.5\n",
        "# mnu, delta_chi2\n0 1.5\n0.125 2\n0.25 30.5\n",
        "sep=;\nmnu;delta_chi2;;\n0;1,5;;\n;;;\n0,125;2;;\n2,5E-01;30,5;;\n",
        ",mnu,delta_chi2\n0,0,1.5\n1,0.125,2\n2,0.25,30.5\n",
        "# mnu delta_chi2\n0 1.5\n# mnu delta_chi2\n0.125 2\n0.25 30.5",
        "mnu delta_chi2\n0 1.5 # best\n1.25D-01 +2\n.25 30.5",
        "mnu\tdelta_chi2\n0\t\t1.5\n0.125\t2\n0.25\t\t30.5\n",
        "mnu,delta_chi2\n0,1.5,\n# mnu,delta_chi2,again\n0.125,2,\n0.25,30.5,\n",
        "# Universit\xe9\nmnu,delta_chi2\n0,1.5\n0.125,2\n0.25,30.5\n".encode("latin-1"),
    ],
)
def test_what_numpy_pandas_fortran_and_spreadsheets_write(read, text):
    assert (read(text)["mnu"].tolist(), read(text)["delta_chi2"].tolist()) == (X, Y)


@pytest.mark.parametrize(
    "rows", ["0 1.5\n0.125 2", "0,1.5\n0.125,2", "0;1,5\n0,125;2", "0 1,5 7\n0,125 2 7"]
)
def test_columns_names_a_file_without_our_header(read, rows):
    table = read(f"Posterior\nx y\n{rows}\n", columns=["mnu", "Likelihood"])
    assert (table["mnu"].tolist(), table["likelihood"].tolist()) == (X[:2], Y[:2])


def test_a_sentence_above_further_columns_is_no_header(read):
    table = read("# made from my own chain\n0 1.5 7\n0.125 2 8\n", columns=["mnu", "likelihood"])
    assert table["likelihood"].tolist() == Y[:2]


def test_a_faulty_first_row_is_not_taken_for_a_title(read):
    with pytest.raises(NumassError, match="line 2: `mnu` is 'n/a'"):
        read("x,y\nn/a,1.5\n0.125,2\n", columns=["mnu", "likelihood"])


BINNED = ["0.01,0,0.02,0.04\n0.03,0.02,0.04,0.36", "0 0.02 0.04\n0.02 0.04 0.36"]


@pytest.mark.parametrize("text", [*BINNED, "x,error,y\n0,0.5,1.5\n0.125,0.6,2", "0,1,2,5\n0,2,3,5"])
def test_columns_must_name_them_all_where_the_second_may_not_be_the_value(read, text):
    with pytest.raises(NumassError, match=r"names 2 columns, but the file has [34] of numbers"):
        read(text, columns=["mnu", "delta_chi2"])
    named = read(BINNED[0], columns=["mnu", "low", "high", "delta_chi2"])
    assert named["delta_chi2"].tolist() == [0.04, 0.36]


def test_either_of_two_curves_side_by_side_is_read_to_its_own_end(read):
    text = "first,,second,\nX,Y,X,Y\n0,1.5,0,7\n0.125,2,0.1,8\n,,0.2,9\n"
    assert read(text, columns=["mnu", "likelihood"])["likelihood"].tolist() == Y[:2]
    assert read(text, columns=["x", "y", "mnu", "likelihood"])["likelihood"].tolist() == [7, 8, 9]
    with pytest.raises(NumassError, match="line 5: `mnu` is missing"):
        read(text + "0.3,1,0.3,9\n", columns=["mnu", "likelihood"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mnu,delta_chi2\n0,1\n\n0.1,\n", r"line 4: `delta_chi2` is missing"),
        ("mnu delta_chi2\n0 1\n0.1\n", r"line 3: '0.1' does not have 2 values"),
        ("mnu,delta_chi2\n0,1\n0.1,NaN\n", r"line 3: `delta_chi2` is 'NaN'"),
        ("mnu,delta_chi2\n#DIV/0!,1\n0.1,2\n", r"line 2: `mnu` is '#DIV/0!'"),
        ("mnu,delta_chi2\n0,1,2,5\n", r"line 2: .* does not have 2 values"),
        ("mnu\tdelta_chi2\n0.1\t1,234\n", r"line 2: the comma in '1,234' is ambiguous"),
        ("mnu;delta_chi2\n0,1;1.234\n", r"line 2: the comma in '0,1' is ambiguous"),
        ("# c\nmnu,chisq\n0,1\n", r"line 2: the columns are 'mnu', 'chisq'"),
        ("mnu,likelihood,delta_chi2\n0,1,0\n", r"line 1: .*Exactly one"),
        ("mnu (meV),delta_chi2\n0,1\n", r"line 1: `mnu` is in meV. Convert it to eV"),
        ("\nx,y\n0,1\n", r"line 2 is 'x,y', and no line is a header.*`columns`"),
        ("mnu,delta_chi2\n", r"has no rows"),
        ("# likelihood of mnu\n# mnu likelihood n\n0 1 2\n", r"line 1 and line 2 might each be"),
        ("mnu,delta_chi2\n0,1\n".encode("utf-16"), r"UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, text, message):
    with pytest.raises(NumassError, match=rf"my curve\.txt.*{message}"):
        read(text)


def test_a_repeated_value_names_both_lines(read):
    with pytest.raises(NumassError, match=r"line 4: `mnu` = 0\.1 repeats line 2"):
        read("mnu,delta_chi2\n0.1,1\n0.2,2\n0.10,3\n").order("mnu")


def test_a_file_is_read_again_only_when_it_changes(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("mnu,likelihood\n0,1\n")
    first = read_table(path, *GROUPS)
    assert read_table(path, *GROUPS) is first
    path.write_text("mnu,likelihood\n0,2\n")
    os.utime(path, ns=(1, 1))
    assert read_table(path, *GROUPS)["likelihood"][0] == 2
    assert read_table(path, *GROUPS).sha256 != first.sha256


def test_a_missing_or_huge_file_is_refused_unread(tmp_path):
    with pytest.raises(NumassError, match="There is no file"):
        read_table(tmp_path, *GROUPS)
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2 * tables.MEGABYTES * 10**6)
    with pytest.raises(NumassError, match="the limit is 50 MB"):
        read_table(tmp_path / "huge", *GROUPS)


PIECES = ["mnu", "likelihood", "1", "0.5", "-", "e", "nan", "inf", "#", '"', "[", "]", "\0", "é"]
PIECES += [",", ";", "\t", " ", "\n", "\n", "\r", "\x0c", "\x85", "_"]


@settings(max_examples=150)
@given(
    header=st.sampled_from(["", "mnu,likelihood\n", "mnu likelihood\n", "mnu;likelihood\n1;2\n"]),
    pieces=st.lists(st.sampled_from(PIECES), max_size=20),
    columns=st.sampled_from([None, ["mnu", "likelihood"]]),
)
def test_any_text_gives_finite_numbers_or_a_message(read, header, pieces, columns):
    try:
        table = read(header + "".join(pieces), columns=columns)
    except NumassError as error:
        assert "my curve.txt" in str(error)
    else:
        assert np.isfinite([table["mnu"], table["likelihood"]]).all()


def test_a_file_is_read_again_if_it_changes_within_one_tick_of_its_disks_clock(tmp_path):
    path = tmp_path / "a.csv"
    for height in (1, 2):
        path.write_text(f"mnu,likelihood\n0,{height}\n")
        os.utime(path, ns=(1, 1))
        assert read_table(path, *GROUPS)["likelihood"][0] == height
