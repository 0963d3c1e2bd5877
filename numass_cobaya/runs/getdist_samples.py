"""A run as GetDist's samples, in which an upper limit does not look like a detection."""

from typing import Any

from getdist import MCSamples
from getdist.densities import Density1D

from numass_cobaya.errors import NumassError
from numass_cobaya.physics.mixing import phase_free_masses
from numass_cobaya.quantities import quantity
from numass_cobaya.runs.run import Run


class FlooredSamples(MCSamples):
    """Samples whose one-dimensional densities start at the masses' floors.

    GetDist starts each at the lowest sample, and quotes two ends if it is low there. It is, where
    the errors of the splittings blur the floor. The samples themselves are left as they are.
    """

    floors: dict[str, float]

    def get1DDensityGridData(self, j: Any, *args: Any, **options: Any) -> Any:
        found = super().get1DDensityGridData(j, *args, **options)
        name = j if isinstance(j, str) else getattr(j, "name", None) or self.parName(j)
        if found is not None and found.x[0] < self.floors.get(name, -1e300) < found.x[-3]:
            kept, likes = found.x >= self.floors[name], found.likes
            # In place, since GetDist has put it into its cache.
            Density1D.__init__(found, found.x[kept], found.P[kept], found.view_ranges)
            found.view_ranges[0], found.likes = found.x[0], None if likes is None else likes[kept]
        return found


def samples_of(run: Run, ordering: str) -> FlooredSamples:
    """One ordering of a run, or both."""
    rows = run.frame(ordering)
    if rows.empty:
        raise NumassError(f"{run.name} has no sample of the {ordering} ordering.")
    names = [name for name in run.parameters if rows[name].nunique() > 1]
    known = run.record.parameters
    ranges: dict[str, list[Any]] = {name: [known[name].low, known[name].high] for name in names}
    # The splittings blur a mass's floor, and so no prior declares it.
    blurred = [name for name in names if quantity(name).role == "mass" and name != "m_lightest"]
    for name in () if run.signed else blurred:
        ranges[name][0] = rows[name].min()
    samples = FlooredSamples(
        samples=rows[names].to_numpy(),
        weights=rows["weight"].to_numpy() * len(rows),
        loglikes=rows["minuslogpost"].to_numpy(),
        names=[name if known[name].prior else f"{name}*" for name in names],
        labels=[known[name].label for name in names],
        ranges=ranges,
        sampler=run.record.sampler.rows,
        label=ordering,
        settings={"ignore_rows": 0},
    )
    samples.floors = {} if run.signed else _floors(run, inverted=bool(rows["inverted"].min()))
    return samples


def _floors(run: Run, *, inverted: bool) -> dict[str, float]:
    """The least value of each mass at the best fit of the oscillations."""
    theory = run.record.theory
    best = theory.best(run.orderings[-1 if inverted else 0])
    least = phase_free_masses(0.0, best, inverted=inverted)
    return {name: max(floor, theory.floors.get(name, 0.0)) for name, floor in least.items()}
