"""CPU time and peak memory of `kafedge predict --all-readings` on 10 million rows of CSV.

The rows are FD004's training engines again and again, with text ids, timestamps and the units out
of order: the costliest form to read. It needs 3 GB of disk, and Linux for the memory figure.
"""

import os
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import polars as pl

from kafedge.data import read_fleet
from kafedge.rul import RulModel

ROWS = 10_000_000


def main() -> None:
    stamp = pl.lit(datetime(2020, 1, 1)) + pl.duration(hours="cycle", seconds="unit")
    engines = read_fleet("FD004").to_frame().with_columns(timestamp=stamp).drop("cycle")
    copies = -(-ROWS // engines.height)
    with tempfile.TemporaryDirectory() as folder:
        model, table, output = (Path(folder, name) for name in ("model.kaf", "in.csv", "out.csv"))
        RulModel().fit(read_fleet(engines)).save(model)
        with table.open("wb") as file:
            for copy in range(copies):
                renamed = engines.with_columns(
                    unit=pl.format(f"engine-{{}}-of-fleet-{copy}", "unit")
                )
                renamed.write_csv(file, include_header=copy == 0)
        command = ["-m", "kafedge", "predict", model, table, "--all-readings", "-o", output]
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, *command]).pid, 0)
        if status:
            sys.exit("predict failed")
        print(f"{copies * engines.height:,} rows, {table.stat().st_size / 1e9:.1f} GB of CSV")
    seconds, peak = usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss
    print(f"{seconds:.0f} s of CPU, peak memory {peak / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
