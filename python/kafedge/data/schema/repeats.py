"""Rows that share a unit and a time: copies are dropped, and the rest summarised or refused."""

import numpy as np
import polars as pl

from kafedge.data.schema.readings import Readings

_STATISTICS = {
    "_mean": pl.col("value").mean(),
    "_std": pl.col("value").std(ddof=0),
    "_min": pl.col("value").min(),
    "_max": pl.col("value").max(),
}


def drop_copies(readings: Readings) -> None:
    """Drop each row that says exactly what the row before it says, as overlapping exports do."""
    rows = np.flatnonzero(readings.repeats())
    for column in readings.values.values():
        now, before = column[rows], column[rows - 1]
        rows = rows[(now == before) | (np.isnan(now) & np.isnan(before))]
    if len(rows):
        first = readings.rows.place(readings.place_as_read(rows[0]))
        readings.remarks.append(f"Duplicate rows dropped: {len(rows):,}. The first is {first}.")
        kept = np.ones(len(readings.time), bool)
        kept[rows] = False
        readings.keep(kept)


def refuse_repeats(readings: Readings) -> None:
    repeats = readings.repeats()
    if not repeats.any():
        return
    row, columns = int(repeats.argmax()), readings.rows.columns
    cures = ["if a cycle has many rows, use `Columns.summarise`"]
    cures += ["if each row holds one tag, `Columns.tag`"] * (not columns.tag)
    cures += ["if the file has several units, `Columns.unit`"] * (not columns.unit)
    earlier = readings.rows.place(readings.place_as_read(row - 1))
    problem = f"repeats time {readings.shown_time(row)} of {earlier}, with other values: "
    raise readings.error(row, readings.time_column, problem + "; ".join(cures) + ".")


def summarise(readings: Readings) -> None:
    """Make one reading of the rows of each time. A sensor becomes four columns."""
    columns, is_first = readings.rows.columns, ~readings.repeats()
    single = dict.fromkeys(columns.conditions or (), _STATISTICS["_mean"])
    single |= dict.fromkeys(readings.levels, pl.col("value").drop_nulls().last())
    single |= {str(columns.target): _STATISTICS["_min"], str(columns.failed): _STATISTICS["_max"]}
    sensors = readings.values.keys() - single
    if is_first.all() and all(name.endswith(tuple(_STATISTICS)) for name in sensors):
        return  # summarised already

    reading = pl.Series(is_first).cum_sum().set_sorted()
    raw, readings.values = readings.values, {}
    readings.keep(is_first)
    for name in list(raw):
        statistics = _STATISTICS if name in sensors else {"": single[name]}
        rows = pl.DataFrame({"reading": reading, "value": raw.pop(name)}, nan_to_null=True)
        summary = rows.group_by("reading", maintain_order=True).agg(
            statistic.alias(f"value{suffix}") for suffix, statistic in statistics.items()
        )
        for suffix in statistics:
            readings.values[name + suffix] = summary[f"value{suffix}"].to_numpy(writable=True)
    readings.remarks.append(f"{len(is_first):,} rows make {len(readings.time):,} readings.")
