"""Making the record of a model, and writing it beside the run."""

import inspect
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cobaya import mpi
from cobaya.input import is_equal_info
from cobaya.model import Model
from cobaya.parameterization import expand_info_param
from cobaya.sampler import Minimizer, Sampler
from cobaya.tools import str_to_list
from cobaya.yaml import yaml_load_file

from numass_cobaya.components.hooks.defaults import BLOCKS
from numass_cobaya.components.hooks.internals import starting_output
from numass_cobaya.components.hooks.requirements import required, taken
from numass_cobaya.components.likelihoods.base import NeutrinoLikelihood
from numass_cobaya.errors import NumassError
from numass_cobaya.files.run_paths import RECORD, RunPaths
from numass_cobaya.files.writing import write_text
from numass_cobaya.quantities import quantity
from numass_cobaya.record import getdist_notes, schema
from numass_cobaya.record.changes import changed_part, check_same_files
from numass_cobaya.record.likelihoods import LikelihoodRecord
from numass_cobaya.record.schema import ParameterRecord, Record, SamplerRecord

# Options that have no bearing on a component's results.
_PLUMBING = {"class", "input_params", "output_params", "params", "python_path", "speed", "type"}
_PLUMBING |= {"stop_at_error", "errors_ignored"}
_PLUMBING |= {"version", "independent", "aliases", "renames", "delay", "path"}

_AFRESH = "Use another `output`, or --force to replace it."

# Requirements that show what kind of data a likelihood without a `type` holds.
_TELLTALES = {"CMB": {"Cl", "unlensed_Cl", "lensed_scal_Cl"}, "BAO": {"rdrag", "rs_drag"}}


def _for_json(value: Any) -> Any:
    """A function gives its source, since its repr differs from one process to the next."""
    if hasattr(value, "tolist"):
        return str(value.tolist()) if getattr(value, "ndim", 1) else value.tolist()
    try:
        return inspect.getsource(value).strip()
    except (OSError, TypeError):
        return getattr(value, "__qualname__", None) or str(value)


def _plain(value: Any) -> Any:
    return json.loads(json.dumps(value, default=_for_json, skipkeys=True))


def options_of(info: Mapping[str, Any]) -> dict[str, Any]:
    """The options that bear on a component's results, from its block of an input."""
    return _plain({k: v for k, v in info.items() if k not in _PLUMBING and v is not None})


def _from_info(kind: str, info: Mapping[str, Any]) -> dict[str, Any]:
    types = [*str_to_list(info.get("type") or [])]
    return {"kind": kind, "options": options_of(info), "types": types}


def describe_likelihoods(model: Model) -> dict[str, LikelihoodRecord]:
    infos = model.info()["likelihood"]
    records = {}
    for name, likelihood in model.likelihood.items():
        function = hasattr(likelihood, "external_function")
        fields = _from_info("function" if function else type(likelihood).__name__, infos[name])
        needs = set(required(likelihood))
        fields["types"] += [label for label, signs in _TELLTALES.items() if needs & signs]
        roles = {quantity(name).role for name in taken(likelihood) if quantity(name).decay}
        fields["sees_decay"] = not roles.isdisjoint(("mass", "rate", "half-life", "element"))
        if isinstance(likelihood, NeutrinoLikelihood):
            fields |= {"isotope": likelihood.decaying_isotope} | likelihood.describe()
        records[name] = LikelihoodRecord(**fields)
    return records


def _describe_parameters(model: Model, params: Mapping[str, Any]) -> dict[str, ParameterRecord]:
    bounds = dict(zip(model.prior.params, model.prior.bounds().tolist(), strict=True))
    records = {}
    for name, given in params.items():
        info = expand_info_param(given)
        ends = bounds.get(name, (info.get("min"), info.get("max")))
        low, high = (end if end is not None and abs(end) < float("inf") else None for end in ends)
        records[name] = ParameterRecord(
            label=str(info.get("latex") or name.replace("_", r"\ ")).strip("$"),
            prior=_plain(info.get("prior")),
            value=_plain(info.get("value")),
            low=low,
            high=high,
            periodic=bool(info.get("periodic")),
        )
    return records


def describe(theory: Any, sampler: SamplerRecord, info: Mapping[str, Any] | None = None) -> Record:
    """The record of the model that ``theory``, our ``NeutrinoMasses``, is in."""
    model = theory.provider.model
    info = info or model.info()
    return Record(
        sampler=sampler,
        theory=theory.describe(),
        likelihoods=theory.likelihood_records,
        parameters=_describe_parameters(model, info["params"]),
        priors=_plain(info.get("prior") or {}),
        prior_integral=None if sampler.parent is not None else theory.external_priors.integral,
        other_theories={
            name: options_of(own)
            for name, own in info["theory"].items()
            if name != theory.get_name()
        },
    )


def paths_of(output: Any) -> RunPaths:
    """The files of one of Cobaya's ``Output`` objects."""
    return RunPaths(f"{Path(output.folder)}/{output.prefix}")


def record_path(output: Any) -> Path:
    """Where the record goes, for such an object."""
    # This keeps the infix under which `minimize` shares a prefix with a chain.
    return Path(output.file_updated.removesuffix("updated.yaml") + RECORD)


@mpi.root_only
def record_run(theory: Any, sampler: Sampler) -> None:
    """Write the record of a run that is about to start."""
    name = sampler.get_name()
    kind: Any = getattr(sampler, "_chain_kind", None) or getattr(sampler, "sampler_type", "mcmc")
    point = isinstance(sampler, Minimizer) or name == "evaluate"
    temperature = getattr(sampler, "temperature", None) or 1.0
    made = describe(
        theory, SamplerRecord(name=name, kind="point" if point else kind, temperature=temperature)
    )
    schema.check_names(made)
    # Cobaya checks this too, but forgets the old sampler the first time that it refuses.
    if not point and (old := _resumed(sampler.output)) and old.sampler.name != name:
        raise NumassError(
            f"This run was made by `{old.sampler.name}`, so `{name}` cannot resume it. {_AFRESH}"
        )
    write_record(made, sampler.output)


def write_record(record: Record, output: Any) -> None:
    """Write ``ROOT.numass.json``, and for a posterior also what GetDist needs."""
    write_text(record_path(output), record.text())
    if record.sampler.kind != "point":
        getdist_notes.write(record, paths_of(output))


def _resumed(output: Any) -> Record | None:
    if output and output.is_resuming() and record_path(output).exists():
        return schema.read(record_path(output))
    return None


def check_resumed(theory: Any) -> None:
    """Refuse to resume a run with another model. Cobaya checks less, and can be overruled."""
    output = starting_output()
    if (old := _resumed(output)) is None or old.sampler.kind == "point":
        return
    new = describe(theory, old.sampler)
    try:
        check_same_files(old, new, "resume it")
        if change := changed_part(old, new):
            raise NumassError(
                f"This run was made with another {change}, so its samples do not belong to this "
                f"input. {_AFRESH}"
            )
        for name in sorted(old.parameters.keys() ^ new.parameters.keys()):
            raise NumassError(
                f"This input would change the chain's columns, such as `{name}`. To go on with the "
                "run as it was stored, give cobaya-run its `output` prefix in place of the file, "
                "and --allow-changes."
            )
    except NumassError:
        _put_back_input(output)
        raise


@mpi.root_only
def _put_back_input(output: Any) -> None:
    """Cobaya has stored the new input already, where it would label the old samples."""
    old, stored = output.get_updated_info(use_cache=True), yaml_load_file(output.file_updated)
    model = {block: (old or {}).get(block) for block in BLOCKS}
    if old and not is_equal_info(model, {block: stored.get(block) for block in BLOCKS}, False):
        output.check_and_dump_info(old, old, check_compatible=False)
