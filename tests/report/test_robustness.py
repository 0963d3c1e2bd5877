import shutil
from pathlib import Path

import pytest

from numass_cobaya import NumassError, fit, load_run
from numass_cobaya.analyses.robustness.run_input import code_in, input_of
from numass_cobaya.report import robustness

THEORY = "numass_cobaya.NeutrinoMasses"
INFO = {
    "theory": {THEORY: {"nature": "dirac", "ordering": "normal"}},
    "likelihood": {"numass_cobaya.CosmoSigma": {"dataset": "desi_dr2"}, "one": None},
    "params": {"m_lightest": {"prior": {"min": 0, "max": 0.5}}},
}


def test_an_input_runs_its_code_only_with_refit(made, tmp_path):
    mark = tmp_path / "ran"
    code = f"lambda mnu: open({str(mark)!r}, 'w').close() or -mnu"
    run = load_run(made(INFO | {"likelihood": {"mine": code}}, samples=200))
    mark.unlink()
    (why,) = robustness.section(run, 0.95, "full").left_out.values()
    assert "--refit" in why and not mark.exists()
    assert "mine" in input_of(run, refit=True)["likelihood"] and mark.exists()


def test_a_tag_in_a_stored_input_is_not_carried_out(made, tmp_path):
    copy = shutil.copytree(Path(made(INFO, samples=200)).parent, tmp_path / "copy")
    with (copy / "fit.input.yaml").open("a") as file:
        file.write(f"debug: !!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']\n")
    with pytest.raises(NumassError, match="not valid YAML"):
        input_of(load_run(copy / "fit"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"prior": {"tilt": "lambda m_lightest: -m_lightest"}},
        {"params": {"m_lightest": "lambda x: x"}},
        {"params": {"m_lightest": {"value": "lambda x: x"}}},
        {"params": {"more": {"derived": "lambda mnu: mnu"}}},
        {"likelihood": {"mine": {"external": "lambda mnu: -mnu"}}},
        {"likelihood": {"mine.Own": None}},
        {"likelihood": {"one": {"class": "mine.Own"}}},
        {"likelihood": {"numass_cobaya.NuFIT": {"python_path": "."}}},
        {"likelihood": {"one": {"params": {"x": "lambda mnu: mnu"}}}},
        {"theory": {THEORY: {"prior": {"tilt": "lambda mnu: -mnu"}}}},
        {"theory": {"camb": {"class": "numass_cobaya.CAMB"}}},
    ],
)
def test_code_is_found_wherever_it_stands(change):
    assert not list(code_in(INFO)) and list(code_in(INFO | change))


def test_a_fit_in_memory_is_refitted_as_a_stored_one_is(made):
    stored, memory = (
        robustness.section(run, 0.95, "quick")
        for run in (load_run(made(INFO, samples=200)), fit(INFO, samples=200))
    )
    assert [table.name for table in memory.tables] == ["scan", "profile"]
    assert [table.rows for table in memory.tables] == [table.rows for table in stored.tables]
