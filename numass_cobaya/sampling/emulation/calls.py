"""Exact calls of a Boltzmann code, kept on disk as they arrive.

``ROOT.calls/`` holds a folder for each version of the code and each set of its settings. That has a
``settings.json``, and for each call one ``.npz`` file of plain arrays, with no pickle in it.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from numass_cobaya.components.boltzmann.outputs import Outputs
from numass_cobaya.errors import NumassError
from numass_cobaya.files.run_paths import RunPaths
from numass_cobaya.files.writing import PathLike, replacing, write_text
from numass_cobaya.sampling.settings import MOST_CALLS

FORMAT = 1
MASS_NAMES = ("m1", "m2", "m3")

_SETTINGS = "settings.json"


@dataclass(frozen=True, eq=False)
class Call:
    """The code at one point."""

    #: The inputs of the code that vary, and the three masses.
    inputs: dict[str, float]
    #: The sampled parameters that gave them, with those of the likelihoods.
    sampled: dict[str, float]
    #: normal, inverted, degenerate or effective.
    ordering: str
    #: Empty if the code failed here.
    outputs: Outputs = field(default_factory=dict)
    #: Names sort in the order in which the calls were made.
    name: str = field(default_factory=lambda: f"{time.time_ns()}-{os.getpid()}")

    def as_source(self, inputs: Mapping[str, Sized]) -> list[Outputs]:
        """Its outputs, once for each of the points asked for."""
        return [self.outputs] * len(inputs["m1"])


class Store:
    """The calls with these ``settings``, beside the run at ``root``. With no root, none is kept."""

    def __init__(self, settings: Mapping[str, Any], root: PathLike | None) -> None:
        self.settings = {"format": FORMAT, **settings}
        self._text = json.dumps(self.settings, indent=1, sort_keys=True) + "\n"
        digest = hashlib.sha256(self._text.encode()).hexdigest()[:12]
        self._name = f"{settings['code']}-{settings['version']}-{digest}"
        self.folder = None if root is None else RunPaths.of(root).calls / self._name

    def add(self, call: Call) -> None:
        if self.folder is None or (path := self.folder / f"{call.name}.npz").exists():
            return
        if not (self.folder / _SETTINGS).exists():
            write_text(self.folder / _SETTINGS, self._text)
        point = {"inputs": call.inputs, "sampled": call.sampled, "ordering": call.ordering}
        arrays: dict[str, Any] = {
            f"output{i}": each for i, each in enumerate(call.outputs.values())
        }
        with replacing(path) as scratch:
            np.savez(scratch, point=json.dumps(point | {"outputs": [*call.outputs]}), **arrays)

    def load(self, others: Sequence[PathLike] = ()) -> list[Call]:
        """Its own calls, and those of the ``others`` runs, in the order in which they were made."""
        folders = [self._folder_of(root) for root in others]
        folders += [self.folder] if self.folder else []
        paths = {path.name: path for folder in folders for path in folder.glob("[0-9]*.npz")}
        if len(paths) > MOST_CALLS:
            raise NumassError(
                f"There are {len(paths)} stored calls, and the limit is {MOST_CALLS}. Name fewer "
                "runs under `reuse`, or use another `output`."
            )
        return [_read(paths[name]) for name in sorted(paths)]

    def _folder_of(self, root: PathLike) -> Path:
        calls = Path(root) if Path(root).suffix == ".calls" else RunPaths.find(root).calls
        if (calls / self._name).is_dir():
            return calls / self._name
        for path in sorted(calls.glob(f"*/{_SETTINGS}")):
            try:
                theirs = json.loads(path.read_text(encoding="utf-8"))
            except ValueError:
                raise NumassError(f"{path} is damaged. Remove {root} from `reuse`.") from None
            raise NumassError(
                f"The calls of {root} were made with other settings, so they cannot be reused: "
                f"{'; '.join(_differences(theirs, self.settings))}. Remove it from `reuse`."
            )
        raise NumassError(
            f"There are no stored calls in {calls}. Under `reuse`, give the `output` of a run "
            "that numass_cobaya.QMC made with CAMB or CLASS."
        )


def _read(path: Path) -> Call:
    try:
        with np.load(path, allow_pickle=False) as file:
            point = json.loads(str(file["point"]))
            outputs = {name: file[f"output{i}"] for i, name in enumerate(point.pop("outputs"))}
        return Call(**point, outputs=outputs, name=path.stem)
    except (MemoryError, PermissionError):
        raise
    except Exception:  # A damaged archive or array header can raise anything.
        raise NumassError(f"{path} is damaged. Delete it: the other calls still serve.") from None


def _differences(theirs: Any, ours: Any, name: str = "") -> Iterator[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in sorted({*theirs, *ours}):
            yield from _differences(theirs.get(key), ours.get(key), key)
    elif theirs != ours:
        yield f"`{name}` is {theirs} there and {ours} here"
