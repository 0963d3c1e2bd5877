"""A finished run: its samples, and the record of what it was made with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from numass_cobaya import markup
from numass_cobaya.arrays import Array
from numass_cobaya.errors import NumassError, choose
from numass_cobaya.files.writing import PathLike
from numass_cobaya.quantities import quantity
from numass_cobaya.record.likelihoods import LikelihoodRecord
from numass_cobaya.record.schema import Record

if TYPE_CHECKING:
    from getdist import MCSamples


def bootstrap_shifts(
    likelihoods: Mapping[str, LikelihoodRecord], column: Callable[[str], Array]
) -> list[Array]:
    """For each replica of the chains behind ``likelihoods``, the change of ln L at some points."""
    shifts = [
        [np.interp(column(one.measured), one.curve.x, shift) for shift in one.curve.replicas]
        for one in likelihoods.values()
        if one.curve and one.curve.replicas
    ]
    return [np.sum(same, axis=0) for same in zip(*shifts, strict=False)]


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Made by ``load_run`` or ``fit``. Burn-in, tempering and ``inverted_boost`` are gone."""

    name: str
    record: Record
    #: Every column of the chain, ``weight`` among them.
    chain: pd.DataFrame
    #: For each row, the number of its block. Blocks are independent of one another.
    blocks: Array
    #: ``logZ`` and ``logZstd``, and from ``QMC`` the same under ``orderings``. None without any.
    evidence: dict[str, Any] | None = None
    #: What the sampler itself says. None if it does not say.
    converged: bool | None = True
    #: Cobaya's last R − 1, for a Markov chain.
    r_minus_one: float | None = None
    #: What ``fit`` read, for a fit in memory. A stored run has its input in a file.
    input: Mapping[str, Any] | None = None
    #: The same with Cobaya's defaults, as in ``ROOT.updated.yaml``.
    updated_input: Mapping[str, Any] | None = None

    def __repr__(self) -> str:
        return f"<Run {self.name}: {self._outline}>"

    def _repr_html_(self) -> str:
        rows = [[name, one.dataset or one.kind] for name, one in self.record.likelihoods.items()]
        rows.append(["parameters", ", ".join(self.parameters)])
        return markup.html_table(f"{self.name}: {self._outline}", [["", ""], *rows])

    @property
    def _outline(self) -> str:
        return (
            f"{self.record.sampler.name}, {len(self.chain):,} samples, "
            f"{' and '.join(self.orderings)}, {len(self.record.likelihoods)} likelihoods"
        )

    def save(self, root: PathLike, *, overwrite: bool = False) -> str:
        """Write the run's files under an ``output`` prefix, for GetDist and every command."""
        from numass_cobaya.runs.saving import save_run

        return save_run(self, root, overwrite=overwrite)

    @property
    def orderings(self) -> list[str]:
        """The orderings of the model: normal, inverted, both of them, degenerate or effective."""
        return self.record.theory.orderings

    @property
    def signed(self) -> bool:
        """Whether Σ is an effective mass, which may be negative."""
        return self.record.theory.signed

    @property
    def emulator(self) -> dict[str, Any]:
        """The calls of the Boltzmann code and the emulator's test. Empty without an emulator."""
        evidence = self.evidence or self.record.sampler.parent_evidence or {}
        return evidence.get("emulator") or {}

    @property
    def simulated(self) -> list[str]:
        """The likelihoods whose data were never measured."""
        return [name for name, one in self.record.likelihoods.items() if one.simulated]

    @property
    def stratified(self) -> bool:
        """Whether each ordering was integrated and sampled on its own, as ``QMC`` does."""
        return self.evidence is not None and "orderings" in self.evidence

    @property
    def parameters(self) -> list[str]:
        """The columns that are parameters, sampled or derived."""
        return [name for name in self.chain.columns if name in self.record.parameters]

    def weights(self, ordering: str = "combined") -> Array:
        """A weight for every row, zero outside ``ordering``. They add up to 1 unless all are 0."""
        ordering = choose(ordering, [*self.orderings, "combined"], what="ordering in this run")
        weights = self.chain["weight"].to_numpy()
        if ordering != "combined":
            weights = weights * (self.column("inverted") == (ordering == "inverted"))
        return weights / (weights.sum() or 1.0)

    def share(self, ordering: str) -> float:
        """The share of the whole posterior that lies in one ordering."""
        return self.weights()[self.weights(ordering) > 0].sum()

    def column(self, name: str) -> Array:
        """A quantity's value in every row, be it a column, fixed, or one that follows from them."""
        if name in self.chain:
            return self.chain[name].to_numpy()
        if isinstance(fixed := getattr(self.record.parameters.get(name), "value", None), float):
            return np.full(len(self.chain), fixed)
        if (known := quantity(name)).role == "rate" and known.isotope:
            return self.rate(known.isotope)
        if name == "m_beta2":
            return self.column("m_beta") ** 2
        if known.role == "oscillation" and name not in self.record.parameters:
            best = [self.record.theory.best(one)[name] for one in self.orderings]
            return np.where(self.column("inverted"), best[-1], best[0])
        raise NumassError(f"{self.name} has no {name}. It has: {', '.join(self.parameters)}.")

    def rate(self, isotope: str) -> Array:
        """An isotope's inverse half-life in 1/yr in every row."""
        if not self.record.theory.majorana:
            return np.zeros(len(self.chain))
        return self.record.theory.decay.rate_in_run(isotope, self.column)

    @cached_property
    def bootstrap_weights(self) -> Array:
        """Factors on the weights, had the chain behind a likelihood come out otherwise.

        One row for each replica, and none if no likelihood rests on a finite chain.
        """
        total = bootstrap_shifts(self.record.likelihoods, self.column)
        return np.exp(np.clip(total, -300, 300)).reshape(-1, len(self.chain))

    def frame(self, ordering: str = "combined") -> pd.DataFrame:
        """The samples of one ordering or of both. The column ``weight`` adds up to 1."""
        weights = self.weights(ordering)
        return self.chain.assign(weight=weights)[weights > 0].reset_index(drop=True)

    def getdist(self, ordering: str = "combined") -> "MCSamples":
        """The samples for GetDist, with labels, and with densities that start at the floors."""
        from numass_cobaya.runs.getdist_samples import samples_of

        return samples_of(self, ordering)
