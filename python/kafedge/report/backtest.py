"""A backtest's page: the model beside age alone."""

from pathlib import PurePath

import polars as pl

from kafedge.data import Fleet
from kafedge.report import charts
from kafedge.report.templates import fill
from kafedge.rul.selection.backtest import Backtest

_BINS = 12


def render(result: Backtest, fleet: Fleet) -> str:
    readings, cap = result.readings, result.cap
    true, weight = pl.col("true"), pl.col("weight")

    def mean(value: pl.Expr) -> pl.Expr:
        return (value * weight).sum() / weight.sum()

    errors = (
        readings.group_by(bin=(_BINS * true / cap).floor())
        .agg(mean(true), *(mean((pl.col(name) - true) ** 2).sqrt() for name in ("rul", "age_rul")))
        .sort("bin")
    )
    by_life = errors.select("true", "rul", "age_rul").to_numpy()
    pair = readings["rul"].to_numpy(), readings["true"].to_numpy()
    return fill(
        "backtest.html",
        cap,
        heading=f"Backtest: {PurePath(fleet.source).name}",
        result=result,
        columns=fleet.columns,
        errors=charts.comparison(by_life, ("true life", "RMSE")),
        coverages=charts.comparison(
            result.coverages.to_numpy(), ("nominal share", "covered"), True
        ),
        scatter=charts.predicted_against_true(*pair, readings["unit"].to_list(), cap),
    )
