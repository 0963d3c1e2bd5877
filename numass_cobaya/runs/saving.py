"""Writing a run from memory, as files that ``load_run``, GetDist and anesthetic open."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import yaml

from numass_cobaya.errors import NumassError
from numass_cobaya.files import writing
from numass_cobaya.files.chains.writing import write_chain
from numass_cobaya.files.run_paths import RECORD, RunPaths
from numass_cobaya.files.stamps import as_path
from numass_cobaya.files.writing import PathLike
from numass_cobaya.files.yaml_files import read_cobaya_yaml
from numass_cobaya.quantities import names
from numass_cobaya.record import getdist_notes, schema
from numass_cobaya.results import plain
from numass_cobaya.runs.loading import BOOST, number_blocks
from numass_cobaya.runs.run import Run

# What an input may say about one call of cobaya-run, and Cobaya does not store.
_COMMANDS = ("debug", "force", "resume")


def check_free(root: PathLike, *, overwrite: bool, keep: Iterable[PathLike] = ()) -> RunPaths:
    """Refuse, before any work is done, a prefix that is taken. The files in ``keep`` never go."""
    paths = RunPaths.of(root)
    writing.check_writable(paths.path("1.txt"), overwrite=True)
    existing, kept = paths.existing(), {as_path(path).resolve() for path in keep}
    for path in (path for path in existing if path.resolve() in kept):
        raise NumassError(f"The new run would replace {path}. Give it another name.")
    if existing and not overwrite:
        raise NumassError(
            f"There is a run at {paths.root} already ({existing[0].name}). Give another name, or "
            "replace it with --force (in Python, overwrite=True)."
        )
    return paths


def save_run(run: Run, root: PathLike, *, overwrite: bool = False) -> str:
    """Write ``run`` with the prefix ``root``, all of it or none, and return that prefix.

    Burn-in, tempering and ``inverted_boost`` are gone from a run in memory, and so from the files.
    """
    paths = check_free(root, overwrite=overwrite, keep=run.record.hashes())
    schema.check_names(run.record)
    record = run.record.model_copy(deep=True)
    record.sampler.temperature = 1.0
    record.sampler.burn_in_removed |= record.sampler.kind == "mcmc"
    if not record.theory.floors and not run.signed:
        masses = run.chain.columns.intersection(names(role="mass"))
        record.theory.floors = {name: float(run.chain[name].min()) for name in masses}
    chain = _cooled(run)
    texts = {RECORD: record.text()}
    texts |= _inputs(run, paths) | _sampler_notes(run)
    unnamed = () if "updated.yaml" in texts else chain.columns[2:]
    texts |= getdist_notes.notes(record, paths, unnamed)
    ends = np.cumsum(_lengths(run))
    parts = {
        paths.path(f"{number}.txt"): chain.iloc[start:end]
        for number, (start, end) in enumerate(zip([0, *ends], ends, strict=False), start=1)
    }
    notes = {paths.path(ending): text for ending, text in texts.items()}
    with writing.replacing_all([*parts, *notes], stale=paths.existing()) as scratches:
        for path, part in parts.items():
            write_chain(part, scratches[path])
        for path, text in notes.items():
            scratches[path].write_text(text, encoding="utf-8")
    return paths.root


def _cooled(run: Run) -> pd.DataFrame:
    """The chain with a posterior that matches its weights, which ``load_run`` has restored."""
    boost = run.chain.get(BOOST, 0.0)
    posterior = run.record.sampler.temperature * run.chain["minuslogpost"] - boost
    chain = run.chain.drop(columns=BOOST, errors="ignore").assign(minuslogpost=posterior)
    return (
        chain.assign(minuslogprior=chain["minuslogprior"] - boost) if BOOST in run.chain else chain
    )


def _lengths(run: Run) -> list[int]:
    """The rows in each file that give back the run's blocks, and so its errors."""
    count = int(run.blocks.max()) + 1
    for each in (each for each in range(count, 0, -1) if not count % each):
        lengths = np.bincount(run.blocks // each).tolist()
        if np.array_equal(number_blocks(lengths, run.record.sampler.kind), run.blocks):
            return lengths
    return [len(run.chain)]


def _inputs(run: Run, paths: RunPaths) -> dict[str, str]:
    """Cobaya's two YAML files, which a refit and ``cobaya post`` need."""
    from cobaya.yaml import yaml_dump

    infos: dict[str, Any] = {"input.yaml": run.input, "updated.yaml": run.updated_input}
    if run.updated_input:
        sampler = {run.record.sampler.name: {"sampler_type": "nested"}}
        infos["updated.yaml"] = {**run.updated_input, "sampler": sampler}
    elif _is_stored(run, old := RunPaths.of(run.name)):
        infos = {end: read_cobaya_yaml(old.path(end)) for end in infos if old.path(end).is_file()}
    if BOOST in run.chain or run.record.sampler.temperature != 1:
        # It would describe the chain as it was before its weights were restored.
        infos.pop("updated.yaml", None)
    elif not paths.prefix and (updated := infos.get("updated.yaml")):
        # In a bare folder GetDist finds the floors nowhere else.
        floors = {name: {"min": low} for name, low in run.record.theory.floors.items()}
        params = {name: one | floors.get(name, {}) for name, one in updated["params"].items()}
        infos["updated.yaml"] = updated | {"params": params}
    own = {"output": paths.prefix or "."}
    return {
        ending: yaml_dump({key: info[key] for key in info if key not in _COMMANDS} | own)
        for ending, info in infos.items()
        if info
    }


def _is_stored(run: Run, paths: RunPaths) -> bool:
    try:
        return schema.read(paths.record) == run.record
    except NumassError:
        # What is there may be missing or damaged, and about to be replaced.
        return False


def _sampler_notes(run: Run) -> dict[str, str]:
    sampler, notes = run.record.sampler, {}
    if run.evidence is not None:
        # Other samplers' files hold ln Z before dividing by the prior's share above the floors.
        share = 0.0 if sampler.kind == "qmc" else run.record.theory.log_prior_share
        notes["logZ"] = plain(run.evidence | {"logZ": run.evidence["logZ"] + share})
    if sampler.kind == "mcmc" and sampler.parent is None and run.converged is not None:
        last = {} if run.r_minus_one is None else {"Rminus1_last": run.r_minus_one}
        notes["checkpoint"] = {"sampler": {sampler.name: {"converged": run.converged} | last}}
    return {ending: yaml.safe_dump(note, sort_keys=False) for ending, note in notes.items()}
