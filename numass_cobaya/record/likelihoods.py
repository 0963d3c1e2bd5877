"""What a record says of each likelihood."""

from collections.abc import Mapping
from typing import Any, Literal

from numass_cobaya.datasets import catalog
from numass_cobaya.options import Part
from numass_cobaya.quantities import rate_name


class Curve(Part):
    """A likelihood of one quantity, tabulated."""

    x: list[float]
    log_likelihood: list[float]
    #: For a likelihood from a chain: ln L of each replica on the same grid, less ln L itself.
    replicas: list[list[float]] = []


class LikelihoodRecord(Part):
    """One likelihood, ours or anybody's."""

    #: The class's name, or "function".
    kind: str
    #: What decides its value, apart from files: the data set, or the options as typed.
    options: dict[str, Any] = {}
    #: The one quantity that it depends on, if so: ``mnu``, ``m_beta2`` or ``rate``.
    quantity: str | None = None
    isotope: str | None = None
    #: Whether it depends on |m_ee| or on a half-life.
    sees_decay: bool = False
    #: The built-in result, such as "GERDA 2020".
    dataset: str | None = None
    #: Names for the data in it. Two likelihoods that share one would count it twice.
    data: list[str] = []
    independent: bool = False
    #: Cobaya's ``type`` labels, such as CMB and BAO.
    types: list[str] = []
    #: Keys in references.bib.
    sources: list[str] = []
    approximate: bool = False
    #: The hash of each of the user's files, by the path as typed.
    files: dict[str, str] = {}
    #: The range of ``quantity`` that a file or chain covers.
    support: tuple[float, float] | None = None
    curve: Curve | None = None
    #: χ²(inverted) − χ²(normal), for an oscillation fit.
    ordering_offset: float | None = None
    #: How many quantities it measures, if its χ² is known to be zero at its own best point.
    measures: int | None = None
    #: Whether the curve is a posterior with other parameters integrated out, and so no profile.
    marginal: bool = False
    #: The mean and the error, if the data are a Gaussian.
    gaussian: tuple[float, float] | None = None
    #: Whether it holds for a negative quantity too, with χ² measured from its peak even there.
    signed: bool = False
    #: How its data scatter, if it can simulate them.
    noise: Literal["gaussian", "counts", "events"] | None = None
    #: Whether the data are those that the theory's ``truth`` gives, and were never measured.
    simulated: bool = False
    #: What such data measure, by quantity, where there is no ``curve`` to show it.
    expected: dict[str, float] = {}

    @property
    def counted(self) -> bool:
        """Whether it holds real counts or events, and no stand-in for a published limit."""
        return self.noise in ("counts", "events") and not self.approximate

    @property
    def measured(self) -> str:
        """The name of the value that it depends on, as a chain's column has it."""
        return rate_name(str(self.isotope)) if self.quantity == "rate" else self.quantity or "mnu"

    @property
    def options_by_hash(self) -> dict[str, Any]:
        """``options`` with a hash for each path, so that a file is the same wherever it lay."""

        def hashed(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: hashed(each) for key, each in value.items()}
            if isinstance(value, list):
                return [hashed(each) for each in value]
            return self.files.get(value, value) if isinstance(value, str) else value

        return hashed(self.options)

    def label(self, name: str) -> str:
        """What the JSON calls it: its built-in data set, or else its ``name`` in the input."""
        return self.dataset or name.removeprefix("numass_cobaya.")

    def title(self, name: str) -> str:
        """What people call it."""
        return catalog.title(self.dataset) if self.dataset else self.label(name)


def ordering_offset(likelihoods: Mapping[str, LikelihoodRecord]) -> float | None:
    """The oscillation fit's χ²(inverted) − χ²(normal). None if there is no such fit."""
    offsets = (one.ordering_offset for one in likelihoods.values())
    return next((offset for offset in offsets if offset is not None), None)
