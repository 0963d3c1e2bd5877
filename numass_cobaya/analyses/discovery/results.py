"""What ``discovery``, ``discovery_curve`` and ``exposure_needed`` return."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from numass_cobaya import notation
from numass_cobaya.datasets.planned import Search
from numass_cobaya.notation import Typeset
from numass_cobaya.physics.masses import ORDERINGS
from numass_cobaya.results import FrameResult, Result, Table, plain

#: Under ``normal``, ``inverted`` and ``combined``. None where the run lacks or withholds it.
ByOrdering = dict[str, float | None]

CURVE_COLUMNS = ("search", "isotope", "ordering", "exposure", "background", "probability", "error")


def by_ordering(values: Mapping[str, Any]) -> ByOrdering:
    return dict.fromkeys((*ORDERINGS, "combined")) | {k: float(v) for k, v in values.items()}


@dataclass(frozen=True)
class Setup:
    """A search, apart from its exposure."""

    name: str
    isotope: str
    given: dict[str, float]
    signal_efficiency: float
    #: In keV, if the resolution is given.
    window_width: float | None

    @classmethod
    def of(cls, one: Search) -> "Setup":
        given = one.model_dump(exclude_none=True, exclude={"name", "isotope"})
        return cls(one.name, one.isotope, given, one.signal_efficiency, one.window_width)

    def __str__(self) -> str:
        window = f" in a window of {self.window_width:.3g} keV" if self.window_width else ""
        return f"{self.name}: {self.isotope}, efficiency {self.signal_efficiency:.3g}{window}"


@dataclass(frozen=True)
class SearchChance(Setup):
    """A search at one exposure, in kg yr of the isotope, and its chance of a discovery."""

    exposure: float
    #: In counts.
    background: float
    background_sigma: float
    #: The half-life in yr that half of all such searches would discover at 3σ.
    sensitivity: float
    probability: ByOrdering
    probability_error: ByOrdering
    counts_needed: ByOrdering

    def __str__(self) -> str:
        share = self.given.get("enrichment")
        detector = f" in {self.exposure / share:.5g} kg yr of detector" if share else ""
        error = f" ± {self.background_sigma:.3g}" if self.background_sigma else ""
        return (
            f"{super().__str__()}, {self.exposure:.5g} kg yr{detector}, {self.background:.4g}"
            f"{error} background counts, 3σ sensitivity {notation.rounded(self.sensitivity)} yr"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Basis:
    """What the numbers rest on."""

    root: str
    orderings: list[str]
    assumes: str = "majorana"
    #: The rule's ``text``, and its fields.
    rule: dict[str, Any]
    converged: bool
    nme_calculations: list[str]
    withheld: dict[str, str]
    notes: list[str]

    def _shown(self, values: ByOrdering) -> list[str]:
        """The orderings that have a number. With one ordering, ``combined`` would repeat it."""
        names = [name for name, value in values.items() if value is not None]
        return [name for name in names if name != "combined" or len(self.orderings) > 1]

    @property
    def _caption(self) -> str:
        return f"Probability of a discovery, for {self.rule['text']}"


def _cells(values: ByOrdering, errors: ByOrdering, names: list[str]) -> list[str]:
    # Without its error, a discovery must still not be called certain, or impossible.
    return [notation.chance(values[n] or 0.0, errors[n] or 1e-4) for n in names]


class Discovery(Basis, Result):
    """The ``probability`` that at least one of the ``searches`` makes a discovery."""

    probability: ByOrdering
    probability_error: ByOrdering
    searches: list[SearchChance]

    def headline(self) -> str:
        names = self._shown(self.probability)
        cells = _cells(self.probability, self.probability_error, names)
        each = ", ".join(f"{cell} ({name})" for name, cell in zip(names, cells, strict=True))
        several = " in at least one search" * (len(self.searches) > 1)
        return Typeset(f"The chance of a discovery{several} is {each or 'not quoted'}.")

    def parts(self) -> Iterator[str | Table]:
        yield from map(str, self.searches)
        found = [(one.name, one.probability, one.probability_error) for one in self.searches]
        found += [("at least one", self.probability, self.probability_error)] * (len(found) > 1)
        names = self._shown(self.probability)
        rows = [[label, *_cells(values, errors, names)] for label, values, errors in found]
        numbers = [
            {"search": label, "ordering": name, "probability": values[name], "error": errors[name]}
            for label, values, errors in found
            for name in names
        ]
        yield Table("probability", self._caption, ["search", *names], rows, numbers)


class DiscoveryCurve(Basis, FrameResult):
    """A row for each search, ordering and exposure.

    The columns are ``search``, ``isotope``, ``ordering``, ``exposure``, ``background``,
    ``probability`` and, if it was asked for, ``error``.
    """

    @property
    def attrs(self) -> dict[str, Any]:
        return {one.name: plain(getattr(self, one.name)) for one in fields(Basis)}

    def _points(self) -> list[dict[str, Any]]:
        points: dict[tuple[Any, ...], dict[str, Any]] = {}
        for row in self.frame.to_dict("records"):
            at = {key: row[key] for key in ("search", "isotope", "exposure", "background")}
            empty = {"probability": by_ordering({}), "probability_error": by_ordering({})}
            point = points.setdefault(tuple(at.values()), at | empty)
            point["probability"][row["ordering"]] = row["probability"]
            point["probability_error"][row["ordering"]] = row.get("error")
        return list(points.values())

    def to_dict(self) -> dict[str, Any]:
        return {"curve": self._points()} | self.attrs

    def headline(self) -> str:
        low, high = self.frame["probability"].agg(["min", "max"])
        return f"The chance of a discovery runs from {low:.0%} to {high:.0%}."

    def parts(self) -> Iterator[Table]:
        points = self._points()
        names = [name for name, value in points[0]["probability"].items() if value is not None]
        names = self._shown(points[0]["probability"]) or names
        rows = [
            [
                *(one["search"], one["isotope"], f"{one['exposure']:.4g}"),
                f"{one['background']:.4g}",
                *_cells(one["probability"], one["probability_error"], names),
            ]
            for one in points
        ]
        header = ["search", "isotope", "exposure / kg yr", "background counts", *names]
        yield Table("curve", self._caption, header, rows, self.frame)


class ExposureNeeded(Basis, Result):
    """The least ``exposure``, in kg yr of the isotope, that reaches ``chance``."""

    exposure: ByOrdering
    exposure_error: ByOrdering
    #: The running time of the search's own detector, if its mass is given.
    years: ByOrdering
    chance: float
    searches: list[Setup]

    def _needed(self, name: str) -> Typeset:
        return notation.number(self.exposure[name] or 0.0, self.exposure_error[name])

    def headline(self) -> str:
        each = ", ".join(f"{self._needed(n)} kg yr ({n})" for n in self._shown(self.exposure))
        return Typeset(f"A chance of {self.chance:g} needs {each or 'more than any exposure'}.")

    def parts(self) -> Iterator[str | Table]:
        (one,) = self.searches
        yield str(one)
        rows, numbers = [], []
        for name in self._shown(self.exposure):
            years = self.years[name]
            time = f"{years:.3g} yr of this detector" if years else ""
            rows.append([name, self._needed(name), time])
            found = {"exposure": self.exposure[name], "error": self.exposure_error[name]}
            numbers.append({"ordering": name} | found | {"years": years})
        caption = f"The least exposure, for {self.rule['text']}"
        yield Table("exposure", caption, ["", f"kg yr of {one.isotope}", ""], rows, numbers)
