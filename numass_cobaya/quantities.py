"""Each quantity once: its name, symbol, unit and role. Every list of quantities is drawn from here.

>>> names(quoted=True)
('mnu', 'm_lightest', 'm_beta', 'm_ee')
>>> quantity("log10_half_life_Ge76").symbol, quantity("mine").role
('T_1/2(Ge76)', 'other')
"""

import re
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

Role = Literal[
    "mass",  # It ends at a floor, and has an upper limit unless it is measured.
    "mass squared",
    "oscillation",
    "phase",
    "coupling",
    "choice",  # It is discrete, or only a handle for the sampler, and so has no interval.
    "element",
    "rate",
    "half-life",  # Its column holds log10, and it has a lower limit unless it is measured.
    "cosmology",
    "other",
]

#: The kinds of data.
SOURCES = ("oscillations", "cosmology", "laboratory", "other")


@dataclass(frozen=True)
class Quantity:
    """One quantity. Its ``name`` is that of its column and of a likelihood's argument."""

    name: str
    #: For text, and for mathematics. Neither holds the unit.
    symbol: str
    latex: str
    unit: str = ""
    role: Role = "other"
    #: The half of the theory that hands it to likelihoods: ``masses`` or ``mixing``.
    product: Literal["masses", "mixing"] | None = None
    #: The kind of data that a likelihood of it is, one of ``SOURCES``.
    source: str | None = None
    #: Whether the theory writes it to the chain, where it is not sampled.
    derived: bool = False
    #: Whether summaries, scans and reports quote its limit, and ``profile`` takes it.
    quoted: bool = False
    #: Whether it belongs to double beta decay, and so to Majorana neutrinos.
    decay: bool = False
    #: Whether people quote it in meV when it is small.
    milli: bool = False
    #: Whether there is one for each isotope, named ``NAME_Ge76`` and so on.
    per_isotope: bool = False
    #: For such a one, that NAME and the isotope.
    family: str | None = None
    isotope: str | None = None

    @property
    def label(self) -> str:
        r"""The LaTeX of its column, for Cobaya and GetDist.

        >>> print(quantity("dm2_21").label)
        \Delta m^2_{21}/\mathrm{eV}^2
        """
        unit = re.sub(r"[A-Za-z]+", r"\\mathrm{\g<0>}", self.unit).replace("²", "^2")
        text = f"{self.latex}/{unit}" if unit and self.role != "phase" else self.latex
        return rf"\log_{{10}}({text})" if self.role == "half-life" else text

    @property
    def axis_label(self) -> str:
        """The label of an axis that shows the quantity itself, in its unit."""
        return f"${self.latex}$" + (f" ({self.unit})" if self.unit else "")

    def of(self, isotope: str) -> "Quantity":
        """This quantity for one isotope."""
        return replace(
            self,
            name=f"{self.name}_{isotope}",
            symbol=f"{self.symbol}({isotope})",
            latex=f"{self.latex}({isotope_label(isotope).removeprefix('{}')})",
            family=self.name,
            isotope=isotope,
        )


_mass = partial(
    Quantity, unit="eV", role="mass", product="masses", source="other", derived=True, milli=True
)
_laboratory = partial(_mass, product="mixing", source="laboratory", quoted=True)
_oscillation = partial(Quantity, role="oscillation", source="oscillations")
_decay = partial(Quantity, source="laboratory", decay=True)
_cosmology = partial(Quantity, role="cosmology")

#: In the order of tables.
QUANTITIES = (
    _mass("mnu", "Σ", r"\Sigma", source="cosmology", quoted=True, milli=False),
    _mass("m_lightest", "m_lightest", r"m_\mathrm{lightest}", quoted=True),
    _mass("m1", "m_1", "m_1"),
    _mass("m2", "m_2", "m_2"),
    _mass("m3", "m_3", "m_3"),
    _laboratory("m_beta", "m_β", r"m_\beta"),
    _laboratory("m_ee", "m_ee", "|m_{ee}|", decay=True),
    Quantity("m_beta2", "m_β²", r"m_\beta^2", "eV²", "mass squared", "mixing", "laboratory"),
    _oscillation("dm2_21", "Δm²₂₁", r"\Delta m^2_{21}", "eV²", product="masses"),
    _oscillation("dm2_3l", "|Δm²₃l|", r"|\Delta m^2_{3\ell}|", "eV²", product="masses"),
    _oscillation("s2_12", "sin²θ₁₂", r"\sin^2\theta_{12}", product="mixing"),
    _oscillation("s2_13", "sin²θ₁₃", r"\sin^2\theta_{13}", product="mixing"),
    Quantity("alpha1", "α₁", r"\alpha_1", "rad", "phase", decay=True),
    Quantity("alpha2", "α₂", r"\alpha_2", "rad", "phase", decay=True),
    Quantity("g_A", "g_A", "g_A", role="coupling", decay=True),
    Quantity("ordering_u", "ordering_u", r"u_\mathrm{ordering}", role="choice"),
    Quantity("nme_u", "nme_u", r"u_\mathrm{NME}", role="choice", decay=True),
    Quantity(
        "inverted", "inverted", r"\mathrm{inverted}", "", "choice", "masses", "oscillations", True
    ),
    _decay("nme_index", "nme_index", r"\mathrm{NME\ row}", "", "choice", "mixing", derived=True),
    Quantity("nme_z", "z", "z", role="choice", decay=True, per_isotope=True),
    Quantity("short_range_u", "short_range_u", r"u_\mathrm{short}", role="choice", decay=True),
    _decay("short_range", "short range / long", r"r_\mathrm{short}", role="coupling", derived=True),
    _decay("M", "M", "M", role="element", derived=True, per_isotope=True),
    _decay("rate", "1/T_1/2", "1/T_{1/2}", "1/yr", "rate", "mixing", per_isotope=True),
    _decay(
        "log10_half_life", "T_1/2", "T_{1/2}", "yr", "half-life", derived=True, per_isotope=True
    ),
    # Under the names of CAMB, and of CLASS where they differ.
    _cosmology("H0", "H_0", "H_0", "km/s/Mpc"),
    *(_cosmology(name, "Ω_m", r"\Omega_\mathrm{m}") for name in ("omegam", "Omega_m")),
    _cosmology("sigma8", "σ_8", r"\sigma_8"),
    *(_cosmology(name, "w", "w") for name in ("w", "w0_fld")),
    *(_cosmology(name, "w_a", "w_a") for name in ("wa", "wa_fld")),
    *(_cosmology(name, "N_eff", r"N_\mathrm{eff}") for name in ("nnu", "N_eff")),
    *(_cosmology(name, "Ω_k", r"\Omega_k") for name in ("omk", "Omega_k")),
    *(_cosmology(name, "A_L", r"A_\mathrm{L}") for name in ("Alens", "A_L")),
    *(_cosmology(name, "Ω_b h²", r"\Omega_\mathrm{b}h^2") for name in ("ombh2", "omega_b")),
    *(_cosmology(name, "Ω_c h²", r"\Omega_\mathrm{c}h^2") for name in ("omch2", "omega_cdm")),
    *(_cosmology(name, "τ", r"\tau") for name in ("tau", "tau_reio")),
    *(_cosmology(name, "n_s", r"n_\mathrm{s}") for name in ("ns", "n_s")),
)
_BY_NAME = {one.name: one for one in QUANTITIES}


@cache
def quantity(name: str) -> Quantity:
    """The quantity of this name. One that is not declared, such as a user's, has the role other."""
    stem, _, isotope = name.rpartition("_")
    family = _BY_NAME.get(stem)
    if family and family.per_isotope and re.fullmatch(r"[A-Z][a-z]?\d{2,3}", isotope):
        return family.of(isotope)
    return _BY_NAME.get(name) or Quantity(name, name, name)


@cache
def names(**wanted: object) -> tuple[str, ...]:
    """The names of the quantities whose fields have these values, or one of a tuple of values.

    A quantity that each isotope has appears once, without an isotope.

    >>> names(product="mixing", role=("mass", "rate"))
    ('m_beta', 'm_ee', 'rate')
    """
    allowed = {key: each if isinstance(each, tuple) else (each,) for key, each in wanted.items()}
    return tuple(
        one.name
        for one in QUANTITIES
        if all(getattr(one, key) in each for key, each in allowed.items())
    )


def quoted(nature: str) -> tuple[str, ...]:
    """The masses whose limits are quoted, for majorana or for dirac neutrinos."""
    return names(quoted=True, decay=(False, nature == "majorana"))


def isotope_label(isotope: str) -> str:
    """The isotope in LaTeX, without dollar signs."""
    return re.sub(r"([A-Za-z]+)(\d+)", r"{}^{\2}\\mathrm{\1}", isotope)


def deviate_name(isotope: str) -> str:
    """The name of the unit Gaussian behind the spread of an isotope's matrix element."""
    return f"nme_z_{isotope}"


def rate_name(isotope: str) -> str:
    """The name of an isotope's inverse half-life."""
    return f"rate_{isotope}"


def half_life_name(isotope: str) -> str:
    """The name of the column that holds log10 of an isotope's half-life."""
    return f"log10_half_life_{isotope}"


def element_name(isotope: str) -> str:
    """The name of the column that holds an isotope's matrix element."""
    return f"M_{isotope}"
