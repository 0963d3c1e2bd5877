"""The theory's option ``nme``: a built-in table, a file, a data frame or a mapping."""

import os
import reprlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from numass_cobaya.datasets.nme import files
from numass_cobaya.datasets.nme.table import MatrixElements
from numass_cobaya.errors import NOT_STORED, NumassError
from numass_cobaya.files.stamps import as_path
from numass_cobaya.files.yaml_files import read_built_in
from numass_cobaya.options import Options, parse
from numass_cobaya.physics.decay import isotope_name

_BUILT_IN = ("rmp2023", "caldwell2017")
_EXAMPLE = "{Ge76: {median: 2.6, spread: 0.4}}"


class _Element(Options):
    median: Annotated[float, Field(gt=files.SMALLEST, lt=files.LARGEST)]
    spread: Annotated[float, Field(ge=0, le=files.WIDEST)] = 0.0


def load(nme: object) -> MatrixElements:
    """The table that ``nme`` stands for, with its gaps filled."""
    if not isinstance(nme, Mapping):
        return _table(nme)
    given = {key: value for key, value in nme.items() if key != "correlation"}
    if "table" not in given:
        table, ordered = _stated(given), True
    elif len(given) == 1:
        table, ordered = _table(given["table"]), False
    else:
        raise NumassError("Beside `table`, `nme` takes only `correlation`. Remove the rest.")
    matrix = _correlation(nme.get("correlation"), table.isotopes, ordered=ordered)
    return table.model_copy(update={"correlation": matrix})


@cache
def _built_in(name: str) -> MatrixElements:
    fields = read_built_in(Path(__file__).with_name(f"{name}.yaml"))
    return MatrixElements(name=name, **fields).with_gaps_filled()


def _table(nme: object) -> MatrixElements:
    if hasattr(nme, "to_csv"):
        return files.read_frame(nme)
    if nme is True:
        raise NumassError(f"`nme` {NOT_STORED}")
    if (name := str(nme).strip().casefold()) in _BUILT_IN:
        return _built_in(name)
    if not isinstance(nme, str | os.PathLike) or not (nme and os.path.isfile(as_path(nme))):  # noqa: PTH113
        raise NumassError(
            f"`nme` is {nme!r}. Choose one of: {', '.join(_BUILT_IN)}, or the path of a table, in "
            f"full or from {Path.cwd()}, or a mapping such as {_EXAMPLE}."
        )
    return files.read_file(nme)


def _stated(given: Mapping[Any, Any]) -> MatrixElements:
    """A table of one row, from each isotope's median and spread."""
    elements: dict[str, _Element] = {}
    for key, value in given.items():
        try:
            isotope = isotope_name(key)
        except NumassError as error:
            raise NumassError(f"`nme` takes isotopes and `correlation`. {error}") from None
        if isotope in elements:
            raise NumassError(f"`nme` has {isotope} twice. Remove one.")
        fields = {"median": value} if isinstance(value, int | float) else value
        elements[isotope] = parse(_Element, fields, name=f"nme.{key}")
    if not elements:
        raise NumassError(f"`nme` names no isotope. Give it as {_EXAMPLE}.")
    medians = {isotope: [one.median] for isotope, one in elements.items()}
    spreads = {isotope: [one.spread] for isotope, one in elements.items()}
    return MatrixElements.of_user("the input", ["stated elements"], medians, spreads)


def _correlation(given: Any, isotopes: Sequence[str], *, ordered: bool) -> list[list[float]] | None:
    """The matrix, or None for the identity. ``ordered``: the user has set the isotopes' order."""
    size, identity = len(isotopes), np.eye(len(isotopes))
    try:
        if hasattr(given, "items"):  # a mapping or a data frame
            matrix = _from_pairs(given, isotopes)
        elif np.ndim(given) == 0:
            matrix = np.where(identity, 1.0, 0.0 if given is None else float(given))
        elif ordered or size < 3:
            matrix = np.array(given, dtype=float)
        else:
            raise NumassError(
                "With a table, give `correlation` as one number or by name, as in "
                "{Ge76: {Xe136: 0.8}}, so that the order of the isotopes cannot be mistaken."
            )
    except NumassError:
        raise
    except (TypeError, ValueError, AttributeError):
        matrix = np.empty(0)
    if matrix.shape != identity.shape:
        problem = f"Give one number, or a {size} × {size} matrix for {', '.join(isotopes)}"
    elif not (abs(matrix) <= 1).all():
        problem = "A correlation lies between −1 and 1"
    elif not np.allclose(matrix, matrix.T) or not np.allclose(matrix.diagonal(), 1):
        problem = "The matrix must be symmetric, with ones on its diagonal"
    elif np.linalg.eigvalsh(matrix)[0] < -1e-9:
        problem = "No distribution has these correlations: the matrix has a negative eigenvalue"
    else:
        return None if (matrix == identity).all() else matrix.tolist()
    raise NumassError(f"`nme.correlation` is {reprlib.repr(given)}. {problem}.")


def _from_pairs(given: Mapping[Any, Any], isotopes: Sequence[str]) -> Any:
    matrix = np.full((len(isotopes),) * 2, np.nan)
    for first, partners in given.items():
        for second, value in partners.items():
            pair = [isotope_name(first), isotope_name(second)]
            for name in set(pair).difference(isotopes):
                raise NumassError(f"`nme.correlation` names {name}, which has no elements.")
            matrix[isotopes.index(pair[0]), isotopes.index(pair[1])] = float(value)
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    return np.where(np.isnan(matrix), np.eye(len(isotopes)), matrix)
