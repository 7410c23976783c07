import re
from html.parser import HTMLParser

import polars as pl

from kafedge.report import page


class Page(HTMLParser):
    """The tags, attributes and text of a page."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if data.strip():
            self.text.append((self.tags[-1], data.strip()))

    def texts(self, tag):
        return [text for inside, text in self.text if inside == tag]


def test_units_are_ranked_and_each_has_a_curve(run, folder):
    options = "--within 5 --failure-cost 20"
    run(f"report model.kaf test.csv --truth truth.csv {options}")
    report = Page(folder / "report.html")
    predicted = pl.read_csv(run(f"predict model.kaf test.csv {options}").stdout_bytes)
    ranked = predicted.sort(-pl.col("p_fail"), "lower", "rul", "unit")
    due = ranked.filter(action="replace")["unit"]
    assert report.texts("h2")[0] == f"Replace {len(due)} of 8 units"
    assert report.texts("a") == [str(unit) for unit in (*due, *ranked["unit"])]
    assert report.attributes.count(("class", "driver")) == 3 * len(due) > 0
    assert report.attributes.count(("class", "interval")) == 8
    assert {"Predicted against true", "Errors", "Sensors that matter"} <= set(report.texts("h2"))
    assert not any(re.search(r"\b(nan|inf)\b", value or "") for _, value in report.attributes)


def test_without_truth_the_page_claims_no_accuracy(run, folder):
    pl.read_csv("test.csv").filter(cycle=1).write_csv("new.csv")
    run("report model.kaf new.csv")
    report = Page(folder / "report.html")
    assert "RMSE" not in report.texts("dt")
    assert report.tags.count("svg") == 8


def test_the_page_loads_nothing_and_ids_stay_text(run, folder):
    name = '<script src="x">{{ 1 }}&amp;</script>'
    frame = pl.read_csv("test.csv").with_columns(unit=pl.lit(name) + pl.col("unit").cast(str))
    frame.write_csv("<img src=x>.csv")
    run("report model.kaf '<img src=x>.csv' --truth truth.csv")
    report = Page(folder / "report.html")
    assert f"{name}1" in report.texts("a")
    assert {"script", "img", "link", "iframe"}.isdisjoint(report.tags)
    assert all(value.startswith("#") for key, value in report.attributes if key in ("href", "src"))


def test_a_large_fleet_shows_its_most_urgent_units_and_says_so(run, folder, monkeypatch):
    monkeypatch.setattr(page, "MAX_UNITS", 3)
    run("report model.kaf test.csv")
    assert Page(folder / "report.html").tags.count("article") == 3
    assert "the 3 most urgent" in (folder / "report.html").read_text("utf-8")
