"""The sections of a run's report. Each is made from the run and its summary."""

from collections.abc import Callable
from itertools import product
from typing import Any

from matplotlib.figure import Figure

from numass_cobaya import notation
from numass_cobaya.analyses.discovery.decay_rates import check_majorana
from numass_cobaya.analyses.discovery.discovery import discovery
from numass_cobaya.analyses.discovery.rules import OddsRule, Rule, SigmaRule
from numass_cobaya.analyses.summary.result import Cell, Summary
from numass_cobaya.datasets import planned
from numass_cobaya.plots import likelihoods, planes, posteriors
from numass_cobaya.plots.cosmology import plot_emulator_test, plot_sigma_against
from numass_cobaya.plots.discovery import plot_discovery
from numass_cobaya.plots.triangle import plot_triangle
from numass_cobaya.quantities import names, quantity
from numass_cobaya.report import run_tables
from numass_cobaya.report.content import Section
from numass_cobaya.runs.run import Run

_RULES: dict[str, Rule] = {"odds of 100": OddsRule(), "3σ": SigmaRule()}
_AGAINST_SIGMA = [quantity(name).symbol for name in ("H0", "omegam", "w")]
# A size in inches; and left, bottom, right, top and the two gaps, as shares.
_TRIANGLE = (7.3, 7.3), (0.11, 0.08, 0.98, 0.98, 0.18, 0.12)
_TWO_BY_TWO = (6.0, 4.6), (0.12, 0.12, 0.97, 0.97, 0.1, 0.4)


def results(run: Run, result: Summary) -> Section:
    shown = ("mass", "half-life", "phase", "cosmology", "element")
    others = [name for name in result.parameters() if quantity(name).role not in shown]
    caption = "The other parameters: {level} credible, as median [interval]."
    tables = [*result.neutrino_tables(), result.marginals("parameters", caption, others)]
    tables = [table for table in tables if table.rows]
    return Section("Limits and odds", tables, notes=result.notes, lead=result.answer())


def presets_for(run: Run) -> list[str]:
    """The planned experiments whose isotopes the run's matrix elements cover."""
    theory = run.record.theory
    covered = theory.matrix_elements.isotopes if theory.majorana else []
    return [name for name in planned.FLAGSHIPS if planned.search(name).isotope in covered]


def _on_figure(plot: Callable[..., object], run: Run, size: Any, margins: Any) -> Figure:
    """A plot of several panels. Fixed margins spare it a drawing for the layout."""
    figure = Figure(size)
    figure.subplots_adjust(*margins)
    plot(run, figure=figure)
    return figure


def masses(run: Run, result: Summary) -> Section:
    section = Section("Masses")
    if not run.signed:
        caption = (
            "|m_ee| against Σ. Each ordering's density is per unit of the drawn area, over its own "
            "peak. Lines bound what any phases allow, at the best fit of the oscillation "
            "parameters and over their 3σ ranges."
        )
        section.panel("mee_sigma", caption, planes.plot_mee_sigma, run)
        caption = (
            "|m_ee| against the lightest mass. Bands are each isotope's strongest search, where "
            "its Δχ² is 2.71, from the largest matrix element in use to the smallest."
        )
        plans = presets_for(run)
        section.panel("mee_lightest", caption, planes.plot_mee_lightest, run, planned=plans)
        caption = "m_β against Σ. Where the band is thinner than a line, it is drawn as one."
        section.panel("mbeta_sigma", caption, planes.plot_mbeta_sigma, run)
    for name in ["mnu"] if run.signed else names(quoted=True):
        caption, plot = f"The posterior of {quantity(name).symbol}.", posteriors.plot_posterior
        section.panel(f"posterior_{name}", caption, plot, run, name, level=result.level)
    section.draw("triangle", "Pairs of parameters.", _on_figure, plot_triangle, run, *_TRIANGLE)
    return section


def cosmology(run: Run, result: Summary) -> Section:
    """Empty for a run without cosmological parameters."""
    section = Section("Cosmology", [table for table in [result.cosmology_table()] if table.rows])
    for name in result.parameters("cosmology"):
        if (symbol := quantity(name).symbol) in _AGAINST_SIGMA:
            section.panel(f"sigma_{name}", f"{symbol} against Σ.", plot_sigma_against, run, name)
    if result.emulator:
        caption = f"The emulator's test. {result.emulator.text()}"
        section.panel("emulator_test", caption, plot_emulator_test, run)
    return section


def double_beta(run: Run, result: Summary) -> Section:
    section = Section("Double beta decay")
    if run.signed:
        return section
    with section.attempt("Half-lives, matrix elements and the chance of a discovery"):
        check_majorana(run)
        _planned(section, run, result)
        for isotope in posteriors.usual_isotopes(run):
            caption = (
                f"The chance of a discovery in {isotope}. A discovery is {OddsRule()}; backgrounds "
                "are counts over the whole run. The steps come from whole counts."
            )
            section.panel(f"discovery_{isotope}", caption, plot_discovery, run, isotope)
        section.panel("half_lives", "The half-lives.", posteriors.plot_half_lives, run)
        caption = (
            "The posterior of the matrix elements. Each point is one calculation, with its "
            "sampling error."
        )
        section.panel("matrix_element_posterior", caption, posteriors.plot_matrix_elements, run)
    return section


def _planned(section: Section, run: Run, result: Summary) -> None:
    possible, covered = presets_for(run), ", ".join(run.record.theory.matrix_elements.isotopes)
    for name in (name for name in planned.FLAGSHIPS if name not in possible):
        isotope = planned.search(name).isotope
        section.left_out[name] = f"The run's matrix elements have {covered}, and not {isotope}."
    cells = []
    for text, rule in _RULES.items() if possible else ():
        with section.attempt(f"The chance of a discovery at {text}"):
            found = discovery(run, *possible, rule=rule)
            section.note(found.notes)
            each: list[tuple[str, Any]] = [(one.name, one) for one in found.searches]
            each += [("at least one", found)] * (len(each) > 1)
            for (label, one), ordering in product(each, result.columns):
                chance, error = one.probability[ordering], one.probability_error[ordering]
                shown = "withheld" if chance is None else notation.chance(chance, max(error, 1e-4))
                row = {"search": label, "rule": text, "ordering": ordering, "probability": chance}
                cells.append(Cell((label, text), shown, row | {"error": error}))
    if cells:
        caption = "The chance of a discovery, if neutrinos are Majorana."
        section.tables.append(result.by_ordering("discovery", caption, cells, ["search", "rule"]))


def inputs(run: Run, result: Summary) -> Section:
    section = Section("Inputs and priors", [run_tables.inputs(run), run_tables.priors(run)])
    if run.record.theory.majorana:
        section.tables.append(run_tables.matrix_elements(run))
    known = run.record.likelihoods
    for name in dict.fromkeys(str(one.quantity) for one in known.values() if one.curve):
        caption = f"The likelihoods of {quantity(name).symbol}."
        section.panel(f"likelihood_{name}", caption, likelihoods.plot_likelihoods, run, name)
    caption = (
        "The oscillation likelihoods. Curves pass through the best fit, ±1σ and ±3σ, and leave out "
        "the ordering's offset."
    )
    plot = likelihoods.plot_oscillation_likelihoods
    section.draw("likelihood_oscillations", caption, _on_figure, plot, run, *_TWO_BY_TWO)
    if others := [n for n, one in known.items() if not one.curve and one.ordering_offset is None]:
        section.left_out["The other likelihoods"] = (
            f"These are not curves of one quantity: {', '.join(others)}."
        )
    if uncited := [name for name, one in known.items() if not one.sources]:
        section.note([f"The references lack these, which you must cite: {', '.join(uncited)}."])
    return section


def convergence(run: Run, result: Summary) -> Section:
    return Section("Convergence", [run_tables.convergence(run, result)])


#: In the order of the page, before and after the section that refits the run.
FIRST, LAST = (results, masses, cosmology, double_beta), (inputs, convergence)
