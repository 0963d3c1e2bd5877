"""Fitting an input file in this process, with no files written."""

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from cobaya.component import ComponentNotFoundError
from cobaya.input import update_info
from cobaya.log import LoggedError
from cobaya.model import Model
from cobaya.tools import deepcopy_where_possible, resolve_packages_path
from cobaya.yaml import yaml_load_file

from numass_cobaya.components.entries import names_boltzmann_code
from numass_cobaya.components.hooks import recording
from numass_cobaya.components.hooks.defaults import BLOCKS
from numass_cobaya.components.theory.masses import theory_of
from numass_cobaya.components.vectorising import users_code
from numass_cobaya.errors import NumassError, UserCodeError, check_seed
from numass_cobaya.files import yaml_files
from numass_cobaya.files.run_paths import RunPaths
from numass_cobaya.files.stamps import as_path
from numass_cobaya.files.writing import PathLike
from numass_cobaya.options import parse
from numass_cobaya.record.schema import SamplerRecord
from numass_cobaya.runs.blocks import as_typed, check_blocks
from numass_cobaya.runs.loading import number_blocks
from numass_cobaya.runs.run import Run
from numass_cobaya.sampling.array_model import ArrayModel
from numass_cobaya.sampling.fits import prepare
from numass_cobaya.sampling.settings import EmulatorSettings, Settings

#: A Cobaya input: the path of a YAML file, or its contents.
Input = PathLike | Mapping[str, Any]

#: Cobaya's `one` takes any parameter that no other likelihood needs.
SPARE = {"numass_cobaya: spare parameters": {"class": "one"}}

_SAMPLER = "numass_cobaya.QMC"


@contextmanager
def quietly() -> Iterator[None]:
    """Keep Cobaya's log off the screen, and turn its errors and those of users' code into ours."""
    level, hook = logging.root.manager.disable, sys.excepthook
    logging.disable(logging.CRITICAL)
    try:
        yield
    except LoggedError as error:
        theirs = isinstance(error.__context__, UserCodeError) or users_code(error)
        raise (UserCodeError if theirs else NumassError)(str(error)) from None
    except (NumassError, MemoryError):
        raise
    except Exception as error:
        if not (place := users_code(error)):
            raise
        raise UserCodeError(f"{error!r} was raised in {place}. Correct it.") from error
    finally:
        logging.disable(level)
        sys.excepthook = hook


def read_input(source: Input) -> dict[str, Any]:
    """A copy of an input, read as cobaya-run reads it."""
    if isinstance(source, Mapping):
        return check_blocks(as_typed(deepcopy_where_possible(dict(source))), "The input")
    if not as_path(source).is_file():
        raise NumassError(f"There is no file {source}. Give the YAML file that cobaya-run takes.")
    if str(source).endswith(".updated.yaml"):
        raise NumassError(
            f"{source} is Cobaya's account of a finished run. Give the file that it ran, or the "
            f"copy {str(source).removesuffix('.updated.yaml')}.input.yaml."
        )
    text = yaml_files.checked_text(source)
    with quietly():
        try:
            info = yaml_load_file(str(source), text)
        except Exception as error:  # Cobaya raises several kinds, and lets others through.
            raise yaml_files.invalid(source, error) from None
    if not isinstance(info, dict) or not check_blocks(dict(info), str(source)).get("likelihood"):
        raise NumassError(f"{source} has no `likelihood` block. Give a file that cobaya-run takes.")
    return dict(info)


def build_model(info: Mapping[str, Any]) -> Model:
    """Cobaya's model of an input that has been read. ``sampler`` and ``output`` play no part."""
    blocks: Any = {key: info[key] for key in BLOCKS if info.get(key)}
    blocks |= {key: info[key] for key in info.keys() & {"stop_at_error"}}
    with quietly():
        try:
            full = update_info(blocks)
            return Model(
                full["params"],
                full.get("likelihood") or {},
                full.get("prior"),
                full.get("theory"),
                packages_path=_packages_path(info),
                stop_at_error=bool(info.get("stop_at_error")),
            )
        except ComponentNotFoundError as error:
            raise NumassError(
                f"{error} Check its spelling and letter case, and its `python_path` if it is "
                "yours. `numass datasets` lists our likelihoods."
            ) from None
        except (TypeError, AttributeError, LookupError, AssertionError) as error:
            if users_code(error):
                raise
            raise NumassError(
                f"Cobaya cannot make a model of this input: {error!r}. Compare its blocks with "
                "those of the examples, which `numass init` writes."
            ) from error


def _packages_path(info: Mapping[str, Any]) -> str | None:
    """As ``cobaya-run`` finds it, or else as it was given to the input's own run with ``-p``."""
    found = resolve_packages_path(info)
    if found or not info.get("output") or not names_boltzmann_code(info):
        return found
    stored = RunPaths.of(info["output"]).path("updated.yaml")
    return yaml_files.read_yaml(stored).get("packages_path") if stored.is_file() else None


def with_neutrinos(model: Model) -> Model:
    """The same model, if it holds our theory."""
    if theory_of(model) is None:
        raise NumassError(
            "This input has no neutrinos. Add numass_cobaya.NeutrinoMasses to `theory`."
        )
    return model


def array_model(source: Input) -> ArrayModel:
    """The model of an input, on arrays."""
    model = with_neutrinos(build_model(read_input(source)))
    with quietly():
        return ArrayModel(model)


def emulator_settings(info: Mapping[str, Any]) -> EmulatorSettings:
    """Those under an input's sampler, if it has any."""
    blocks = info.get("sampler")
    blocks = blocks.values() if isinstance(blocks, Mapping) else ()
    given = next((block.get("emulator") for block in blocks if isinstance(block, Mapping)), None)
    return parse(EmulatorSettings, given or {}, name="emulator")


def fit(
    source: Input | ArrayModel,
    *,
    name: str | None = None,
    seed: int | None = None,
    emulator: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Run:
    """Fit an input with ``QMC``, whatever its own sampler, and keep the result in memory.

    ``source`` is the path of a YAML file, or its contents. ``settings`` are that sampler's
    ``precision``, ``samples`` and ``max_evaluations``. With CAMB or CLASS, ``emulator`` takes the
    place of the file's option of that name. No file is written, so the exact calls are not kept.
    ``name`` is what tables and figures call the run.
    """
    chosen, seed = parse(Settings, settings, name="fit"), check_seed(seed)
    info = {} if isinstance(source, ArrayModel) else read_input(source)
    model = source.model if isinstance(source, ArrayModel) else with_neutrinos(build_model(info))
    given = emulator_settings(info) if emulator is None else emulator
    emulating = parse(EmulatorSettings, given, name="emulator")
    with quietly():
        sample, exact = prepare(source if isinstance(source, ArrayModel) else model, emulating)
        found = sample(chosen, rng=np.random.default_rng(seed))
    options = {"seed": seed, **settings}
    if exact:
        options["emulator"] = emulating.model_dump(mode="json")
    sampler = {"sampler": {_SAMPLER: options}}
    return Run(
        name or ("fit" if isinstance(source, Mapping | ArrayModel) else Path(source).stem),
        recording.describe(theory_of(model), SamplerRecord(name=_SAMPLER, kind="qmc")),
        found.chain,
        number_blocks([len(found.chain)], "qmc"),
        found.evidence,
        input=info | sampler if info else None,
        updated_input=dict(model.info()) | sampler,
    )
