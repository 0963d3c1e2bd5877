"""What ``mee`` returns."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from numass_cobaya import notation
from numass_cobaya.analyses.mee.published import PublishedRange
from numass_cobaya.arrays import Array
from numass_cobaya.datasets import catalog
from numass_cobaya.datasets.nme import DecayModel
from numass_cobaya.results import Result, Table

#: Each prior's attribute, and its heading.
PRIORS = {"flat_in_m_ee": "flat in m_ee", "flat_in_rate": "flat in the rate"}


def by_name(values: Array, decay: DecayModel) -> dict[str, Any]:
    """One value for each calculation in use."""
    return dict(zip((decay.table.names[row] for row in decay.rows), values.tolist(), strict=True))


def range_of(limits: Array, decay: DecayModel, isotopes: list[str]) -> tuple[float, float]:
    """The least and the largest limit. Estimated elements count only if there are no others."""
    own = decay.published(isotopes)
    kept = limits[own] if own.any() else limits
    return float(kept.min()), float(kept.max())


@dataclass(frozen=True)
class Credible:
    """Upper limits in eV under one prior."""

    calculations: dict[str, float]
    #: The sampling error of each. It is zero where nothing has to be integrated out.
    errors: dict[str, float]
    range: tuple[float, float]


class MeeLimits(Result):
    """What ``mee`` returns. Masses are in eV, and a limit that the data do not set is NaN."""

    #: The upper limit under each calculation: by profile, or from the half-life that was given.
    calculations: dict[str, float]
    #: The least and the largest of these, over the calculations that are not ``filled``.
    range: tuple[float, float]
    #: The calculations that lack an isotope in use, and have an estimate in its place.
    filled: list[str]
    searches: list[str]
    nme: str
    g_A: float
    #: These are None, or empty, for a half-life that was given.
    level: float | None = None
    method: str | None = None
    #: The sampling error of each limit by profile. It is zero unless experiments are simulated.
    errors: dict[str, float] = field(default_factory=dict)
    #: The lower end of the profile's interval, under each calculation for which it is above zero.
    lower: dict[str, float] = field(default_factory=dict)
    flat_in_m_ee: Credible | None = None
    flat_in_rate: Credible | None = None
    #: What the collaborations themselves quote.
    published: list[PublishedRange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, limits: Array, decay: DecayModel, isotopes: list[str], **more: Any) -> "MeeLimits":
        """From the limit under each calculation in use, and ``more`` fields."""
        filled = [
            name for name, own in by_name(decay.published(isotopes), decay).items() if not own
        ]
        notes = [one.reason for one in more["published"] if one.reason] + more.pop("notes")
        if filled:
            every = len(filled) == len(limits)
            notes.append(
                "Rows marked `filled` lack an isotope, whose element is estimated. "
                + ("They are all that there is." if every else "The range leaves them out.")
            )
        span = range_of(limits, decay, isotopes)
        return cls(by_name(limits, decay), span, filled, nme=decay.table.name, notes=notes, **more)

    def headline(self) -> str:
        at = f" at {notation.percent(self.level)} ({self.method})" if self.level else ""
        start = f"From {', '.join(map(catalog.title, self.searches))}: "
        if len(self.lower) == len(self.calculations):
            own = [end for name, end in self.lower.items() if name not in self.filled]
            interval = _limit(self.range[1], lower=min(own or self.lower.values()))
            return f"{start}m_ee is {interval}{at}."
        return f"{start}m_ee {_span(self.range)}{at}."

    def parts(self) -> Iterator[str | Table]:
        priors = {key: one for key in PRIORS if (one := getattr(self, key))}
        numbers, rows = [], []
        for name, upper in self.calculations.items():
            own = {key: (one.calculations[name], one.errors[name]) for key, one in priors.items()}
            numbers.append(
                {"calculation": name, "limit": upper, "lower": self.lower.get(name, 0.0)}
            )
            numbers[-1] |= {key: pair[0] for key, pair in own.items()}
            numbers[-1] |= {f"{key}_error": pair[1] for key, pair in own.items()}
            numbers[-1]["filled"] = name in self.filled
            first = _limit(upper, self.errors.get(name, 0.0), self.lower.get(name))
            mark = ["filled" if name in self.filled else ""] if self.filled else []
            rows.append([name, first, *(_limit(*pair) for pair in own.values()), *mark])
        header = ["calculation", "profile" if priors else "m_ee", *(PRIORS[key] for key in priors)]
        header += [""] * bool(self.filled)
        if len(rows) > 1:
            spans = [_span(one.range) for one in (self, *priors.values())]
            rows.append(["range", *spans, *[""] * bool(self.filled)])
        caption = f"Limits on m_ee, with the matrix elements of {self.nme} and g_A = {self.g_A:.3g}"
        yield Table("limits", caption, header, rows, numbers)
        if self.published:
            header = ["search", "its half-life", "its range", "ours from that half-life"]
            rows = [
                [
                    catalog.title(one.search),
                    notation.limit(one.half_life, None, of="log10_half_life"),
                    *map(_span, (one.range, one.converted)),
                ]
                for one in self.published
            ]
            yield Table("published", "What the collaborations quote, at 90%", header, rows)


def _in_mev(mass: float, error: float = 0.0) -> notation.Typeset:
    """A mass in meV, which the collaborations give to three digits from 100 up."""
    return notation.number(1e3 * mass, 1e3 * error or None, digits=3 if mass >= 0.0995 else 2)


def _limit(upper: float, error: float = 0.0, lower: float | None = None) -> str:
    if lower or not upper < 1:
        end = upper if math.isfinite(upper) else None
        return notation.limit(lower, end, errors=(None, error or None), of="m_ee")
    value = _in_mev(upper, error)
    return notation.Typeset(f"< {value} meV", f"< {value.precise} meV")


def _span(ends: tuple[float, float]) -> str:
    """A range of upper limits, as in "< 28–122 meV"."""
    if not math.isfinite(ends[1]):
        return "has no limit"
    write, unit = (_in_mev, "meV") if ends[1] < 1 else (notation.number, "eV")
    return notation.Typeset(f"< {'–'.join(dict.fromkeys(write(end) for end in ends))} {unit}")
