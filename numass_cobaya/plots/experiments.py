"""What experiments say in the plane of the lightest mass and |m_ee|. Masses are in eV."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from numass_cobaya import notation
from numass_cobaya.analyses.discovery.discovery import sensitivity
from numass_cobaya.arrays import Array
from numass_cobaya.datasets import catalog, nme, planned, stated
from numass_cobaya.errors import NumassError, listed
from numass_cobaya.options import bare
from numass_cobaya.physics.decay import HALF_LIVES, isotope_name
from numass_cobaya.plots import annotations, legends, regions, style
from numass_cobaya.plots.layers import Colours, colour
from numass_cobaya.quantities import quantity
from numass_cobaya.record.likelihoods import Curve
from numass_cobaya.runs.run import Run
from numass_cobaya.statistics import belts, limits, weighted

#: Names of built-in results, or a mapping from labels to (isotope, lower limit on the half-life).
Searches = str | Iterable[str] | Mapping[str, tuple[str, float]] | None
Plans = str | planned.Search | Iterable[str | planned.Search]
#: A limit, a built-in result, a list of those, a mapping from labels to limits, or True.
Limits = float | str | Iterable[float | str] | Mapping[str, float] | None
#: From an isotope and its inverse half-life to the least and the most |m_ee|.
Converter = Callable[[str, float], tuple[float, float]]

_BAND_COLOURS = [style.COLOURS[n] for n in (2, 3, 4, 5, 6)]
_WALL_COLOURS = ["0.25", "#6A3D9A", "#8C6D31", "#17808A"]
_TODAY = {"mnu": "desi_dr2", "m_beta": "KATRIN 2025"}
_FAMILIES = {"mnu": ("CosmoSigma", "PlanckSigma"), "m_beta": ("KATRIN",)}
_LIGHTEST = np.r_[0, np.geomspace(1e-4, 30, 3000)]
_LARGEST_LIMIT = 10.0
# In Δχ².
_NINETY_PERCENT, _THREE_SIGMA = belts.wilks(0.9), 9.0


class SearchBand(NamedTuple):
    """A search's range of |m_ee|, over the matrix elements."""

    name: str
    isotope: str
    m_ee: tuple[float, float]
    #: Whether it excludes a vanishing rate by 3σ. If not, it is an upper limit.
    measured: bool = False


class Wall(NamedTuple):
    """A limit on the lightest mass, in each ordering."""

    name: str
    text: str
    lightest: dict[str, float]


def _built_in(typed: object, entries: Iterable[catalog.Entry]) -> catalog.Entry:
    """The result of this name, in any spelling. An experiment alone means its last result."""
    known: dict[str, catalog.Entry] = {}
    for one in (usable := [one for one in entries if one.published and not one.form.get("signed")]):
        title = catalog.title(one.label)
        own = one.family, title.removesuffix(one.dataset), one.label, title
        known |= dict.fromkeys(
            map(bare, own if "isotope" in one.form else (*own, one.dataset)), one
        )
    if not bare(typed) or bare(typed) not in known:
        names = "; ".join(catalog.title(one.label) for one in usable)
        raise NumassError(f"There is no built-in result {typed!r} here. Choose from: {names}.")
    return known[bare(typed)]


def converter(run: Run | None, table: Any) -> Converter:
    """With the run's matrix elements, or else those that ``table`` names, or the default."""
    if run and table is not None:
        raise NumassError(f"{run.name} has its own matrix elements. Drop `nme`, or the run.")
    if run:
        g_a = float(weighted.quantiles(run.column("g_A"), run.weights(), 0.5))
        return partial(run.record.theory.decay.m_ee_range, g_A=g_a)
    elements = nme.load("rmp2023" if table is None else table)
    return partial(nme.DecayModel(elements).m_ee_range, g_A=elements.g_A)


def bands(searches: Searches, run: Run | None, convert: Converter) -> list[SearchBand]:
    """The searches asked for, or else the run's own."""
    if searches is None:
        return _own_bands(run, convert) if run else []
    if isinstance(searches, Mapping):
        found = [(str(name), *_typed_search(name, given)) for name, given in searches.items()]
    else:
        entries = [one for family in catalog.families() for one in catalog.entries(family).values()]
        entries = [one for one in entries if "isotope" in one.form]
        chosen = [_built_in(typed, entries) for typed in listed(searches)]
        found = [(catalog.title(e.label), e.form["isotope"], e.published[0].value) for e in chosen]
    return [
        SearchBand(name, isotope, convert(isotope, 1 / limit)) for name, isotope, limit in found
    ]


def rate_interval(curve: Curve) -> tuple[float, float] | None:
    """The rates within Δχ² = 2.71 of the best, from zero unless that is excluded by 3σ."""
    x, log_likelihood = np.array(curve.x), np.array(curve.log_likelihood)
    chi2 = 2 * (log_likelihood.max() - log_likelihood)
    first, last = np.flatnonzero(chi2 <= _NINETY_PERCENT)[[0, -1]]
    if last == len(x) - 1:
        return None

    def between(inner: int, outer: int) -> float:
        return float(np.interp(_NINETY_PERCENT, chi2[[inner, outer]], x[[inner, outer]]))

    return between(first, first - 1) if chi2[0] > _THREE_SIGMA else 0.0, between(last, last + 1)


def _own_bands(run: Run, convert: Converter) -> list[SearchBand]:
    """Each isotope's measurements, or else its strongest limit."""
    found = []
    for name, one in run.record.likelihoods.items():
        if one.isotope and one.curve and (rates := rate_interval(one.curve)):
            ends = [mass for rate in rates if rate for mass in convert(one.isotope, rate)]
            found.append(
                SearchBand(one.title(name), one.isotope, (min(ends), max(ends)), rates[0] > 0)
            )
    found.sort(key=lambda band: (not band.measured, band.m_ee))
    first = {band.isotope: band for band in reversed(found)}
    return [band for band in found if band.measured or band is first[band.isotope]]


def _typed_search(name: object, given: Any) -> tuple[str, float]:
    pair = isinstance(given, list | tuple) and len(given) == 2 and isinstance(given[1], Real)
    if not pair or not HALF_LIVES[0] < given[1] < HALF_LIVES[1]:
        raise NumassError(f'Give {name} an isotope and a half-life in years: ("Xe136", 3.8e26).')
    return isotope_name(given[0]), given[1]


def walls(name: str, given: Limits, run: Run | None, points: Mapping[str, Any]) -> list[Wall]:
    """The limits on the lightest mass that follow from limits on Σ or m_β."""
    if given is None or given is False:
        return []
    envelopes = {o: regions.allowed(own, o, best_fit=True) for o, own in points.items()}
    masses = {o: allowed(name, "m_lightest", _LIGHTEST)[0] for o, allowed in envelopes.items()}
    if given is True:
        own = [one.dataset or "" for one in run.record.likelihoods.values()] if run else []
        given = [label for label in own if label.startswith(_FAMILIES[name])] or _TODAY[name]
    if isinstance(given, Mapping):
        return [_wall(name, str(label), limit, masses) for label, limit in given.items()]
    entries = [one for family in _FAMILIES[name] for one in catalog.entries(family).values()]
    found = []
    for one in listed(given):
        if isinstance(one, Real) and not 2000 < float(one) < 2100:
            found.append(_wall(name, "", one, masses))
        elif (entry := _built_in(one, entries)) and name == "mnu":
            found.append(_cosmology(entry, masses))
        else:
            limit = max(each.value for each in entry.published if each.what == "limit")
            found.append(_wall(name, catalog.title(entry.label), limit, masses))
    return found


def _wall(name: str, label: str, limit: Any, masses: dict[str, Array]) -> Wall:
    if not isinstance(limit, Real) or not 0 < float(limit) <= _LARGEST_LIMIT:
        raise NumassError(
            f"A limit on {quantity(name).symbol} is in eV, whatever the axes' unit, above 0 and at "
            f"most {_LARGEST_LIMIT:g}; {limit!r} is not."
        )
    text = f"${quantity(name).latex}$ < {float(limit):g} eV"
    lightest = {o: float(np.interp(float(limit), each, _LIGHTEST)) for o, each in masses.items()}
    return Wall(label or name, f"{style.literal(label)}, {text}" if label else text, lightest)


def _cosmology(entry: catalog.Entry, masses: dict[str, Array], level: float = 0.95) -> Wall:
    """A published limit on Σ may lie below a floor, so the likelihood sets one above each."""
    shape = stated.load(stated.built_in(entry), "mnu").shape
    lightest = {o: limits.quantile(_LIGHTEST, np.exp(shape(masses[o])), level) for o in masses}
    title = catalog.title(entry.label)
    return Wall(title, f"{style.literal(title)}, {notation.percent(level)}", lightest)


def _colour(colours: Colours, name: str, default: Any) -> Any:
    """By the whole name, or by the experiment's without its year."""
    return colour(colours, name, colour(colours, name.rpartition(" ")[0], default))


def _bar(ax: Axes, side: float, points: float, ends: Iterable[float], tone: Any) -> Line2D:
    """A vertical bar at so many points from the left (0) or the right (1) side of the axes."""
    at = ax.get_yaxis_transform() + ScaledTranslation(points / 72, 0, ax.figure.dpi_scale_trans)
    line = Line2D([side] * 2, [*ends], color=tone, linewidth=4, solid_capstyle="butt", transform=at)
    ax.add_artist(line)
    return line


def draw_bands(
    ax: Axes, found: list[SearchBand], scale: float, colours: Colours
) -> list[legends.Entry]:
    key = []
    for number, band in enumerate(found):
        tone = _colour(colours, band.name, _BAND_COLOURS[number % len(_BAND_COLOURS)])
        low, high = (end * scale for end in band.m_ee)
        ax.axhspan(low, min(high, ax.get_ylim()[1]), color=tone, alpha=0.1, linewidth=0, zorder=0)
        text = f"{style.literal(band.name)}, {annotations.isotope(band.isotope)}"
        bar = _bar(ax, 0, 7 + 6 * number, (low, high), tone)
        key.append((bar, text + ", measured" * band.measured))
    return key


def draw_walls(ax: Axes, found: list[Wall], scale: float, colours: Colours) -> list[legends.Entry]:
    """A line for each ordering, dashed for the inverted one, and a shade beyond both."""
    key, (left, right) = [], ax.get_xlim()
    for number, wall in enumerate(found):
        tone = _colour(colours, wall.name, _WALL_COLOURS[number % len(_WALL_COLOURS)])
        for ordering, mass in wall.lightest.items():
            dashes = annotations.ORDERING_DASHES[ordering]
            ax.axvline(max(mass * scale, left), color=tone, linestyle=dashes, linewidth=0.8)
        start = np.clip(max(wall.lightest.values()) * scale, left, right)
        ax.axvspan(start, right, color=tone, alpha=0.08, linewidth=0, zorder=0)
        key.append((Line2D([], [], color=tone, linewidth=0.8), wall.text))
    return key


def draw_plans(
    ax: Axes, plans: Plans, convert: Converter, scale: float, colours: Colours
) -> list[legends.Entry]:
    """A bar for each planned search's 3σ reach, with its name beneath."""
    reaches = [
        (one.name, np.multiply(convert(one.isotope, 1 / sensitivity(one)), scale))
        for one in map(planned.searched, listed(plans))
    ]
    # The envelopes rise to the right, so there the highest bar is clear of them.
    for number, (name, ends) in enumerate(sorted(reaches, key=lambda reach: -reach[1].max())):
        offset = -7 - 9 * number
        _bar(ax, 1, offset, (ends.min(), ends.max()), colour(colours, name, "0.55"))
        ax.annotate(
            style.literal(name),
            (1, ends.min()),
            (offset, -2),
            xycoords=ax.get_yaxis_transform(),
            textcoords="offset points",
            rotation=90,
            ha="center",
            va="top",
            fontsize="xx-small" if legends.narrow(ax) else "x-small",
            color="0.25",
            in_layout=False,
            # A wall may pass behind it.
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5, "alpha": 0.85},
        )
    handle = Line2D([], [], color="0.55", linewidth=4, solid_capstyle="butt")
    return [(handle, "planned, 3σ discovery")] * bool(reaches)
