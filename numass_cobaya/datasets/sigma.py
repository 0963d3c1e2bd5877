"""A cosmological likelihood of Σ, or its template, without Cobaya."""

from collections.abc import Mapping
from typing import Any

from numass_cobaya.datasets import stated
from numass_cobaya.errors import NumassError
from numass_cobaya.statistics.shapes import Shape

_FAMILY = "CosmoSigma"
FORMS = ("dataset", "gaussian", "chain", "file", "run")


def sigma_shape(options: Mapping[str, Any]) -> Shape:
    """ln L of Σ in eV, from a ``dataset``, ``gaussian``, ``chain``, ``file`` or ``run``.

    Of a run with both orderings it is the normal one's curve.

    >>> sigma_shape({"gaussian": {"mean": 0.0, "sigma": 0.5}})(1.0)
    -2.0
    """
    known = [*FORMS, *stated.COMPANIONS["chain"], *stated.COMPANIONS["file"]]
    known += ["independent", "signed"]
    for option in set(options).difference(known):
        raise NumassError(
            f"`{option}` is not an option of {_FAMILY}. It takes: {', '.join(known)}."
        )
    statement = stated.select(options, FORMS, family=_FAMILY, name=_FAMILY)
    if statement.expected:
        raise NumassError("`expected` needs a fit with a `truth`. Give `gaussian.mean` in eV.")
    return stated.load(statement, "mnu").shape


def fit_template(
    root: object,
    *,
    parameter: str | None = None,
    burn_in: float | None = None,
    chain_prior: str | None = None,
) -> list[float]:
    """``PlanckSigma``'s ``coefficients``, fitted to a chain or a fit as in Caldwell et al. 2017.

    The options are those of ``CosmoSigma``'s ``chain``. Unlike that form, a template carries
    neither the chain's Monte Carlo error nor the end of its range.
    """
    from numass_cobaya.datasets.chains import read_chain

    return read_chain(
        root, parameter=parameter, burn_in=burn_in, chain_prior=chain_prior
    ).template()
