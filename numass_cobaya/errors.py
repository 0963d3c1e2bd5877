"""The error that a user's mistake raises, and the checks that several layers share."""

import errno
import secrets
from collections.abc import Collection, Iterable, Iterator
from numbers import Integral
from typing import Any


class NumassError(ValueError):
    """Something the user can put right. The message names the cause and the cure."""


class UserCodeError(NumassError):
    """A user's own likelihood, theory or lambda raised an exception."""


#: What a value of true means in an input that was stored from Python.
NOT_STORED = (
    "is true, which is all that a YAML file keeps of a function, a data frame or a fit. To resume, "
    "reweight or refit a run, give a lambda as text, and the path of a frame's `to_csv` or of a "
    "fit's `save`."
)
_CURES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Make room or use another folder."),
    **dict.fromkeys(
        (errno.EACCES, errno.EPERM, errno.EROFS), "Change the permissions, or use another folder."
    ),
    errno.ENAMETOOLONG: "Use a shorter name.",
}


def explain(error: OSError) -> str:
    """What the operating system refused, and the cure.

    >>> explain(OSError(errno.ENAMETOOLONG, "File name too long"))
    'File name too long. Use a shorter name.'
    """
    cure = _CURES.get(error.errno or 0, "Check the path and its disk, and try again.")
    return f"{error.strerror or error}. {cure}"


def choose(value: object, choices: Iterable[str], *, what: str) -> str:
    """The one of ``choices`` that ``value`` spells, in any letter case.

    >>> choose("Dirac", ["majorana", "dirac"], what="nature")
    'dirac'
    """
    known = {choice.casefold(): choice for choice in choices}
    found = known.get(str(value).strip().casefold())
    if found is None:
        problem = f"No {what} is given" if value is None else f"Unknown {what} {value!r}"
        raise NumassError(f"{problem}. Choose one of: {', '.join(known.values())}.")
    return found


def listed(given: Any) -> list[Any]:
    """An option that takes none, one or several, as a list.

    >>> listed(None), listed("normal"), listed(("normal", "inverted"))
    ([], ['normal'], ['normal', 'inverted'])
    """
    if isinstance(given, Collection | Iterator) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def check_seed(seed: int | None) -> int:
    """A seed for a simulation: the user's, or else a new one that the result can state."""
    if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
        raise NumassError(f"The seed is {seed}. Give a whole number that is not negative.")
    return secrets.randbelow(2**32) if seed is None else int(seed)


def check_level(level: float) -> float:
    """A credible or confidence level, which is a fraction and never a percentage."""
    if not 0 < level < 1:
        hint = f" For {level:g}%, write {level / 100:g}." if 1 < level < 100 else ""
        raise NumassError(f"The level must be a fraction between 0 and 1, not {level:g}.{hint}")
    return level
