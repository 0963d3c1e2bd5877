"""A run's posterior of decay rates: which samples may be used, and how uncertain they are."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from numass_cobaya.analyses.discovery.probability import condense
from numass_cobaya.analyses.summary import odds, reliability
from numass_cobaya.arrays import Array
from numass_cobaya.errors import NumassError
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics.weighted import effective_count

_HALVINGS = 16


def check_majorana(run: Run) -> None:
    """Refuse a run in which nothing decays."""
    if not run.record.theory.majorana:
        raise NumassError(
            f"{run.name} assumes Dirac neutrinos, which have no neutrinoless double beta decay. "
            "Make the run with `nature: majorana`."
        )


class DecayRates:
    """Some isotopes' decay rates in each of a run's samples."""

    def __init__(self, run: Run, isotopes: Iterable[str], *, errors: bool = True) -> None:
        check_majorana(run)
        self.run, self._errors, self.withheld = run, errors, reliability.withheld(run)
        #: Those that may be quoted, with ``combined``.
        self.orderings = reliability.quotable(run)
        self._one_sample = {o: 1 / effective_count(run.weights(o)) for o in self.orderings}
        #: In 1/yr, by isotope.
        self.rates = {name: run.rate(name) for name in sorted(set(isotopes))}
        #: An isotope's rate in an ordering, on few nodes.
        self.condensed = cache(lambda name, one: condense(self.rates[name], self.replicas(one)))

    def replicas(self, ordering: str) -> Array:
        """Rows of weights: the posterior's, half its blocks at a time, then the bootstrap's."""
        weights, blocks = self.run.weights(ordering), self.run.blocks
        if not self._errors:
            return weights[None]
        present = np.unique(blocks[weights > 0])
        rng, factors = np.random.default_rng(0), np.zeros((_HALVINGS, blocks.max() + 1))
        for row in factors:
            row[rng.permutation(present)[: -(-len(present) // 2)]] = 1
        rows = np.vstack([np.ones_like(weights), factors[:, blocks], self.run.bootstrap_weights])
        rows *= weights
        return rows / rows.sum(axis=1, keepdims=True)

    def error(self, ordering: str, values: Array) -> Array:
        """A probability's error, from its value under each of :meth:`replicas` on the last axis."""
        squares = (values[..., 1:] - values[..., :1]) ** 2
        factor = odds.block_error_factor(self.run)
        variance = factor**2 * squares[..., :_HALVINGS].mean(axis=-1)
        if len(self.run.bootstrap_weights):
            variance = variance + squares[..., _HALVINGS:].mean(axis=-1)
        # Near 0 or 1 the halves agree, but no share is known to better than one sample.
        return np.maximum(np.sqrt(variance), self._one_sample[ordering])
