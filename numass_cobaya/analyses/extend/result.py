"""What ``extend`` returns."""

from collections.abc import Iterator
from dataclasses import field

from numass_cobaya import notation
from numass_cobaya.datasets.chains import ONE_SPECIES, spelt
from numass_cobaya.results import Estimate, Result, Table
from numass_cobaya.runs.run import Run

# The usual names of the parameters that neutrinos move most, without case or underscores.
_MOVED_MOST = ("mnu", "h0", "h", "sigma8", "s8", "omegam")


class Extension(Result):
    """A cosmology chain with neutrino data added: the odds, and how its parameters have moved."""

    #: The prefixes of the new run and of the chain.
    root: str
    parent: str
    #: Σ is ``parent_multiple`` times this column of the chain.
    parent_parameter: str
    parent_multiple: float
    parent_prior_flat: bool
    #: The number of rows that were dropped.
    parent_burn_in: int
    parent_converged: bool
    parent_one_massive_species: bool
    #: How many independent samples the chain is worth, and how many are left in each ordering.
    parent_samples: int
    effective_samples: dict[str, int]
    #: Normal over inverted.
    bayes_factor: Estimate | None
    log_bayes_factor: Estimate | None
    #: By parameter, and then for ``parent`` and each ordering: ``mean`` and ``std``, and for an
    #: ordering also ``shift`` and ``shift_error``.
    shifts: dict[str, dict[str, dict[str, float]]]
    #: The new run, as ``load_run`` would give it.
    run: Run = field(repr=False)

    def headline(self) -> str:
        state = "" if self.parent_converged else ", which has NOT CONVERGED"
        return f"{self.root} extends {self.parent}{state}."

    def parts(self) -> Iterator[str | Table]:
        prior = "a flat prior" if self.parent_prior_flat else "a prior that is divided out"
        yield (
            f"Σ is {spelt(self.parent_parameter, self.parent_multiple)}, with {prior}. "
            f"Rows dropped as burn-in: {self.parent_burn_in:,}"
        )
        if self.parent_one_massive_species:
            yield ONE_SPECIES
        left = self.effective_samples
        orderings = [name for name in left if name != "combined" or len(left) > 2]
        counts = ", ".join(f"{left[name]:,} {name}" for name in orderings)
        yield f"Effective samples left: {counts} (of {self.parent_samples:,})"
        if self.log_bayes_factor:
            odds = notation.factor(*self.log_bayes_factor)
            words = "Bayes factor, normal over inverted: "
            yield notation.Typeset(words + odds, words + odds.precise)
        yield self._shifts(orderings)

    def _shifts(self, orderings: list[str]) -> Table:
        shown = [name for name in self.shifts if name.casefold().replace("_", "") in _MOVED_MOST]
        rows = []
        for name in shown if len(shown) > 1 else self.shifts:
            entries = [self.shifts[name][key] for key in ("parent", *orderings)]
            rows.append([name, *(notation.with_error(one["mean"], one["std"]) for one in entries)])
            moves = (notation.with_error(one["shift"], one["shift_error"]) for one in entries[1:])
            rows.append(["  shift", "", *(m if "-" in m[:2] else f"+{m}" for m in moves)])
        numbers = [
            {"parameter": name, "ordering": key} | entry
            for name, entries in self.shifts.items()
            for key, entry in entries.items()
        ]
        caption = "Mean ± standard deviation, and the shift of the mean ± its sampling error"
        return Table("shifts", caption, ["", "parent", *orderings], rows, numbers)
