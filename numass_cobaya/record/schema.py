"""The record beside every run, ``ROOT.numass.json``: all that a summary needs besides the chain.

Stored records must open in every later release. Add fields with defaults; any other change needs
a new ``FORMAT`` and a migration in :func:`read`.
"""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from numass_cobaya import __version__
from numass_cobaya.datasets.nme import DecayModel, MatrixElements
from numass_cobaya.errors import NumassError
from numass_cobaya.files.stamps import stamp
from numass_cobaya.files.writing import PathLike
from numass_cobaya.options import Part
from numass_cobaya.record.likelihoods import LikelihoodRecord

FORMAT = 1
_MEGABYTES = 500

#: The external prior through which ``inverted_boost`` acts.
BOOST_PRIOR = "inverted_boost"


class ParameterRecord(Part):
    """One parameter."""

    label: str
    #: Cobaya's ``prior`` if it is sampled.
    prior: Any = None
    #: The number or the function, if it is fixed or defined by others.
    value: float | str | None = None
    low: float | None = None
    high: float | None = None
    periodic: bool = False

    @property
    def density(self) -> tuple[Any, ...]:
        """Its prior in one spelling, since a plain range may be typed in several ways."""
        shaped = isinstance(self.prior, dict) and "dist" in self.prior
        return self.low, self.high, self.prior if shaped else None


class PriorIntegral(Part):
    """ln of the external priors' integral over the priors under ``params``. ln Z includes it."""

    log_value: float
    error: float


class TheoryRecord(Part):
    """The neutrino model."""

    #: Some of normal and inverted, or degenerate or effective alone.
    orderings: list[str]
    nature: str
    mass_parameter: str
    inverted_boost: float = 1.0
    #: The prior's range of the mass parameter, and its weight in the top tenth of that range.
    mass_range: tuple[float, float]
    mass_top_share: float
    #: ln of the share of the prior that lies above the floors. Evidences are divided by it.
    log_prior_share: float = 0.0
    #: The odds, normal over inverted, that the external priors would have put into the run, and
    #: the prior whose column divides them out.
    prior_odds_removed: float = 1.0
    normalising_prior: str | None = None
    #: The orderings for which the external priors leave no room. Such a run has no odds.
    emptied: list[str] = []
    #: The least value of each mass that the priors allow, at the best-fit splittings and angles.
    floors: dict[str, float] = {}
    matrix_elements: MatrixElements
    #: The rows of ``matrix_elements`` in use. The column ``nme_index`` holds these numbers.
    nme_rows: list[int]
    #: Each oscillation parameter at −3σ, −1σ, best fit, +1σ and +3σ, in each ordering.
    oscillations: dict[str, dict[str, list[float]]]
    #: The theory's option, if any data are simulated from it.
    truth: dict[str, Any] | None = None

    @property
    def majorana(self) -> bool:
        return self.nature == "majorana"

    @property
    def signed(self) -> bool:
        """Whether Σ is an effective mass, which may be negative."""
        return self.orderings == ["effective"]

    @property
    def calculations(self) -> list[str]:
        """The names of the matrix-element calculations in use. Dirac neutrinos use none."""
        names = self.matrix_elements.names
        return [names[row] for row in self.nme_rows] if self.majorana else []

    @property
    def decay(self) -> DecayModel:
        return DecayModel(self.matrix_elements, self.nme_rows)

    def best(self, ordering: str) -> dict[str, float]:
        """The best fit of each oscillation parameter."""
        return {name: points[2] for name, points in self.oscillations[ordering].items()}

    @property
    def favours_small_masses(self) -> bool:
        """Whether the prior piles up at its lower end, as one flat in the logarithm does."""
        low, high = self.mass_range
        return 0 < low < high and self.mass_top_share < 0.05


class SamplerRecord(Part):
    """How the chain was made."""

    name: str
    #: ``mcmc`` rows are correlated and begin with burn-in, ``nested`` ones are in order of
    #: likelihood, ``qmc`` ones come in independent blocks, and a ``point`` is no sample.
    kind: Literal["mcmc", "nested", "qmc", "point"]
    temperature: float = 1.0
    #: The name of the run that this one reweights. Such a run has no evidence.
    parent: str | None = None
    #: For a reweighted chain: whether its burn-in is gone, and whether its parent had converged.
    burn_in_removed: bool = False
    parent_converged: bool | None = None
    #: For a reweighted run: its parent's ``logZ`` file.
    parent_evidence: dict[str, Any] | None = None

    @property
    def rows(self) -> str:
        """The kind of its rows, as GetDist and our reader of chains call it."""
        return "mcmc" if self.kind == "mcmc" else "nested"


class Record(Part):
    """What a run was made with."""

    format: int = FORMAT
    version: str = __version__
    sampler: SamplerRecord
    theory: TheoryRecord
    likelihoods: dict[str, LikelihoodRecord]
    parameters: dict[str, ParameterRecord]
    #: External priors, as text.
    priors: dict[str, str] = {}
    #: None without external priors, for a reweighted run, or where they defy integration.
    prior_integral: PriorIntegral | None = None
    #: The options of every theory but ours, such as a Boltzmann code.
    other_theories: dict[str, dict[str, Any]] = {}

    def text(self) -> str:
        """What its file holds."""
        return self.model_dump_json(indent=1) + "\n"

    def hashes(self) -> dict[str, str]:
        """The hash of each of the user's files, by the path as typed."""
        table = self.theory.matrix_elements
        found = {path: sha for one in self.likelihoods.values() for path, sha in one.files.items()}
        return found | ({table.name: table.sha256} if table.sha256 else {})

    def own_priors(self) -> dict[str, str]:
        """The external priors that the user gave."""
        return {name: text for name, text in self.priors.items() if name != BOOST_PRIOR}


def check_names(record: Record) -> None:
    """Refuse a name that would split the heading of its column in a chain's file."""
    for name in (*record.likelihoods, *record.priors):
        if len(name.split()) > 1 or name != name.strip():
            raise NumassError(
                f"`{name}` has a space in it, and names a column of the chain, which could then "
                f"not be read. Call it `{'_'.join(name.split())}`."
            )


def read(path: PathLike) -> Record:
    """A run's record, if it is within the size limit and its numbers can be used."""
    stamp(path, megabytes=_MEGABYTES)
    with suppress(
        json.JSONDecodeError, UnicodeError, ValidationError, KeyError, TypeError, RecursionError
    ):
        fields = json.loads(Path(path).read_text(encoding="utf-8"))
        if fields["format"] > FORMAT:
            raise NumassError(
                f"{path} was written by numass_cobaya {fields['version']}, in a newer format than "
                f"{__version__} reads. Upgrade numass_cobaya."
            )
        made = Record.model_validate(fields)
        offsets = [one.ordering_offset or 0 for one in made.likelihoods.values()]
        finite = all(map(math.isfinite, [made.sampler.temperature, *offsets]))
        if finite and made.theory.matrix_elements.calculations:
            return made
    raise NumassError(f"{path} is damaged. Restore it, or make the run again.")
