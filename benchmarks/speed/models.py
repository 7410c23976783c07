"""A life model, a filter and a stream model, small and large, from Python and from C."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from kafedge import KRLST, QKLMS, RulModel, StreamModel, export, read_fleet, simulate_fleet
from kafedge.data import Fleet
from kafedge.filters import AdaptiveFilter

from .c_library import time_loop
from .measure import Timer, duration, one_by_one, print_table, threads
from .workloads import samples, sized

ROWS = 1_000
SECONDS = 0.2


def row(work: str, rows: int, *times: float) -> list[str]:
    return [work, *(duration(seconds / rows) for seconds in times)]


def life(timer: Timer, name: str, fleet: Fleet) -> list[str]:
    model = RulModel().fit(fleet)
    fleet, exported = fleet.take_units(np.arange(20)), export(model)
    names = [name for role in ("conditions", "sensors") for name in model.summary()[role]]
    readings = np.column_stack([fleet.values[name] for name in names])
    columns = fleet.unit_index.tolist(), fleet.time.to_list(), readings.tolist()
    answers = model.predict(fleet, all_readings=True)["rul"].to_numpy()
    return row(
        f"Life model of {name}, {readings.shape[1]} columns: a reading",
        fleet.n_rows,
        timer.best(lambda: model.predict(fleet, all_readings=True), seconds=SECONDS),
        timer.best(lambda monitor: one_by_one(monitor.step, *columns), model.monitor, SECONDS),
        time_loop(timer, "step", exported, readings, fleet.age, answers),
    )


def learning(
    timer: Timer, name: str, model: AdaptiveFilter | StreamModel, inputs: int
) -> Iterator[list[str]]:
    X, y = samples(3 * ROWS, inputs, "float32")
    model.adapt(X[ROWS:], y[ROWS:])
    X, y, is_stream = X[:ROWS], y[:ROWS], isinstance(model, StreamModel)
    rows, targets, answers = list(X), y.tolist(), deepcopy(model).adapt(X, y)
    yield row(
        f"{name}: learn",
        ROWS,
        timer.best(lambda f: f.adapt(X, y), lambda: deepcopy(model), SECONDS),
        timer.best(
            lambda f: one_by_one(f.learn_one, rows, targets), lambda: deepcopy(model), SECONDS
        ),
        time_loop(
            timer, "stream" if is_stream else "learn", export(model, learn=True), X, y, answers
        ),
    )
    if isinstance(model, QKLMS):
        yield row(
            f"{name}: predict",
            ROWS,
            timer.best(lambda: model.predict(X), seconds=SECONDS),
            timer.best(lambda: one_by_one(model.predict_one, rows), seconds=SECONDS),
            time_loop(timer, "predict", export(model), X, y, model.predict(X)),
        )


def rows(timer: Timer) -> Iterator[list[str]]:
    yield life(timer, "simulated pumps", simulate_fleet(20))
    yield life(timer, "FD004", read_fleet("FD004"))
    for cls in QKLMS, KRLST:
        for centres, inputs in (24, 3), (256, 32):
            name = f"{cls.__name__}, {centres} × {inputs}"
            yield from learning(timer, name, sized(cls, centres, inputs, "float32"), inputs)
    for inputs, lags in (3, 0), (32, 4):
        model = StreamModel(input_lags=lags, output_lags=lags, dtype="float32")
        yield from learning(timer, f"StreamModel, {inputs} inputs, {lags} lags", model, inputs)


def run(timer: Timer) -> None:
    with threads(1):
        header = ["Work", "Python, many rows a call", "Python, one", "C"]
        print_table("From Python and from C", header, rows(timer))
