"""A user's table of matrix elements: a row for each calculation, a column for each isotope."""

import re
from functools import partial
from typing import Any

import numpy as np

from numass_cobaya.arrays import Array
from numass_cobaya.datasets.nme.table import MatrixElements
from numass_cobaya.errors import NumassError
from numass_cobaya.files.tables import TextTable, read_table
from numass_cobaya.files.writing import on_disk
from numass_cobaya.options import bare
from numass_cobaya.physics.decay import ISOTOPES

MOST_CALCULATIONS = 1000
SMALLEST, LARGEST = 1e-6, 100.0
#: The largest standard deviation of ln M. More is likelier a percentage.
WIDEST = 2.0

# Published tables have these too. We hold no phase space for them, so they are passed over.
_OTHER_ISOTOPES = re.compile(
    "ca48|48ca|zr96|96zr|pd110|110pd|cd116|116cd|sn124|124sn|te128|128te|nd148|148nd|nd150|150nd|"
    "sm154|154sm|gd160|160gd|pt198|198pt|th232|232th|u238|238u"
)
_LABELS = ("name", "calculation", "model", "method")
_ERRORS = ("error", "err", "uncertainty", "unc", "sigma", "std")
#: For each column of errors, its isotope and its kind.
_ERROR_COLUMNS = {
    heading: (isotope, kind)
    for isotope in ISOTOPES
    for kind in ("spread", *_ERRORS)
    for spelt in (isotope, re.sub(r"(\D+)(\d+)", r"\2\1", isotope))
    for heading in (f"{spelt}_{kind}", f"{kind}_{spelt}")
}

# Words that make up the names of a spreadsheet's last rows. Those of the first kind are at least
# matrix elements, and a table may consist of them.
_TYPICAL = {"mean", "average", "avg", "median", "min", "minimum", "max", "maximum", "mode"}
_TYPICAL |= {"lowest", "highest", "smallest", "largest", "midrange", "mittelwert", "moyenne"}
_OTHER = {"total", "totals", "subtotal", "sum", "count", "std", "stdev", "stddev", "sd", "dev"}
_OTHER |= {"deviation", "sigma", "σ", "error", "err", "uncertainty", "variance", "var", "rms"}
_OTHER |= {"range", "spread", "scatter", "ratio", "sem", "mad", "iqr", "percentile", "quartile"}
_FILLERS = {"st", "standard", "geometric", "arithmetic", "weighted", "grand", "overall", "value"}
_FILLERS |= {"values", "of", "the", "all", "s", "d", "p", "relative", "rel", "log", "ln", "nme"}


def read_file(path: object) -> MatrixElements:
    """The table in a file."""
    table = read_table(path, optional=dict.fromkeys([*ISOTOPES, *_ERROR_COLUMNS], ""))
    if len(table.lines) > MOST_CALCULATIONS:
        raise NumassError(
            f"{table.path} has {len(table.lines)} rows. Keep {MOST_CALCULATIONS} or fewer."
        )
    names, families = _labels(table)
    _check_names(table, names)
    given = {name: table[name] for name in ISOTOPES if name in table.numbers}
    for isotope, values in given.items():
        table.require(
            isotope,
            np.isnan(values) | ((values > SMALLEST) & (values < LARGEST)),
            f"Give |M| between 0 and {LARGEST:g}, or an empty cell if the calculation has none.",
        )
    spreads = _spreads(table)
    medians = {name: values for name, values in given.items() if np.isfinite(values).any()}
    rows = np.transpose(list(medians.values())).reshape(len(names), -1)
    for line in table.lines[np.isnan(rows).all(axis=1)][:1]:
        raise NumassError(f"{table.path}, line {line} has no value. Put # before the line.")
    _check_no_statistics(table, rows)
    stated = {name: one for name, one in zip(names, families, strict=False) if one}
    return MatrixElements.of_user(
        table.path, names, medians, spreads, stated_families=stated, sha256=table.sha256
    )


def read_frame(frame: Any) -> MatrixElements:
    """The same from a data frame, under the same rules."""
    write = partial(frame.to_csv, sep=";", index=frame.index.dtype.kind not in "iu")
    with on_disk(write, "The data frame `nme`") as path:
        return read_file(path).model_copy(update={"name": "the data frame", "sha256": None})


def _spreads(table: TextTable) -> dict[str, Array]:
    """The standard deviation of ln M, for each isotope that has a column of errors."""
    found: dict[str, Array] = {}
    for heading in (name for name in table.numbers if name in _ERROR_COLUMNS):
        isotope, kind = _ERROR_COLUMNS[heading]
        if isotope in found or isotope not in table.numbers:
            raise NumassError(
                f"{table.place}: `{heading}` must be the only column of "
                f"errors of {isotope}, and needs a column {isotope} beside it."
            )
        errors, values = table[heading], table[isotope]
        table.require(
            heading, np.isnan(errors) | np.isfinite(values), f"That row has no {isotope}."
        )
        found[isotope] = np.nan_to_num(errors if kind == "spread" else errors / values)
        table.require(
            heading,
            (found[isotope] >= 0) & (found[isotope] <= WIDEST),
            f"Give {isotope}_spread as the standard deviation of ln M, from 0 to {WIDEST:g}, or "
            f"{isotope}_error as that of M. Neither is a percentage.",
        )
    return found


def _labels(table: TextTable) -> tuple[list[str], list[str]]:
    """The rows' names, and their families if a column has them.

    The names are in the column headed so, or else the first column of text, or are numbers.
    """
    columns, families = [], []
    for position, (heading, cells) in enumerate(table.others):
        plain = bare(heading)
        if _OTHER_ISOTOPES.search(plain) or not any(cells):
            continue
        numbers = any(re.fullmatch(r"[-+\d.,eE]*\d", cell) for cell in cells)
        counting = position == 0 and all(map(str.isdigit, cells))
        known = (*_LABELS, "family", "year", "ref", "reference", "arxiv")
        if numbers and plain not in known and not counting:
            raise NumassError(
                f"{table.place}: the column {heading!r} is unknown. "
                f"Remove it, or name one of: {', '.join(ISOTOPES)}. Errors go under Ge76_error "
                "and its like."
            )
        if plain == "family":
            families = list(cells)
        if plain != "family" or len({*cells} - {""}) == len(cells):
            columns.append(((plain not in _LABELS, numbers, plain == "family"), list(cells)))
    numbered = [str(number + 1) for number in range(len(table.lines))]
    return min(columns, key=lambda one: one[0])[1] if columns else numbered, families


def _check_names(table: TextTable, names: list[str]) -> None:
    seen: dict[str, int] = {}
    words = [set(re.findall(r"[^\W\d_]+", name.casefold())) - _FILLERS for name in names]
    all_typical = all(one and one <= _TYPICAL for one in words)
    for row, (name, own) in enumerate(zip(names, words, strict=True)):
        if "\ufffd" in name:
            raise NumassError(
                f"{table.path}, line {table.lines[row]} is not UTF-8. Save it as that."
            )
        statistic = own <= _TYPICAL | _OTHER if own else re.fullmatch(r"[\d.]+ ?%|s\.d\.?", name)
        if statistic and not all_typical:
            raise table.fault(row, f"{name!r} is no calculation. Remove it.")
        if (first := seen.setdefault(name.casefold(), row)) != row or not name:
            problem = (
                f"{name!r} repeats line {table.lines[first]}" if name else "the name is missing"
            )
            raise table.fault(row, f"{problem}. Give each row its own name.")


def _check_no_statistics(table: TextTable, rows: Array) -> None:
    """Refuse a row near the end that sums up those above it, under whatever name or none."""
    for last in range(max(3, len(rows) - 5), len(rows)):
        given = np.isfinite(rows[last]) & (np.isfinite(rows[:last]).sum(axis=0) > 1)
        above, row = rows[:last, given], rows[last, given]
        decimals = next((places for places in range(6) if (row.round(places) == row).all()), 6)
        # With fewer digits, or a row that merely repeats, the agreement could well be chance.
        if len(row) * (decimals + 1) < 3 or (above == row).all(axis=1).any():
            continue
        statistics = {"mean": np.nanmean(above, axis=0), "sum": np.nansum(above, axis=0)}
        statistics["standard deviation"] = np.nanstd(above, axis=0, ddof=1)
        for kind, values in statistics.items():
            if (abs(values - row) <= 0.501 * 10.0**-decimals).all():
                raise NumassError(
                    f"{table.path}, line {table.lines[last]} is the {kind} of the rows above it. "
                    "Remove it, or if it is a calculation after all, move it to the top."
                )
