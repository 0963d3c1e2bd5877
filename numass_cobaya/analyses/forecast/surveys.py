"""The input of a forecast: CMB surveys, BAO and a fiducial model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from numass_cobaya.errors import NumassError
from numass_cobaya.files.stamps import as_path
from numass_cobaya.files.writing import PathLike
from numass_cobaya.files.yaml_files import read_yaml
from numass_cobaya.options import Options, Positive, TableFile, parse
from numass_cobaya.physics.cmb import map_depth


class Channel(Options):
    """One frequency. Its noise is a map's ``depth``, or follows from ``net`` and ``detectors``."""

    #: FWHM in arcmin.
    beam: Annotated[float, Field(ge=0, le=600)]
    #: Of the temperature map, in μK arcmin.
    depth: Positive | None = None
    #: Of one detector, in μK √s.
    net: Positive | None = None
    detectors: Annotated[float, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = (self.depth is not None, self.net is not None, self.detectors is not None)
        if given not in ((True, False, False), (False, True, True)):
            raise ValueError("give either `depth` in μK arcmin, or both `net` and `detectors`.")
        return self


class Noise(TableFile):
    """One file for both maps, or one for each."""

    file: str = ""
    temperature: TableFile | None = None
    polarization: TableFile | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        apart = self.temperature or self.polarization
        if bool(self.file) == bool(self.temperature) or (apart and (self.file or self.columns)):
            raise ValueError("give one file, or one each for `temperature` and `polarization`.")
        return self


class Survey(Options):
    """What is observed, how well and for how long."""

    name: str | None = None
    channels: Annotated[list[Channel], Field(max_length=1000, default_factory=list)]
    noise: Noise | None = None
    #: True reconstructs the lensing potential from the maps, and a file gives its noise.
    lensing: bool | TableFile = False
    sky_fraction: Annotated[float, Field(gt=0, le=1)]
    #: Years on the sky.
    duration: Annotated[float, Field(gt=0, le=100)] | None = None
    polarization: bool = True
    lensed: bool = True
    lmin: Annotated[int, Field(ge=2)] = 2
    lmax: Annotated[int, Field(ge=12, le=6000)] = 2500
    #: Foregrounds end the temperature's range before the polarization's.
    lmax_temperature: Annotated[int, Field(ge=30, le=6000)] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.channels) == bool(self.noise):
            raise ValueError("give either `channels`, or a file as `noise`.")
        if self.polarization and self.noise and not (self.noise.file or self.noise.polarization):
            raise ValueError(
                "give `noise` a file for `polarization`, or set `polarization: false`."
            )
        if self.lmin + 10 > self.lmax:
            raise ValueError("`lmax` must be at least 10 above `lmin`.")
        if not self.lmin < (self.lmax_temperature or self.lmax) <= self.lmax:
            raise ValueError("`lmax_temperature` must lie between `lmin` and `lmax`.")
        timed = any(channel.net for channel in self.channels)
        if timed and self.duration is None:
            raise ValueError("a channel with `net` needs the survey's `duration`, in years.")
        if self.duration is not None and not timed:
            raise ValueError("the noise already includes the survey's length. Remove `duration`.")
        return self

    def depth(self, channel: Channel) -> float:
        """The noise of a channel's temperature map, in μK arcmin."""
        if channel.depth is not None:
            return channel.depth
        assert channel.net and channel.detectors and self.duration
        return map_depth(
            net=channel.net,
            detectors=channel.detectors,
            sky_fraction=self.sky_fraction,
            duration=self.duration,
        )

    def describe(self, number: int) -> dict[str, Any]:
        """A row of the result's table, for the survey with this place in the list."""
        noise = ", ".join(f"{self.depth(channel):.3g}" for channel in self.channels) + " μK arcmin"
        if self.noise:
            sources = (self.noise, self.noise.temperature, self.noise.polarization)
            noise = ", ".join(Path(one.file).name for one in sources if one and one.file)
        own = "from the maps" if self.lensing else "none"
        return {
            "name": self.name or str(number),
            **self.model_dump(include={"sky_fraction", "lmin", "lmax"}),
            "noise": noise,
            "lensing": own if isinstance(self.lensing, bool) else Path(self.lensing.file).name,
        }


class Fiducial(Options):
    """A flat model with three equal masses. The defaults are Planck's (arXiv:1807.06209)."""

    # The spectra depend on the square of a small mass, so a Fisher matrix fails towards zero.
    mnu: Annotated[float, Field(ge=0.05, le=3)] = 0.06
    H0: Annotated[float, Field(ge=40, le=100)] = 67.36
    ombh2: Annotated[float, Field(ge=0.005, le=0.04)] = 0.02237
    omch2: Annotated[float, Field(ge=0.03, le=0.5)] = 0.1200
    logA: Annotated[float, Field(ge=1, le=5)] = 3.044
    ns: Annotated[float, Field(ge=0.5, le=1.5)] = 0.9649
    tau: Annotated[float, Field(ge=0.025, le=0.3)] = 0.0544
    #: Each of these four is marginalised over if it is given.
    nrun: Annotated[float, Field(ge=-0.2, le=0.2)] | None = None
    w: Annotated[float, Field(ge=-2, le=-0.4)] | None = None
    wa: Annotated[float, Field(ge=-3, le=1.5)] | None = None
    nnu: Annotated[float, Field(ge=2, le=6)] | None = None
    omegab: Annotated[Positive, Field(le=0.2)] | None = None
    omegam: Annotated[Positive, Field(le=1)] | None = None
    sigma8: Annotated[float, Field(ge=0.3, le=2)] | None = None

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        for pair in ({"ombh2", "omegab"}, {"omch2", "omegam"}, {"logA", "sigma8"}):
            if pair <= self.model_fields_set:
                raise ValueError(f"give one of {' and '.join(sorted(pair))}, not both.")
        if (self.w or -1) + (self.wa or 0) > -0.3:
            raise ValueError("w + wa must be below -0.3, or dark energy would rule early times.")
        return self


_WithPrior = Literal["ombh2", "omch2", "H0", "tau", "logA", "ns", "nrun", "w", "wa", "nnu"]


class Forecast(Options):
    """The whole file."""

    survey: Annotated[list[Survey], Field(min_length=1, max_length=20)]
    #: Whether a smaller survey lies within a larger one. Otherwise they see separate sky.
    overlap: bool = True
    bao: TableFile | None = None
    fiducial: Fiducial = Field(default_factory=Fiducial)
    #: The widths of Gaussian priors from other data.
    priors: dict[_WithPrior, Positive] = Field(default_factory=dict)

    @field_validator("survey", mode="before")
    @classmethod
    def _one_or_more(cls, given: Any) -> Any:
        return given if isinstance(given, list | tuple) else [given]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in self.priors:
            if getattr(self.fiducial, name) is None:
                raise ValueError(f"`{name}` has a prior, but is not varied. Add it to `fiducial`.")
        if len({survey.lensed for survey in self.survey}) > 1:
            raise ValueError("the surveys see one sky, so give them all the same `lensed`.")
        if self.lmax < 200:
            raise ValueError("some survey's `lmax` must be at least 200, to see the first peak.")
        return self

    @property
    def lmax(self) -> int:
        return max(survey.lmax for survey in self.survey)


def read_forecast(source: PathLike | Mapping[str, Any]) -> Forecast:
    """A forecast's input, from a YAML file or its contents."""
    if not isinstance(source, Mapping) and not as_path(source).is_file():
        raise NumassError(f"There is no file {source}. `numass init` writes examples.")
    given = source if isinstance(source, Mapping) else read_yaml(source)
    # YAML reads a block with nothing in it as None.
    blocks = {k: v for k, v in given.items() if v is not None} if isinstance(given, Mapping) else {}
    if "surveys" in blocks and "survey" not in blocks:
        blocks["survey"] = blocks.pop("surveys")
    if "survey" not in blocks:
        raise NumassError(
            "A forecast needs a `survey` block, as in forecast_s4_desi.yaml, which `numass init` "
            "writes."
        )
    # With one survey, `bao` may as well stand among its options.
    if isinstance(blocks["survey"], Mapping) and "bao" in blocks["survey"] and "bao" not in blocks:
        survey = dict(blocks["survey"])
        blocks |= {"bao": survey.pop("bao"), "survey": survey}
    return parse(Forecast, blocks, name="forecast")
