"""Runs every filter that can go on for ever through a long, hostile stream, in both precisions.

The exit status is 1 if a filter fails, or its float32 error is more than 1 dB from its float64
error in any tenth of the stream.
"""

from collections.abc import Iterator

import click
import numpy as np
from numpy.typing import NDArray

from kafedge import DivergedError
from kafedge.filters import EXKRLS, FILTERS, KRLS, AdaptiveFilter

PARTS = 10
BUDGET = 24


def stream(samples: int) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """The function and the inputs' mean drift. In each part, the inputs freeze for three tenths."""
    random, rows = np.random.default_rng(0), samples // PARTS
    for part in range(PARTS):
        phase = 2 * np.pi * (part + np.arange(rows) / rows) / 3
        X = random.standard_normal((rows, 3)) + 0.5 * np.sin(phase)[:, None]
        frozen = slice(4 * rows // 10, 7 * rows // 10)
        X[frozen] = 0 if part % 4 == 3 else X[frozen.start]
        y = np.sin(X[:, 0] + phase) + 0.5 * np.cos(phase) * X[:, 1] + 0.2 * X[:, 1] * X[:, 2]
        y += 0.05 * random.standard_normal(rows)
        if part % 2:
            y[frozen] = y[frozen.start]  # a stuck sensor, with no noise left
        yield X.astype(np.float32), y.astype(np.float32)


def errors(cls: type[AdaptiveFilter], dtype: str, samples: int) -> NDArray[np.float64]:
    """The mean squared error of each part, in dB."""
    learner = cls(dtype=dtype, **({"budget": BUDGET} if hasattr(cls, "budget") else {}))
    squares = [np.mean((learner.adapt(X, y) - y) ** 2, dtype=float) for X, y in stream(samples)]
    return 10 * np.log10(squares)


@click.command(help=__doc__)
@click.option("--samples", default=10_000_000, show_default=True)
@click.option("--filter", "names", multiple=True, type=click.Choice(FILTERS), help="Only these.")
def main(samples: int, names: tuple[str, ...]) -> None:
    print("| Filter | float64, dB | float32, dB | Widest gap in a tenth, dB |")
    print("| --- | --- | --- | --- |")
    failed = []
    for cls in (FILTERS[name] for name in names or FILTERS if FILTERS[name] not in (KRLS, EXKRLS)):
        try:
            wide, narrow = (errors(cls, dtype, samples) for dtype in ("float64", "float32"))
            gap = np.abs(narrow - wide).max()
            cells = f"{wide.mean():.2f} | {narrow.mean():.2f} | {gap:.2f}"
        except DivergedError:
            gap, cells = np.inf, " | | diverged"
        print(f"| {cls.__name__} | {cells} |", flush=True)
        if not gap <= 1:
            failed.append(cls.__name__)
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
