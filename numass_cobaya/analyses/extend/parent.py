"""The finished cosmology chain that ``extend`` starts from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from numass_cobaya.analyses.extend import pairing
from numass_cobaya.analyses.summary.reliability import LARGEST_R_MINUS_ONE
from numass_cobaya.arrays import Array
from numass_cobaya.datasets.chains import Chain, read_chain
from numass_cobaya.files.run_paths import RunPaths
from numass_cobaya.files.writing import PathLike
from numass_cobaya.record import schema
from numass_cobaya.record.schema import ParameterRecord, Record
from numass_cobaya.runs.loading import number_blocks, read_checkpoint
from numass_cobaya.runs.run import Run

_FEWEST_PIECES, _BLOCKS = 4, 32


@dataclass(frozen=True)
class Parent:
    """A chain that sampled Σ, with what its other files say about it."""

    chain: Chain
    #: Our record, if our theory made the chain.
    made: Record | None
    #: False if Cobaya says that the chain has not converged.
    finished: bool

    @cached_property
    def order(self) -> Array:
        """Its rows, in an order in which any stretch is a fair sample."""
        count = len(self.chain.mnu)
        shuffled = not self.chain.correlated
        return np.random.default_rng(0).permutation(count) if shuffled else np.arange(count)

    def independent_samples(self, weights: Array) -> float:
        """How many independent samples it is worth, with these weights on its rows."""
        stretches = self.chain.histogram.blocks.sum() if self.chain.correlated else len(weights)
        return pairing.independent_count(weights, stretches)

    def kept_columns(self, taken: Collection[str]) -> dict[str, str]:
        """Its columns that go into the new run, each with its name there."""
        kept = {}
        for name, values in self.chain.columns.items():
            superseded = self.made is not None and name in taken
            stale = name in (self.chain.parameter, "chi2") or name.startswith("minuslogprior")
            # GetDist cannot open a chain with a column that holds NaN.
            if not (superseded or stale) and np.isfinite(values).all():
                kept[name] = f"{name}_parent" if name in taken else name
        return kept

    def shifts(self, weights: Mapping[str, Array], taken: Collection[str]) -> dict[str, Any]:
        """For Σ and each kept parameter, its mean and width as it is and with each weighting."""
        chain, blocks = self.chain, self.order.argsort() * _BLOCKS // len(self.order)
        shares = {key: own / own.sum() for key, own in {"parent": chain.weights, **weights}.items()}
        columns = {new: chain.columns[old] for old, new in self.kept_columns(taken).items()}
        return {
            name: _moments(np.ascontiguousarray(values), shares, blocks)
            for name, values in ({"mnu": chain.mnu} | columns).items()
            if np.ptp(values) and not name.startswith("chi2")
        }

    def describe(self, name: str) -> ParameterRecord:
        layout = self.chain.layout
        low, high = layout.ranges.get(name, (None, None))
        prior = layout.priors.get(name)
        if prior is None and self._sampled(name):
            prior = {"dist": "uniform"} if None in (low, high) else {"min": low, "max": high}
        label = layout.labels.get(name) or name.replace("_", r"\ ")
        return ParameterRecord(label=label, prior=prior, low=low, high=high)

    def _sampled(self, name: str) -> bool:
        return name not in self.chain.layout.derived and not name.startswith(("chi2", "minuslog"))

    @cached_property
    def converged(self) -> bool:
        """What Cobaya said, or for another sampler's chain, what R − 1 between its parts says."""
        correlated = self.chain.correlated
        return not correlated or (self.finished and self.r_minus_one < LARGEST_R_MINUS_ONE)

    @property
    def r_minus_one(self) -> float:
        """Gelman and Rubin's statistic for the worst sampled parameter."""
        chain = self.chain
        pieces = number_blocks(chain.lengths, "mcmc", _FEWEST_PIECES)
        totals = np.bincount(pieces, chain.weights)
        worst = 0.0
        for values in (chain.mnu, *(v for n, v in chain.columns.items() if self._sampled(n))):
            if np.isfinite(values).all() and np.ptp(values):
                means = np.bincount(pieces, chain.weights * values) / totals.clip(min=1e-300)
                within = np.average((values - means[pieces]) ** 2, weights=chain.weights)
                worst = max(worst, float(np.cov(means, aweights=totals) / max(within, 1e-300)))
        return worst


def _moments(values: Array, shares: Mapping[str, Array], blocks: Array) -> dict[str, Any]:
    """A shift's error comes from blocks of the same rows, so the noise that means share cancels."""
    found, residuals = {}, {}
    for key, share in shares.items():
        mean = float(share @ values)
        residuals[key] = np.bincount(blocks, share * (values - mean))
        found[key] = {"mean": mean, "std": float(np.sqrt(share @ (values - mean) ** 2))}
        if key != "parent":
            error = np.linalg.norm(residuals[key] - residuals["parent"]) / np.sqrt(1 - 1 / _BLOCKS)
            found[key] |= {"shift": mean - found["parent"]["mean"], "shift_error": float(error)}
    return found


def read_parent(root: PathLike | Run, **options: Any) -> Parent:
    """Read every column of a chain, with the ``options`` of ``read_chain``."""
    chain = read_chain(root, all_columns=True, **options)
    if isinstance(root, Run):
        return Parent(chain, root.record, root.converged is not False)
    paths = RunPaths(chain.root)
    made = schema.read(paths.record) if paths.record.is_file() else None
    checkpoint = paths.path("checkpoint")
    stated = chain.correlated and checkpoint.is_file()
    return Parent(chain, made, not stated or read_checkpoint(checkpoint).converged)
