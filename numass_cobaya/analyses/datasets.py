"""The built-in results, each with its checks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from numass_cobaya import notation
from numass_cobaya.arrays import Array
from numass_cobaya.datasets import catalog, oscillations, stated
from numass_cobaya.errors import choose
from numass_cobaya.physics.masses import ORDERINGS
from numass_cobaya.physics.mixing import phase_free_masses
from numass_cobaya.quantities import quantity
from numass_cobaya.results import BaseResult, Result, Table
from numass_cobaya.statistics import belts, limits
from numass_cobaya.statistics.shapes import Gaussian, Shape

# DESI's analysis of the orderings takes its splittings from this release, without the offset.
_RELEASE = "6.0"
_LIGHTEST = np.linspace(0, 1, 10001)
_METHODS = {
    "bayesian": "Bayesian",
    "wilks": "Wilks",
    "feldman_cousins": "Feldman-Cousins",
    "lokhov_tkachov": "Lokhov-Tkachov",
}
_HEADER = ["Data set", "Published", "Ours", "Method", "Tolerance", "Source"]
_MARKS = "~ The likelihood's shape is approximate.  ? A number is not confirmed in its source."


@dataclass(frozen=True)
class Check(catalog.Published):
    """A number that a source publishes, beside ours."""

    #: ``half_life``, a mass, ``bayes_factor`` or ``delta_chi2``.
    quantity: str
    unit: str
    published: float
    ours: float

    @property
    def statement(self) -> str:
        """The published number in words."""
        value = f"{self.published:g} {self.unit}".replace("e+", "e").strip()
        bound = "T >" if self.quantity == "half_life" else f"{quantity(self.quantity).symbol} <"
        condition = (
            f", {self.ordering}" if self.ordering else f", from {self.above:g}" * (self.above > 0)
        )
        return {
            "limit": f"{bound} {value}{condition}",
            "sensitivity": f"sensitivity {value}",
            "odds": f"odds of {value}",
            "delta_chi2": f"Δχ² = {value} between orderings",
            "deviation": f"σ(Σ) = {value}",
            "distance": f"{value} below {self.above:g} eV",
        }[self.what]

    def cells(self) -> list[str]:
        level = f"{notation.percent(self.level)} " if self.level else ""
        return [
            self.statement,
            notation.Typeset(notation.rounded(self.ours, 3)),
            level + _METHODS[self.method],
            "not met" if self.tolerance is None else notation.percent(self.tolerance),
        ]


class Dataset(Result):
    """One built-in result."""

    likelihood: str
    dataset: str
    isotope: str | None
    #: Keys in the package's bibliography, and each in a few words.
    sources: list[str]
    citations: list[str]
    #: How the likelihood was obtained.
    origin: str
    contains: list[str]
    #: Whether the likelihood's shape is our choice.
    approximate: bool
    #: The numbers that were not read in their source.
    unconfirmed: list[str]
    limits: list[Check]

    def headline(self) -> str:
        return f"{self.likelihood} {self.dataset}. {self.origin}"

    def rows(self) -> Iterator[list[str]]:
        """Its lines in the table of all results."""
        marks = "~" * self.approximate + "?" * bool(self.unconfirmed)
        name, source = f"{self.likelihood} {self.dataset} {marks}".strip(), self.citations[0]
        for cells in [check.cells() for check in self.limits] or [["profiles", "", "", ""]]:
            yield [name, *cells, source]
            name = source = ""

    def details(self) -> Iterator[str]:
        """What the table has no room for."""
        for title, items in {
            "Sources": self.citations,
            "Contains": self.contains,
            "Unconfirmed": self.unconfirmed,
        }.items():
            if items:
                yield f"{title}: {'; '.join(items)}."
        yield from (f"On {check.statement}: {check.note}" for check in self.limits if check.note)

    def parts(self) -> Iterator[str | Table]:
        yield from self.details()
        yield Table("checks", "", _HEADER, list(self.rows()), self["limits"])


class Datasets(BaseResult, list[Dataset], init=False):
    """A list of built-in results, which prints as a table."""

    def headline(self) -> str:
        return "Built-in results, and how well we give back what their sources publish."

    def to_dict(self) -> dict[str, Any]:
        return {"datasets": [one.to_dict() for one in self]}

    def parts(self) -> Iterator[str | Table]:
        numbers = [
            {"likelihood": one.likelihood, "dataset": one.dataset} | check
            for one in self
            for check in one["limits"]
        ]
        yield Table("checks", "", _HEADER, [row for one in self for row in one.rows()], numbers)
        yield _MARKS
        if len({one.likelihood for one in self}) > 1:
            yield "`numass datasets LIKELIHOOD` says how each was obtained, and what it contains."
            return
        yield from (" ".join([one.headline(), *one.details()]) for one in self)


def list_datasets(likelihood: str | None = None) -> Datasets:
    """Every built-in result, or those of one likelihood class.

    Each one's ``limits`` hold a ``published`` number beside ``ours``, which is computed now from
    the likelihood that runs use.
    """
    families = catalog.families()
    if likelihood is not None:
        families = [choose(likelihood.removeprefix("numass_cobaya."), families, what="likelihood")]
    return Datasets(_describe(one) for name in families for one in catalog.entries(name).values())


def _describe(entry: catalog.Entry) -> Dataset:
    return Dataset(
        likelihood=entry.family,
        dataset=entry.dataset,
        isotope=entry.form.get("isotope"),
        sources=entry.sources,
        citations=[catalog.citation(key) for key in entry.sources],
        origin=entry.origin,
        contains=sorted(entry.data() - {entry.label}),
        approximate=entry.approximate,
        unconfirmed=entry.unconfirmed,
        limits=[_check(entry, published) for published in entry.published],
    )


def _check(entry: catalog.Entry, published: catalog.Published) -> Check:
    """One number, from the likelihood that a fit or a profile would use."""
    measured = (
        "rate" if "isotope" in entry.form else "m_beta2" if entry.family == "KATRIN" else "mnu"
    )
    loaded = stated.load(stated.built_in(entry), measured)
    shape = loaded.shape if published.method == "bayesian" else loaded.profile or loaded.shape
    if published.what in ("limit", "sensitivity"):
        limit = _limit(shape.simulate(0.0) if published.what == "sensitivity" else shape, published)
        name, unit, ours = {
            "rate": ("half_life", "yr", 1 / limit),
            "m_beta2": ("m_beta", "eV", math.sqrt(limit)),
            "mnu": (published.of or "mnu", "eV", limit),
        }[measured]
    else:
        name, unit, ours = _figure(shape, published)
    return Check(name, unit, published.value, float(ours), **vars(published))


def _limit(shape: Shape, published: catalog.Published) -> float:
    level = published.level
    assert level is not None
    if published.ordering:
        sums = _sums(published.ordering)
        lightest = limits.quantile(_LIGHTEST, np.exp(shape(sums)), level)
        return lightest if published.of else np.interp(lightest, _LIGHTEST, sums)
    if published.method == "bayesian":
        return limits.bayesian_limit(shape, level, start=published.above)
    if published.method == "wilks":
        return limits.wilks_limit(shape, level)
    assert isinstance(shape, Gaussian)
    belt = belts.feldman_cousins if published.method == "feldman_cousins" else belts.lokhov_tkachov
    return shape.sigma * float(belt(np.asarray(shape.mean / shape.sigma), level)[1])


def _figure(shape: Shape, published: catalog.Published) -> tuple[str, str, float]:
    """The quantity, the unit and the value of a number that is no limit."""
    if published.what in ("odds", "delta_chi2"):
        normal, inverted = (shape(_sums(ordering)) for ordering in ORDERINGS)
        if published.what == "delta_chi2":
            return "delta_chi2", "", 2 * (normal.max() - inverted.max())
        return "bayes_factor", "", np.trapezoid(np.exp(normal)) / np.trapezoid(np.exp(inverted))
    x = np.linspace(-1 if isinstance(shape, Gaussian) and shape.signed else 0, 1, 20001)
    density = np.exp(shape(x))
    mean = np.average(x, weights=density)
    deviation = math.sqrt(np.average((x - mean) ** 2, weights=density))
    if published.what == "deviation":
        return "mnu", "eV", deviation
    return "mnu", "σ", (published.above - mean) / deviation


def _sums(ordering: str) -> Array:
    inverted = ORDERINGS.index(ordering)
    best = oscillations.built_in(_RELEASE).best(inverted)
    return phase_free_masses(_LIGHTEST, best, inverted=inverted)["mnu"]
