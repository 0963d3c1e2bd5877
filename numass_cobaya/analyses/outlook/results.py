"""What ``outlook`` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Any

import pandas as pd

from numass_cobaya import notation
from numass_cobaya.notation import Typeset
from numass_cobaya.quantities import quantity
from numass_cobaya.results import Estimate, Result, Table

#: Each question's key, and its heading in tables and figures.
QUESTIONS = {
    "ordering_decided": "ordering decided",
    "ordering_wrong": "decided wrongly",
    "majorana_shown": "Majorana shown",
    "lightest_mass_measured": "lightest mass measured",
}


class Outlook(Result):
    """The probability of each conclusion, or None where the model does not leave it open.

    Each data frame has a column for each open question, and another, ``…_error``, for its Monte
    Carlo error.
    """

    #: The odds reach ``odds`` for the true ordering, or for the wrong one.
    ordering_decided: Estimate | None
    ordering_wrong: Estimate | None
    #: They do so for Majorana over Dirac neutrinos, from even odds today, if Majorana is true.
    majorana_shown: Estimate | None
    #: The posterior mean of m_lightest is over three standard deviations above zero.
    lightest_mass_measured: Estimate | None
    #: The median of the 95% upper limit on each mass, in eV.
    median_limits: dict[str, Estimate]
    #: For each true ``ordering``, with its ``probability`` today.
    by_ordering: pd.DataFrame
    #: For each true ``ordering``, in bins of the true ``m_lightest`` from ``low`` to ``high``.
    against_mass: pd.DataFrame
    #: After each number of ``years``; or in each calendar ``year``, if the plans have ``ends``.
    against_years: pd.DataFrame
    #: For each ``experiment``: the chances with it ``alone``, and what it ``adds`` to the others.
    contributions: pd.DataFrame
    odds: float
    futures: int
    seed: int
    #: Each planned experiment, and the present likelihoods that it replaces.
    experiments: dict[str, list[str]]
    notes: list[str]
    #: A row for each future: its ``weight``, its truth, its posterior and its verdicts.
    simulations: pd.DataFrame = field(repr=False)

    @property
    def questions(self) -> list[str]:
        """The keys of the questions that the model leaves open."""
        return [name for name in QUESTIONS if getattr(self, name) is not None]

    def headline(self) -> str:
        each = [f"{QUESTIONS[q]} {notation.chance(*getattr(self, q))}" for q in self.questions]
        return Typeset(f"The chances, for odds of {self.odds:g}: {', '.join(each)}.")

    def parts(self) -> Iterator[str | Table]:
        listed = ", ".join(self.experiments)
        yield f"From {self.futures:,} simulated futures (seed {self.seed}) of: {listed}."
        frame = self.by_ordering
        today = [notation.chance(p) for p in frame["probability"]]
        labels = {"true ordering": frame["ordering"], "today": today}
        yield self._table("by_ordering", "If each ordering is true", frame, labels)
        limits = self.median_limits.items()
        yield Table(
            "median_limits",
            "The median 95% upper limits to expect",
            ["", ""],
            [
                [Typeset(quantity(name).symbol), notation.limit(None, v, errors=(None, e), of=name)]
                for name, (v, e) in limits
            ],
            [{"quantity": name} | one._asdict() for name, one in limits],
        )
        if len(frame := self.against_mass):
            ranges = [f"{1e3 * a:.1f} to {1e3 * b:.1f}" for a, b in frame[["low", "high"]].values]
            labels = {"true ordering": frame["ordering"], Typeset("m_lightest / meV"): ranges}
            yield self._table("against_mass", "Against the true lightest mass", frame, labels)
        if len(frame := self.against_years):
            labels = {frame.columns[0]: [f"{year:g}" for year in frame.iloc[:, 0]]}
            yield self._table("against_years", "Against the years", frame, labels)
        captions = {"alone": "Each experiment alone", "adds": "What each adds to all the others"}
        for kind, frame in self.contributions.groupby("kind", sort=False):
            labels = {"experiment": frame["experiment"]}
            yield self._table(kind, captions[kind], frame.drop(columns="kind"), labels)

    def _table(self, name: str, caption: str, frame: Any, labels: Mapping[str, Any]) -> Table:
        written = _change if name == "adds" else notation.chance
        cells = [map(written, frame[q], frame[f"{q}_error"]) for q in self.questions]
        header = [*labels, *(QUESTIONS[q] for q in self.questions)]
        return Table(name, caption, header, [*zip(*labels.values(), *cells, strict=True)], frame)


def _change(value: float, error: float) -> Typeset:
    """A difference of two probabilities, in percentage points."""
    return Typeset(f"({round(100 * value, 1) + 0.0:+.1f} ± {max(100 * error, 0.1):.1f})%")
