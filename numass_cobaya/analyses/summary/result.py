"""A run's summary, and how it is shown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from numass_cobaya import notation
from numass_cobaya.analyses.summary.after_signal import Calculations
from numass_cobaya.analyses.summary.floors import RELEASE, Floor
from numass_cobaya.analyses.summary.goodness import BestFit
from numass_cobaya.analyses.summary.inputs import Inputs
from numass_cobaya.analyses.summary.limits import Marginal
from numass_cobaya.notation import Typeset
from numass_cobaya.quantities import names, quantity, quoted
from numass_cobaya.results import SIMULATED, Estimate, Result, Table

_MOST_CALCULATIONS = 30
# The fields of a `Marginal` that a table's data frame has.
_STATISTICS = ("mean", "std", "median", "upper_limit", "upper_limit_error", "lower_limit")


class Cell(NamedTuple):
    """One entry of a table that has a column for each ordering."""

    #: What its row begins with.
    labels: tuple[str, ...]
    text: str
    #: Its row in the data frame. The key ``ordering`` chooses its column.
    numbers: dict[str, Any]


@dataclass(frozen=True)
class Emulation:
    """The calls of the Boltzmann code, and the rms error in ln L at fresh exact points."""

    calls: int
    error: float
    tested_on: int

    @classmethod
    def of(cls, stated: Mapping[str, Any]) -> "Emulation | None":
        return cls(stated["calls"], stated["error"], stated["tested_on"]) if stated else None

    def text(self) -> str:
        made = f"This run made {self.calls} calls" if self.calls else "This run reused stored calls"
        return (
            f"{made} of the Boltzmann code. At {self.tested_on} test points ln L is good to "
            f"{notation.rounded(self.error)}, which the errors include."
        )


class Summary(Result):
    """All that a run says. What may not be quoted is None: see ``withheld`` and ``notes``."""

    root: str
    sampler: str
    converged: bool
    r_minus_one: float | None
    samples: int
    level: float
    log_evidence: Estimate | None
    #: Normal over inverted.
    bayes_factor: Estimate | None
    log_bayes_factor: Estimate | None
    bayes_factor_without_offset: Estimate | None
    #: ``lower`` or ``upper``, and ``level``, where a chain has hardly visited one ordering.
    bayes_factor_bound: dict[str, float] | None
    ordering_offset: float | None
    probability: dict[str, float] | None
    #: For each ordering and ``combined``, and then for each parameter.
    posteriors: dict[str, dict[str, Marginal]]
    m_ee_lower_limit_inverted: Estimate | None
    #: Whether the data show neutrinoless double beta decay.
    signal: bool
    calculations: dict[str, Calculations]
    families: dict[str, Calculations]
    #: For each ordering, the interval on the size of each phase that is measured.
    phases: dict[str, dict[str, tuple[float, float]]]
    floors: dict[str, Floor]
    best_fit: BestFit | None
    emulator: Emulation | None
    simulated: bool
    withheld: dict[str, str]
    inputs: Inputs
    notes: list[str]

    @property
    def columns(self) -> list[str]:
        """The posteriors that a table shows."""
        orderings = self.inputs.orderings
        return [*orderings, "combined"] if orderings[1:] else orderings

    @property
    def masses(self) -> list[str]:
        """The masses that are quoted."""
        wanted = ["mnu"] if self.floors else quoted(self.inputs.nature)
        return [name for name in wanted if name in self.parameters()]

    @property
    def cautions(self) -> list[str]:
        """In a few words each, what must travel with any table of this run."""
        flags = {
            "NOT CONVERGED": not self.converged,
            "POOR FIT": self.poor_fit,
            "simulated data": self.simulated,
        }
        return [text for text, holds in flags.items() if holds]

    def parameters(self, *roles: str) -> list[str]:
        """The names in ``posteriors``, or those of them that have one of some roles."""
        known = next(iter(self.posteriors.values()), ())
        return [name for name in known if not roles or quantity(name).role in roles]

    @property
    def poor_fit(self) -> str | None:
        """The warning, if the data disagree in this model."""
        return self.best_fit.warning() if self.best_fit and self.best_fit.poor else None

    def headline(self) -> str:
        return self.poor_fit or self.answer()

    def answer(self) -> Typeset:
        """The limits and the odds, in a sentence each."""
        sentences = ["NOT CONVERGED."] * (not self.converged)
        sentences += [SIMULATED.strip()] * self.simulated
        found = self.posteriors.get("combined", {})
        second = "m_ee" if self.inputs.nature == "majorana" else "m_beta"
        shown = [
            n for n in ("mnu", second) if n in self.masses and n in found and any(found[n].ends)
        ]
        if shown:
            limits = " and ".join(found[name].text(name, named=True) for name in shown)
            sentences.append(f"At {notation.percent(self.level)} credibility, {limits}.")
        else:
            sentences.append("This run gives no limit on the masses; the notes say why.")
        if log := self.log_bayes_factor:
            odds = notation.factor(abs(log.value))
            about, ordering = "about " * (log.error > notation.MATTERS), self.columns[log.value < 0]
            sentences.append(f"The odds are {about}{odds} to 1 for the {ordering} ordering.")
        if floor := self.floors.get("normal"):
            side = "below" if floor.distance > 0 else "above"
            sentences.append(f"That is {abs(floor.sigma):.1f}σ {side} the normal ordering's floor.")
        return Typeset(" ".join(sentences))

    def parts(self) -> Iterator[str | Table]:
        if self.poor_fit:
            yield self.answer()
        yield f"Run: {self.root} ({self.sampler}, {self.samples:,} samples)"
        yield f"Data: {self.inputs.data}"
        yield f"Model: {self.inputs.model()}"
        if self.emulator:
            yield f"Emulator: {self.emulator.text()}"
        yield from (one for one in (*self.neutrino_tables(), self.cosmology_table()) if one.rows)

    def neutrino_tables(self) -> Iterator[Table]:
        """All but that of cosmology. Some may have no rows."""
        yield from (self._limits(), self._quantiles(), self._odds(), self._phases())
        if self.floors:
            yield self._floors()
        if self.signal:
            yield from map(self._calculations, ("families", "calculations"))

    def cosmology_table(self) -> Table:
        """The cosmological parameters, if there are any."""
        shown = [name for name in names(role="cosmology") if name in self.parameters()]
        caption = "Cosmological parameters: {level} credible, as mean [interval]."
        return self.marginals("cosmology", caption, shown)

    def by_ordering(
        self, name: str, caption: str, cells: Iterable[Cell], header: Sequence[str] = ("",)
    ) -> Table:
        """A table of ``cells``, with a row for each label. ``header`` stands above the labels."""
        rows: dict[tuple[str, ...], dict[str, str]] = {}
        blank = {one: "" if one in self.posteriors else "withheld" for one in self.columns}
        numbers = []
        for cell in cells:
            rows.setdefault(cell.labels, dict(blank))[cell.numbers["ordering"]] = cell.text
            numbers.append(cell.numbers)
        lines = [[*labels, *texts.values()] for labels, texts in rows.items()]
        return Table(name, self._caption(caption), [*header, *self.columns], lines, numbers)

    def _caption(self, text: str) -> Typeset:
        """A caption carries the cautions, so that they travel with its table."""
        text = text.replace("{level}", notation.percent(self.level))
        return Typeset(text + "".join(f" [{caution}]" for caution in self.cautions))

    @property
    def _quoted(self) -> list[str]:
        """The columns that are not withheld."""
        return [one for one in self.columns if one in self.posteriors]

    def _cell(self, label: str, text: str, ordering: str, name: str, **numbers: Any) -> Cell:
        where = {"ordering": ordering, "parameter": name, "level": self.level}
        return Cell((label,), text, where | numbers)

    def _marginals(self, name: str) -> Iterator[Cell]:
        known = quantity(name)
        label = Typeset(known.symbol) if known.symbol != name or known.quoted else name
        for ordering in self._quoted:
            found = self.posteriors[ordering][name]
            low, high = (None, None) if None in found.ends else found.ends
            numbers = {key: getattr(found, key) for key in _STATISTICS}
            numbers |= {"interval_low": low, "interval_high": high, "converged": self.converged}
            yield self._cell(label, found.text(name), ordering, name, **numbers)

    def marginals(self, title: str, caption: str, parameters: list[str]) -> Table:
        """The intervals of some parameters. ``caption`` may have a place for the ``{level}``."""
        cells = [cell for name in parameters for cell in self._marginals(name)]
        if any(cell.numbers["interval_low"] is None for cell in cells):
            caption += " Where there is no interval, the posterior reaches an end of its prior."
        return self.by_ordering(title, caption, cells)

    def _limits(self) -> Table:
        parameters = [*self.masses, *self.parameters("half-life")]
        if len(self.inputs.nme_calculations) == 1 and self.signal:
            found = next(iter(self.posteriors.values()))
            parameters += [name for name in self.parameters("element") if found[name].std > 1e-6]
        cells: list[Cell] = []
        for name in parameters:
            cells += self._marginals(name)
            if name == "m_ee" and (least := self.m_ee_lower_limit_inverted) and not self.signal:
                label = Typeset("m_ee, lower limit")
                text = notation.limit(least.value, None, errors=(least.error, None), of=name)
                cells.append(self._cell(label, text, "inverted", label, lower_limit=least.value))
        return self.by_ordering("limits", "{level} credible limits, or median [interval].", cells)

    def _quantiles(self) -> Table:
        """What the limits that the prior's edge sets would be."""
        cells = []
        for name, ordering in product(self.masses, self._quoted):
            if not any((found := self.posteriors[ordering][name]).ends):
                label, value = Typeset(quantity(name).symbol), found.upper_quantile
                text = notation.limit(None, value, of=name)
                cells.append(self._cell(label, text, ordering, name, upper_quantile=value))
        caption = (
            "Not limits, since they depend on where the prior ends: {level} quantiles. Quote them "
            "only with that prior."
        )
        return self.by_ordering("quantiles", caption, cells)

    def odds_text(self) -> Typeset:
        """The Bayes factor, or a bound on it."""
        if self.log_bayes_factor:
            return notation.factor(*self.log_bayes_factor)
        if not (bound := self.bayes_factor_bound):
            return Typeset("not quoted")
        side = notation.limit(bound.get("lower"), bound.get("upper"))
        return Typeset(f"{side} (a {bound['level']:.0%} bound: one ordering was hardly visited)")

    def _odds(self) -> Table:
        rows: list[tuple[str, str, Estimate | None]] = []
        if self.inputs.orderings[1:]:
            rows.append(("Bayes factor, normal over inverted", self.odds_text(), self.bayes_factor))
        if self.ordering_offset and (without := self.bayes_factor_without_offset):
            text = f"the same without the oscillation fit's Δχ² = {self.ordering_offset:.3g}"
            rows.append((text, notation.number(*without), without))
        if (chance := self.probability) and self.log_bayes_factor:
            error = chance["normal"] * chance["inverted"] * self.log_bayes_factor.error
            found = Estimate(chance["inverted"], error)
            rows.append(("probability of the inverted ordering", notation.chance(*found), found))
        if self.log_evidence:
            rows.append(("ln evidence", notation.decimal(*self.log_evidence), self.log_evidence))
        return Table.of_estimates("odds", self._caption("Odds and evidence."), rows)

    def _floors(self) -> Table:
        rows, numbers = [], []
        for ordering, one in self.floors.items():
            sums = [Typeset(f"{value:.3f} eV") for value in (one.mnu, one.distance)]
            chance = notation.chance(*one.probability_above)
            rows.append([ordering, *sums, Typeset(f"{one.sigma:.1f}σ"), chance])
            row = {"ordering": ordering, "mnu": one.mnu, "distance": one.distance}
            numbers.append(row | {"sigma": one.sigma} | one.probability_above._asdict())
        found = self.posteriors["combined"]["mnu"]
        caption = (
            f"The mean and standard deviation, Σ = {notation.with_error(found.mean, found.std)} "
            f"eV, against the floors of NuFIT {RELEASE}."
        )
        header = ["", "floor", "above the mean by", "or", "posterior above it"]
        return Table("floors", self._caption(caption), header, rows, numbers)

    def _phases(self) -> Table:
        cells = []
        measured = sorted({name for found in self.phases.values() for name in found})
        for name, ordering in product(measured, self._quoted):
            low, high = self.phases[ordering].get(name, (None, None))
            text = "not measured" if low is None else f"{low:.1f} to {high:.1f} rad"
            label = f"|{quantity(name).symbol}|"
            cells.append(self._cell(label, text, ordering, name, low=low, high=high))
        caption = (
            "Majorana phases, taken between −π and π: shortest {level} credible intervals. Their "
            "sign is not measured."
        )
        return self.by_ordering("phases", caption, cells)

    def _calculations(self, kind: str) -> Table:
        found: dict[str, Calculations] = getattr(self, kind)
        listed = list(found) if len(found) > 1 else []
        caption = f"The probabilities of the {kind} of matrix elements"
        if len(listed) > _MOST_CALCULATIONS:
            listed.sort(key=lambda name: -max(found[name].probability.values()).value)
            caption += f", for the likeliest {_MOST_CALCULATIONS} of {len(found)}"
        cells = []
        for name, ordering in product(listed, self._quoted):
            prior, (chance, error) = found[name].prior, found[name].probability[ordering]
            row = {"name": name, "prior": prior, "ordering": ordering}
            row |= {"probability": chance, "error": error}
            cells.append(Cell((name, notation.chance(prior)), notation.chance(chance, error), row))
        table = self.by_ordering(kind, f"{caption}.", cells, ["", "prior"])
        return replace(table, rows=table.rows[:_MOST_CALCULATIONS])
