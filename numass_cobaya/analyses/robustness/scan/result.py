"""What a scan returns."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from numass_cobaya import notation
from numass_cobaya.analyses.robustness.scan.plan import AS_GIVEN, GROUPS
from numass_cobaya.analyses.robustness.scan.shares import OddsShares, odds_shares
from numass_cobaya.datasets import catalog
from numass_cobaya.notation import Typeset
from numass_cobaya.quantities import names, quantity
from numass_cobaya.results import SIMULATED, Estimate, FrameResult, Table, plain

_RATIOS = {"bayes_factor": "normal / inverted", "majorana_over_dirac": "Majorana / Dirac"}


def headings(frame: "pd.DataFrame | Scan") -> list[str]:
    """The heading that each row stands under."""
    return [
        GROUPS[group] + f", {prior}" * (group != "prior" and prior != AS_GIVEN)
        for group, prior in zip(frame["group"], frame["prior"], strict=True)
    ]


def shown(label: str) -> str:
    """A row's label, with an experiment's own spelling of its name."""
    word, space, rest = label.partition(" ")
    return word + space + catalog.title(rest) if word in ("with", "without") else label


class Scan(FrameResult):
    """The odds and the limits of an input and of its variants. ``frame`` has a row for each."""

    #: Of the one-sided credible limits.
    level: float
    #: Whether any of the input's data are expected, and not measured.
    simulated: bool = False
    #: False after an interruption.
    finished: bool = True

    @property
    def shares(self) -> OddsShares:
        """The odds as a product of one factor for each kind of data."""
        return odds_shares(self)

    @property
    def log_odds(self) -> Estimate:
        """ln of the Bayes factor of the input as given, normal over inverted. NaN if none."""
        return Estimate(*self.frame[["log_bayes_factor", "log_bayes_factor_error"]].iloc[0])

    def to_dict(self) -> dict[str, Any]:
        head = {"finished": self.finished, "simulated": self.simulated, "level": self.level}
        return head | {"rows": plain(self.frame), "shares": plain(self.shares.frame)}

    def headline(self) -> str:
        text = SIMULATED * self.simulated + f"{len(self)} fit{'s' * (len(self) != 1)}."
        logs, limits = (self.frame[name].dropna() for name in ("log_bayes_factor", "mnu_upper"))
        if len(logs) > 1:
            low, high = map(notation.factor, (logs.min(), logs.max()))
            text += f" The odds for the normal ordering run from {low} to {high}."
        if len(limits) > 1:
            low, high = map(notation.number, (limits.min(), limits.max()))
            text += f" The {notation.percent(self.level)} limit on Σ runs from {low} to {high} eV."
        return Typeset(text)

    def parts(self) -> Iterator[Table]:
        ratios = [name for name in _RATIOS if self.frame[f"log_{name}"].notna().any()]
        masses = [name for name in names(quoted=True) if self.frame[f"{name}_upper"].notna().any()]
        notes, lines, last = self._notes(), [], ""
        for heading, row in zip(headings(self), plain(self.frame), strict=True):
            if heading != last:
                lines.append([Typeset(last := heading), *[""] * len(ratios + masses)])
            label = "  " * bool(heading) + shown(row["label"])
            label += f" [{notes.index(row['note']) + 1}]" if row["note"] else ""
            cells = [*(_ratio(row, name) for name in ratios), *(_limit(row, m) for m in masses)]
            # Only a prior's label is sure to hold none of the user's text.
            lines.append([Typeset(label) if row["group"] == "prior" else label, *cells])
        header = ["", *map(_RATIOS.__getitem__, ratios)]
        header += [Typeset(quantity(mass).symbol) for mass in masses]
        caption = f"Bayes factors, and {notation.percent(self.level)} one-sided credible limits"
        yield Table(
            "scan", caption + " (simulated data)" * self.simulated, header, lines, self.frame
        )
        yield from self.shares.parts()

    def remarks(self) -> list[str]:
        return [f"[{number}] {note}" for number, note in enumerate(self._notes(), start=1)]

    def _notes(self) -> list[str]:
        return [note for note in self.frame["note"].unique() if note]


def _ratio(row: Mapping[str, Any], name: str) -> str:
    log = row[f"log_{name}"]
    return "" if log is None else notation.factor(log, row[f"log_{name}_error"])


def _limit(row: Mapping[str, Any], mass: str) -> str:
    lower, upper, error = (row[f"{mass}_{end}"] for end in ("lower", "upper", "upper_error"))
    return notation.limit(lower if upper else None, upper, errors=(None, error), of=mass)
