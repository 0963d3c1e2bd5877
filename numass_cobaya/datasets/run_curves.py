"""The curves that a finished fit with CAMB or CLASS keeps in its ``logZ`` file."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from numass_cobaya.datasets.cosmology_curves import OrderingCurves, SumCurve
from numass_cobaya.datasets.forms import Loaded
from numass_cobaya.errors import NumassError
from numass_cobaya.files.run_paths import RunPaths
from numass_cobaya.files.stamps import hashes, stamp
from numass_cobaya.files.yaml_files import read_note
from numass_cobaya.options import Part
from numass_cobaya.statistics.shapes import Shape

_Numbers = Annotated[list[FiniteFloat], Field(min_length=5)]


class _Curve(Part):
    mnu: _Numbers
    log_likelihood: _Numbers
    replicas: Annotated[list[_Numbers], Field(min_length=2)]

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        lengths = {len(each) for each in (self.mnu, self.log_likelihood, *self.replicas)}
        if len(lengths) > 1 or min(np.diff(self.mnu)) <= 0:
            raise ValueError("not a curve")
        return self


class _Emulator(Part):
    error: FiniteFloat
    likelihoods: list[str]


class _Stored(Part):
    curves: dict[str, _Curve] | None = None
    emulator: _Emulator | None = None


class RunShape(Shape):
    """A run's curves, as that of its first ordering where only one is wanted.

    They hold neither the run's prior on the masses nor its laboratory data.
    """

    def __init__(self, curves: OrderingCurves, shift: tuple[Any, Any] = ([0.0], [0.0])) -> None:
        """``shift`` has some sums, and what a replica adds to ln L there."""
        self.curves, self._shift = curves, shift
        self._curve = curves.curves.get("normal") or next(iter(curves.curves.values()))
        self.support = curves.span((one.mnu[0], one.mnu[-1]) for one in curves.curves.values())

    def __call__(self, x: Any) -> Any:
        return self._curve(x) + np.interp(x, *self._shift)

    def add_replicas(self, error: float) -> None:
        """The emulator's whole ``error`` is taken for a tilt, which moves limits and odds most."""
        curve, grid = self._curve, self._curve.grid
        assert curve.replicas is not None and self.support
        weights = np.exp(curve(grid) - curve(grid).max())
        mean = np.average(grid, weights=weights)
        width = np.average((grid - mean) ** 2, weights=weights) ** 0.5
        tilts = np.linspace(-1, 1, len(curve.replicas))
        tilts *= error / width / tilts.std(ddof=1)
        sums = np.unique(np.r_[curve.mnu, self.support])
        sampling = [np.interp(sums, curve.mnu, one) for one in curve.replicas]
        shifts = sampling + np.outer(tilts, sums - mean)
        self.replicas = tuple(RunShape(self.curves, (sums, one)) for one in shifts)


def read_run(root: Any) -> Loaded:
    """The curves of a fit in memory, or of the run whose ``output`` prefix is ``root``."""
    stored, files = _Stored(), {}
    if hasattr(root, "evidence"):
        root, stored = root.name, _Stored.model_validate(root.evidence or {})
    elif (path := RunPaths.find(root).path("logZ")).is_file():
        stored, files = read_note(path, _Stored), hashes(stamp(path))
    if not stored.curves or not stored.emulator:
        raise NumassError(
            f"{root} is no finished run of numass_cobaya.QMC with CAMB or CLASS, so it has no "
            "curves. Give the `output` of such a run. For any other chain, use `chain`."
        )
    curves = {
        name: SumCurve(*map(np.array, (one.mnu, one.log_likelihood, one.replicas)))
        for name, one in stored.curves.items()
    }
    shape = RunShape(OrderingCurves(f"The run {root}", curves).from_peak())
    shape.add_replicas(stored.emulator.error)
    return Loaded(shape, files, data=stored.emulator.likelihoods, marginal=True)
