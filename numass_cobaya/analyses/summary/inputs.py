"""What a run was made with, as its summary states it."""

from dataclasses import dataclass, field
from typing import Any

from numass_cobaya.quantities import quantity
from numass_cobaya.runs.run import Run


@dataclass(frozen=True)
class Inputs:
    """What a run was made with."""

    version: str
    orderings: list[str]
    nature: str
    mass_parameter: str
    mass_range: tuple[float, float]
    nme: str | None
    nme_calculations: list[str]
    #: The least and the greatest value that it takes in the run. None for Dirac neutrinos.
    g_A: tuple[float, float] | None
    #: The sampled parameters that are not the theory's own: cosmological ones, and the user's.
    other_parameters: list[str]
    #: The ``dataset`` and ``files`` of each, and whether it is ``approximate`` or ``simulated``.
    likelihoods: dict[str, dict[str, Any]]
    #: Their titles, in a line.
    data: str = field(repr=False)

    def model(self) -> str:
        def span(low: float, high: float) -> str:
            return f"= {low:g}" if low == high else f"from {low:.3g} to {high:.3g}"

        kind = {"effective": "a signed effective mass", "degenerate": "three equal masses"}
        parts = [self.nature.capitalize()] * (self.orderings != ["effective"])
        parts += [
            kind.get(one, f"{one} ordering") for one in self.orderings if not self.orderings[1:]
        ]
        parts.append(f"{self.mass_parameter} {span(*self.mass_range)} eV")
        if self.g_A:
            count = len(self.nme_calculations)
            parts.append(f"{count} matrix-element calculation{'s' * (count > 1)} of {self.nme}")
            parts.append(f"g_A {span(*self.g_A)}")
        others = ", ".join(self.other_parameters)
        return ", ".join(parts) + f"; also sampled: {others}" * bool(others)


def other_parameters(run: Run) -> list[str]:
    """The sampled parameters that are not the theory's own."""
    sampled = [name for name, one in run.record.parameters.items() if one.prior]
    return [name for name in sampled if quantity(name).role in ("cosmology", "other")]


def inputs_of(run: Run) -> Inputs:
    theory, likelihoods = run.record.theory, run.record.likelihoods.items()
    g_a = None
    if theory.majorana:
        known, values = run.record.parameters["g_A"], run.column("g_A")
        ends = (known.low, values.min()), (known.high, values.max())
        low, high = (float(seen if end is None or not known.prior else end) for end, seen in ends)
        g_a = low, high
    return Inputs(
        version=run.record.version,
        orderings=theory.orderings,
        nature=theory.nature,
        mass_parameter=theory.mass_parameter,
        mass_range=theory.mass_range,
        nme=theory.matrix_elements.name if theory.majorana else None,
        nme_calculations=theory.calculations,
        g_A=g_a,
        other_parameters=other_parameters(run),
        likelihoods={
            name: one.model_dump(include={"dataset", "approximate", "simulated", "files"})
            for name, one in likelihoods
        },
        data=", ".join(
            one.title(name) + " (simulated)" * one.simulated for name, one in likelihoods
        ),
    )
