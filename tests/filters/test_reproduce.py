"""The `reproduce` command."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import kafedge
from kafedge.cli import main, reproduce
from kafedge.filters import FILTERS
from kafedge.reproduce import paper_data, published_runs, rerun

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


@pytest.mark.parametrize("name", sorted({run.filter for run in published_runs() if run.grows}))
def test_the_growth_curve_is_that_of_learning_row_by_row(name):
    runs = (run for run in published_runs() if (run.filter, run.order) == (name, "descending"))
    run = min(runs, key=lambda run: run.paper.centers)
    data, admissions = paper_data(run.scaling, run.order), rerun(run).admissions
    learner = FILTERS[name](**run.params)
    for rows in np.array_split(np.arange(len(data.labels)), 20):
        learner.adapt(data.inputs[rows], data.labels[rows])
        assert len(learner.centers_) == (admissions <= rows[-1]).sum()


def test_the_page_draws_our_runs_beside_the_default_model(tmp_path):
    path = tmp_path / "page.html"
    result = invoke(
        "reproduce", "--table", "A.7", "--filter", "qklms,sw-krls", "--json", "-o", str(path)
    )
    ours = [run["ours"] for run in json.loads(result.stdout)["runs"]]
    page = path.read_text("utf-8")
    assert "<script" not in page and page.count("<h2>") == 5

    # The two panels of Score, against size and against time, have the same dots in the same order.
    dots = re.findall(r'<circle class="(?:qklms|sw-krls|default)" cx="(.+?)" cy="(.+?)"', page)
    by_size, by_time = np.array(dots, float).reshape(2, len(ours) + 1, 2)
    for figure, places in (
        ("centers", by_size[:-1, 0]),
        ("seconds", by_time[:-1, 0]),
        ("score", -by_size[:-1, 1]),
    ):
        assert np.corrcoef(np.log([run[figure] for run in ours]), places)[0, 1] > 0.9999

    score = kafedge.RulModel().fit("FD001").evaluate("FD001")["score"]
    assert re.search(rf"The default model: \d+ centres, Score {score:.0f}<", page)
