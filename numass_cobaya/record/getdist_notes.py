"""The files beside a chain from which GetDist learns what the record knows."""

from collections.abc import Iterable

import yaml

from numass_cobaya.files.run_paths import RunPaths
from numass_cobaya.files.writing import write_text
from numass_cobaya.record.schema import ParameterRecord, Record

_OURS = "# Written by numass_cobaya.\n"
_PROPERTIES = "properties.ini"
# A nested run's first rows have next to no weight, and splittings that put them far below the
# floors. GetDist would start its densities there, and so take a limit for a detection.
_LEAST_WEIGHT = 1e-6


def notes(record: Record, paths: RunPaths, columns: Iterable[str] = ()) -> dict[str, str]:
    """Each file's text by its ending. Give ``columns`` if no YAML of Cobaya's describes them."""
    known = {
        name: record.parameters.get(name)
        or ParameterRecord(label=r"\mathrm{" + name.replace("_", r"\_") + "}")
        for name in columns
    }
    texts, settings = {}, []
    if record.sampler.kind == "nested":
        settings.append(f"min_weight_ratio = {_LEAST_WEIGHT}\n")
    # In a bare folder GetDist reads names and ranges from YAML alone, and fails on the others.
    if paths.prefix:
        texts["ranges"] = "".join(_range(record, name) for name in record.parameters)
    if known and paths.prefix:
        lines = (f"{name}{'*' * (not one.prior)}\t{one.label}\n" for name, one in known.items())
        texts["paramnames"] = "".join(lines)
        settings.append("burn_removed = T\n")
    elif known:
        floors = record.theory.floors
        params = {
            name: {"latex": one.label, "min": floors.get(name, one.low), "max": one.high}
            for name, one in known.items()
        }
        info = {"likelihood": {}, "params": params, "sampler": {record.sampler.rows: {}}}
        texts["updated.yaml"] = yaml.safe_dump(info, sort_keys=False)
    if settings:
        texts[_PROPERTIES] = "".join([_OURS, f"sampler = {record.sampler.rows}\n", *settings])
    return texts


def _range(record: Record, name: str) -> str:
    """Without the floors, GetDist would take an upper limit for a detection."""
    one = record.parameters[name]
    ends = record.theory.floors.get(name, one.low), one.high
    if isinstance(one.value, float):
        ends = one.value, one.value
    low, high = ("N" if end is None else repr(end) for end in ends)
    return f"{name} {low} {high}{' periodic' * one.periodic}\n"


def write(record: Record, paths: RunPaths) -> None:
    """The notes of a run that Cobaya writes. Its ``--force`` leaves those of the last run."""
    properties, texts = paths.path(_PROPERTIES), notes(record, paths)
    if properties.is_file() and properties.read_bytes().startswith(_OURS.encode()):
        properties.unlink()
        paths.path("paramnames").unlink(missing_ok=True)
    for ending, text in texts.items():
        # Any other file of settings is the user's own.
        if ending != _PROPERTIES or not properties.exists():
            write_text(paths.path(ending), text)
