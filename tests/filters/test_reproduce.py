"""The `reproduce` command."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

import kafedge
from kafedge.cli import main, reproduce
from kafedge.reproduce import published_runs

pytestmark = pytest.mark.usefixtures("cmapss")


def invoke(*arguments):
    try:
        return CliRunner().invoke(main, arguments)
    finally:
        kafedge.set_threads(0)


def test_json_has_our_figures_beside_the_printed_ones():
    result = invoke("reproduce", "--table", "a5", "--filter", "QKLMS", "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == 0
    assert report["matched"] == report["reproducible"] == 6
    assert [run["ours"]["centers"] for run in report["runs"]] == [21, 129, 262, 660, 1127, 1576]
    assert report["runs"][0]["paper"]["score"] == 803.67
    assert "leak" in report["protocol"]


def test_a_run_out_of_reach_is_shown_as_such_and_a_mismatch_fails(monkeypatch):
    runs = published_runs()
    pruned = next(run for run in runs if run.filter == "fb-krls")
    monkeypatch.setattr(reproduce, "published_runs", lambda: [runs[0], pruned])
    result = invoke("reproduce")
    assert result.exit_code == 0
    assert "2 runs: 1 match, 1 not recoverable" in result.stdout
    assert "18.56 (18.56)" in result.stdout

    for wrong in ({"rmse": 18.58}, {"score": 1083}, {"centers": 74}, {"late": 29}):
        altered = replace(runs[0], paper=replace(runs[0].paper, **wrong))
        monkeypatch.setattr(reproduce, "published_runs", lambda run=altered: [run])
        result = invoke("reproduce")
        assert result.exit_code == 1
        assert "MISMATCH" in result.stdout


@pytest.mark.parametrize(("option", "choice"), [("--table", "A.8"), ("--filter", "ans-qkrls")])
def test_an_unknown_choice_lists_the_known(option, choice):
    result = invoke("reproduce", option, "lms")
    assert result.exit_code == 1
    assert choice in result.stderr
