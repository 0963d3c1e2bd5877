"""The report of one run or several."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any

from numass_cobaya.analyses.summary import cautions
from numass_cobaya.analyses.summary.result import Summary
from numass_cobaya.analyses.summary.summary import summary
from numass_cobaya.analyses.workers import finished_jobs
from numass_cobaya.datasets import catalog
from numass_cobaya.datasets.planned import plans
from numass_cobaya.errors import NumassError, check_level, choose, listed
from numass_cobaya.files.writing import PathLike
from numass_cobaya.report import run_sections, run_tables, writing
from numass_cobaya.report.content import Chapter, Page, Section
from numass_cobaya.runs.loading import BURN_IN, load_run, told_apart
from numass_cobaya.runs.run import Run

MOST_RUNS = 50

Progress = Callable[[int, int], None]


def write_report(
    roots: PathLike | Run | Sequence[PathLike | Run],
    out: PathLike,
    *,
    folder: PathLike | None = None,
    level: float = 0.95,
    burn_in: float = BURN_IN,
    robustness: str = "quick",
    refit: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> writing.Written:
    """Write one self-contained HTML page, and its LaTeX, CSV, PDF and BibTeX files in ``folder``.

    ``robustness`` is ``quick``, ``full`` or ``none``: how much of the scan to make, beside the
    profile and the tension. An input that holds code is refitted, and so run, only with ``refit``.
    The result lists the ``files`` written, the runs' ``warnings``, and what was ``left_out``.
    """
    check_level(level)
    robustness = choose(robustness, ("quick", "full", "none"), what="robustness")
    if not 0 < len(given := listed(roots)) <= MOST_RUNS:
        raise NumassError(f"A report takes from 1 to {MOST_RUNS} runs, not {len(given)}.")
    writing.check_targets(out, folder, overwrite=overwrite)
    results = {run: summary(run, level=level) for run in _distinct(given, burn_in)}
    sections, runs, chapters = _sections(results, robustness, refit, progress), list(results), []
    title = runs[0].name
    if runs[1:]:
        title, overview = f"{len(runs)} runs", run_tables.overview(list(results.values()))
        chapters.append(Chapter("Overview", "", [Section("Limits", [overview])]))
    for number, (run, result) in enumerate(results.items(), start=1):
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", Path(run.name).name)[:60]
        prefix = f"{number}_{stem}_" if runs[1:] else ""
        subtitle = f"Data: {result.inputs.data}. Model: {result.inputs.model()}."
        warnings = [one.sentence for one in cautions.of_sampling(run, []) if one.flag]
        warnings += [one.sentence for one in cautions.of_data(run)]
        chapters.append(Chapter(run.name, prefix, sections[run], subtitle, warnings))
    sources = [key for one in chapters for section in one.sections for key in section.sources]
    page = Page(f"Neutrino masses: {title}", chapters, bibtex(runs, *sources))
    return writing.write(page, out, folder, overwrite=overwrite)


def _distinct(roots: list[PathLike | Run], burn_in: float) -> list[Run]:
    """Each run once: a pattern such as chains/* names it by each of its files."""
    runs: dict[Any, Run] = {}
    for root in roots:
        run = load_run(root, burn_in=burn_in)
        runs.setdefault(root if isinstance(root, Run) else run.name, run)
    return told_apart([*runs.values()])


def _sections(
    results: dict[Run, Summary], depth: str, refit: bool, progress: Progress | None
) -> dict[Run, list[Section]]:
    """Each run's sections, but for the empty ones."""

    def refits(run: Run, result: Summary) -> Section:
        # Only this section needs Cobaya, which can thus load while others are drawn.
        from numass_cobaya.report import robustness

        return robustness.section(run, result.level, depth, refit=refit)

    def make(job: tuple[Run, Callable[[Run, Summary], Section]]) -> Section:
        run, maker = job
        return maker(run, results[run])

    makers = *run_sections.FIRST, refits, *run_sections.LAST
    # The cores start from the end, where the slow refits are. A Boltzmann code needs them all.
    jobs, workers, made = list(product(results, makers))[::-1], 1 if refit else None, {}
    with closing(finished_jobs(make, jobs, workers)) as done:
        for job, section in done:
            made[job] = section
            if progress:
                progress(len(made), len(jobs))
    return {run: [made[run, one] for one in makers if made[run, one].shown] for run in results}


def bibtex(runs: Sequence[Run], *more: str) -> str:
    """The sources of the method, of every data set in some runs, and of the planned searches."""
    keys = ["Caldwell:2017mqu", *more]
    for run in runs:
        keys += [key for one in run.record.likelihoods.values() for key in one.sources]
        if run.record.theory.majorana:
            keys += [*run.record.theory.matrix_elements.sources, "Kotila:2012zza"]
        keys += [key for name in run_sections.presets_for(run) for key in plans()[name].sources]
    entries = []
    for key in dict.fromkeys(keys):
        try:
            entries.append(catalog.bibtex([key]))
        except KeyError:
            entries.append(f"% This release has no entry for {key!r}.\n")
    return "\n".join(entries)
