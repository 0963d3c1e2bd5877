"""Chains of Cobaya, CosmoMC and MontePython: their weighted rows, Σ, and their own prior on Σ."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from numass_cobaya.arrays import Array
from numass_cobaya.datasets import densities
from numass_cobaya.datasets.forms import LARGEST_SUM
from numass_cobaya.errors import NumassError, choose
from numass_cobaya.files.chains import priors
from numass_cobaya.files.chains.burn_in import check_burn_in, in_order, without_burn_in
from numass_cobaya.files.chains.layouts import ChainFiles, Layout, locate
from numass_cobaya.files.chains.notes import describe
from numass_cobaya.files.chains.rows import FIRST_COLUMNS, cooling, read_rows
from numass_cobaya.files.chains.sigma_column import sigma_column
from numass_cobaya.files.stamps import hashes
from numass_cobaya.files.writing import on_disk
from numass_cobaya.statistics.shapes import Shape
from numass_cobaya.statistics.weighted import quantiles

ONE_SPECIES = "WARNING: it gave all of Σ to one neutrino. Neither ordering does, so expect a bias."
_FIRST_ROWS = 3000
# In standard deviations. Smoothing over this much either way widens a Gaussian by 0.17%.
_REACH = 0.1


@dataclass(frozen=True)
class Chain:
    """A chain without its burn-in, at temperature 1. Chains are cached: change none of it."""

    root: str
    layout: Layout
    weights: Array
    minus_log_posterior: Array
    #: The columns that were read, in their true units.
    columns: dict[str, Array]
    #: The number of rows from each file, in order.
    lengths: tuple[int, ...]
    #: Whether the rows are the steps of a Markov chain.
    correlated: bool
    #: The number of rows that were dropped as burn-in.
    burnt: int
    #: Σ's column, the number that multiplies it, and their product in eV.
    parameter: str
    multiple: float
    mnu: Array
    #: ln of the density of the chain's own prior on Σ at each row, but for a constant.
    log_prior: Array
    #: The hash of each file.
    hashes: dict[str, str]

    @cached_property
    def histogram(self) -> densities.Histogram:
        with _naming(self.root):
            return densities.histogram(
                self.mnu, self.weights, self.log_prior, correlated=self.correlated
            )

    @cached_property
    def reach(self) -> float:
        """The distance in Σ over which the likelihood hardly changes."""
        low, high = quantiles(self.mnu, self.weights, [0.16, 0.84])
        return float(_REACH * (high - low) / 2)

    @cached_property
    def likelihood(self) -> Shape:
        """ln L of Σ ≥ 0, with its support and replicas. A prior from 0.06 eV reaches the floor."""
        return densities.likelihood(self.histogram, reach=self.reach)

    @cached_property
    def signed_likelihood(self) -> Shape:
        """The same with its negative part, and with ln L = 0 at its peak of either sign."""
        return densities.signed_likelihood(self.histogram)

    @property
    def data(self) -> list[str]:
        """The data sets that its files name."""
        return sorted(self.layout.data)

    @property
    def one_massive_species(self) -> bool:
        """Whether its files say that one neutrino had all of Σ, as by default in CAMB and CLASS."""
        return 0 < (self.layout.massive_species or 0) < 1.5

    @property
    def flat_prior(self) -> bool:
        return bool(np.ptp(self.log_prior) < 1e-3)

    @property
    def remark(self) -> str:
        return (
            f"Σ is {spelt(self.parameter, self.multiple)}, and its prior is "
            f"{'flat' if self.flat_prior else 'divided out'}. {len(self.mnu)} rows, after "
            f"{self.burnt} of burn-in, are worth {self.histogram.blocks.sum():.0f} effective ones."
        ) + f" {ONE_SPECIES}" * self.one_massive_species

    def template(self) -> list[float]:
        """The coefficients [p1, p2, p3, p4] of the four-parameter template that fits best."""
        binned = self.histogram
        with _naming(self.root):
            if binned.edges[0] < 0:
                raise NumassError("The template needs Σ ≥ 0. Use CosmoSigma's `chain` instead.")
            return densities.template_coefficients(binned)


def spelt(parameter: str, multiple: float) -> str:
    """How Σ follows from a chain's column.

    >>> spelt("m_ncdm", 3.0)
    '3 × its `m_ncdm`'
    """
    return f"{multiple:g} × " * (multiple != 1) + f"its `{parameter}`"


@contextmanager
def _naming(root: str) -> Iterator[None]:
    try:
        yield
    except NumassError as error:
        raise NumassError(f"The chain {root} is of no use here. {error}") from None


def read_chain(
    root: Any,
    *,
    parameter: str | None = None,
    burn_in: float | None = None,
    chain_prior: str | None = None,
    all_columns: bool = False,
) -> Chain:
    """Read a chain or a fit in memory, or find the chain among those already read.

    ``parameter`` names Σ's column. ``burn_in`` is the fraction of each file to drop, or a number
    of rows from 100 up; by default it is 0.3 if any file starts out of equilibrium, else nothing.
    ``chain_prior="flat"`` overrides what the files state. Only the columns that Σ needs are read,
    unless ``all_columns``.
    """
    check_burn_in(burn_in)
    flat = chain_prior is not None and bool(choose(chain_prior, ["flat"], what="`chain_prior`"))
    name = None if parameter is None else str(parameter)
    if not hasattr(root, "save"):
        return _read(locate(root), name, burn_in, flat, all_columns)
    with on_disk(root.save, root.name) as path:
        chain = _read(locate(path), name, burn_in, flat, all_columns)
    return replace(chain, root=root.name, hashes={})


@lru_cache(maxsize=4)
def _read(
    files: ChainFiles, parameter: str | None, burn_in: float | None, flat: bool, everything: bool
) -> Chain:
    layout = describe(files)
    if layout.neutrino_fit:
        raise NumassError(
            f"{files.root} is a neutrino fit already: its orderings or laboratory data shape its "
            "Σ, and would count twice. Use a chain that sampled only the sum, as with `ordering: "
            "degenerate`, or add likelihoods to this one with `cobaya post`. If QMC fitted it with "
            "CAMB or CLASS, CosmoSigma takes it as `run`."
        )
    parameter, multiple = sigma_column(files.root, layout, parameter)
    prior, temperature = _from_first_rows(files, layout, parameter, flat=flat)
    needed = [parameter, *([prior.sampled, *prior.external] if prior else [])]
    names = layout.names if everything else list(dict.fromkeys(needed))
    parts = read_rows(files, layout, names, finite=needed)
    at = 2 + names.index(parameter)
    correlated = layout.sampler != "nested" and not all(in_order(part, at) for part in parts)
    if burn_in is None and layout.burn_in_removed:
        burn_in = 0
    kept = without_burn_in(files.root, parts, burn_in, [1, at] if correlated else [])
    kept = [part[part[:, 0] > 0] for part in kept]
    rows = np.vstack(kept)
    if len(rows) < 10:
        raise NumassError(f"{files.root} has {len(rows)} rows after burn-in. Use a longer chain.")
    stored = [*FIRST_COLUMNS, *names]
    rows *= [layout.scales.get(name, 1) for name in stored]
    columns = dict(zip(names, rows.T[2:], strict=True))
    mnu = multiple * columns[parameter]
    if not (np.median(np.abs(mnu)) < LARGEST_SUM and np.mean(mnu > 0) > 0.001):
        raise NumassError(
            f"`{parameter}` in {files.root} is not Σ in eV. Set `parameter` to Σ's name."
        )
    with _naming(files.root):
        log_prior = prior.log_density(layout, columns, mnu) if prior else np.zeros_like(mnu)
    return Chain(
        root=files.root,
        layout=layout,
        weights=rows[:, 0] * np.exp(cooling(rows[:, 1], temperature)),
        minus_log_posterior=temperature * rows[:, 1],
        columns=columns,
        lengths=tuple(len(part) for part in kept if len(part)),
        correlated=correlated,
        burnt=sum(int(np.count_nonzero(part[:, 0])) for part in parts) - len(rows),
        parameter=parameter,
        multiple=multiple,
        mnu=mnu,
        log_prior=log_prior,
        hashes=hashes(*files.samples, *dict(files.notes).values()),
    )


def _from_first_rows(
    files: ChainFiles, layout: Layout, parameter: str, *, flat: bool
) -> tuple[priors.SigmaPrior | None, float]:
    """What decides the prior on Σ, and the temperature."""
    parts = read_rows(files, layout, layout.names, finite=[parameter], most=_FIRST_ROWS)
    if (count := sum(map(len, parts))) < 2:
        state = "only one row" if count else "no rows yet"
        raise NumassError(f"The chain {files.root} has {state}. Use a finished one.")
    rows = dict(zip([*FIRST_COLUMNS, *layout.names], np.vstack(parts).T, strict=True))
    if np.ptp(rows[parameter]) == 0:
        raise NumassError(
            f"`{parameter}` does not vary in {files.root}. Use a chain that samples Σ."
        )
    temperature = layout.temperature
    if temperature is None and {"minuslogprior", "chi2"} <= rows.keys():
        # Cobaya divides only the column of the posterior by the temperature.
        whole = rows["minuslogprior"] + rows["chi2"] / 2
        temperature = round(np.ptp(whole) / (np.ptp(rows["minuslogpost"]) or np.inf), 3) or None
    if temperature is not None and not 0 < temperature < math.inf:
        raise NumassError(f"The files of {files.root} give no valid temperature. Restore them.")
    with _naming(files.root):
        return None if flat else priors.find(layout, rows, parameter), temperature or 1.0
