"""What a reader must know before trusting any number or figure from a run."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from numass_cobaya.analyses.summary import goodness, limits, reliability
from numass_cobaya.results import no_number
from numass_cobaya.runs.run import Run


class Caution(NamedTuple):
    #: A word or two, to stand on a figure. Empty if it is too slight for that.
    flag: str
    sentence: str


def of_data(run: Run) -> Iterator[Caution]:
    """Where the data disagree, do not reach, or were never measured."""
    if (best := goodness.best_fit(run)) and best.poor:
        yield Caution("POOR FIT", best.warning())
    for name, why in reliability.withheld(run).items():
        yield Caution(f"{name} withheld" * (name != "combined"), no_number(name, why))
    if run.simulated:
        yield Caution("simulated data", f"These data are simulated: {', '.join(run.simulated)}.")


def of_sampling(run: Run, orderings: Iterable[str], level: float = 0.95) -> Iterator[Caution]:
    """Where the chain or the prior, and not the data, shapes the posterior of ``orderings``."""
    theory, name = run.record.theory, run.record.theory.mass_parameter
    if reason := reliability.unconverged(run):
        yield Caution("NOT CONVERGED", reason)
    if any(limits.mass_limited_by_prior(run, ordering, level) for ordering in orderings):
        end = f", {limits.prior_end(run):.3g} eV" * (not run.signed)
        yield Caution(
            "cut off by the prior",
            f"The posterior reaches the end of the prior on {name}{end}. So the prior's edge and "
            "not the data shapes the result, and no limit is quoted. Widen the prior, or add data.",
        )
    if theory.favours_small_masses:
        # An external prior may start later, and only the samples show where.
        low = run.column(name).min() if run.record.own_priors() else theory.mass_range[0]
        text = f"The prior favours small masses, so results depend on its lower end, {low:.2g} eV."
        yield Caution("", text)
