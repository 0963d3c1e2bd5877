"""A built-in experiment of the future, with the data that it expects."""

from typing import Any

from numass_cobaya.arrays import Array, Numbers, Values
from numass_cobaya.components.likelihoods.base import NeutrinoLikelihood
from numass_cobaya.components.likelihoods.measurement import tabulated
from numass_cobaya.datasets import planned
from numass_cobaya.datasets.planned.experiments import experiment, measured
from numass_cobaya.errors import NumassError
from numass_cobaya.quantities import names
from numass_cobaya.statistics.shapes import Shape


class Planned(NeutrinoLikelihood):
    """A planned experiment, with the data that the theory's ``truth`` gives it, without noise."""

    # `load` chooses the method that suits the experiment.
    log_likelihood: Any = None

    @classmethod
    def get_bibtex(cls) -> str:
        return planned.bibtex(planned.plans())

    @classmethod
    def isotope_of(cls, options: dict[str, Any]) -> str | None:
        return experiment(options).record["isotope"]

    def load(self) -> None:
        self.plan = experiment(vars(self))
        self._expected: dict[str, Shape] = {}
        self._fixed: set[str] = set()
        # The names of this method's arguments say what the theory must provide.
        self.log_likelihood = getattr(self, f"_of_{self.plan.record['quantity'] or 'reactor'}")

    def _of_rate(self, rate: Array) -> Array:
        return self._expected[self.arguments[0]](rate)

    def _of_mnu(self, mnu: Array) -> Array:
        return self._expected["mnu"](mnu)

    def _of_m_beta2(self, m_beta2: Array) -> Array:
        return self._expected["m_beta2"](m_beta2)

    def _of_reactor(self, dm2_21: Array, dm2_3l: Array, s2_12: Array, inverted: Array) -> Numbers:
        values = {"dm2_21": dm2_21, "dm2_3l": dm2_3l, "s2_12": s2_12, "inverted": inverted}
        shapes = self._expected.items()
        return sum(one(measured(name, values)) for name, one in shapes if name not in self._fixed)

    def guide(self, name: str, values: Array, inverted: int) -> Array | None:
        if name not in self._expected or name not in names(role="oscillation"):
            return None
        at = self._truth | {name: values, "inverted": inverted}
        return self._expected[name](measured(name, at))

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        self._fixed = set(names(role="oscillation")) - varied(provider.model)

    def shapes(self) -> dict[str, Shape]:
        return self._expected if len(self._expected) == 1 else {}

    @property
    def awaits_truth(self) -> bool:
        return not self._expected

    def expect(self, truth: Values) -> None:
        if self.awaits_truth:
            self._truth = truth
            designs = self.plan.designs.items()
            self._expected = {name: one.simulate(measured(name, truth)) for name, one in designs}

    def describe(self) -> dict[str, Any]:
        if self.awaits_truth:
            raise NumassError(
                f"{self.get_name()} is a planned experiment, but nothing says what is true. Give "
                "the theory an option such as `truth: {ordering: normal, m_lightest: 0.01}`, or "
                "use `numass outlook`, which needs none."
            )
        fields = dict(self.plan.record)
        for shape in self.shapes().values():
            curve = tabulated(shape, fields["quantity"])
            fields |= {"curve": curve, "noise": shape.noise, "measures": 1}
        if not self.shapes():
            fields["expected"] = {name: measured(name, self._truth) for name in self._expected}
        return fields


def varied(model: Any) -> set[str]:
    """The input parameters that are not fixed.

    A plan measures only these. A fixed splitting could not move to where the wrong ordering fits
    best, and would count against that ordering without reason.
    """
    parameters = model.parameterization
    return set(parameters.input_params()) - set(parameters.constant_params())
