"""The section of a report that refits the run's input: the scan, the profile and the tension."""

from typing import Any

from numass_cobaya.analyses.robustness.profile import profile
from numass_cobaya.analyses.robustness.run_input import input_of
from numass_cobaya.analyses.robustness.scan import scan
from numass_cobaya.analyses.robustness.scan.plan import cosmologies
from numass_cobaya.analyses.robustness.tension import tension
from numass_cobaya.analyses.workers import cores
from numass_cobaya.errors import NumassError
from numass_cobaya.plots import robustness as plots
from numass_cobaya.report.content import Section
from numass_cobaya.results import BaseResult, Table
from numass_cobaya.runs.cosmology import reduced
from numass_cobaya.runs.run import Run

_SEED = 1
# A page shows two digits, which need fewer samples than the commands take.
_QUICK_SCAN: dict[str, Any] = {
    "groups": ("prior", "offset", "source"),
    "samples": 4000,
    "precision": 0.005,
}
_FULL_SCAN_NOTE = (
    "With --robustness full the scan also leaves out each likelihood, and tries each other "
    "cosmological data set and each matrix-element calculation."
)


def section(run: Run, level: float, depth: str, *, refit: bool = False) -> Section:
    """``depth`` is quick, full or none. An input with code is refitted only with ``refit``."""
    made = Section("Priors, profile and tension")
    with made.attempt("The scan, the profile and the tension"):
        if depth == "none":
            raise NumassError("They were turned off.")
        # One set of cosmological curves serves all three.
        info = reduced(input_of(run, refit=refit), method="profile")
    if made.left_out:
        return made
    settings = _QUICK_SCAN if depth == "quick" else {}
    # Without `refit`, the other sections are being drawn on a core of their own.
    workers = max(cores() - (not refit), 1)
    with made.attempt("The scan"):
        rows = scan(info, level=level, seed=_SEED, workers=workers, **settings)
        _add(made, "Scan", rows)
        made.draw("scan", "The scan.", plots.plot_scan, rows)
        made.note([_FULL_SCAN_NOTE] if settings else [])
        tried = [one for one in cosmologies() if f"with {one.label}" in set(rows["label"])]
        made.sources += [key for one in tried for key in one.sources]
    with made.attempt("The profile"):
        curves = profile(info, level=level, points=20, seed=_SEED)
        _add(made, "Profile", curves)
        made.panel("profile", f"The {curves.basis} of Σ.", plots.plot_profile, curves)
    with made.attempt("The tension"):
        found = tension(info, seed=_SEED, samples=8000)
        _add(made, "Tension", found)
        made.draw("tension", "The tension.", plots.plot_tension, found)
    return made


def _add(made: Section, name: str, result: BaseResult) -> None:
    parts = list(result.parts())
    made.tables += [part for part in parts if isinstance(part, Table)]
    texts = [result.headline(), *(part for part in parts if isinstance(part, str))]
    made.note(f"{name}: {text}" for text in (*texts, *result.remarks()))
