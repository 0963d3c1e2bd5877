"""The blocks of an input, checked and in plain types, before Cobaya sees them."""

import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from numass_cobaya.components.hooks.defaults import BLOCKS, check_block_names
from numass_cobaya.errors import NOT_STORED, NumassError

# The keys and classes whose values no code of the user's is given.
_OURS = re.compile(r"numass_cobaya\..*|output|packages_path|python_path")


def as_typed(given: Any, ours: bool = False) -> Any:
    """A notebook's NumPy numbers as a YAML file has them, which can then also store them.

    The same for paths, arrays and series, but only where they are ``ours`` to read.
    """
    if isinstance(given, dict):
        ours = ours or bool(_OURS.fullmatch(str(given.get("class"))))
        return {k: as_typed(given[k], ours or bool(_OURS.fullmatch(str(k)))) for k in given}
    if isinstance(given, list):
        return [as_typed(each, ours) for each in given]
    if isinstance(given, np.generic) or (ours and isinstance(given, np.ndarray)):
        return given.tolist()
    if ours and isinstance(given, pd.Series):
        return given.to_dict()
    return os.fspath(given) if ours and isinstance(given, os.PathLike) else given


def check_blocks(info: dict[str, Any], name: str) -> dict[str, Any]:
    """Refuse a block that Cobaya would pass over in silence, or stumble on."""
    check_block_names(info, name)
    for key in BLOCKS:
        block = info.get(key) or {}
        if not isinstance(block, Mapping) or not all(isinstance(entry, str) for entry in block):
            raise NumassError(
                f"{name} has a `{key}` block that is not a mapping of names. Indent each entry "
                "under it as `name: ...`, with no dash."
            )
    for key in ("theory", "likelihood"):
        for entry, options in (info.get(key) or {}).items():
            is_function = key == "likelihood" and not entry.startswith("numass_cobaya.")
            if options is True and is_function:
                raise NumassError(f"In {name}, {entry} {NOT_STORED}")
            if isinstance(options, list | int | float) or (
                isinstance(options, str) and not is_function
            ):
                raise NumassError(
                    f"{name} gives {entry} the value {options!r}. Name each option, as in "
                    f"`{entry}: {{option: value}}`; `cobaya-doc {entry}` lists them."
                )
    return info
