"""A run with an emulator, its curves and its calls in format 1 open in every release."""

import json
from itertools import product
from pathlib import Path

import pytest
from cobaya.yaml import yaml_load_file

import numass_cobaya as numass
from numass_cobaya.sampling.emulation.calls import Store

ROOT = Path(__file__).parents[2] / "stored" / "calls1" / "emulated"
ODDS = 1.2589858633325515


def test_the_summary_is_what_it_was():
    result = numass.summary(ROOT)
    assert result["bayes_factor"]["value"] == pytest.approx(ODDS)
    assert (result["emulator"]["calls"], result["emulator"]["tested_on"]) == (23, 12)


def test_the_curves_give_the_runs_odds():
    info = yaml_load_file(f"{ROOT}.input.yaml")
    del info["theory"]["camb"]
    info["likelihood"] = {"numass_cobaya.CosmoSigma": {"run": str(ROOT)}}
    info["params"] = {"m_lightest": info["params"]["m_lightest"]}
    found = numass.summary(numass.fit(info, seed=1))["bayes_factor"]["value"]
    assert found == pytest.approx(ODDS, rel=0.02)


def test_the_calls_are_found_by_their_settings_and_hold_their_outputs():
    (path,) = ROOT.parent.glob("emulated.calls/*/settings.json")
    calls = Store(json.loads(path.read_text()), ROOT).load()
    assert len(calls) == 23
    for call in calls:
        density = 0.0225 + call.inputs["omch2"] + sum(call.inputs[f"m{i}"] for i in "123") / 93.1
        assert call.outputs['["derived", "omegam"]'] == pytest.approx(density / 0.68**2, rel=1e-4)


def test_the_same_camb_needs_no_new_call():
    if pytest.importorskip("camb").__version__ != "2.0.5":
        pytest.skip("the calls are those of CAMB 2.0.5")
    emulator = {"reuse": ROOT, "max_calls": 0}
    run = numass.fit(f"{ROOT}.input.yaml", seed=1, samples=1000, emulator=emulator)
    assert numass.summary(run)["bayes_factor"]["value"] == pytest.approx(ODDS, rel=0.03)


def test_a_call_with_any_bit_flipped_is_read_rightly_or_called_damaged(tmp_path):
    (path,) = ROOT.parent.glob("emulated.calls/*/settings.json")
    settings = json.loads(path.read_text())
    whole, store = Store(settings, ROOT).load()[0], Store(settings, tmp_path / "copy")
    store.add(whole)
    (copy,) = store.folder.glob("*.npz")
    content = copy.read_bytes()
    # The archive's directory is at its end.
    for place, bit in product(range(len(content) - 90, len(content)), (1, 64)):
        copy.write_bytes(content[:place] + bytes([content[place] ^ bit]) + content[place + 1 :])
        try:
            assert store.load()[0].inputs == whole.inputs
        except numass.NumassError as error:
            assert "is damaged" in str(error)
