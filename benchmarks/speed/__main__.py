"""Times kafedge beside its peers, and prints Markdown. docs/benchmarks.md gives the method."""

import time

import click
from threadpoolctl import threadpool_info

from kafedge.filters import FILTERS

from . import commands, headline, models, peak, sweep, tables
from .measure import Timer, cpu_time

PARTS = ("headline", "models", "commands", "sweep", "peak", "tables")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--filter", "names", multiple=True, type=click.Choice(FILTERS), help="Sweep only these."
)
@click.option("--cells", is_flag=True, help="Also print every cell of the sweep.")
@click.option("--cpu-time", "cpu", is_flag=True, help="Count CPU time, as on a busy machine.")
def main(parts: tuple[str, ...], names: tuple[str, ...], cells: bool, cpu: bool) -> None:
    timer = Timer(cpu_time if cpu else time.perf_counter)
    runs = {
        "headline": lambda: headline.run(timer),
        "peak": lambda: peak.run(timer),
        "sweep": lambda: sweep.run(timer, [FILTERS[name] for name in names or FILTERS], cells),
        "models": lambda: models.run(timer),
        "commands": lambda: commands.run(timer),
        "tables": lambda: tables.run(timer),
    }
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    click.echo(f"BLAS runs its kernels for {', '.join(sorted(kernels))}", err=True)
    for part in parts or PARTS:
        start = timer.clock()
        runs[part]()
        click.echo(f"{part} took {timer.clock() - start:.0f} s", err=True)


main()
