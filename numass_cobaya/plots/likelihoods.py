"""A run's likelihoods, from its record: figures 5 and 6 of Caldwell et al. 2017."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numass_cobaya import quantities
from numass_cobaya.arrays import Array
from numass_cobaya.datasets.oscillations import ParameterProfile
from numass_cobaya.errors import NumassError, choose
from numass_cobaya.files.writing import PathLike
from numass_cobaya.plots import annotations, legends, style
from numass_cobaya.plots.layers import Runs, labelled
from numass_cobaya.record.likelihoods import ordering_offset
from numass_cobaya.runs.loading import load_run
from numass_cobaya.runs.run import Run

# The power of ten in which an axis counts.
_POWERS = {"rate": -25, "dm2_21": -5, "dm2_3l": -3}
_HEIGHT = "likelihood / peak"


def _axis(name: str) -> tuple[str, float]:
    """A quantity's axis label, and the unit of that axis."""
    known, power = quantities.quantity(name), _POWERS.get(name, 0)
    if power:
        known = replace(known, unit=f"$10^{{{power}}}$ {known.unit}".replace(" 1/", "/"))
    return known.axis_label, 10.0**power


def plot_likelihoods(roots: Runs, quantity: str, *, ax: Axes | None = None) -> Axes:
    """Every likelihood of one quantity, such as ``rate``, ``mnu`` or ``m_beta2``, in some runs."""
    quantity = choose(quantity, quantities.names(source=quantities.SOURCES), what="quantity")
    runs = list((found := labelled(roots)).values())
    curves = {
        (f"{style.literal(label)}, " if runs[1:] and not one.dataset else "")
        + style.literal(one.title(name))
        + " (simulated)" * one.simulated
        + (f", {annotations.isotope(one.isotope)}" if one.isotope else ""): (one.curve, one.support)
        for label, run in found.items()
        for name, one in run.record.likelihoods.items()
        if one.quantity == quantity and one.curve
    }
    if not curves:
        raise NumassError(f"{runs[0].name} has no likelihood of {quantity} alone.")
    (text, unit), ax, reach = _axis(quantity), style.axes(ax), []
    for number, (name, (curve, support)) in enumerate(curves.items()):
        x, heights = np.array(curve.x), np.exp(curve.log_likelihood - np.max(curve.log_likelihood))
        # Outside its support, a curve is only our continuation of the data.
        known = (
            (x >= support[0] * (1 - 1e-5)) & (x <= support[1] * (1 + 1e-5)) if support else x >= 0
        )
        ax.plot(x[known] / unit, heights[known], label=name, **style.line(number))
        reach.append(x[known][heights[known] > 0.01].max(initial=0) / unit)
    # One weak search would otherwise press the strong ones against the axis.
    right = min(max(reach), 12 * min(reach)) or max(reach) or 1
    ax.set(xlabel=text, ylabel=_HEIGHT, xlim=(0, 1.1 * right), yticks=np.linspace(0, 1, 3))
    ax.set_ylim(0, 1.1 + 0.11 * len(curves) * legends.place(ax, inside="upper right"))
    return ax


def plot_oscillation_likelihood(root: PathLike | Run, name: str, *, ax: Axes | None = None) -> Axes:
    """One oscillation parameter's likelihood in each ordering, without the ordering's offset.

    The curve passes through the best fit, ±1σ and ±3σ, which is what the record keeps.
    """
    run, name = (
        load_run(root),
        choose(name, quantities.names(role="oscillation"), what="oscillation parameter"),
    )
    if ordering_offset(run.record.likelihoods) is None:
        raise NumassError(f"{run.name} has no oscillation likelihood.")
    points = {
        ordering: run.record.theory.oscillations[ordering][name] for ordering in run.orderings
    }
    if any(np.diff(five).min() <= 0 for five in points.values()):
        raise NumassError(f"{name} is fixed in {run.name}.")
    (text, unit), ax = _axis(name), style.axes(ax)
    for ordering, five in points.items():
        x = np.linspace(five[0], five[-1], 200)
        heights = np.exp(
            -0.5 * ParameterProfile(np.array(five), np.array([-3, -1, 0, 1, 3])).pull(x) ** 2
        )
        ax.plot(x / unit, heights, label=ordering, **annotations.ordering_line(ordering))
    ax.set(xlabel=text, ylabel=_HEIGHT, ylim=(0, 1.35), yticks=np.linspace(0, 1, 3))
    inches = legends.size(ax)[0]
    ax.locator_params(axis="x", nbins=5 if inches > 2 else 2)
    font = "small" if inches > 2 else "xx-small"
    ax.legend(loc="upper center", ncols=2, fontsize=font, frameon=False, columnspacing=0.8)
    return ax


def plot_oscillation_likelihoods(root: PathLike | Run, *, figure: Figure | None = None) -> Array:
    """The four oscillation likelihoods, splittings on the left. Returns the four axes."""
    run, figure = load_run(root), figure or style.new_figure()
    panels = figure.subplots(2, 2, sharey=True).T.ravel()
    for ax, name in zip(panels, quantities.names(role="oscillation"), strict=True):
        plot_oscillation_likelihood(run, name, ax=ax)
        ax.get_legend().set_visible(ax is panels[1])
        ax.set_ylabel("")
    figure.supylabel(_HEIGHT, fontsize="medium")
    return panels.view(style.NotebookPanels)
