"""Reading a run from its files, without Cobaya."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat

from numass_cobaya.arrays import Array
from numass_cobaya.errors import NumassError
from numass_cobaya.files.chains.burn_in import BURN_IN
from numass_cobaya.files.chains.layouts import ChainFiles, Layout
from numass_cobaya.files.chains.rows import FIRST_COLUMNS, cooling, header_names, read_rows
from numass_cobaya.files.run_paths import RECORD, RunPaths
from numass_cobaya.files.stamps import stamp
from numass_cobaya.files.writing import PathLike
from numass_cobaya.files.yaml_files import read_note
from numass_cobaya.options import Part
from numass_cobaya.record import schema
from numass_cobaya.record.overlap import check_independent
from numass_cobaya.record.schema import BOOST_PRIOR, Record, SamplerRecord
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics.resampling import REPLICATES

#: The column through which ``inverted_boost`` acts.
BOOST = f"minuslogprior__{BOOST_PRIOR}"

# Enough blocks for a steady error, and few enough that each is far longer than a chain's memory.
_BLOCKS = 32
_FEWEST_ROWS = 20
_GIGABYTES = 8


class _Integral(Part, extra="allow"):
    logZ: FiniteFloat
    logZstd: Annotated[FiniteFloat, Field(ge=0)]


class _Evidence(_Integral):
    """A ``logZ`` file. ``QMC`` lists each ordering that the data allow. Other keys pass on."""

    orderings: dict[str, _Integral] = Field(default_factory=dict)


class Progress(Part):
    """What ``mcmc`` says of itself."""

    converged: bool = False
    Rminus1_last: float = np.inf


class _Checkpoint(Part):
    sampler: Annotated[dict[str, Progress], Field(min_length=1, max_length=1)]


def _why_absent(paths: RunPaths) -> str:
    if any(paths.path(ending).exists() for ending in ("updated.yaml", "paramnames")):
        return (
            f"{paths.root} has no {RECORD} file. If it was made with NeutrinoMasses, put that file "
            "back. If it only sampled the sum of the masses, use `numass extend`."
        )
    if paths.path(f"minimize.{RECORD}").exists():
        return f"{paths.root} is a minimisation, with no samples. Run it with another sampler."
    near = [*paths.folder.glob(f"*.{RECORD}")] or [*Path("chains").glob(f"*.{RECORD}")]
    names = sorted(str(path).removesuffix(f".{RECORD}") for path in near)[:10]
    return (
        f"There is no run at {paths.root}. Give the `output` prefix of a file that cobaya-run "
        f"has run{', such as: ' + ', '.join(names) if names else ''}."
    )


def read_checkpoint(path: Path) -> Progress:
    """The state of a Markov chain, from Cobaya's checkpoint file."""
    (progress,) = read_note(path, _Checkpoint).sampler.values()
    return progress


def load_run(root: PathLike | Run, *, burn_in: float = BURN_IN) -> Run:
    """Read the run whose ``output`` prefix is ``root``.

    ``burn_in`` is the fraction of each Markov chain to drop. Other samplers' rows are all kept.
    """
    if isinstance(root, Run):
        return root
    if not 0 <= burn_in < 1:
        raise NumassError(f"The burn-in is a fraction of each chain, below 1, not {burn_in:g}.")
    paths = RunPaths.find(root)
    if not paths.record.is_file():
        raise NumassError(_why_absent(paths))
    made = schema.read(paths.record)
    sampler = made.sampler
    if sampler.kind == "point":
        raise NumassError(
            f"{paths.root} was made by `{sampler.name}`, which gives no posterior. Run it with "
            "`numass_cobaya.QMC`, `mcmc` or `polychord`."
        )
    try:
        check_independent(made.likelihoods)
    except NumassError as error:
        raise NumassError(f"{paths.root} counts data twice. {error}") from None
    chains = _read_chains(paths, sampler)
    if sampler.kind == "mcmc" and not sampler.burn_in_removed:
        chains = [chain.iloc[round(burn_in * len(chain)) :] for chain in chains]
    chain = pd.concat(chains, ignore_index=True)
    if len(chain) < _FEWEST_ROWS:
        raise NumassError(f"{paths.root} has only {len(chain)} samples so far. Let it run on.")
    # See keep_rows_aligned: such rows are left only if there was no other.
    if chain["minuslogpost"].min() > 1e29:
        raise NumassError(f"What was added to {paths.root} excludes every sample. Make a new run.")
    log_correction = _restore_weights(chain, made)
    evidence = _evidence(paths, made, chain, log_correction)
    blocks = number_blocks([len(part) for part in chains], sampler.kind)
    return Run(paths.root, made, chain, blocks, evidence, *_convergence(paths, made))


def told_apart(runs: Sequence[Run]) -> list[Run]:
    """The same runs, with its place after the name of any fit in memory that shares one."""
    shared = [run.updated_input and sum(one.name == run.name for one in runs) > 1 for run in runs]
    return [
        replace(run, name=f"{run.name} {place + 1}") if shared[place] else run
        for place, run in enumerate(runs)
    ]


def _read_chains(paths: RunPaths, sampler: SamplerRecord) -> list[pd.DataFrame]:
    files = ChainFiles(paths, tuple(map(stamp, paths.chains())))
    first, names = paths.path("1.txt"), header_names(files)
    if not files.samples:
        raise NumassError(
            f"{first} is missing: the run has not finished, or has failed. Wait for it, or run it "
            "again."
        )
    if names and "inverted" not in names:
        raise NumassError(f"{first} belongs to another run. Restore it, or make the run again.")
    layout = Layout(names, sampler=sampler.rows, reweighted=sampler.parent is not None)
    finite = ["inverted", *names[-1:]]
    parts = read_rows(files, layout, names, finite=finite, gigabytes=_GIGABYTES) if names else []
    if not parts:
        raise NumassError(f"{first} has no samples so far. Let it run on, or run it again.")
    return [pd.DataFrame(part, columns=[*FIRST_COLUMNS, *names]) for part in parts]


def _restore_weights(chain: pd.DataFrame, made: Record) -> float:
    """Undo tempering and the boost, in place. Returns ln of the change in the total weight."""
    log_factor = cooling(chain["minuslogpost"], made.sampler.temperature) + chain.get(BOOST, 0.0)
    before = chain["weight"].sum()
    chain["weight"] *= np.exp(log_factor)
    return float(np.log(chain["weight"].sum() / before))


def number_blocks(lengths: Sequence[int], kind: str, count: int = _BLOCKS) -> Array:
    """For chains of these lengths laid end to end, the block that each row belongs to."""
    if kind == "nested":
        return np.arange(sum(lengths)) % count
    each = REPLICATES if kind == "qmc" else -(-count // len(lengths))
    return np.concatenate(
        [
            number * each + np.arange(size) * each // max(size, 1)
            for number, size in enumerate(lengths)
        ]
    )


def _evidence(
    paths: RunPaths, made: Record, chain: pd.DataFrame, log_correction: float
) -> dict[str, Any] | None:
    if made.sampler.kind == "mcmc" or made.sampler.parent is not None:
        return None
    path = paths.path("logZ")
    evidence = read_note(path, _Evidence).model_dump(exclude_unset=True) if path.exists() else None
    if made.sampler.kind == "qmc":
        stated = evidence or {}
        allowed = set(stated.get("orderings", ())).intersection(made.theory.orderings)
        if (stated.get("rows"), len(allowed)) != (len(chain), chain["inverted"].nunique()):
            raise NumassError(
                f"{path} is missing or belongs to another run. Restore it, or make the run again."
            )
    elif evidence is not None:
        evidence["logZ"] += log_correction - made.theory.log_prior_share
    return evidence


def _convergence(paths: RunPaths, made: Record) -> tuple[bool | None, float | None]:
    if made.sampler.kind != "mcmc":
        return True, None
    if made.sampler.parent is not None:
        return made.sampler.parent_converged, None
    if not paths.path("checkpoint").exists():
        return None, None
    state = read_checkpoint(paths.path("checkpoint"))
    return state.converged, state.Rminus1_last if np.isfinite(state.Rminus1_last) else None
