"""What all results share: attributes, a dictionary, and tables that every medium renders."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from itertools import starmap
from typing import TYPE_CHECKING, Any, NamedTuple, dataclass_transform

from numass_cobaya import markup
from numass_cobaya.errors import choose
from numass_cobaya.notation import Typeset

if TYPE_CHECKING:
    import pandas as pd


#: What a result says first if its data were never measured.
SIMULATED = "Data are simulated. "


def no_number(name: str, reason: str) -> str:
    """The sentence for an ordering whose numbers are withheld."""
    return f"No number for {name}: {reason}"


class Estimate(NamedTuple):
    """A number and its standard error, which is NaN if it is not known."""

    value: float
    error: float


def plain(value: Any) -> Any:
    """The same in JSON's types. NaN and infinity become None, and a data frame a list of rows.

    >>> plain({"odds": Estimate(7.0, math.nan), "range": (0, 3)})
    {'odds': {'value': 7.0, 'error': None}, 'range': [0, 3]}
    """
    if isinstance(value, BaseResult):
        return value.to_dict()
    if is_dataclass(value):
        return _fields(value)
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if hasattr(value, "columns"):
        return plain(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _fields(value: Any) -> dict[str, Any]:
    return {one.name: plain(getattr(value, one.name)) for one in fields(value) if one.repr}


def _shown(text: str, errors: bool) -> str:
    return Typeset(text.precise) if errors and isinstance(text, Typeset) else text


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows of text for the eye, and the same content as numbers for a data frame or a CSV file."""

    #: A word or two, fit for a file's name.
    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: A data frame, or a mapping for each of its rows. Without them the text serves.
    numbers: "pd.DataFrame | Sequence[Mapping[str, Any]] | None" = None

    @classmethod
    def of(cls, name: str, caption: str, frame: "pd.DataFrame") -> "Table":
        """A frame as it is, to four digits."""

        def text(value: Any) -> str:
            if isinstance(value, float):
                return "" if math.isnan(value) else Typeset(f"{value:.4g}")
            return "" if value is None else str(value)

        rows = [[text(value) for value in row] for row in frame.itertuples(index=False)]
        return cls(name, caption, [str(column) for column in frame.columns], rows, frame)

    @classmethod
    def of_estimates(
        cls, name: str, caption: str, rows: Sequence[tuple[str, str, Estimate | None]]
    ) -> "Table":
        """A row for each result: what it is, how it is quoted, and its numbers."""
        numbers = [
            {"quantity": what, **(found._asdict() if found else {}), "text": str(text)}
            for what, text, found in rows
        ]
        return cls(name, caption, ["", ""], [row[:2] for row in rows], numbers)

    @property
    def frame(self) -> "pd.DataFrame":
        """The numbers, with all their digits."""
        import pandas as pd

        if self.numbers is None:
            return pd.DataFrame([list(map(str, row)) for row in self.rows], columns=[*self.header])
        return pd.DataFrame(self.numbers)

    def lines(self, *, errors: bool = False) -> list[list[str]]:
        """The header and the rows. ``errors`` shows every sampling error."""
        return [[_shown(cell, errors) for cell in row] for row in (self.header, *self.rows)]

    def to_text(self, *, errors: bool = False) -> str:
        """The caption and aligned columns. No cell is cut short, wrapped or read as markup."""
        lines = self.lines(errors=errors)[0 if any(self.header) else 1 :]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        rows = ["  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join([paragraph(self.caption), *rows] if self.caption else rows)

    def to_html(self, *, errors: bool = False) -> str:
        """A ``table`` element."""
        return markup.html_table(self.caption, self.lines(errors=errors))

    def to_latex(self, *, errors: bool = False) -> str:
        """A ``table`` environment that needs no package."""
        return markup.latex_table(self.caption, self.lines(errors=errors))

    __repr__ = to_text
    _repr_html_ = to_html


def paragraph(text: str) -> str:
    """Text wrapped to the width of the tables."""
    return textwrap.fill(
        text, 100, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
    )


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
class BaseResult:
    """A result knows what it has to show. Subclass ``Result`` or ``FrameResult``.

    Each subclass is a frozen data class of the fields that it annotates.
    """

    def __init_subclass__(cls, *, init: bool = True) -> None:
        dataclass(cls, init=init, frozen=True, eq=False, repr=False)

    def headline(self) -> str:
        """The answer in a sentence or two."""
        raise NotImplementedError

    def parts(self) -> Iterator[str | Table]:
        """The paragraphs and tables that follow the headline."""
        return iter(())

    def remarks(self) -> list[str]:
        """What is listed last: by default, the fields ``withheld`` and ``notes``."""
        withheld = vars(self).get("withheld", {}).items()
        return [*starmap(no_number, withheld), *vars(self).get("notes", ())]

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints: every field but those declared with ``repr=False``."""
        return _fields(self)

    def table(self, name: str) -> Table:
        """One of the tables, which has ``to_latex()``, ``to_html()`` and ``frame``."""
        tables = self._tables()
        return tables[choose(name, tables, what="table")]

    @property
    def tables(self) -> dict[str, "pd.DataFrame"]:
        """Each table as a data frame."""
        return {name: table.frame for name, table in self._tables().items()}

    def _tables(self) -> dict[str, Table]:
        return {part.name: part for part in self.parts() if isinstance(part, Table)}

    def to_text(self, *, errors: bool = False) -> str:
        """What the command prints. ``errors`` shows every sampling error."""
        pieces, after_text = [], False
        for part in (self.headline(), *self.parts()):
            if isinstance(part, Table):
                pieces.append("\n" + part.to_text(errors=errors))
            else:
                pieces.append("\n" * (not after_text) + paragraph(_shown(part, errors)))
            after_text = len(pieces) > 1 and not isinstance(part, Table)
        remarks = [paragraph(f"- {remark}") for remark in self.remarks()]
        return "\n".join([*pieces, "", *remarks]).strip("\n")

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {textwrap.shorten(self.headline(), 300)}>"

    def _repr_html_(self) -> str:
        parts = [
            part.to_html() if isinstance(part, Table) else f"<p>{markup.prose(part)}</p>"
            for part in (self.headline(), *self.parts())
        ]
        items = "".join(f"<li>{markup.prose(remark)}</li>" for remark in self.remarks())
        return "\n".join([*parts, f"<ul>{items}</ul>" if items else ""])


class Result(BaseResult, dict[str, Any]):
    """The base of what an analysis returns.

    ``result.key`` has its own type. The result is also the dictionary that ``to_dict()`` gives, but
    that arrays and data frames stay what they are.
    """

    def __post_init__(self) -> None:
        for key, value in self.to_dict().items():
            own = vars(self).get(key)
            self[key] = own if getattr(own, "ndim", 0) else value


class FrameResult(BaseResult):
    """A result with a row for each case, which also serves as the data frame of those rows.

    Columns, masks and the frame's methods are those of ``frame``. Any other key is the JSON's.
    """

    frame: "pd.DataFrame"

    @cached_property
    def _dictionary(self) -> dict[str, Any]:
        return self.to_dict()

    @property
    def attrs(self) -> dict[str, Any]:
        """All but the rows, as in ``to_dict()``."""
        return {key: each for key, each in self._dictionary.items() if key != "frame"}

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.frame and key in self._dictionary:
            return self._dictionary[key]
        return self.frame[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.frame[key] = value

    def __getattr__(self, name: str) -> Any:
        if name == "frame" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.frame, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.frame)

    def __len__(self) -> int:
        return len(self.frame)
