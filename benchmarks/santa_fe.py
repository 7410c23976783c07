"""Filters that learn the Santa Fe laser series in the simulated Cortex-M4F, in 32 KiB."""

import argparse

import numpy as np

from kafedge import KRLST, NLMS, QKLMS
from kafedge.edge import export, replay

LAGS = 10
ON_THE_HOST = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", help="santafe.dat: one intensity a line")
    series = np.loadtxt(parser.parse_args().series) / 100
    windows = np.lib.stride_tricks.sliding_window_view(series, LAGS + 1)
    first, rest = windows[:ON_THE_HOST], windows[ON_THE_HOST:]

    print("| Filter | Error, dB | RAM with stack | Instructions a sample | Mismatches |")
    print("| --- " * 5 + "|")
    for filter_ in (NLMS(), QKLMS(bandwidth=1, budget=400), KRLST(bandwidth=1, budget=64)):
        filter_.adapt(first[:, :-1], first[:, -1])
        run = replay(export(filter_, learn=True), rest[:, :-1], rest[:, -1])
        error = 10 * np.log10(np.mean((run.predictions - rest[:, -1]) ** 2) / rest[:, -1].var())
        keys = ("ram_bytes", "instructions_per_reading", "mismatches")
        figures = " | ".join(f"{run.figures[key]:,}" for key in keys)
        print(f"| `{filter_}` | {error:.1f} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
