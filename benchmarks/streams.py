"""The stream model beside river, and the filters' safety: the tables of docs/streams.md.

    python benchmarks/streams.py FOLDER

FOLDER holds the files that docs/streams.md lists. Times are CPU time, and the best of three runs.
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from river import forest, preprocessing, tree
from sklearn.preprocessing import scale

import kafedge
from kafedge import StreamModel

STREAMS = ["debutanizer", "turbine-nox", "air-quality", "bike", "robot-arm"]
ROWS, WARM_UP = 4000, 50
RIVER = [
    lambda: forest.AMFRegressor(seed=0),
    lambda: (
        preprocessing.StandardScaler()
        | preprocessing.TargetStandardScaler(tree.HoeffdingAdaptiveTreeRegressor(seed=0))
    ),
]


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def read(folder, name):
    frame = pl.read_csv(folder / f"{name}.csv", infer_schema_length=None)
    target = next(name for name in frame.columns if name.startswith("y") and name != "yr")
    return frame[:, : frame.columns.index(target)].to_numpy(), frame[target].cast(float).to_numpy()


def timed(run, rows):
    """The result, and microseconds a row."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = run()
        times.append(time.process_time() - start)
    return result, 1e6 * min(times) / rows


def one_by_one(make, X, y):
    samples = [
        ({f"x{i}": value for i, value in enumerate(x)}, y)
        for x, y in zip(X.tolist(), y.tolist(), strict=True)
    ]

    def run():
        model, predictions = make(), []
        for x, target in samples:
            predictions.append(model.predict_one(x) or 0.0)
            model.learn_one(x, target)
        return np.array(predictions)

    return timed(run, len(y))


def compare(X, y, lags):
    def error(predictions):
        return rms((predictions - y)[WARM_UP:]) / y.std()

    def make(**settings):
        return StreamModel(output_lags=lags, **settings)

    last = np.append(y[0], y[:-1])
    theirs = [one_by_one(rival, np.c_[X, last] if lags else X, y) for rival in RIVER]
    (ours, deviations), adapting = timed(lambda: make().adapt(X, y, return_std=True), len(y))
    river, fastest = min(error(p) for p, _ in theirs), min(spent for _, spent in theirs)
    single = one_by_one(make, X, y)[1]
    return {
        "Last value": error(last),
        "River": river,
        "`StreamModel`": error(ours),
        "Over river": error(ours) / river,
        "In 32 KiB": error(make(max_bytes=32 * 1024).adapt(X, y)),
        "Coverage": np.mean((np.abs(ours - y) < 1.645 * deviations)[WARM_UP:]),
        "River, µs": f"{fastest:.0f}",
        "Dicts, µs": f"{single:.1f} ({fastest / single:.1f}×)",
        "`adapt`, µs": f"{adapting:.1f} ({fastest / adapting:.1f}×)",
    }


def against_river(streams):
    for lags in (0, 1):
        rows = {name: compare(X[:ROWS], y[:ROWS], lags) for name, (X, y) in streams.items()}
        header = [f"`output_lags={lags}`", *rows[STREAMS[0]]]
        table(header, ([name, *row.values()] for name, row in rows.items()))
        mean = np.exp(np.mean([np.log(row["Over river"]) for row in rows.values()]))
        print(f"\nGeometric mean over river: {mean:.2f}")


def free_runs(folder):
    u, y = pl.read_parquet(folder / "silverbox.parquet").to_numpy().T
    u, training, test, arrow = (
        u[:, None],
        np.s_[40_650:105_712],
        np.s_[105_712:127_400],
        np.s_[100:40_575],
    )
    model = StreamModel(input_lags=5, output_lags=5).fit(u[training], y[training])
    yield "Silverbox, multisine, mV", 1e3 * rms(model.forecast(u[test]) - y[test])
    yield "Silverbox, arrow, mV", 1e3 * rms(model.simulate(u[arrow], y[arrow][:5]) - y[arrow])

    tanks = pl.read_csv(folder / "tanks.csv").to_numpy()
    model.fit(tanks[:, :1], tanks[:, 2])
    yield "Cascaded tanks, V", rms(model.simulate(tanks[:, 1:2], tanks[:5, 3]) - tanks[:, 3])

    known, new = (
        pl.read_parquet(folder / f"amplifier-{part}.parquet").to_numpy()
        for part in ("train", "test")
    )
    errors = (
        StreamModel(input_lags=9).fit(known[:, :2], known[:, 2:]).predict(new[:, :2]) - new[:, 2:]
    )
    yield "Amplifier, NMSE in dB", 20 * np.log10(rms(errors) / rms(new[:, 2:]))


def alarms(streams):
    """A sensor of the target jumps by one or two of its deviations, at each of 20 places."""
    for name, (X, y) in streams.items():
        X, y = X[:ROWS], y[:ROWS]
        clean = StreamModel(output_lags=1).partial_fit(X, y).standardized_error_[WARM_UP:]
        caught = []
        for size in (1, 2):
            hits = 0
            for start in np.linspace(500, len(y) - 10, 20, dtype=int):
                faulty = y + size * y.std() * (np.arange(len(y)) >= start)
                model = StreamModel(output_lags=1).partial_fit(X[: start + 3], faulty[: start + 3])
                hits += np.abs(model.standardized_error_[start:]).max() > 5
            caught.append(hits)
        yield name, f"{1000 * np.mean(np.abs(clean) > 5):.1f}", *caught


def full_dictionaries(streams):
    """The worst error on the first 300 rows, over every input as the order, up and down."""
    for cls in kafedge.filters.FILTERS.values():
        if not hasattr(cls, "budget") or cls.name in ("krls", "ex-krls"):
            continue
        worst = []
        for X, y in ((scale(X), scale(y)) for X, y in streams.values()):
            errors = []
            for order in np.argsort([*X.T, *-X.T], kind="stable"):
                learner, first = cls(budget=64).partial_fit(X[order], y[order]), order[:300]
                errors.append(rms(learner.predict(X[first]) - y[first]))
            worst.append(f"{max(errors):.2f}")
        yield f"`{cls.__name__}`", *worst


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    streams = {name: read(folder, name) for name in STREAMS}
    against_river(streams)
    table(["Free run", "`StreamModel`"], free_runs(folder))
    table(["Stream", "False alarms in 1,000 rows", "Caught of 20, at 1σ", "At 2σ"], alarms(streams))
    table(["Filter", *STREAMS], full_dictionaries(streams))
