"""The error on Σ that cosmological surveys would reach, from a Fisher matrix."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtr, ndtri

from numass_cobaya import notation
from numass_cobaya.analyses.forecast.cmb_response import respond
from numass_cobaya.analyses.forecast.information import Observations
from numass_cobaya.analyses.forecast.surveys import read_forecast
from numass_cobaya.arrays import Array
from numass_cobaya.errors import check_level
from numass_cobaya.files.writing import PathLike
from numass_cobaya.notation import Typeset
from numass_cobaya.results import Result, Table

if TYPE_CHECKING:
    import pandas as pd

# Past these errors the spectra are far from linear in the parameters.
_LINEAR_WITHIN = {"w": 0.3, "wa": 1.0}


class SurveyForecast(Result):
    """What ``forecast`` returns. Masses are in eV."""

    #: The error on Σ, with every other parameter free.
    sigma_mnu: float
    #: The options that give ``CosmoSigma`` this likelihood.
    cosmo_sigma: dict[str, dict[str, float]]
    level: float
    #: For a flat prior on Σ ≥ 0, and data that scatter to no side of the fiducial model.
    upper_limit: float
    fiducial: dict[str, float]
    errors: dict[str, float]
    #: The noise of each channel's temperature map, in μK arcmin.
    depths: list[float]
    #: For each survey: ``name``, ``sky_fraction``, ``lmin``, ``lmax``, ``noise`` and ``lensing``.
    surveys: list[dict[str, Any]]
    bao: str | None
    notes: list[str]
    _covariance: Array = field(repr=False)

    @property
    def covariance(self) -> "pd.DataFrame":
        """Of the parameters in ``errors``."""
        import pandas as pd

        return pd.DataFrame(self._covariance, index=[*self.errors], columns=[*self.errors])

    def headline(self) -> str:
        sigma, mean = self.sigma_mnu, self.fiducial["mnu"]
        error = f"{1000 * sigma:.3g} meV" if sigma < 0.9995 else f"{sigma:.3g} eV"
        limit = notation.limit(None, self.upper_limit, of="mnu", named=True)
        return Typeset(
            f"σ(Σ) = {error}, around Σ = {mean:g} eV. With a flat prior from zero, {limit} at "
            f"{notation.percent(self.level)}."
        )

    def parts(self) -> Iterator[str | Table]:
        rows = [[str(value) for value in one.values()] for one in self.surveys]
        header = ["survey", "sky", "lmin", "lmax", "noise", "lensing"]
        caption = f"Surveys, with BAO from {self.bao}" if self.bao else "Surveys"
        yield Table("surveys", caption, header, rows, self.surveys)
        numbers = [
            {"parameter": name, "fiducial": self.fiducial[name], "error": error}
            for name, error in self.errors.items()
        ]
        rows = [[name, f"{self.fiducial[name]:.5g}", f"{e:.2g}"] for name, e in self.errors.items()]
        yield Table("errors", "Errors", ["parameter", "fiducial", "error"], rows, numbers)

    def to_text(self, *, errors: bool = False) -> str:
        gaussian = f"{{mean: {self.fiducial['mnu']:g}, sigma: {self.sigma_mnu:.3g}}}"
        return (
            f"{super().to_text(errors=errors)}\n\nTo use it in a fit, add to `likelihood`:\n"
            f"  numass_cobaya.CosmoSigma: {{gaussian: {gaussian}}}"
        )


def forecast(
    source: PathLike | Mapping[str, Any],
    *,
    level: float = 0.95,
    progress: Callable[[int, int], None] | None = None,
) -> SurveyForecast:
    """The errors that the surveys in a YAML file, or in its contents, would reach. Needs CAMB.

    ``level`` is that of the upper limit, and ``progress`` takes the parameters done and in all.
    """
    check_level(level)
    given = read_forecast(source)
    observations = Observations(given)
    response = respond(given, progress)
    names, covariance = [*response.parameters, "H0"], observations.covariance(response)
    errors = dict(zip(names, np.sqrt(covariance.diagonal()).tolist(), strict=True))
    mean, sigma = given.fiducial.mnu, errors["mnu"]
    return SurveyForecast(
        sigma_mnu=sigma,
        cosmo_sigma={"gaussian": {"mean": mean, "sigma": sigma}},
        level=level,
        upper_limit=float(mean - sigma * ndtri((1 - level) * ndtr(mean / sigma))),
        fiducial=dict(response.fiducial),
        errors=errors,
        depths=[survey.depth(channel) for survey in given.survey for channel in survey.channels],
        surveys=[survey.describe(number) for number, survey in enumerate(given.survey, start=1)],
        bao=given.bao.file if given.bao else None,
        notes=list(_notes(errors, mean)),
        _covariance=covariance,
    )


def _notes(errors: Mapping[str, float], mean: float) -> Iterator[str]:
    if errors["mnu"] > mean:
        yield "The error is larger than Σ, where a Gaussian is only a rough guide to the limit."
    if any(errors.get(name, 0) > most for name, most in _LINEAR_WITHIN.items()):
        yield "Dark energy is so loosely held that a Fisher matrix is only a rough guide."
