"""Whether two records describe the same data or posterior, to compare, resume or refit runs."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from numass_cobaya.errors import NumassError
from numass_cobaya.record.likelihoods import Curve, LikelihoodRecord
from numass_cobaya.record.schema import Record

_THEORY = ("orderings", "nature", "mass_parameter", "inverted_boost", "truth", "oscillations")
# Options of ours that only say where a curve or an offset came from.
_ORIGINS = {"chain", "run", "ordering_offset"}
# In ln L. It is above a change of quadrature or of machine, and below the usual error of ln Z.
_CLOSE = 1e-3


def changed_part(old: Record, new: Record) -> str | None:
    """The first part of the model that differs. Labels, proposals and files' paths may."""
    for name in old.likelihoods | new.likelihoods:
        one, other = old.likelihoods.get(name), new.likelihoods.get(name)
        if not (one and other and same_data(one, other)):
            return f"likelihood `{name}`"
    before, after = dict(_parts(old, new)), dict(_parts(new, old))
    if "other_theories" not in old.model_fields_set:
        before |= {name: after[name] for name in after if name.startswith("theory `")}
    changed = (name for name in before | after if not _same(before.get(name), after.get(name)))
    return next(changed, None)


def check_same_files(old: Record, new: Record, action: str) -> None:
    """Refuse to go on with a run, if a file that both records name has changed."""
    before = old.hashes()
    for path, sha in new.hashes().items():
        if before.get(path, sha) != sha:
            raise NumassError(
                f"{path} has changed since the run was made. Put the old file back to {action}, "
                "or start a new run."
            )


def _parts(record: Record, other: Record) -> Iterator[tuple[str, Any]]:
    for name, options in record.other_theories.items():
        yield f"theory `{name}`", options
    for name, text in record.priors.items():
        yield f"prior `{name}`", text
    for name, one in record.parameters.items():
        # The deviates of the matrix elements follow from their table, which is compared below.
        spare = name.startswith("nme_z_") and name not in other.parameters
        if spare or (one.prior is None and one.value is None):
            continue
        yield f"parameter `{name}`", [one.value, one.prior and one.density]
    theory = record.theory
    yield "model of the neutrinos", [getattr(theory, name) for name in _THEORY]
    if theory.majorana:
        table = theory.matrix_elements.with_gaps_filled().model_dump(exclude={"name"})
        yield "set of matrix elements", [table, theory.nme_rows]
    yield "normalisation of its external priors", theory.prior_odds_removed


def same_data(one: LikelihoodRecord, other: LikelihoodRecord) -> bool:
    """Whether two likelihoods are the same, under any name and wherever their files lay."""
    options = one.options.keys() | other.options.keys()
    if one.curve or one.ordering_offset is not None:
        # Where the record holds the numbers themselves, a release may have added options.
        options = (one.options.keys() & other.options.keys()) - _ORIGINS
    if one.isotope:
        options.discard("isotope")  # The record has it in one spelling.

    def identity(of: LikelihoodRecord) -> list[Any]:
        typed = list(map(of.options_by_hash.get, options))
        hashes = None if of.curve else sorted(of.files.values())
        return [of.kind, of.isotope, of.ordering_offset, of.expected, typed, hashes]

    # A curve also shows another truth, and a built-in result that a later release has corrected.
    curves = one.curve and other.curve and (one.curve, other.curve)
    agree = not curves or (_lies_on(*curves) and _lies_on(*curves[::-1]))
    return agree and _same(identity(one), identity(other))


def _lies_on(curve: Curve, other: Curve) -> bool:
    there = np.interp(curve.x, other.x, other.log_likelihood)
    return np.allclose(curve.log_likelihood, there, rtol=_CLOSE, atol=_CLOSE, equal_nan=True)


def _same(one: Any, other: Any) -> bool:
    """Equal, up to the rounding by which two machines differ."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-6) or (math.isnan(one) and math.isnan(other))
    return bool(one == other)
