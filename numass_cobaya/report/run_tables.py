"""The tables of a run, from its summary and its record."""

import json
from itertools import product
from typing import Any

import pandas as pd

from numass_cobaya import notation
from numass_cobaya.analyses.summary import reliability
from numass_cobaya.analyses.summary.result import Summary
from numass_cobaya.datasets import catalog
from numass_cobaya.notation import Typeset, percent
from numass_cobaya.quantities import names, quantity
from numass_cobaya.record.schema import ParameterRecord
from numass_cobaya.results import Table
from numass_cobaya.runs.run import Run

_LONGEST_OPTIONS = 400


def _options(options: dict[str, Any]) -> str:
    text = json.dumps(options, ensure_ascii=False)[1:-1].replace('"', "")
    return text if len(text) <= _LONGEST_OPTIONS else text[:_LONGEST_OPTIONS] + " ..."


def _citation(key: str) -> str:
    try:
        return catalog.citation(key)
    except KeyError:
        return key


def inputs(run: Run) -> Table:
    """Each likelihood, with its source or with what the user typed."""
    rows = []
    for name, one in run.record.likelihoods.items():
        source = [_citation(key) for key in one.sources]
        source += [f"{path} (SHA-256 {sha[:12]})" for path, sha in one.files.items()]
        typed = f"{one.kind}: {_options(one.options)}".removesuffix(": ")
        data = one.title(name) if one.dataset else typed
        measures = quantity(one.measured).symbol if one.quantity else ""
        if one.ordering_offset is not None:
            measures = f"oscillations, offset Δχ² = {one.ordering_offset:.4g}"
        data += " (approximate)" * one.approximate + " (simulated)" * one.simulated
        rows.append(
            [name.removeprefix("numass_cobaya."), data, Typeset(measures), "; ".join(source)]
        )
    return Table("inputs", "The likelihoods.", ["name", "data", "measures", "source"], rows)


def _prior(known: ParameterRecord) -> str:
    if known.prior is None:
        return f"fixed at {known.value:g}" if isinstance(known.value, float) else str(known.value)
    flat = not isinstance(known.prior, dict) or known.prior.get("dist", "uniform") == "uniform"
    if flat and known.low is not None and known.high is not None:
        return f"flat from {known.low:g} to {known.high:g}"
    return _options(known.prior) if isinstance(known.prior, dict) else str(known.prior)


def priors(run: Run) -> Table:
    """The model, and each parameter that is sampled, fixed or defined by others."""
    record, theory = run.record, run.record.theory
    rows = [["ordering", " or ".join(theory.orderings)]]
    rows += [["nature", theory.nature]] * (not run.signed)
    if theory.majorana:
        table = theory.matrix_elements
        rows.append(["matrix elements", f"{len(theory.nme_rows)} calculations of {table.name}"])
    rows += [
        [name, _prior(known)]
        for name, known in record.parameters.items()
        if (known.prior, known.value) != (None, None)
    ]
    for name in () if run.signed or "degenerate" in run.orderings else names(role="oscillation"):
        if name not in record.parameters:
            best = dict.fromkeys(f"{theory.best(o)[name]:.4g}" for o in run.orderings)
            rows.append([name, f"fixed at {' or '.join(best)}"])
    rows += [[name, _options(options)] for name, options in record.other_theories.items()]
    rows += [[f"external prior {k}", v] for k, v in record.own_priors().items()]
    caption = "The model and the priors. Masses are in eV, splittings in eV², phases in radians."
    return Table("priors", caption, ["", "prior"], rows)


def matrix_elements(run: Run) -> Table:
    """The calculations in use."""
    table, used = run.record.theory.matrix_elements, run.record.theory.nme_rows
    columns = [(table.column(i), table.spread(i), table.is_filled(i)) for i in table.isotopes]

    def cell(value: float, spread: float, filled: bool) -> str:
        text = "" if pd.isna(value) else f"{value:.2f}" + f" ({spread:.2f})" * bool(spread)
        return text + "†" * bool(filled)

    rows = [
        [table.names[row], *(cell(*(part[row] for part in column)) for column in columns)]
        for row in used
    ]
    cells = " ".join(text for row in rows for text in row[1:])
    caption = f"The matrix elements in use, as tabulated for g_A = {table.g_A:g}."
    caption += " In brackets, the standard deviation of ln M." * ("(" in cells)
    caption += " † marks one that is filled in from the other rows." * ("†" in cells)
    header = ["calculation", *map(Typeset, table.isotopes)]
    return Table("matrix_elements", Typeset(caption), header, rows, table.frame(used).reset_index())


def convergence(run: Run, result: Summary) -> Table:
    """What the sampler did."""
    rows = [
        ["sampler", result.sampler],
        ["converged", "yes" if result.converged else "NO"],
        ["rows after burn-in", str(result.samples)],
    ]
    if result.r_minus_one is not None:
        rows.append(["last R − 1", f"{result.r_minus_one:.3g}"])
    if run.record.sampler.kind == "mcmc":
        rows.append(
            ["independent samples, slowest parameter", f"{reliability.chain_samples(run):.0f}"]
        )
    rows += [
        [
            f"independent samples of {name}, at most",
            f"{reliability.independent_samples(run, name):.0f}",
        ]
        for name in run.orderings
    ]
    if run.record.sampler.parent:
        rows.append(["reweights", run.record.sampler.parent])
    rows.append(["numass_cobaya", run.record.version])
    return Table("convergence", "Sampling and convergence.", ["", "value"], rows)


def overview(results: list[Summary]) -> Table:
    """Several runs side by side."""
    rows, numbers, masses = [], [], names(quoted=True)
    for result in results:
        found, orderings = result.posteriors.get("combined", {}), result.inputs.orderings
        cells = [result.odds_text() if orderings[1:] else f"{orderings[0]} only"]
        cells += [
            "withheld" if not found else found[name].text(name) if name in result.masses else ""
            for name in masses
        ]
        cells.append(notation.decimal(*result.log_evidence) if result.log_evidence else "")
        flags = "".join(f" ({caution})" for caution in result.cautions)
        rows.append([result.root + flags, *cells])
        row = {"run": result.root, "converged": result.converged, "level": result.level}
        for mass, key in product(masses, ("upper_limit", "upper_limit_error")):
            row[f"{mass}_{key}"] = getattr(found[mass], key) if mass in found else None
        for key in ("bayes_factor", "log_evidence"):
            row[key], row[f"{key}_error"] = getattr(result, key) or (None, None)
        numbers.append(row)
    header = ["run", "normal / inverted", *(Typeset(quantity(name).symbol) for name in masses)]
    caption = (
        f"{percent(results[0].level)} credible limits, or median [interval], over each run's "
        "orderings together. Evidences compare only for the same data."
    )
    return Table("overview", caption, [*header, "ln evidence"], rows, numbers)
