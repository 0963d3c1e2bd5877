"""What a profile returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from numass_cobaya import notation
from numass_cobaya.analyses.robustness.profile.parabola import Parabola
from numass_cobaya.notation import Typeset
from numass_cobaya.quantities import quantity
from numass_cobaya.results import SIMULATED, FrameResult, Table, plain


@dataclass(frozen=True)
class ProfileInterval:
    """One ordering's Feldman–Cousins interval. Masses are in eV."""

    #: None if it is withheld. An upper end of None is no limit.
    interval: tuple[float, float | None] | None
    #: The scatter of each end, where it rests on a finite chain or on simulated experiments.
    interval_error: tuple[float | None, float | None] | None
    #: Whether the interval reaches the ``boundary``, the least value that the mass can have.
    at_boundary: bool
    boundary: float
    best: float | None
    chi2_min: float | None
    #: Δχ² at the lower and the upper end.
    critical_delta_chi2: tuple[float, float]
    #: Where those come from: ``Gaussian``, ``Wilks``, ``exact sums`` or ``simulated experiments``.
    method: str
    #: How many σ the best fit lies above the boundary, or the parabola's centre below it.
    distance: float
    parabola: Parabola | None
    #: The half-life in years at the upper end, for each isotope with a search.
    half_lives: dict[str, float]

    def text(self, mass: str, *, named: bool = False) -> str:
        """The interval as people quote it."""
        if self.interval is None:
            return "not quoted"
        low, high = self.interval
        errors = self.interval_error or (None, None)
        return notation.limit(
            None if self.at_boundary else low, high, errors=errors, of=mass, named=named
        )

    def basis(self) -> str:
        """What the critical values rest on."""
        if self.method != "Gaussian" or not (self.parabola and self.interval):
            return self.method
        variable = self.parabola.variable
        symbol = "m_ee²" if variable == "m_ee2" else quantity(variable).symbol
        if self.parabola.centre is None or self.parabola.width is None:
            return Typeset(f"straight in {symbol}")
        centre, width = map(notation.rounded, (self.parabola.centre, self.parabola.width))
        return Typeset(f"Gaussian, {symbol} = {centre} ± {width}")


class Profile(FrameResult):
    """The profile of one mass. ``frame`` has a row for each value of it in each ordering."""

    parameter: str
    level: float
    #: By ordering.
    intervals: dict[str, ProfileInterval]
    #: The least χ² of the inverted ordering, less that of the normal one.
    delta_chi2: float | None
    delta_chi2_error: float | None
    delta_chi2_without_offset: float | None
    #: The likelihoods whose own parameters are integrated out, and not profiled.
    marginal: list[str]
    #: The parameters whose Gaussian priors count as measurements.
    constraints: list[str]
    #: Whether any of the data are expected, and not measured.
    simulated: bool
    withheld: dict[str, str]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        found = super().to_dict()
        del found["frame"]
        for ordering, entry in found.pop("intervals").items():
            rows = self.frame[self.frame["ordering"] == ordering]
            found[ordering] = entry | {"curve": plain(rows[["value", "delta_chi2"]])}
        return found

    @property
    def basis(self) -> str:
        """What was computed."""
        return "partly marginal likelihood" if self.marginal else "profile likelihood"

    def headline(self) -> str:
        answers = ", ".join(
            f"{entry.text(self.parameter, named=True)} ({ordering})"
            for ordering, entry in self.intervals.items()
        )
        lead = f"At {notation.percent(self.level)} confidence, from a {self.basis}"
        return Typeset(f"{SIMULATED * self.simulated}{lead}: {answers}.")

    def parts(self) -> Iterator[str | Table]:
        yield self._intervals()
        if self.delta_chi2 is not None:
            delta = notation.decimal(self.delta_chi2, self.delta_chi2_error)
            text = f"Δχ², inverted less normal: {delta}"
            if (without := self.delta_chi2_without_offset) is not None:
                text += f", or {notation.decimal(without)} without the oscillation fit's offset"
            yield Typeset(
                f"{text}. Each interval takes its ordering as true, and so does not test it."
            )

    def _intervals(self) -> Table:
        rows, numbers = [], []
        isotopes = list({name: 0 for one in self.intervals.values() for name in one.half_lives})
        for ordering, one in self.intervals.items():
            masses = [self._mass(value) for value in (one.best, one.boundary)]
            chi2 = "" if one.chi2_min is None else notation.decimal(one.chi2_min, places=2)
            lives = [_half_life(one.half_lives.get(name)) for name in isotopes]
            rows.append([ordering, one.text(self.parameter), *masses, chi2, one.basis(), *lives])
            low, high = one.interval or (None, None)
            row = {"ordering": ordering, "level": self.level, "low": low, "high": high}
            keys = ("at_boundary", "best", "chi2_min", "method")
            numbers.append(row | {key: getattr(one, key) for key in keys})
        symbol = quantity(self.parameter).symbol
        caption = (
            f"{notation.percent(self.level)} Feldman–Cousins intervals on {symbol}, from a "
            f"{self.basis}{' of simulated data' * self.simulated}"
        )
        header = ["", "interval", "best fit", "boundary", Typeset("least χ²"), "critical value"]
        header += [Typeset(f"T_1/2({name}) at the limit") for name in isotopes]
        return Table("profile", Typeset(caption), header, rows, numbers)

    def _mass(self, value: float | None) -> str:
        if value is None:
            return ""
        value = round(value, 6)
        return notation.limit(value, value, of=self.parameter) if value else "0"


def _half_life(years: float | None) -> str:
    return "" if years is None else Typeset(f"{notation.rounded(years)} yr")
