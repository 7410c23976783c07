"""Draws the learning curves of docs/filters.md, and prints every filter's final error."""

from collections.abc import Iterator
from pathlib import Path

import click
import matplotlib.pyplot as plt
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kafedge.filters import EXKRLS, FILTERS, KRLS, AdaptiveFilter

SAMPLES, RUNS, BUDGET = 1500, 40, 100
DRAWN = ("rls", "qklms", "kapa", "sw-krls", "ald-krls", "krls-t")
COLOURS = ("#777777", "#e69f00", "#56b4e9", "#009e73", "#0072b2", "#d55e00")
Runs = Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]


def one_step_ahead(path: Path, taps: int) -> Runs:
    series = np.loadtxt(path)
    windows = sliding_window_view((series - series.mean()) / series.std(), taps + 1)
    for start in np.linspace(100, len(windows) - SAMPLES, RUNS, dtype=int):
        yield windows[start : start + SAMPLES, :-1], windows[start : start + SAMPLES, -1]


def switching_channel() -> Runs:
    """Four taps, saturation and noise. Half way, the taps are drawn anew."""
    random = np.random.default_rng(0)
    for _ in range(RUNS):
        X = sliding_window_view(random.standard_normal(SAMPLES + 3), 4)
        taps = random.standard_normal((2, 4))
        taps = np.repeat(taps / np.linalg.norm(taps, axis=1, keepdims=True), SAMPLES // 2, axis=0)
        yield X, 1.4 * np.tanh(1.5 * (X * taps).sum(axis=1)) + random.normal(0, 0.05, SAMPLES)


def squared_errors(cls: type[AdaptiveFilter], runs: list) -> NDArray[np.float64]:
    budget = SAMPLES if cls in (KRLS, EXKRLS) else BUDGET
    params = {"budget": budget} if hasattr(cls, "budget") else {}
    return np.mean([(cls(**params).adapt(X, y) - y) ** 2 for X, y in runs], axis=0)


@click.command(help=__doc__)
@click.argument("series", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("picture", type=click.Path(path_type=Path))
def main(series: Path, picture: Path) -> None:
    tasks = {
        "Mackey-Glass": list(one_step_ahead(series / "mg30.dat", 7)),
        "Santa Fe laser": list(one_step_ahead(series / "santafe.dat", 10)),
        "Switching channel": list(switching_channel()),
    }
    errors = {
        name: [squared_errors(cls, runs) for runs in tasks.values()]
        for name, cls in FILTERS.items()
    }
    print(f"| Filter | {' | '.join(tasks)} |\n|{' --- |' * 4}")
    for name, curves in errors.items():
        finals = (f"{10 * np.log10(curve[-300:].mean()):.1f}" for curve in curves)
        print(f"| `{FILTERS[name].__name__}` | {' | '.join(finals).replace('-', '−')} |")

    figure, panels = plt.subplots(1, 3, figsize=(10, 3.4), layout="constrained")
    for index, (title, panel) in enumerate(zip(tasks, panels, strict=True)):
        for name, colour in zip(DRAWN, COLOURS, strict=True):
            binned = errors[name][index].reshape(-1, 30).mean(axis=1)
            style = {"color": colour, "label": FILTERS[name].__name__, "linewidth": 1.3}
            panel.plot(np.arange(15, SAMPLES, 30), 10 * np.log10(binned), **style)
        panel.set(title=title, xlabel="Samples")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Mean squared error, dB")
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=len(DRAWN), frameon=False)
    figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    main()
