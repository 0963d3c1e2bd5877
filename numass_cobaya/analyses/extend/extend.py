"""Adding neutrino data to a finished cosmology chain, without its Boltzmann code.

The chain and the laboratory share only Σ. So the file's model is fitted on its own, and each row of
the chain, with its prior on Σ divided out, is paired with samples of that fit at the same Σ.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from numass_cobaya.analyses.extend import pairing
from numass_cobaya.analyses.extend.parent import Parent, read_parent
from numass_cobaya.analyses.extend.result import Extension
from numass_cobaya.analyses.summary import odds
from numass_cobaya.analyses.summary.reliability import MOST_OUTSIDE
from numass_cobaya.arrays import Array
from numass_cobaya.components.entries import names_boltzmann_code
from numass_cobaya.components.likelihoods.base import NeutrinoLikelihood
from numass_cobaya.errors import NumassError
from numass_cobaya.files.run_paths import RunPaths
from numass_cobaya.files.writing import PathLike
from numass_cobaya.record.schema import SamplerRecord
from numass_cobaya.runs.fitting import Input, array_model, fit, quietly, read_input
from numass_cobaya.runs.loading import number_blocks
from numass_cobaya.runs.run import Run
from numass_cobaya.runs.saving import check_free, save_run
from numass_cobaya.statistics.resampling import systematic

#: The name under which the chain appears among the new run's likelihoods.
PARENT = "parent_chain"
_GUIDE = f"chi2__{PARENT}"

#: With fewer independent samples than this left in an ordering, its errors cannot be trusted.
FEWEST_SAMPLES = 50
_LABORATORY_SAMPLES = 32_000
_ROWS = (16_000, 50_000)  # of each ordering: the parent's number, kept between these


def extend(
    root: PathLike | Run,
    source: Input,
    *,
    output: PathLike | None = None,
    overwrite: bool = False,
    parameter: str | None = None,
    burn_in: float | None = None,
    chain_prior: str | None = None,
    seed: int | None = None,
) -> Extension:
    """Add the neutrino data of ``source`` to the chain or fit ``root``, and write the new run.

    It goes to ``output``, or else to that of ``source``. ``parameter``, ``burn_in`` and
    ``chain_prior`` are those of ``CosmoSigma``. The result has the odds and each parameter's
    shift, and the new run as ``run``.
    """
    info = read_input(source)
    parent = read_parent(root, parameter=parameter, burn_in=burn_in, chain_prior=chain_prior)
    _check_input(info, parent)
    chain, overwrite = parent.chain, overwrite or info.get("force") is True
    named = output or info.get("output") or f"chains/{Path(chain.root).name}_extended"
    # A run that was loaded has no hashes, but may have files.
    inputs: list[PathLike] = [*chain.hashes, *RunPaths(chain.root).chains()]
    inputs += [source] if isinstance(source, str | Path) else []
    paths = check_free(str(named), overwrite=overwrite, keep=inputs)
    laboratory = _fit_laboratory(info, parent, seed)
    allowed = [name for name in laboratory.orderings if laboratory.weights(name).any()]
    windows = {name: _windows(parent, laboratory, name) for name in allowed}
    likelihood = chain.weights * np.exp(chain.log_prior.min() - chain.log_prior)
    weights = {name: likelihood * found.density for name, (found, _) in windows.items()}
    for name, own in weights.items():
        _check_tail(parent, laboratory, name, own)
    rows = _paired_rows(parent, windows, weights, np.random.default_rng(seed))
    run = _joined(paths.root, parent, laboratory, *rows)
    save_run(run, paths.root, overwrite=overwrite)
    weights["combined"] = np.sum(list(weights.values()), axis=0)
    log_odds = odds.log_bayes_factor(run)
    return Extension(
        root=run.name,
        parent=chain.root,
        parent_parameter=chain.parameter,
        parent_multiple=chain.multiple,
        parent_prior_flat=chain.flat_prior,
        parent_burn_in=int(chain.burnt),
        parent_converged=parent.converged,
        parent_one_massive_species=chain.one_massive_species,
        parent_samples=round(parent.independent_samples(chain.weights)),
        effective_samples={n: round(parent.independent_samples(w)) for n, w in weights.items()},
        bayes_factor=odds.ratio(log_odds),
        log_bayes_factor=log_odds,
        shifts=parent.shifts(weights, laboratory.chain.columns),
        run=run,
    )


def _check_input(info: dict[str, Any], parent: Parent) -> None:
    with quietly():
        has_code = names_boltzmann_code(info)
    if has_code:
        raise NumassError(
            "The file has a Boltzmann code, but `extend` takes all cosmology from the chain. Keep "
            "only NeutrinoMasses and the data to add, as in extend.yaml."
        )
    there = {*parent.chain.layout.likelihoods, *parent.chain.data}
    for name in there.intersection(info.get("likelihood") or ()) - {"one"}:
        raise NumassError(
            f"{parent.chain.root} already has {name}, so extending it would count that twice.\n"
            f"Remove {name} from `likelihood`."
        )


def _fit_laboratory(info: dict[str, Any], parent: Parent, seed: int | None) -> Run:
    """The file's fit, with a smooth likelihood of the chain's Σ that is divided out again.

    That only puts the samples where the chain has rows, and shows how many would lie beyond them.
    """
    chain = parent.chain
    shape = chain.likelihood
    own = parent.made.likelihoods.values() if parent.made else ()
    fields = {
        "kind": "chain",
        "quantity": "mnu",
        "options": {"chain": chain.root, "likelihoods": chain.layout.likelihoods},
        "data": chain.data,
        "sources": sorted({key for one in own for key in one.sources}),
        "files": chain.hashes,
        "support": shape.support,
    }

    class Guide(NeutrinoLikelihood):
        def log_likelihood(self, mnu: Array) -> Array:
            return shape(mnu)

        def describe(self) -> dict[str, Any]:
            return fields

    model = array_model(info | {"likelihood": {**(info.get("likelihood") or {}), PARENT: Guide}})
    assert model.theory
    ours = {*model.theory.input_params, *model.theory.mixing.input_params}
    feeds = model.model.parameterization.sampled_input_dependence()
    others = {name for name, inputs in feeds.items() if ours.isdisjoint([name, *inputs])}
    if shared := sorted(others.intersection(chain.columns)):
        raise NumassError(
            f"The file samples {shared[0]}, which the chain has too. `extend` adds only neutrino "
            f"data. Rename {shared[0]}, or add what depends on it with `cobaya post`."
        )
    return fit(model, seed=seed, precision=0.002, samples=_LABORATORY_SAMPLES)


def _windows(parent: Parent, laboratory: Run, ordering: str) -> tuple[pairing.Windows, Array]:
    """The windows on one ordering's samples, and the numbers of those samples."""
    rows = np.flatnonzero(laboratory.weights(ordering))
    sums, weights, guide = (laboratory.column(c)[rows] for c in ("mnu", "weight", _GUIDE))
    weights = weights * np.exp(guide.clip(max=600) / 2)
    return pairing.Windows(parent.chain.mnu, sums, weights, half_width=parent.chain.reach), rows


def _check_tail(parent: Parent, laboratory: Run, ordering: str, weights: Array) -> None:
    assert parent.chain.likelihood.support
    (low, high), sums = parent.chain.likelihood.support, laboratory.column("mnu")
    below, above = (laboratory.weights(ordering) @ side for side in (sums < low, sums > high))
    count = parent.independent_samples(weights)
    cure = "Run the chain for longer, or with a prior on Σ that starts at this ordering's floor"
    if below > MOST_OUTSIDE:
        problem = f"it starts at Σ = {low:.3g} eV, and {below:.1%} of the posterior lies below"
        cure = "Use a chain whose prior on Σ starts lower"
    elif above > MOST_OUTSIDE:
        problem = f"it thins out at Σ = {high:.3g} eV, and {above:.1%} of the posterior lies above"
        cure = "Use a longer chain, or one whose prior on Σ favours larger sums"
    elif count < FEWEST_SAMPLES:
        problem = f"{count:.0f} independent samples are left, and {FEWEST_SAMPLES} are needed"
    else:
        return
    others = [name for name in laboratory.orderings if name != ordering]
    raise NumassError(
        f"{parent.chain.root} is too thin for the {ordering} ordering: {problem}. {cure}."
        + (f" For the other ordering alone, set `ordering: {others[0]}`." if others else "")
    )


def _paired_rows(
    parent: Parent,
    windows: dict[str, tuple[pairing.Windows, Array]],
    weights: dict[str, Array],
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """For each new row: its weight, its row of the chain, and its row of the laboratory's fit."""
    count = int(np.clip(len(parent.order), *_ROWS))
    heaviest = max(own.sum() for own in weights.values())
    parts = []
    for name, (found, samples) in windows.items():
        places = systematic(weights[name][parent.order], count, rng=rng)
        partners = samples[found.partners(parent.order[places], rng=rng)]
        parts.append((np.full(count, weights[name].sum() / heaviest), places, partners))
    weight, places, partners = map(np.concatenate, zip(*parts, strict=True))
    # In the parent's order, blocks of rows stay independent, and their scatter shows its noise.
    order = np.lexsort((rng.random(len(places)), places))
    return weight[order], parent.order[places[order]], partners[order]


def _joined(
    name: str, parent: Parent, laboratory: Run, weight: Array, rows: Array, partners: Array
) -> Run:
    chain, made = parent.chain, laboratory.record.model_copy(deep=True)
    kept = parent.kept_columns(laboratory.chain.columns)
    ours = laboratory.chain.iloc[partners].reset_index(drop=True)
    guide = ours.pop(_GUIDE)
    ours = ours.drop(columns=[name for name in ours if name.startswith("minuslogprior")])
    # Unless the chain has its own χ², that holds the priors on its other parameters too.
    minus_log_posterior = chain.minus_log_posterior + chain.log_prior
    ours["chi2"] += chain.columns.get("chi2", 2 * minus_log_posterior)[rows] - guide
    first = {
        "weight": weight,
        "minuslogpost": ours.pop("minuslogpost").to_numpy()
        - guide.to_numpy() / 2
        + minus_log_posterior[rows],
    }
    theirs = {new: chain.columns[old][rows] for old, new in kept.items()}
    joined = pd.concat([pd.DataFrame(first | theirs), ours.drop(columns="weight")], axis=1)
    # GetDist and Cobaya expect these two.
    joined["minuslogprior"] = joined["minuslogprior__0"] = (
        joined["minuslogpost"] - joined["chi2"] / 2
    )
    made.parameters |= {
        new: parent.describe(old) for old, new in kept.items() if not old.startswith("chi2")
    }
    # GetDist wants the sampled parameters first.
    sampled = [c for c in joined if c in made.parameters and made.parameters[c].prior]
    joined = joined[list(dict.fromkeys([*first, *sampled, *joined]))]
    made.prior_integral = None
    made.sampler = SamplerRecord(
        name="numass extend",
        kind="mcmc" if chain.correlated else "qmc",
        parent=chain.root,
        burn_in_removed=True,
        parent_converged=parent.converged,
    )
    blocks = number_blocks([len(joined)], made.sampler.kind)
    return Run(name, made, joined, blocks, converged=parent.converged)
