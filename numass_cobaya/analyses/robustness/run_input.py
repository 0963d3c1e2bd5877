"""The input of a finished run, if it is safe to build and still gives the model of the run."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from cobaya.component import ComponentNotFoundError, get_component_class

import numass_cobaya
from numass_cobaya.components.entries import InputEntry, entries, names_boltzmann_code
from numass_cobaya.components.hooks import recording
from numass_cobaya.components.theory.masses import theory_of
from numass_cobaya.errors import NumassError
from numass_cobaya.files import stamps
from numass_cobaya.files.run_paths import RunPaths
from numass_cobaya.files.yaml_files import read_yaml
from numass_cobaya.record.changes import changed_part
from numass_cobaya.record.schema import Record
from numass_cobaya.runs.fitting import Input, build_model, quietly, read_input
from numass_cobaya.runs.loading import load_run
from numass_cobaya.runs.run import Run
from numass_cobaya.sampling.array_model import ArrayModel

_COMPARED_ROWS = 20
# Options through which Cobaya evaluates text, or imports from a folder of the input's choosing.
_CODE_OPTIONS = ("external", "python_path", "path", "prior", "auto_params")
_BOLTZMANN = ("CAMB", "CLASS")


def input_of(run: Run, *, refit: bool = False) -> dict[str, Any]:
    """The input that made a run. One that holds code is read only with ``refit``."""
    if run.record.sampler.parent is not None:
        raise NumassError(
            f"This run reweights {run.record.sampler.parent}, and cannot be refitted."
        )
    _check_files(run.record)
    info = _read(run, refit)
    if not refit and (code := next(code_in(info), None)):
        raise NumassError(
            f"The run's input holds code ({code}), which a refit would run. If you trust it, add "
            "--refit."
        )
    # A Boltzmann code is too slow to ask for χ², and its stored calls carry their own settings.
    slow = names_boltzmann_code(info)
    model = build_model(info)
    with quietly():
        now = recording.describe(theory_of(model), run.record.sampler)
        now.other_theories = run.record.other_theories
        change = changed_part(run.record, now)
        same = not change and (slow or _same_likelihood(run, ArrayModel(model)))
    if not same:
        raise NumassError(
            f"The input of {run.name}, or code or data that it uses, has changed since the run "
            f"was made{f': it now gives another {change}' if change else ''}. Make the run again."
        )
    return info


def _read(run: Run, refit: bool) -> dict[str, Any]:
    if run.input:
        return read_input(run.input)
    path = RunPaths.of(run.name).path("input.yaml")
    if not path.is_file():
        raise NumassError(f"Refitting needs the run's input, and there is no {path}.")
    if not refit:
        # Cobaya's own reader would carry out a tag such as `!!python/object`.
        read_yaml(path)
    # Stored calls lie beside the run, wherever it has been moved.
    return read_input(path) | {"output": run.name}


def signed_run_input(source: Input | Run) -> Input:
    """An input as it is; or for a run with a signed mass, one that holds its likelihood of Σ."""
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, Run) and not RunPaths.of(source).record.is_file():
        return source
    run = load_run(source)
    if not run.signed:
        raise NumassError(
            f"{run.name} is a run without `ordering: effective`. Give the YAML file that made it."
        )
    try:
        return input_of(run, refit=run.input is not None)
    except NumassError:
        curve = {"run": source} if run.emulator else {"chain": source, "signed": True}
        return {
            "theory": {"numass_cobaya.NeutrinoMasses": {"nature": "dirac"}},
            "likelihood": {"cosmology": {"class": "numass_cobaya.CosmoSigma"} | curve},
        }


def code_in(info: Mapping[str, Any]) -> Iterator[str]:
    """Each place at which building this input would run code that is not ours or Cobaya's.

    >>> list(code_in({"likelihood": {"numass_cobaya.NuFIT": None, "mine": "lambda mnu: -mnu"}}))
    ['mine']
    """
    yield from (f"the prior {name}" for name in info.get("prior") or ())
    yield from ["auto_params"] * bool(info.get("auto_params"))
    yield from _functions(info.get("params"))
    for entry in entries(info, "theory", "likelihood"):
        plain = not any(map(entry.options.get, _CODE_OPTIONS)) and _is_known(entry)
        yield from _functions(entry.options.get("params")) if plain else [entry.name]


def _functions(params: Any) -> Iterator[str]:
    for name, given in params.items() if isinstance(params, Mapping) else ():
        parts = map(given.get, ("value", "derived")) if isinstance(given, Mapping) else [given]
        if any(isinstance(part, str) or callable(part) for part in parts):
            yield f"the parameter {name}"


def _is_known(entry: InputEntry) -> bool:
    """Whether a class is ours or Cobaya's. Boltzmann codes come from the input's own folders."""
    name = str(entry.options.get("class") or entry.name)
    package, _, own = name.partition(".")
    if package == numass_cobaya.__name__:
        return own in numass_cobaya.__all__ and own not in _BOLTZMANN
    if entry.block == "theory":
        return False
    with quietly():
        try:
            return bool(get_component_class(name, entry.block, allow_external=False))
        except ComponentNotFoundError:
            return False


def _check_files(record: Record) -> None:
    for path, sha in record.hashes().items():
        if not stamps.as_path(path).is_file():
            raise NumassError(
                f"Refitting needs {path}, which is not there. Put it back, or work in the folder "
                "in which the run was made."
            )
        if stamps.sha256(stamps.stamp(path)) != sha:
            raise NumassError(f"{path} has changed since the run was made. Put the old one back.")


def _same_likelihood(run: Run, model: ArrayModel) -> bool:
    """Whether the model gives back the chain's χ², as far as the chain's digits can tell."""
    rows = run.chain.iloc[np.linspace(0, len(run.chain) - 1, _COMPARED_ROWS).astype(int)]
    # A deviate of a matrix element that the run lacks bears on none of its data.
    rows = rows.reindex(columns=[*model.model.prior.params, "chi2"], fill_value=0.0)
    sampled = {name: rows[name].to_numpy() for name in model.model.prior.params}
    chi2 = -2 * sum(model.evaluate(sampled).log_likelihoods.values())
    return bool(np.isclose(chi2, rows["chi2"], rtol=1e-4, atol=1e-3).mean() > 0.9)
