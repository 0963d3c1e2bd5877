"""One fit under each usual prior and choice of data."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from numass_cobaya.analyses.robustness.scan import saving
from numass_cobaya.analyses.robustness.scan.plan import GROUPS, Row, plan
from numass_cobaya.analyses.robustness.scan.priors import LOG_ENDS, SUM_ENDS
from numass_cobaya.analyses.robustness.scan.result import Scan
from numass_cobaya.analyses.robustness.scan.rows import RowFitter, relabelled
from numass_cobaya.analyses.robustness.scan.shares import odds_shares
from numass_cobaya.analyses.robustness.study import Study
from numass_cobaya.analyses.workers import finished_jobs
from numass_cobaya.errors import NumassError, check_level, choose, listed
from numass_cobaya.files import writing
from numass_cobaya.files.writing import PathLike
from numass_cobaya.options import parse
from numass_cobaya.runs.fitting import Input
from numass_cobaya.sampling.settings import Settings

__all__ = ["LOG_ENDS", "SUM_ENDS", "Scan", "ScanInterrupted", "odds_shares", "scan"]


_MOST_ENDS = 100


class ScanInterrupted(KeyboardInterrupt):
    """Ctrl-C during a scan. ``table`` holds the rows that were finished, of ``total``."""

    def __init__(self, table: Scan, total: int) -> None:
        super().__init__(f"{len(table)} of {total} rows are in this exception's `table`.")
        self.table, self.total = table, total


def scan(
    source: Input,
    *,
    level: float = 0.95,
    groups: Iterable[str] | None = None,
    log_ends: Sequence[float] = LOG_ENDS,
    sum_ends: Sequence[float] = SUM_ENDS,
    seed: int | None = None,
    workers: int | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    resume: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Scan:
    """The limits and the odds of an input and of its variants, one row for each.

    ``groups`` chooses among the kinds of variant; the input itself is always the first row.
    ``settings`` are those of ``fit``. ``out`` is a CSV file that is brought up to date after
    every row, and from which ``resume`` carries on. A number that may not be quoted is NaN, and
    the row's ``note`` says why.
    """
    check_level(level)
    chosen = parse(Settings, settings, name="scan")
    wanted = _groups(groups)
    _check_numbers(log_ends, sum_ends, workers)
    if resume and out is None:
        raise NumassError("A scan resumes from its table. Name that file with --out.")
    if out is not None:
        writing.check_writable(out, overwrite=overwrite or resume)
    study = Study(source, method="marginal")
    rows = [row for row in plan(study, log_ends=log_ends, sum_ends=sum_ends) if row.group in wanted]
    fitter = RowFitter(study, level, np.random.SeedSequence(seed), chosen)
    mark = saving.fingerprint(fitter) if out else ""
    done = saving.load(out if resume else None, mark)
    # The rows that are left, in groups that are the same fit.
    left: dict[str, list[Row]] = {}
    for row in (row for row in rows if row.key not in done):
        left.setdefault(row.model, []).append(row)
    # A fault in the input stops the scan at its first row, and the workers inherit warm caches.
    fits = list(left.values())
    try:
        for part in (fits[:1], fits[1:]):
            with closing(finished_jobs(lambda same: fitter(same[0]), part, workers)) as jobs:
                for same, cells in jobs:
                    done |= {row.key: relabelled(cells, row) for row in same}
                    saving.save(done, rows, out, mark)
                    if progress:
                        progress(sum(row.key in done for row in rows), len(rows))
    except KeyboardInterrupt:
        saving.save(done, rows, out, mark)
        table = Scan(saving.frame_of(done, rows), level, study.simulated, finished=False)
        raise ScanInterrupted(table, len(rows)) from None
    return Scan(saving.frame_of(done, rows), level, study.simulated)


def _groups(groups: Iterable[str] | None) -> set[str]:
    typed = listed(GROUPS if groups is None else groups)
    spelt = (str(group).replace("-", " ").replace("_", " ") for group in typed)
    return {"input", *(choose(group, GROUPS, what="group of rows") for group in spelt)}


def _check_numbers(
    log_ends: Sequence[float], sum_ends: Sequence[float], workers: int | None
) -> None:
    if max(len(log_ends), len(sum_ends)) > _MOST_ENDS:
        raise NumassError(f"A scan takes at most {_MOST_ENDS} ends of each kind of prior.")
    for end in (*log_ends, *sum_ends):
        if not 0 < end < math.inf:
            raise NumassError(f"A prior cannot end at {end:g}. Give a mass in eV, such as 1e-4.")
    if workers is not None and workers < 1:
        raise NumassError(f"A scan cannot have {workers} workers. Give 1 or more.")
