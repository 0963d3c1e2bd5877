"""One input, built once, and what scans, profiles and tensions need to know of it."""

from collections.abc import Collection, Iterable
from typing import Any, Literal, cast

from cobaya.likelihood import AbsorbUnusedParamsLikelihood
from cobaya.prior import Prior

from numass_cobaya import quantities
from numass_cobaya.components.entries import entries
from numass_cobaya.components.hooks.requirements import is_ours, taken
from numass_cobaya.components.theory.declarations import arguments_of
from numass_cobaya.physics.decay import NUCLEAR_PARAMETERS
from numass_cobaya.physics.mixing import phase_free_masses
from numass_cobaya.quantities import quantity
from numass_cobaya.record.likelihoods import LikelihoodRecord
from numass_cobaya.record.schema import BOOST_PRIOR
from numass_cobaya.runs.cosmology import reduced
from numass_cobaya.runs.fitting import Input, array_model, read_input
from numass_cobaya.sampling.array_model import ArrayModel

#: Where the theory's own prior on the lightest mass ends, in eV.
DEFAULT_TOP = 3.0


OSCILLATION_PARAMETERS = set(quantities.names(role="oscillation"))
PHASES = quantities.names(role="phase")

Records = dict[str, LikelihoodRecord]


def records_of(model: ArrayModel) -> Records:
    """The records of a model's data."""
    return {
        name: record
        for name, record in model.theory.likelihood_records.items()  # type: ignore[union-attr]
        if not isinstance(model.model.likelihood[name], AbsorbUnusedParamsLikelihood)
    }


def constraints(prior: Prior) -> dict[str, tuple[float, float]]:
    """The centre and the width of each Gaussian prior, be it cut or whole."""
    return {
        name: (pdf.kwds.get("loc", 0.0), pdf.kwds.get("scale", 1.0))
        for name, pdf in zip(prior.params, prior.pdf, strict=True)
        if pdf.dist.name in ("norm", "truncnorm", "halfnorm")
    }


class Study:
    """An input that has been read, checked and built."""

    def __init__(self, source: Input, *, method: Literal["marginal", "profile"]) -> None:
        """``method`` says which curves are to stand in for a Boltzmann code, as in ``reduced``."""
        self.typed = reduced(read_input(source), method=method)
        self.arrays = array_model(self.typed)
        self.model = model = self.arrays.model
        self.theory = cast(Any, self.arrays.theory)
        #: The input with all of Cobaya's defaults.
        self.full = model.info()
        #: Each component's options, as typed.
        self.options = {
            o.name: dict(o.options) for o in entries(self.typed, "theory", "likelihood")
        }
        #: Each component's input parameters, which Cobaya overwrites when it builds a variant.
        self.inputs = {
            n: [*o.input_params] for n, o in {**model.likelihood, **model.theory}.items()
        }
        #: The two halves of our theory.
        self.halves = {self.theory.get_name(), self.theory.mixing.get_name()}
        self.orderings, self.described = self.arrays.orderings, self.theory.describe()
        self.signed = self.described.signed
        self.likelihoods = records_of(self.arrays)
        self.simulated = any(record.simulated for record in self.likelihoods.values())
        self._needs = {name: taken(one) for name, one in model.likelihood.items()}
        self._theories_need = [taken(o) for n, o in model.theory.items() if n not in self.halves]
        #: Each likelihood's kind of data.
        self.sources = {n: _source(self._needs[n], one) for n, one in self.likelihoods.items()}
        #: The prior of each sampled parameter.
        self.sampled = dict(zip(model.prior.params, model.prior.pdf, strict=True))
        #: The mass parameter, and the user's parameters that define it.
        self.mass_family = self.with_dependencies([self.described.mass_parameter])
        self.mass_family -= {*OSCILLATION_PARAMETERS, "ordering_u"}
        self.fixed_mass = self.mass_family.isdisjoint(self.sampled)
        self.constraints = sorted(constraints(model.prior).keys() - self.mass_family)
        #: The parameters behind the matrix elements that the theory declares itself.
        self.nuclear = set(NUCLEAR_PARAMETERS).difference(self.typed.get("params") or (), ["g_A"])
        external = {n: one for n, one in model.prior.external.items() if n != BOOST_PRIOR}
        #: The names in the ``prior`` block, and those among them that involve the mass.
        self.priors = list(external)
        self.mass_priors = [n for n, one in external.items() if self.mass_family & {*one.params}]

    @property
    def top(self) -> float:
        """Where the input's prior on the lightest mass ends, in eV."""
        if self.fixed_mass:
            return DEFAULT_TOP
        high = self.described.mass_range[1]
        return high / 3 if self.described.mass_parameter == "mnu" else high

    @property
    def reach(self) -> float:
        """How far the lightest mass goes where no prior should matter, in eV.

        Users' own code is never called above the range that they gave.
        """
        ours = all(is_ours(self.model.likelihood[name]) for name in self.likelihoods)
        return max(self.top, DEFAULT_TOP) if ours and not self._theories_need else self.top

    def sum_at(self, m_lightest: float) -> float:
        """Where a prior on Σ must end to span the same masses as one on the lightest, in eV."""
        if self.described.mass_parameter == "mnu":
            return 3 * m_lightest
        ordering = self.orderings[-1]
        best, inverted = self.described.best(ordering), ordering == "inverted"
        return float(f"{phase_free_masses(m_lightest, best, inverted=inverted)['mnu']:.3g}")

    def names(self, *sources: str) -> list[str]:
        """The likelihoods of some kinds."""
        return [name for name, source in self.sources.items() if source in sources]

    def title(self, name: str) -> str:
        """A likelihood as labels and the JSON name it: by its built-in data set, if it has one."""
        return self.likelihoods[name].label(name)

    def needs(self, names: Iterable[str]) -> set[str]:
        """All that some likelihoods depend on, be it through the user's theories and lambdas."""
        direct = set().union(*(self._needs[name] for name in names), *self._theories_need)
        return self.with_dependencies(direct)

    def see_rates(self, names: Iterable[str]) -> bool:
        """Whether any of some likelihoods depends on the matrix elements."""
        return any(quantity(one).decay for one in self.needs(names) - {"m_ee", *PHASES})

    def see_decay(self, names: Collection[str]) -> bool:
        """Whether any of them can tell Majorana from Dirac neutrinos."""
        return self.see_rates(names) or "m_ee" in self.needs(names)

    def with_dependencies(self, names: Iterable[str], given: Collection[str] = ()) -> set[str]:
        """Some parameters and all that their lambdas take, short of those that are ``given``."""
        found = set(names).difference(given)
        functions = (self.full["params"].get(name, {}).get("value") for name in found)
        more = {argument for function in functions for argument in arguments_of(function)}
        return found | self.with_dependencies(more, given) if more else found


def _source(needs: set[str], record: LikelihoodRecord) -> str:
    """The kind of data. A likelihood that mixes kinds, or needs no neutrino quantity, is other."""
    if record.quantity == "mnu":
        return "cosmology"
    kinds = {quantity(name).source for name in needs} - {None}
    return str(kinds.pop()) if len(kinds) == 1 else "other"
